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

}  // namespace

std::vector<MetricData> MetricsArena::GetScopes() const {
  return ReadScopes(Controller::Get().Snapshot()).scopes;
}

std::optional<MetricData> MetricsArena::GetScope(detail::Text name) const {
  for (MetricData& scope : GetScopes()) {
    if (scope.name == name.view) return std::move(scope);
  }
  return std::nullopt;
}

detail::LiveScopes detail::ReadCumulativeScopes() {
  if (Controller::Get().RunningMode() == Mode::kRing) return {};
  return ReadScopes(Controller::Get().Snapshot());
}

Status MetricsArena::SetPercentiles(const std::string& list) {
  return Controller::Get().Override("stint_metrics_percentiles", list);
}

Status MetricsArena::SetMaxSamples(int count) {
  return Controller::Get().Override("stint_metrics_samples", std::to_string(count));
}

std::function<void()> detail::SaveMetricSettings() {
  return
      [saved = CopyReportSettings(), restore_overrides = Controller::Get().SaveMetricOverrides()] {
        ReportSettings swapped = saved;  // So that the sections are destroyed outside the lock.
        ChangeReportSettings([&swapped](ReportSettings& report) { std::swap(report, swapped); });
        restore_overrides();
      };
}

std::string CreateFullReport(const ReportOptions& options) {
  const Profile profile = Controller::Get().Snapshot();
  if (!profile.status().ok()) return CreateMetricReport();
  const std::string scopes =
      RenderText(detail::Internals::DataOf(profile)->summary(), options, /*with_readings=*/false);
  const std::string metrics = CreateMetricReport();
  return metrics.empty() ? scopes : scopes + '\n' + metrics;
}

}  // namespace stint
