#include "record/states/run_queue.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <charconv>

#include "record/states/proc_file.h"
#include "stint/detail/compiler.h"

namespace stint {
namespace {

// Whoever has changed `owner` to kInUse may touch the rest.
struct KeptFile {
  static constexpr uintptr_t kFree = 0;
  static constexpr uintptr_t kInUse = 1;

  bool Take(uintptr_t from) {
    return owner.load() == from && owner.compare_exchange_strong(from, kInUse);
  }
  bool IsStillOurs() const {
    struct stat status {};
    return descriptor > 0 && syscall(SYS_fstat, descriptor, &status) == 0 &&
           status.st_dev == device && status.st_ino == inode;
  }
  void CloseAndFree() {
    if (IsStillOurs()) syscall(SYS_close, descriptor);
    descriptor = 0;
    owner.store(kFree);
  }

  alignas(64) std::atomic<uintptr_t> owner{kFree};
  int descriptor = 0;  // Or 0 for none.
  dev_t device = 0;
  ino_t inode = 0;
};

std::array<KeptFile, kMaxRunQueueFiles> kept_files;
// Sequentially consistent, like `owner`: either the closer finds a file, or its thread finds this.
std::atomic<int> logs_keeping_files{0};
STINT_THREAD_LOCAL KeptFile* own_kept_file = nullptr;

// Unique among live threads.
uintptr_t OwnMark() { return reinterpret_cast<uintptr_t>(&own_kept_file); }

KeptFile* TakeOwnFile() {
  KeptFile* const file = std::exchange(own_kept_file, nullptr);
  return file != nullptr && file->Take(OwnMark()) ? file : nullptr;
}

void PutBack(KeptFile& file) {
  own_kept_file = &file;
  file.owner.store(OwnMark());
  if (logs_keeping_files.load() == 0) CloseOwnRunQueueFile();
}

void KeepIfThereIsRoom(const ProcFile& opened) {
  // Hosts count on getting the lowest numbers. The kernel's table starts with 64, and to make it
  // grow would stall this thread.
  constexpr int kFirstNumber = 64 - kMaxRunQueueFiles;
  constexpr rlim_t kLeastLimit = 1024;
  for (KeptFile& file : kept_files) {
    if (!file.Take(KeptFile::kFree)) continue;
    rlimit limit{};
    struct stat status {};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur < kLeastLimit ||
        syscall(SYS_fstat, opened.descriptor(), &status) != 0) {
      return file.CloseAndFree();
    }
    file.device = status.st_dev;
    file.inode = status.st_ino;
    file.descriptor =
        static_cast<int>(syscall(SYS_fcntl, opened.descriptor(), F_DUPFD_CLOEXEC, kFirstNumber));
    return file.descriptor > 0 ? PutBack(file) : file.CloseAndFree();
  }
}

// The file has the time on a core, the time waiting for one, and the number of turns. A kernel
// that does not count them writes zeros.
std::optional<int64_t> RunQueueNsIn(const ProcFile& file) {
  std::array<char, 72> buffer;
  const std::string_view text = file.ReadAt(0, buffer);
  const size_t space = text.find(' ');
  int64_t ns = 0;
  if (space == std::string_view::npos || text == "0 0 0\n" ||
      std::from_chars(text.data() + space + 1, text.data() + text.size(), ns).ec != std::errc()) {
    return std::nullopt;
  }
  return ns;
}

}  // namespace

std::optional<int64_t> ReadRunQueueNs(bool may_keep_open) noexcept {
  if (KeptFile* const kept = TakeOwnFile()) {
    if (kept->IsStillOurs()) {
      ProcFile file(kept->descriptor);
      const std::optional<int64_t> ns = RunQueueNsIn(file);
      file.Release();
      PutBack(*kept);
      return ns;
    }
    kept->CloseAndFree();
  }
  const ProcFile file("/proc/thread-self/schedstat");
  const std::optional<int64_t> ns = RunQueueNsIn(file);
  if (ns && may_keep_open) KeepIfThereIsRoom(file);
  return ns;
}

void CloseOwnRunQueueFile() noexcept {
  if (KeptFile* const file = TakeOwnFile()) file->CloseAndFree();
}

void AllowRunQueueFiles() noexcept { ++logs_keeping_files; }

void CloseRunQueueFiles() noexcept {
  --logs_keeping_files;
  for (KeptFile& file : kept_files) {
    const uintptr_t owner = file.owner.load();
    if (owner > KeptFile::kInUse && file.Take(owner)) file.CloseAndFree();
  }
}

void CloseRunQueueFilesAfterFork() noexcept {
  logs_keeping_files.store(0);
  for (KeptFile& file : kept_files) file.CloseAndFree();
}

}  // namespace stint
