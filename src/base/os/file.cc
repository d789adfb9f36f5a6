#include "base/os/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/os/uncancellable.h"
#include "base/text/units.h"

namespace stint {
namespace {

// Repeats call(), which returns 0 or an errno value, while it is interrupted. Swallows the signal
// that comes with EPIPE or EFBIG, which would end the host.
template <typename Call>
int WithoutSignals(Call call) {
  sigset_t blocked;
  sigset_t previous;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGPIPE);
  sigaddset(&blocked, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);

  int error = call();
  while (error == EINTR) error = call();
  if (error == EPIPE || error == EFBIG) {
    const timespec no_wait{};
    sigtimedwait(&blocked, nullptr, &no_wait);
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return error;
}

// Calls write_some(rest) until all is written. Returns 0 or an errno value.
template <typename Writer>
int WriteAll(std::string_view bytes, Writer write_some) {
  return WithoutSignals([&] {
    while (!bytes.empty()) {
      const ssize_t written = write_some(bytes);
      if (written < 0) return errno;
      bytes.remove_prefix(static_cast<size_t>(written));
    }
    return 0;
  });
}

// Such a lock belongs to the open file, not to the process.
struct flock WholeFile(int type) {
  struct flock range {};
  range.l_type = static_cast<int16_t>(type);
  return range;
}

// Were a standard stream closed, the host's prints would land in a file that took its number.
int AboveStandardStreams(int descriptor) {
  if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(descriptor);
  return moved;
}

}  // namespace

File::File(std::string path, int flags, Access access)
    : path_(std::move(path)),
      descriptor_(AboveStandardStreams(
          open(path_.c_str(), flags | O_CLOEXEC, static_cast<mode_t>(access)))) {
  Identify((flags & O_CREAT) != 0 ? "create" : "open");
}

File::File(int descriptor, std::string name)
    : path_(std::move(name)), descriptor_(AboveStandardStreams(descriptor)) {
  Identify("open");
}

void File::Identify(std::string_view action) {
  struct stat status {};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) Fail(action, errno);
  device_ = status.st_dev;
  inode_ = status.st_ino;
}

uint64_t File::Size() const {
  struct stat status {};
  if (fstat(Descriptor(), &status) != 0) Fail("examine", errno);
  return S_ISREG(status.st_mode) ? static_cast<uint64_t>(status.st_size) : 0;
}

bool File::IsAt(const std::string& path) const {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
}

size_t File::Read(char* buffer, size_t size) const {
  const ssize_t count = TEMP_FAILURE_RETRY(read(Descriptor(), buffer, size));
  if (count < 0) Fail("read", errno);
  return static_cast<size_t>(count);
}

size_t File::ReadAt(uint64_t offset, char* buffer, size_t size) const {
  const ssize_t count =
      TEMP_FAILURE_RETRY(pread(Descriptor(), buffer, size, static_cast<off_t>(offset)));
  if (count < 0) Fail("read", errno);
  return static_cast<size_t>(count);
}

void File::WriteAt(uint64_t offset, std::string_view bytes) const {
  const int descriptor = Descriptor();
  const uint64_t end = offset + bytes.size();
  const int error = WriteAll(bytes, [&](std::string_view rest) {
    return pwrite(descriptor, rest.data(), rest.size(), static_cast<off_t>(end - rest.size()));
  });
  if (error != 0) Fail("write", error);
}

void File::Truncate(uint64_t size) const {
  if (ftruncate(Descriptor(), static_cast<off_t>(size)) != 0) Fail("truncate", errno);
}

void File::Allocate(uint64_t from, uint64_t size) const {
  const int descriptor = Descriptor();
  // In steps: a signal undoes the whole call on tmpfs, and a host's timer could do so for ever.
  constexpr uint64_t kStep = uint64_t{256} << 10;
  for (uint64_t offset = from; offset < size; offset += kStep) {
    const int error = WithoutSignals([&] {
      return posix_fallocate(descriptor, static_cast<off_t>(offset),
                             static_cast<off_t>(std::min(kStep, size - offset)));
    });
    if (error != 0)
      Fail(fmt::format("reserve {} for", FormatBytes(static_cast<int64_t>(size))), error);
  }
}

void File::ReleaseIfUnlinked(uint64_t offset, uint64_t size) const noexcept {
  struct stat status {};
  if (fstat(descriptor_, &status) == 0 && status.st_nlink == 0) Release(offset, size);
}

void File::Release(uint64_t offset, uint64_t size) const noexcept {
  if (!IsStillOurs()) return;
  fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
            static_cast<off_t>(size));
}

bool File::TryLock() const {
  struct flock range = WholeFile(F_WRLCK);
  return fcntl(Descriptor(), F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

void File::Unlock() const {
  struct flock range = WholeFile(F_UNLCK);
  if (IsStillOurs()) fcntl(descriptor_, F_OFD_SETLK, &range);
}

bool File::IsLocked() const {
  struct flock range = WholeFile(F_RDLCK);
  return fcntl(Descriptor(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

void File::Close() {
  const Uncancellable uncancellable;  // A profile may go on any thread.
  if (IsStillOurs()) close(descriptor_);
  descriptor_ = -1;
}

bool File::IsStillOurs() const {
  struct stat status {};
  return fstat(descriptor_, &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
}

int File::Descriptor() const {
  if (!IsStillOurs()) {
    throw Failure(fmt::format("cannot use {}: the program closed its descriptor", path_));
  }
  return descriptor_;
}

void File::UseEvenIfClosed(const std::function<void()>& use) {
  // A host that is closing one number after another may get to the new one too.
  constexpr int kMostClosings = 16;
  for (int closings = 0;; ++closings) {
    try {
      if (closings != 0) TryLock();
      return use();
    } catch (const Failure&) {
      if (IsStillOurs() || !IsAt(path_) || closings == kMostClosings) throw;
    }
    descriptor_ = AboveStandardStreams(open(path_.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW));
  }
}

void File::Fail(std::string_view action, int error) const {
  throw Failure(fmt::format("cannot {} {}: {}", action, path_, ErrnoText(error)));
}

// ThreadSanitizer misses how std::filesystem opens a folder, and takes its closing for a race.
void ForEachNameIn(const std::string& folder,
                   const std::function<void(const std::string&)>& visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), &closedir);
  if (!listing) return;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this listing.
  while (const dirent* const entry = readdir(listing.get())) visit(entry->d_name);
}

int WriteToDescriptor(int descriptor, std::string_view bytes) {
  return WriteAll(bytes, [descriptor](std::string_view rest) {
    return write(descriptor, rest.data(), rest.size());
  });
}

void WithoutSigpipe(const std::function<void()>& write) {
  WithoutSignals([&write] {
    errno = 0;
    write();
    return errno == EINTR ? 0 : errno;
  });
}

Access NoMoreThan(const std::string& path, Access access) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return access;
  // Our file may get another group, whose members could read this one only as others.
  const mode_t others = status.st_mode & S_IRWXO;
  const mode_t group =
      status.st_gid == getegid() ? status.st_mode & S_IRWXG : others << 3 & status.st_mode;
  return static_cast<Access>(static_cast<mode_t>(access) & (S_IRWXU | group | others));
}

size_t TerminalWidth(int descriptor) {
  if (isatty(descriptor) == 0) return 0;
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

}  // namespace stint
