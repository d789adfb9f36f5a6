#include "analysis/why/tail_rule.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace stint {

TailRule TailRule::For(const Histogram& durations) {
  TailRule rule;
  rule.calls = durations.count();
  const int64_t median = rule.median_ns = durations.Percentile(1, 2);
  const int64_t spread = durations.Percentile(9, 10) - median;
  const int64_t far_outside =
      SaturatingAdd(SaturatingAdd(median, spread), SaturatingAdd(spread, spread));
  const int64_t least = std::max(SaturatingAdd(median, median / 2 + 1),
                                 std::min(far_outside, durations.Percentile(99, 100)));
  rule.first_slow_bucket = std::max(Histogram::BucketOf(least), Histogram::BucketOf(median) + 1);
  durations.ForEachBucket([&rule](uint32_t bucket, uint64_t count) {
    const int64_t ns = Histogram::MiddleOf(bucket);
    rule.total_ns += static_cast<double>(ns) * static_cast<double>(count);
    if (bucket < rule.first_slow_bucket) return;
    rule.slow_calls += count;
    rule.cost_ns += static_cast<double>(ns - rule.median_ns) * static_cast<double>(count);
  });
  return rule;
}

}  // namespace stint
