// The formatters of <stint/metric_data.h>. None depends on the host's locale.

#include <fmt/core.h>
#include <stint/metric_data.h>

#include <array>
#include <cmath>

namespace stint {

std::string MetricFnValue(double value) {
  return std::isnan(value) ? "nan" : fmt::format("{:.2f}", value);
}

std::string MetricFnBytes(double bytes) {
  static constexpr std::array<const char*, 6> kUnits = {"B", "KB", "MB", "GB", "TB", "PB"};
  if (!std::isfinite(bytes)) return MetricFnValue(bytes);
  size_t unit = 0;
  for (; std::abs(bytes) >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return MetricFnValue(bytes) + kUnits[unit];
}

std::string MetricFnTime(double ns) {
  struct Unit {
    const char* suffix;
    int64_t ns;
    int digits;
  };
  static constexpr std::array<Unit, 4> kUnits = {{{"h", 3'600'000'000'000, 2},
                                                  {"m", 60'000'000'000, 2},
                                                  {"s", 1'000'000'000, 2},
                                                  {"ms", 1'000'000, 3}}};
  constexpr double kDayNs = 86400e9;
  if (!std::isfinite(ns)) return MetricFnValue(ns);

  const double within_day = std::fmod(std::abs(ns), kDayNs);
  const double days = std::round((std::abs(ns) - within_day) / kDayNs);
  std::string text = days == 0 ? "" : fmt::format("{:02.0f}d", days);
  auto rest = static_cast<int64_t>(within_day);
  for (const Unit& unit : kUnits) {
    if (rest >= unit.ns || !text.empty()) {
      text += fmt::format("{:0{}}{}", rest / unit.ns, unit.digits, unit.suffix);
    }
    rest %= unit.ns;
  }
  return fmt::format("{}{}{:03}.{:03}us", ns <= -1 ? "-" : "", text, rest / 1000, rest % 1000);
}

std::string MetricData::Repr(double value) const {
  if (repr_fn) return repr_fn(value);
  if (unit == MetricUnit::kTime) return MetricFnTime(value);
  return unit == MetricUnit::kBytes ? MetricFnBytes(value) : MetricFnValue(value);
}

}  // namespace stint
