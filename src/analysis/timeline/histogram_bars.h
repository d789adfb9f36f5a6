#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/histogram.h"

namespace stint {

inline constexpr size_t kMaxHistogramBars = 40;

// The values from `low` up to the next bar's, or to the maximum inclusive.
struct HistogramBar {
  int64_t low;
  uint64_t count;
};

// Bars of about equal width on a logarithmic axis, from the minimum on. Each is made of whole
// buckets, so its count is exact. Empty neighbours are one bar.
std::vector<HistogramBar> HistogramBars(const Histogram& histogram);

}  // namespace stint
