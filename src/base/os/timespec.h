#pragma once

#include <cstdint>
#include <ctime>

namespace stint {

inline int64_t NsOf(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

// 0 if there is no such clock, as for the CPU time of a thread that has ended.
inline int64_t ReadClock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return NsOf(now);
}

}  // namespace stint
