#include "record/states/wait_probe.h"

#include <fmt/core.h>
#include <linux/futex.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <cinttypes>
#include <cstddef>
#include <cstdio>

#include "record/states/proc_file.h"
#include "stint/detail/host_hooks.h"

namespace stint {
namespace {

using CallArguments = std::array<uint64_t, 3>;

std::atomic<uint64_t> gil_start{0};
std::atomic<uint64_t> gil_bytes{0};

// Through /proc, since the lock may have been freed meanwhile.
uint32_t ReadLockWord(uint64_t address) {
  uint32_t word = 0;
  ProcFile("/proc/self/mem").Fill(address, word);
  return word;
}

// The operation and the expected value tell glibc's locks from its other waits.
SeenWait FutexWait(const CallArguments& arguments, const std::function<bool(uint32_t)>& is_known) {
  constexpr uint32_t kContended = 2;
  constexpr uint32_t kWriterHasIt = 3;
  constexpr uint64_t kToOwner = offsetof(pthread_mutex_t, __data.__owner);
  constexpr uint64_t kToWriter = offsetof(pthread_rwlock_t, __data.__cur_writer);
  const uint64_t address = arguments[0];
  const int operation = static_cast<int>(arguments[1]) & FUTEX_CMD_MASK;
  const auto expected = static_cast<uint32_t>(arguments[2]);
  const auto known = [&is_known](uint32_t id) { return id != 0 && is_known(id) ? id : 0; };

  if (address - gil_start < gil_bytes) return {WaitKind::kGil};
  if (operation == FUTEX_LOCK_PI)
    return {WaitKind::kLock, known(ReadLockWord(address) & FUTEX_TID_MASK)};
  uint32_t holder = 0;
  if (expected == kContended) {
    holder = known(ReadLockWord(address + kToOwner));
    if (operation == FUTEX_WAIT) return {WaitKind::kLock, holder};
    // A writer that waits for readers, whom nothing names.
    pthread_rwlock_t lock{};
    constexpr unsigned kWriteLocked = 2;
    if (holder == 0 &&
        ProcFile("/proc/self/mem")
            .Fill(address - offsetof(pthread_rwlock_t, __data.__wrphase_futex), lock) &&
        lock.__data.__readers % 4 == kWriteLocked && lock.__data.__readers >= 8 &&
        lock.__data.__writers_futex % 2 == 1 && (lock.__data.__pad3 | lock.__data.__pad4) == 0) {
      return {WaitKind::kLock};
    }
  } else if (expected == kWriterHasIt) {
    for (const uint64_t futex : {offsetof(pthread_rwlock_t, __data.__wrphase_futex),
                                 offsetof(pthread_rwlock_t, __data.__writers_futex)}) {
      if (holder == 0) holder = known(ReadLockWord(address - futex + kToWriter));
    }
  } else if ((expected & FUTEX_WAITERS) != 0) {
    holder = known(expected & FUTEX_TID_MASK);  // A robust mutex.
  }
  return {holder != 0 ? WaitKind::kLock : WaitKind::kCondition, holder};
}

WaitKind KindOfSystemCall(int64_t number, const CallArguments& arguments) {
  switch (number) {
    case -1:  // It is in none.
      return WaitKind::kPageFault;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
      return WaitKind::kSleep;
    case SYS_flock:
      return WaitKind::kLock;
    case SYS_fcntl:
      return arguments[1] == F_SETLKW || arguments[1] == F_OFD_SETLKW ? WaitKind::kLock
                                                                      : WaitKind::kOther;
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
      return arguments[1] == 0 ? WaitKind::kSleep : WaitKind::kIo;
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
      return arguments[0] == 0 ? WaitKind::kSleep : WaitKind::kIo;
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
    case SYS_splice:
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_openat:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_msync:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
      return WaitKind::kIo;
    default:
      return WaitKind::kOther;
  }
}

}  // namespace

void detail::SetGilMemory(const void* start, size_t bytes) noexcept {
  gil_start = reinterpret_cast<uintptr_t>(start);
  gil_bytes = bytes;
}

SeenWait LookAtWait(uint32_t os_id, const std::function<bool(uint32_t os_id)>& is_known) {
  // The file says "running", or has the number of a system call and then its arguments.
  std::array<char, 96> text{};
  ProcFile(fmt::format("/proc/self/task/{}/syscall", os_id).c_str()).ReadAt(0, text);
  text.back() = '\0';
  int64_t number = 0;
  CallArguments arguments{};
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel's numbers fit.
  if (std::sscanf(text.data(), "%" SCNd64 " %" SCNx64 " %" SCNx64 " %" SCNx64, &number,
                  arguments.data(), &arguments[1], &arguments[2]) < 1) {
    return {};
  }
  return number == SYS_futex ? FutexWait(arguments, is_known)
                             : SeenWait{KindOfSystemCall(number, arguments)};
}

}  // namespace stint
