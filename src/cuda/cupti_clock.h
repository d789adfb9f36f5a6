#pragma once

#include <stint/device_tracer.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "cuda/cupti_api.h"

namespace stint::cuda {

// Converts CUPTI's times to the recording's clock.
//
// CUPTI uses the wall clock, in nanoseconds, unless a tool has given it another. PyTorch's profiler
// gives it the processor's cycle counter, and a clock can never be taken back. So Stint gives it
// none, and measures whichever it has against its own.
class CuptiClock {
 public:
  CuptiClock(const CuptiApi& api, DeviceTraceWriter::Clock host_clock)
      : api_(api), host_clock_(host_clock), origin_(Read()) {
    const std::chrono::nanoseconds cupti_now(origin_.cupti);
    is_wall_clock_ = std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() -
                                      cupti_now) < std::chrono::minutes(1);
  }

  // Call it before converting times that are later than the last call.
  void Update() {
    // Following mere noise would make neighbouring kernels overlap.
    constexpr int64_t kNoiseNs = 500;
    const Reading now = Read();
    if (std::abs(ToHost(now.cupti) - now.host_ns) - kNoiseNs <= now.doubt_ns) return;
    if (is_wall_clock_) {
      origin_ = now;  // It has been set.
    } else if (now.cupti > origin_.cupti && now.host_ns > origin_.host_ns) {
      ns_per_tick_ = static_cast<double>(now.host_ns - origin_.host_ns) /
                     static_cast<double>(now.cupti - origin_.cupti);
    }
  }

  int64_t ToHost(uint64_t time) const {
    constexpr double kFarNs = 4e18;  // A record's time may be nonsense, which must not overflow.
    const auto ticks = static_cast<double>(static_cast<int64_t>(time - origin_.cupti));
    const double ns = std::clamp(ticks * ns_per_tick_, -kFarNs, kFarNs);
    return origin_.host_ns +
           static_cast<int64_t>(ns + std::copysign(0.5, ns));  // llround() is a call.
  }

 private:
  struct Reading {
    uint64_t cupti = 0;
    int64_t host_ns = 0;
    int64_t doubt_ns = std::numeric_limits<int64_t>::max();
  };

  // Both clocks at one moment. The quickest of a few attempts was not interrupted.
  Reading Read() const {
    Reading best;
    for (int attempt = 0; attempt < 4; ++attempt) {
      uint64_t time = 0;
      const int64_t before = host_clock_();
      const CUptiResult result = api_.timestamp(&time);
      const int64_t width = host_clock_() - before;
      if (result == CUPTI_SUCCESS && std::abs(width) < best.doubt_ns) {
        best = {time, before + width / 2, std::abs(width)};
      }
    }
    return best;
  }

  const CuptiApi& api_;
  DeviceTraceWriter::Clock host_clock_;
  Reading origin_;
  bool is_wall_clock_;
  double ns_per_tick_ = 1;
};

}  // namespace stint::cuda
