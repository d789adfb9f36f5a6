#include "profiler/endings/spare_heap.h"

#include <gnu/libc-version.h>
#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "base/clock.h"
#include "profiler/endings/import_tables.h"
#include "stint/detail/compiler.h"

namespace stint {
namespace {

// Blocks whose sizes are powers of two, cut from regions that are never given back. One thread at a
// time takes blocks. If the process lives on, any thread may free one.
class SpareHeap {
 public:
  void* Take(size_t bytes) {
    if (bytes >> (kOrders - 2) != 0) return nullptr;
    size_t order = 5;
    while (size_t{1} << order < sizeof(Header) + bytes) ++order;
    Header* block = free_[order];
    while (block != nullptr && !free_[order].compare_exchange_weak(block, block->next)) continue;
    if (block == nullptr) block = Cut(order);
    if (block == nullptr) return nullptr;
    block->order = order;
    return block + 1;
  }

  void Free(void* memory) {
    Header* const block = static_cast<Header*>(memory) - 1;
    std::atomic<Header*>& first = free_[block->order];
    for (block->next = first; !first.compare_exchange_weak(block->next, block);) continue;
  }

  bool Owns(const void* memory) const {
    for (size_t order = kFirstRegionOrder; order <= region_order_; ++order) {
      const uintptr_t start = regions_[order];
      if (start != 0 && (reinterpret_cast<uintptr_t>(memory) - start) >> order == 0) return true;
    }
    return false;
  }

  static size_t SizeOf(const void* memory) {
    return (size_t{1} << (static_cast<const Header*>(memory) - 1)->order) - sizeof(Header);
  }

  // Maps the first region now, since the host may use up its memory.
  void Reserve() {
    if (void* const memory = Take(1)) Free(memory);
  }

 private:
  static constexpr size_t kFirstRegionOrder = 21;
  static constexpr size_t kOrders = 48;

  struct Header {
    size_t order;  // The block has 2^order bytes, with this.
    Header* next;  // While it is free.
  };

  Header* Cut(size_t order) {
    const size_t bytes = size_t{1} << order;
    if (bytes > uncut_bytes_) {
      const size_t next = std::max(order, region_order_ + 1);
      void* const region = mmap(nullptr, size_t{1} << next, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (region == MAP_FAILED) return nullptr;
      regions_[next] = reinterpret_cast<uintptr_t>(region);
      region_order_ = next;
      uncut_ = static_cast<char*>(region);
      uncut_bytes_ = size_t{1} << next;
    }
    uncut_bytes_ -= bytes;
    return reinterpret_cast<Header*>(uncut_ + uncut_bytes_);
  }

  std::array<std::atomic<Header*>, kOrders> free_{};
  std::array<std::atomic<uintptr_t>, 64> regions_{};         // Each has 2^index bytes, or is 0.
  std::atomic<size_t> region_order_{kFirstRegionOrder - 1};  // Of the newest, which is the largest.
  char* uncut_ = nullptr;
  size_t uncut_bytes_ = 0;
};

SpareHeap spare_heap;
STINT_THREAD_LOCAL int64_t spare_until_ns = 0;
std::atomic<const Hooks*> heap_hooks{nullptr};

bool WantsSpare() { return spare_until_ns != 0 && MonotonicNs() < spare_until_ns; }

// Once the hooks are in, these serve every thread.

void* Malloc(size_t bytes) {
  void* const memory = WantsSpare() ? spare_heap.Take(bytes) : nullptr;
  return memory != nullptr ? memory : real<&malloc>(bytes);
}

void* Calloc(size_t count, size_t each) {
  size_t bytes = 0;
  const bool is_spare = WantsSpare() && !__builtin_mul_overflow(count, each, &bytes);
  void* const memory = is_spare ? spare_heap.Take(bytes) : nullptr;
  return memory != nullptr ? std::memset(memory, 0, bytes) : real<&calloc>(count, each);
}

void Free(void* memory) {
  if (spare_heap.Owns(memory)) return spare_heap.Free(memory);
  if (!WantsSpare()) real<&free>(memory);
}

size_t UsableSize(void* memory) {
  return spare_heap.Owns(memory) ? SpareHeap::SizeOf(memory) : real<&malloc_usable_size>(memory);
}

void* Realloc(void* memory, size_t bytes) {
  if (!WantsSpare() && !spare_heap.Owns(memory)) return real<&realloc>(memory, bytes);
  void* const moved = Malloc(bytes);
  if (moved == nullptr || memory == nullptr) return moved;
  std::memcpy(moved, memory, std::min(bytes, UsableSize(memory)));
  Free(memory);
  return moved;
}

}  // namespace

void PrepareSpareHeap() {
  // Never destroyed, since a last act may come after the destructors.
  static const Hooks* const kHooks = new Hooks{
      MakeHook<&malloc>("malloc", &Malloc),
      MakeHook<&calloc>("calloc", &Calloc),
      MakeHook<&realloc>("realloc", &Realloc),
      MakeHook<&free>("free", &Free),
      MakeHook<&malloc_usable_size>("malloc_usable_size", &UsableSize),
  };
  if (!AreInOneModule(*kHooks->front().theirs, reinterpret_cast<uintptr_t>(gnu_get_libc_version())))
    return;
  spare_heap.Reserve();
  heap_hooks = kHooks;
}

void UseSpareHeap() {
  constexpr int64_t kPeriodNs = 10'000'000'000;
  const Hooks* const hooks = heap_hooks;
  if (hooks != nullptr && RedirectImports(*hooks)) spare_until_ns = MonotonicNs() + kPeriodNs;
}

}  // namespace stint
