#include "base/mapping.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cerrno>

#include "base/error.h"

namespace stint {

Mapping::Mapping(size_t size) : size_(size) {
  void* const address = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) {
    throw Failure(fmt::format("cannot reserve {} bytes of memory: {}", size, ErrnoText(errno)));
  }
  data_ = static_cast<char*>(address);
}

Mapping::~Mapping() { munmap(data_, size_); }

void Mapping::Discard() const { madvise(data_, size_, MADV_DONTNEED); }

void Mapping::Populate(size_t offset, size_t size) const {
  constexpr int kPopulateWrite = 23;  // From Linux 5.14. Before, the call fails and does no harm.
  madvise(data_ + offset, size, kPopulateWrite);
}

void Mapping::SetInherited(bool inherited) const {
  madvise(data_, size_, inherited ? MADV_DOFORK : MADV_DONTFORK);
}

}  // namespace stint
