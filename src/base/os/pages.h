// Memory for recording threads. A thread's first malloc() makes the C library reserve 64 MiB for
// it, which a host whose threads never allocate may not have to spare.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <vector>

namespace stint {

// Null if the system refuses. LeakSanitizer does not look in them, so they must never hold the only
// pointer to something on the heap.
inline void* MapPages(size_t bytes) noexcept {
  void* const pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages != MAP_FAILED ? pages : nullptr;
}

inline void UnmapPages(void* pages, size_t bytes) noexcept {
  if (pages != nullptr) munmap(pages, bytes);
}

// Whether the host has left that much. It does not ask malloc(), whose lock a dying thread may
// hold.
inline bool HasMemoryLeft(size_t bytes = size_t{1} << 20) noexcept {
  void* const pages = MapPages(bytes);
  UnmapPages(pages, bytes);
  return pages != nullptr;
}

template <typename T>
struct PageAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)

  T* allocate(size_t count) {  // NOLINT(readability-identifier-naming)
    if (void* const pages = MapPages(count * sizeof(T))) return static_cast<T*>(pages);
    throw std::bad_alloc();
  }
  void deallocate(T* pages, size_t count) {  // NOLINT(readability-identifier-naming)
    UnmapPages(pages, count * sizeof(T));
  }
  bool operator==(PageAllocator /*other*/) const { return true; }
  bool operator!=(PageAllocator /*other*/) const { return false; }
};

template <typename T>
using PagedVector = std::vector<T, PageAllocator<T>>;

}  // namespace stint
