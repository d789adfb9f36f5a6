#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace stint {

inline constexpr const char* kDefaultPercentiles = "0.01:0.05:0.1:0.2:0.5:0.8:0.9:0.95:0.99";
inline constexpr size_t kDefaultMetricSamples = 1024;
inline constexpr int kMaxMetricSamples = 1'000'000;

// "0.9:0.5" gives {0.5, 0.9}. Nothing, unless every entry lies strictly between 0 and 1.
std::optional<std::vector<double>> ParsePercentiles(std::string_view list);

}  // namespace stint
