#include "options/percentile_list.h"

#include <algorithm>
#include <charconv>

#include "base/text/text.h"

namespace stint {

std::optional<std::vector<double>> ParsePercentiles(std::string_view list) {
  std::vector<double> percentiles;
  for (size_t start = 0; start <= list.size();) {
    const size_t end = std::min(list.find(':', start), list.size());
    const std::string_view word = Trimmed(list.substr(start, end - start));
    const char* const word_end = word.data() + word.size();
    double p = 0;
    const auto [stop, error] = std::from_chars(word.data(), word_end, p);
    if (error != std::errc() || stop != word_end || !(p > 0 && p < 1)) return std::nullopt;
    percentiles.push_back(p);
    start = end + 1;
  }
  std::sort(percentiles.begin(), percentiles.end());
  return percentiles;
}

}  // namespace stint
