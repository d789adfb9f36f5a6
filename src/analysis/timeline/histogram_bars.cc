#include "analysis/timeline/histogram_bars.h"

#include <algorithm>
#include <cmath>

namespace stint {
namespace {

// The least value that shares a bucket with this one.
int64_t BucketFloor(int64_t value) {
  const uint32_t shift = std::max(Histogram::BucketOf(value) / 64, 1U) - 1;
  return value >> shift << shift;
}

}  // namespace

std::vector<HistogramBar> HistogramBars(const Histogram& histogram) {
  if (histogram.count() == 0) return {};
  std::vector<HistogramBar> bars = {{histogram.min(), 0}};
  const double low = std::log1p(static_cast<double>(histogram.min()));
  const double high = std::log1p(static_cast<double>(histogram.max()) + 1);
  const double max = std::nextafter(static_cast<double>(histogram.max()) + 1, 0);
  for (size_t i = 1; i < kMaxHistogramBars; ++i) {
    const double edge = std::expm1(low + (high - low) * static_cast<double>(i) / kMaxHistogramBars);
    const int64_t floor = BucketFloor(static_cast<int64_t>(std::min(edge, max)));
    if (floor > bars.back().low) bars.push_back({floor, 0});
  }

  size_t bar = 0;
  histogram.ForEachBucket([&](uint32_t bucket, uint64_t count) {
    while (bar + 1 < bars.size() && Histogram::BucketOf(bars[bar + 1].low) <= bucket) ++bar;
    bars[bar].count += count;
  });
  const auto are_empty = [](const HistogramBar& a, const HistogramBar& b) {
    return a.count == 0 && b.count == 0;
  };
  bars.erase(std::unique(bars.begin(), bars.end(), are_empty), bars.end());
  return bars;
}

}  // namespace stint
