// Preloaded, it makes the wall clock step back an hour each time that it is read.

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <ctime>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  static std::atomic<long> steps{0};
  const auto result = static_cast<int>(syscall(SYS_clock_gettime, clock, time));
  if (clock == CLOCK_REALTIME) time->tv_sec -= 3600 * ++steps;
  return result;
}
