#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "base/arithmetic.h"
#include "trace/model/event.h"

namespace stint {

// Takes one recording's times to another clock. It keeps their order.
class ClockShift {
 public:
  ClockShift() = default;
  explicit ClockShift(int64_t offset_ns) : offset_ns_(offset_ns) {}
  // To the clock of the job's rank 0.
  explicit ClockShift(const ClockAlignment& alignment);

  int64_t operator()(int64_t time_ns) const {
    const int64_t since_ns = std::clamp(WrappingSubtract(time_ns, origin_ns_), from_ns_, to_ns_);
    const auto drifted_ns = static_cast<int64_t>(__int128_t{since_ns} * slope_ >> 64);
    return WrappingAdd(WrappingAdd(time_ns, offset_ns_), drifted_ns);
  }

  // How much faster the recording's clock runs. It is 0 unless the readings are sure of it.
  double drift_ppm() const;

 private:
  int64_t offset_ns_ = 0;
  int64_t origin_ns_ = 0;
  int64_t slope_ = 0;  // What the offset gains in 2^64 ns.
  // Where the slope applies, from the origin.
  int64_t from_ns_ = std::numeric_limits<int64_t>::min();
  int64_t to_ns_ = std::numeric_limits<int64_t>::max();
};

}  // namespace stint
