#pragma once

#include <algorithm>
#include <cstdint>

#include "base/clock.h"

namespace stint {

// Spaces out work whose cost grows with the recording, so that it takes a twentieth of a core at
// most, as long as that leaves a killed process's file under a second behind.
class Pace {
 public:
  explicit Pace(int64_t shortest_period_ns = 0) : shortest_period_ns_(shortest_period_ns) {}

  // Returns whether it was due, and so was done.
  template <typename Work>
  bool RunIfDue(Work work) {
    const int64_t start_ns = MonotonicNs();
    if (start_ns < next_ns_) return false;
    const int64_t cpu_start_ns = ThreadCpuNs();
    work();
    next_ns_ = start_ns + std::clamp(20 * (ThreadCpuNs() - cpu_start_ns), shortest_period_ns_,
                                     kLongestPeriodNs);
    return true;
  }

 private:
  static constexpr int64_t kLongestPeriodNs = 600'000'000;
  int64_t shortest_period_ns_;
  int64_t next_ns_ = 0;
};

}  // namespace stint
