#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace stint {

// A file under /proc. It asks the kernel directly, since the C library's calls are cancellation
// points. If it could not be opened, every read is empty.
//
// Never give its descriptor to the C library. A host's ThreadSanitizer would see that use but not
// the open or the close, and report a race with the next file that gets the number.
class ProcFile {
 public:
  explicit ProcFile(const char* path)
      : ProcFile(static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC))) {}
  explicit ProcFile(int descriptor) : descriptor_(descriptor) {}
  ~ProcFile() {
    if (descriptor_ >= 0) syscall(SYS_close, descriptor_);
  }
  ProcFile(const ProcFile&) = delete;
  ProcFile& operator=(const ProcFile&) = delete;

  int descriptor() const { return descriptor_; }
  int Release() { return std::exchange(descriptor_, -1); }

  template <typename Buffer>
  std::string_view ReadAt(uint64_t offset, Buffer& buffer) const {
    const int64_t size = syscall(SYS_pread64, descriptor_, &buffer, sizeof buffer, offset);
    return {reinterpret_cast<const char*>(&buffer), size < 0 ? 0 : static_cast<size_t>(size)};
  }
  // Whether all of it could be read.
  template <typename Value>
  bool Fill(uint64_t offset, Value& value) const {
    return ReadAt(offset, value).size() == sizeof value;
  }

 private:
  int descriptor_;
};

}  // namespace stint
