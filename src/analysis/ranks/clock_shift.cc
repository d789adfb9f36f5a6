#include "analysis/ranks/clock_shift.h"

#include <cmath>

namespace stint {

ClockShift::ClockShift(const ClockAlignment& alignment)
    : offset_ns_(WrappingSubtract(alignment.first.reference_ns, alignment.first.own_ns)),
      origin_ns_(alignment.first.own_ns) {
  const int64_t span_ns = Elapsed(alignment.first.own_ns, alignment.last.own_ns);
  const int64_t gain_ns = WrappingSubtract(
      WrappingSubtract(alignment.last.reference_ns, alignment.last.own_ns), offset_ns_);
  const __int128_t change_ns = gain_ns < 0 ? -__int128_t{gain_ns} : gain_ns;
  const __int128_t doubt_ns = 2 * __int128_t{alignment.error_ns};
  // Clocks that agree within the error keep their durations to the nanosecond.
  if (change_ns <= doubt_ns) {
    offset_ns_ = WrappingAdd(offset_ns_, gain_ns / 2);
    return;
  }
  if (4 * change_ns >= span_ns) return;  // No clock drifts so: one was set, or is a test's.
  slope_ = static_cast<int64_t>(gain_ns * (__int128_t{1} << 64) / span_ns);
  // A slope that may be off by over 20 ppm would do harm far from the readings.
  constexpr int64_t kSpanForEachDoubt = 50'000;
  if (doubt_ns * kSpanForEachDoubt <= span_ns) return;
  from_ns_ = 0;
  to_ns_ = span_ns;
}

double ClockShift::drift_ppm() const {
  return (1 / (1 + std::ldexp(static_cast<double>(slope_), -64)) - 1) * 1e6;
}

}  // namespace stint
