#include "base/os/mapping.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/os/file.h"

namespace stint {

namespace {

constexpr int kOwnZeros = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

}  // namespace

Mapping::Mapping(const Place& place) : size_(place.size), is_of_file_(place.file != nullptr) {
  void* const address =
      mmap(nullptr, size_,
           place.is_only_reserved ? PROT_NONE : PROT_READ | (place.is_writable ? PROT_WRITE : 0),
           is_of_file_ ? MAP_SHARED : kOwnZeros, is_of_file_ ? place.file->Descriptor() : -1,
           static_cast<off_t>(place.offset));
  if (address == MAP_FAILED) {
    const std::string cause = ErrnoText(errno);
    throw Failure(is_of_file_ ? fmt::format("cannot map {}: {}", place.file->path(), cause)
                              : fmt::format("cannot reserve {} bytes of memory: {}", size_, cause));
  }
  data_ = static_cast<char*>(address);
}

Mapping::~Mapping() { munmap(data_, size_); }

void Mapping::Discard() const {
  if (is_of_file_ &&
      mmap(data_, size_, PROT_READ | PROT_WRITE, kOwnZeros | MAP_FIXED, -1, 0) != MAP_FAILED) {
    return;
  }
  madvise(data_, size_, MADV_DONTNEED);
}

void Mapping::Discard(size_t offset, size_t size) const {
  if ((offset | size) % static_cast<size_t>(sysconf(_SC_PAGESIZE)) == 0)
    madvise(data_ + offset, size, MADV_DONTNEED);
}

bool Mapping::Enable(size_t size) const {
  return mprotect(data_, size, PROT_READ | PROT_WRITE) == 0;
}

void Mapping::Populate(size_t offset, size_t size) const {
  constexpr int kPopulateWrite = 23;  // From Linux 5.14. Before, the call fails and does no harm.
  // The call refuses to start inside a page, and on AArch64 a page may hold several chunks.
  const size_t into_page = offset % static_cast<size_t>(sysconf(_SC_PAGESIZE));
  madvise(data_ + offset - into_page, size + into_page, kPopulateWrite);
}

void Mapping::SetInherited(bool inherited) const {
  madvise(data_, size_, inherited ? MADV_DOFORK : MADV_DONTFORK);
}

}  // namespace stint
