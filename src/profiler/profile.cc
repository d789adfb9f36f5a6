#include "stint/profile.h"

#include <fcntl.h>

#include <cmath>
#include <limits>
#include <utility>

#include "analysis/attribution/device_rows.h"
#include "analysis/summary/call_tree.h"
#include "analysis/summary/summary_builder.h"
#include "base/error.h"
#include "base/os/uncancellable.h"
#include "profiler/profile_data.h"
#include "profiler/session/stored_recording.h"
#include "render/export.h"
#include "render/report.h"
#include "trace/ring/ring_reader.h"

namespace stint {

Profile::Profile(std::shared_ptr<const detail::ProfileData> data) : data_(std::move(data)) {}

Profile Profile::Load(const std::string& path) {
  const Uncancellable uncancellable;
  try {
    const auto file = std::make_shared<File>(path, O_RDONLY);
    Kept kept;
    kept.access = NoMoreThan(path);
    kept.events = IsRingFile(*file) ? ReadRingFile(*file)
                                    : std::make_shared<StoredRecording>(file, file->Size(), "");
    kept.summary =
        std::make_shared<Summary>(Summarize(*kept.events, WorkingBytesFor(kCommandSummaryBytes)));
    if (kept.summary->info.mode == Mode::kSummary) kept.events = nullptr;
    return MakeProfile(std::move(kept));
  } catch (const Failure& failure) {
    return MakeProfile({}, Status(failure.what()));
  }
}

const Status& Profile::status() const { return data_->status(); }

const std::vector<Span>& Profile::Spans() const { return data_->spans().host; }

std::vector<const Span*> Profile::Spans(std::string_view name) const {
  std::vector<const Span*> named;
  for (const Span& span : Spans()) {
    if (span.name == name) named.push_back(&span);
  }
  return named;
}

std::vector<ScopeStats> Profile::Scopes() const {
  const std::vector<Row> rows = CallTree(data_->summary(), nullptr, {}).FlatRows().rows;
  return {rows.begin(), rows.end()};
}

ScopeStats Profile::Scope(std::string_view name) const {
  ScopeStats found{std::string(name)};
  for (ScopeStats& stats : CallTree::Unsplit(data_->summary()).FlatRows().rows) {
    if (stats.name == name) found = std::move(stats);
  }
  // Zeros would pass any limit that a test sets on them.
  if (found.calls == 0) {
    found.mean_ns = found.max_ns = found.p50_ns = found.p90_ns = found.p99_ns = found.p999_ns =
        std::numeric_limits<int64_t>::max();
  }
  return found;
}

std::optional<int64_t> Profile::PercentileNs(std::string_view name, double p) const {
  for (const MetricData& scope : CallTree::Unsplit(data_->summary()).Durations()) {
    if (scope.name == name && scope.count != 0 && p >= 0 && p <= 1)
      return std::llround(scope.AllTimePercentile(p));
  }
  return std::nullopt;
}

const std::vector<DeviceSpan>& Profile::DeviceSpans() const { return data_->spans().device; }

std::vector<DeviceOpStats> Profile::DeviceOps() const {
  const std::vector<OpRow> rows = OpRows(data_->summary(), SortKey::kTotal, /*by_launcher=*/false);
  return {rows.begin(), rows.end()};
}

std::vector<DeviceStats> Profile::Devices() const { return DeviceRows(data_->summary()); }

std::map<std::string, int64_t> Profile::Counters() const {
  const auto& counters = data_->summary().readings.counters;
  return {counters.begin(), counters.end()};
}

std::vector<MetricData> Profile::Metrics() const {
  std::vector<MetricData> metrics;
  for (const auto& [name, data] : data_->summary().readings.metrics) metrics.push_back(data);
  return metrics;
}

bool Profile::traced_devices() const { return data_->summary().info.traces_devices; }

uint64_t Profile::unfinished() const { return data_->summary().unfinished.size(); }
uint64_t Profile::dropped() const { return data_->summary().tally.dropped; }
bool Profile::incomplete() const { return data_->summary().tally.incomplete(); }

std::string Profile::Report(const ReportOptions& options) const {
  if (data_->summary().recording_count == 0 && options.format == ReportFormat::kText) {
    return "Stint: no report: " + status().message() + "\n";
  }
  return RenderReport(data_->summary(), options);
}

Status Profile::Save(const std::string& path) const {
  const Uncancellable uncancellable;
  try {
    const bool is_report = FormatOfPath(path) == OutputFormat::kText;
    const Source& source = is_report ? data_->summary() : data_->source();
    const auto* const summary = dynamic_cast<const Summary*>(&source);
    if (summary != nullptr && summary->recording_count == 0) {
      return Status("nothing to save: " + status().message());
    }
    ExportToFile(source, path, kHostSummaryBytes, data_->access());
    return {};
  } catch (const Failure& failure) {
    return Status(failure.what());
  }
}

}  // namespace stint
