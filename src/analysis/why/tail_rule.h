// Which calls are slow.
#pragma once

#include <cstdint>

#include "base/histogram.h"

namespace stint {

struct TailRule {
  // A slow call takes half as long again as the median. It is also among the slowest 1%, or else
  // far outside the usual spread: three times as far above the median as the 90th percentile is.
  static TailRule For(const Histogram& durations);
  // Where over a tenth of the calls are slow, that spread has them in it. This rule is for the
  // calls that `tail` leaves, and goes by the spread of the quick ones.
  static TailRule ForRest(const Histogram& durations, const TailRule& tail);

  bool IsSlow(int64_t ns) const { return Histogram::BucketOf(ns) >= first_slow_bucket; }

  uint32_t first_slow_bucket = Histogram::kBucketCount;
  int64_t median_ns = 0;
  uint64_t calls = 0;
  uint64_t slow_calls = 0;
  // Both are within 1%.
  double total_ns = 0;
  double cost_ns = 0;  // What the slow calls take beyond the median.
};

}  // namespace stint
