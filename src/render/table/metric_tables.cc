// The tables of counters and metrics.

#include <fmt/core.h>

#include <cmath>

#include "base/text/units.h"
#include "render/table/summary_tables.h"

namespace stint {
namespace {

std::string_view UnitName(const MetricData* data) {
  return data->unit == MetricUnit::kTime ? "ns" : data->unit == MetricUnit::kBytes ? "bytes" : "";
}

std::string FormatSample(double value, MetricUnit unit) {
  if (std::isnan(value)) return "-";
  if (std::abs(value) >= 9e18) return fmt::format("{:.6g}", value);
  if (unit == MetricUnit::kTime) return FormatDuration(std::llround(value));
  if (unit == MetricUnit::kBytes) return FormatBytes(std::llround(value));
  return std::abs(value) >= 1000 ? FormatSignedCount(std::llround(value))
                                 : fmt::format("{:.4g}", value);
}

}  // namespace

Table CounterValueTable(const Readings& readings) {
  using Reading = std::pair<std::string_view, int64_t>;
  const Items<Reading> counters({readings.counters.begin(), readings.counters.end()});
  Table table(counters.size());
  table.Add("name", counters.Each(&Reading::first)).Show("Counter", Column::kName);
  table.Add("value", counters.Each(&Reading::second)).Show("Value", Column::kCount);
  return table;
}

Table MetricTable(const Readings& readings) {
  std::vector<const MetricData*> all;
  all.reserve(readings.metrics.size());
  for (const auto& [name, data] : readings.metrics) all.push_back(&data);
  const Items<const MetricData*> metrics(std::move(all));
  Table table(metrics.size());
  const auto add = [&](std::string_view key, std::string_view heading, auto figure) -> Column& {
    const auto spell = [figure](const MetricData* data) {
      return FormatSample(figure(data), data->unit);
    };
    return table.Add(key, metrics.Each(figure)).Show(heading).Spell(metrics.Each(spell));
  };
  const auto percentile = [](double fraction) {
    return [fraction](const MetricData* data) { return data->AllTimePercentile(fraction); };
  };
  const auto mean = [](const MetricData* data) {
    return data->sum / static_cast<double>(data->count);
  };
  const bool has_nans = metrics.Any([](const MetricData* data) { return data->nan_count != 0; });
  table.Add("name", metrics.Each(&MetricData::name)).Show("Metric", Column::kName);
  table.Add("unit", metrics.Each(&UnitName));
  table.Add("count", metrics.Each(&MetricData::count)).Show("Samples", Column::kCount);
  Column& nans = table.Add("nan_count", metrics.Each(&MetricData::nan_count));
  nans.Show("NaNs", Column::kCount).Place(2).InTextIf(has_nans);
  add("sum", "Sum", [](const MetricData* data) { return data->sum; });
  add("min", "Min", percentile(0)).Spare(5);
  add("mean", "Mean", mean).Spare(4).OnlyIn(Column::kForPeople);
  add("max", "Max", percentile(1)).Place(1).Spare(3);
  add("p50", "p50", percentile(0.5)).Spare(1);
  add("p90", "p90", percentile(0.9)).Spare(6);
  add("p99", "p99", percentile(0.99)).Spare(2);
  return table;
}

}  // namespace stint
