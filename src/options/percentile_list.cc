#include "options/percentile_list.h"

#include <algorithm>
#include <charconv>

namespace stint {

std::optional<std::vector<double>> ParsePercentiles(std::string_view list) {
  std::vector<double> percentiles;
  for (size_t start = 0; start <= list.size();) {
    const size_t end = std::min(list.find(':', start), list.size());
    double p = 0;
    const auto [stop, error] = std::from_chars(list.data() + start, list.data() + end, p);
    if (error != std::errc() || stop != list.data() + end || !(p > 0 && p < 1)) return std::nullopt;
    percentiles.push_back(p);
    start = end + 1;
  }
  std::sort(percentiles.begin(), percentiles.end());
  return percentiles;
}

}  // namespace stint
