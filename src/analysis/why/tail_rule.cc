#include "analysis/why/tail_rule.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace stint {
namespace {

// It counts only the calls in buckets before `end_bucket`.
TailRule SlowFrom(int64_t least_ns, int64_t median_ns, const Histogram& durations,
                  uint32_t end_bucket) {
  TailRule rule;
  rule.median_ns = median_ns;
  rule.first_slow_bucket =
      std::max(Histogram::BucketOf(least_ns), Histogram::BucketOf(median_ns) + 1);
  durations.ForEachBucket([&](uint32_t bucket, uint64_t count) {
    const int64_t ns = Histogram::MiddleOf(bucket);
    rule.total_ns += static_cast<double>(ns) * static_cast<double>(count);
    if (bucket >= end_bucket) return;
    rule.calls += count;
    if (bucket < rule.first_slow_bucket) return;
    rule.slow_calls += count;
    rule.cost_ns += static_cast<double>(ns - median_ns) * static_cast<double>(count);
  });
  return rule;
}

int64_t FarAbove(int64_t median_ns, int64_t spread_ns) {
  return SaturatingAdd(SaturatingAdd(median_ns, spread_ns), SaturatingAdd(spread_ns, spread_ns));
}

}  // namespace

TailRule TailRule::For(const Histogram& durations) {
  const int64_t median = durations.Percentile(1, 2);
  const int64_t least = std::max(SaturatingAdd(median, median / 2 + 1),
                                 std::min(FarAbove(median, durations.Percentile(9, 10) - median),
                                          durations.Percentile(99, 100)));
  return SlowFrom(least, median, durations, Histogram::kBucketCount);
}

// Durations spread by factors, so the 90th percentile is expected as many times above the median as
// the 10th is below. A machine's speed may halve by itself, so a slow call takes three medians.
TailRule TailRule::ForRest(const Histogram& durations, const TailRule& tail) {
  const auto median = static_cast<double>(tail.median_ns);
  const double factor = median / std::max(1.0, static_cast<double>(durations.Percentile(1, 10)));
  const double least = median * std::max(3.0, 1 + 3 * (factor - 1));
  return SlowFrom(static_cast<int64_t>(std::min(least, 0x1p62)), tail.median_ns, durations,
                  tail.first_slow_bucket);
}

}  // namespace stint
