// CreateMetricReport(). Scripts parse its lines, so they never change.

#include <fmt/core.h>
#include <stint/metrics.h>

#include <algorithm>
#include <set>

#include "base/text/text.h"
#include "metrics/reads.h"
#include "metrics/settings.h"

namespace stint {
namespace {

std::string Rates(const MetricData& data) {
  if (data.samples.empty()) return {};
  const auto [first, last] = std::minmax_element(
      data.samples.begin(), data.samples.end(),
      [](const Sample& a, const Sample& b) { return a.timestamp_ns < b.timestamp_ns; });
  const int64_t span_ns = last->timestamp_ns - first->timestamp_ns;
  if (span_ns <= 0) return {};
  const double seconds = static_cast<double>(span_ns) / 1e9;
  double sum = 0;
  for (const Sample& sample : data.samples) sum += sample.value;
  return fmt::format("  ValueRate: {} / second\n  Rate: {:g} / second\n", data.Repr(sum / seconds),
                     static_cast<double>(data.samples.size()) / seconds);
}

std::string Percentiles(std::string_view label, const MetricData& data,
                        double (MetricData::*percentile)(double) const,
                        const std::vector<double>& list) {
  std::string line = fmt::format("  {}: ", label);
  for (const double& p : list) {
    line += fmt::format("{}{:.12g}%={}", &p == list.data() ? "" : "; ", p * 100,
                        data.Repr((data.*percentile)(p)));
  }
  return line + '\n';
}

std::string Describe(const MetricData& data, const std::vector<double>& percentiles) {
  std::string text = fmt::format("Metric: {}\n  TotalSamples: {}\n  Accumulator: {}\n",
                                 Printable(data.name), data.count, data.Repr(data.sum));
  text += Rates(data);
  if (!data.samples.empty()) {
    text += Percentiles("Percentiles", data, &MetricData::Percentile, percentiles);
  }
  if (data.count > data.samples.size()) {
    text += Percentiles("AllTimePercentiles", data, &MetricData::AllTimePercentile, percentiles);
  }
  if (data.nan_count != 0) text += fmt::format("  NaNSamples: {}\n", data.nan_count);
  return text;
}

std::string Describe(std::string_view counter, int64_t value) {
  return fmt::format("Counter: {}\n  Value: {}\n", Printable(counter), value);
}

}  // namespace

std::string CreateMetricReport() {
  const ReportSettings settings = CopyReportSettings();
  std::string report;
  MetricsArena::Get()->ForEachMetric(
      [&](const MetricData& data) { report += Describe(data, settings.percentiles); });
  for (const auto& [name, value] : ReadCounters()) report += Describe(name, value);
  for (const auto& [key, section] : settings.sections) {
    report += (*section)();
    if (!report.empty() && report.back() != '\n') report += '\n';
  }
  return report;
}

std::string CreateMetricReport(const std::vector<std::string>& counter_names,
                               const std::vector<std::string>& metric_names) {
  const ReportSettings settings = CopyReportSettings();
  std::string report;
  for (const std::string& name : std::set(metric_names.begin(), metric_names.end())) {
    const std::optional<MetricData> data = MetricsArena::Get()->GetMetric(name);
    if (data) report += Describe(*data, settings.percentiles);
  }
  const std::vector<std::string>& prefixes = settings.always_reported_prefixes;
  for (const auto& [name, value] : ReadCounters()) {
    const auto is_prefix = [name = name](const std::string& prefix) {
      return name.rfind(prefix, 0) == 0;
    };
    if (std::count(counter_names.begin(), counter_names.end(), name) != 0 ||
        std::any_of(prefixes.begin(), prefixes.end(), is_prefix)) {
      report += Describe(name, value);
    }
  }
  return report;
}

}  // namespace stint
