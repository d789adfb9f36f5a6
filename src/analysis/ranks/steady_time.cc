#include "analysis/ranks/steady_time.h"

#include <algorithm>
#include <cmath>

namespace stint {
namespace {

constexpr double kLongestSteadyNs = 1e18;
// The other rank varies too, and a busy machine delays calls in bursts.
constexpr double kDeviationsByChance = 5;
constexpr uint64_t kFewestCallsToSpareOne = 5;

// The squared distances of calls from their group's mean, with the sorted calls taken `size` at a
// time. None counts as longer than `cap_ns`.
double SquaresWithinGroups(const Histogram& durations, uint64_t size, int64_t cap_ns) {
  double squares = 0;
  double mean = 0;
  uint64_t members = 0;
  uint64_t left = durations.count();
  durations.ForEachBucket([&](uint32_t bucket, uint64_t count) {
    const auto ns = static_cast<double>(std::min(Histogram::MiddleOf(bucket), cap_ns));
    const uint64_t joining = std::min(count, (left - 1) % size + 1);
    const double weight = static_cast<double>(joining) / static_cast<double>(members + joining);
    squares += (ns - mean) * (ns - mean) * weight * static_cast<double>(members);
    mean += (ns - mean) * weight;
    members += joining;
    left -= count;
    if (joining == count && left % size != 0) return;
    // The group is full. Of the bucket's other calls, only the last few share one with later calls.
    mean = ns;
    members = (size - left % size) % size;
  });
  return squares;
}

}  // namespace

// A step's calls may differ by design, as when only its first collective waits. So a call is
// compared only with as many like it as there are steps.
void SteadyTime::Add(const PooledCalls& pool, uint64_t steps) {
  const auto& [durations, sum_ns, self_ns] = pool;
  const uint64_t calls = durations.count();
  const uint64_t size = steps == 0 ? calls : std::min(steps, calls);
  ns_ += static_cast<double>(self_ns);
  if (size < 2 || sum_ns <= 0) return;
  const int64_t cap_ns =
      size < kFewestCallsToSpareOne ? durations.max() : durations.Percentile(calls - 2, calls);
  const double share = static_cast<double>(self_ns) / static_cast<double>(sum_ns);
  ns_ -= share * static_cast<double>(durations.max() - cap_ns);
  // A few calls tell little of how they vary. This widens their margin about as Student's t does.
  const double scale = share * (1 + 4 / static_cast<double>(size - 1));
  variance_ += scale * scale * SquaresWithinGroups(durations, size, cap_ns);
}

int64_t SteadyTime::ns() const {
  return static_cast<int64_t>(std::clamp(ns_, 0.0, kLongestSteadyNs));
}

int64_t SteadyTime::jitter_ns() const {
  return static_cast<int64_t>(
      std::min(kDeviationsByChance * std::sqrt(variance_), kLongestSteadyNs));
}

}  // namespace stint
