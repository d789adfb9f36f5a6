#include "render/table/metric_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text/units.h"

namespace stint {
namespace {

std::string FormatSigned(int64_t value) {
  const auto bits = static_cast<uint64_t>(value);
  return value < 0 ? "-" + FormatCount(0 - bits) : FormatCount(bits);
}

std::string Format(double value, MetricUnit unit) {
  if (std::isnan(value)) return "-";
  if (std::abs(value) >= 9e18) return fmt::format("{:.6g}", value);
  if (unit == MetricUnit::kTime) return FormatDuration(std::llround(value));
  if (unit == MetricUnit::kBytes) return FormatBytes(std::llround(value));
  return std::abs(value) >= 1000 ? FormatSigned(std::llround(value)) : fmt::format("{:.4g}", value);
}

}  // namespace

TextTable CounterTable(const Readings& readings) {
  TextTable table({{"Counter", true}, {"Value"}});
  for (const auto& [name, value] : readings.counters) table.AddRow({name, FormatSigned(value)});
  return table;
}

TextTable MetricTable(const Readings& readings) {
  const bool has_nans = std::any_of(readings.metrics.begin(), readings.metrics.end(),
                                    [](const auto& each) { return each.second.nan_count != 0; });
  std::vector<TextTable::Column> columns = {
      {"Metric", true},  {"Samples"},        {"Sum"},
      {"Min", false, 5}, {"Mean", false, 4}, {"p50", false, 1},
      {"p90", false, 6}, {"p99", false, 2},  {"Max", false, 3}};
  if (has_nans) columns.push_back({"NaNs"});
  TextTable table(columns);
  for (const auto& [name, data] : readings.metrics) {
    std::vector<std::string> cells = {name, FormatCount(data.count)};
    for (const double figure :
         {data.sum, data.AllTimePercentile(0), data.sum / static_cast<double>(data.count),
          data.AllTimePercentile(0.5), data.AllTimePercentile(0.9), data.AllTimePercentile(0.99),
          data.AllTimePercentile(1)}) {
      cells.push_back(Format(figure, data.unit));
    }
    if (has_nans) cells.push_back(FormatCount(data.nan_count));
    table.AddRow(cells);
  }
  return table;
}

}  // namespace stint
