// The parts of <stint/metrics.h> that need the recording or its options.

#include <stint/detail/metric_readers.h>
#include <stint/metrics.h>

#include "analysis/summary/call_tree.h"
#include "metrics/settings.h"
#include "profiler/controller.h"
#include "profiler/profile_data.h"
#include "render/report.h"

namespace stint {
namespace {

detail::LiveScopes ReadScopes(const Profile& profile) {
  const Summary& summary = detail::Internals::DataOf(profile)->summary();
  return {CallTree(summary, nullptr, {}).Durations(), summary.tally.dropped};
}

template <typename T>
Status Override(std::string_view flag, std::optional<T> Options::*field, const T& value) {
  const OptionSpec& spec = *FindOption(flag);
  Options options;
  options.*field = value;
  const std::string text = *spec.print(options);
  if (!spec.parse(text, options)) return Status(spec.Refusal(flag, text));
  Controller::Get().settings().Override(field, value);
  return {};
}

}  // namespace

std::vector<MetricData> MetricsArena::GetScopes() const {
  return ReadScopes(Controller::Get().Snapshot(Contents::kJustStatistics)).scopes;
}

std::optional<MetricData> MetricsArena::GetScope(detail::Text name) const {
  const Profile profile = Controller::Get().Snapshot(Contents::kJustStatistics);
  for (MetricData& scope :
       CallTree::Unsplit(detail::Internals::DataOf(profile)->summary()).Durations()) {
    if (scope.name == name.view) return std::move(scope);
  }
  return std::nullopt;
}

detail::LiveScopes detail::ReadCumulativeScopes() {
  if (Controller::Get().settings().RunningMode() == Mode::kRing) return {};
  return ReadScopes(Controller::Get().Snapshot(Contents::kJustStatistics));
}

Status MetricsArena::SetPercentiles(const std::string& list) {
  return Override("stint_metrics_percentiles", &Options::metrics_percentiles, list);
}

Status MetricsArena::SetMaxSamples(int count) {
  return Override("stint_metrics_samples", &Options::metrics_samples, count);
}

std::function<void()> detail::SaveMetricSettings() {
  return [saved = CopyReportSettings(),
          overrides = Controller::Get().settings().Read()->layers.overrides] {
    ReportSettings swapped = saved;  // So that the sections are destroyed outside the lock.
    ChangeReportSettings([&swapped](ReportSettings& report) { std::swap(report, swapped); });
    Controller::Get().settings().Change([&overrides](Settings& settings) {
      settings.layers.overrides.metrics_samples = overrides.metrics_samples;
      settings.layers.overrides.metrics_percentiles = overrides.metrics_percentiles;
    });
  };
}

std::string CreateFullReport(const ReportOptions& options) {
  const Profile profile = Controller::Get().Snapshot(Contents::kJustStatistics);
  if (!profile.status().ok()) return CreateMetricReport();
  const std::string scopes =
      RenderText(detail::Internals::DataOf(profile)->summary(), options, /*with_readings=*/false);
  const std::string metrics = CreateMetricReport();
  return metrics.empty() ? scopes : scopes + '\n' + metrics;
}

}  // namespace stint
