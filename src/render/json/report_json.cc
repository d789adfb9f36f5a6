#include "analysis/attribution/device_rows.h"
#include "options/option_table.h"
#include "render/json/json_writer.h"
#include "render/report.h"
#include "render/table/notices.h"
#include "render/table/state_tables.h"
#include "render/table/step_table.h"
#include "render/table/summary_tables.h"

namespace stint {
namespace {

constexpr int kSchemaVersion = 1;

void PutRecording(const Summary& summary, JsonWriter& json) {
  const RecordingInfo& info = summary.info;
  // Recordings that are added together have no one rank.
  const bool has_rank = info.rank && summary.recording_count == 1;
  const JobRank rank = info.rank.value_or(JobRank());
  const auto covered_from_ns = static_cast<int64_t>(summary.tally.overwritten_ns);
  json.NewLine().Key("recording").BeginObject();
  json.Member("program", info.program).Member("pid", info.pid).Member("host", info.host);
  json.Member("mode", ModeName(info.mode)).Member("imported", info.is_imported);
  json.Member("rank", ValueOrNull(has_rank, rank.index));
  json.Member("world_size", ValueOrNull(has_rank && rank.world_size != 0, rank.world_size));
  json.Member("start_wall_ns", info.start_wall_ns).Member("duration_ns", summary.duration_ns);
  json.Member("covered_from_ns", covered_from_ns);
  json.Member("covered_ns", Elapsed(covered_from_ns, summary.duration_ns));
  json.Member("files", summary.recording_count).EndObject();
}

void PutCallTables(const CallTree& tree, JsonWriter& json) {
  json.Rows("scopes", CallTable(tree, ReportView::kFlat));
  json.Rows("tree", CallTable(tree, ReportView::kTree));
  json.Rows("passes", CallTable(tree, ReportView::kPasses));
  json.Rows("types", CallTable(tree, ReportView::kTypes));
  const int64_t uncovered_ns = tree.UncoveredRow().total_ns;
  json.NewLine().Key("no_scope").BeginObject().Member("total_ns", uncovered_ns);
  json.Member("share", Share{uncovered_ns, tree.recorded_ns()}).EndObject();
}

void PutThreadList(const Summary& summary, const ReportOptions& options, JsonWriter& json) {
  json.NewLine().Key("threads").BeginArray();
  for (const Summary::Thread* thread : ThreadsWithCalls(summary)) {
    const ThreadInfo& info = thread->info;
    const CallTree tree(summary, thread, options);
    json.NewLine().BeginObject();
    json.Member("id", info.id).Member("os_id", info.os_id).Member("name", info.name);
    json.Member("calls", tree.calls()).Member("covered_ns", tree.covered_ns());
    if (info.pid != 0)
      json.Member("pid", info.pid).Member("process", summary.ProcessName(info.pid));
    if (options.per_thread) PutCallTables(tree, json);
    json.EndObject();
  }
  json.EndArray();
}

void PutDeviceTables(const Summary& summary, const ReportOptions& options, JsonWriter& json) {
  const Tally& tally = summary.tally;
  json.Rows("device_ops", OpTable(summary, options, /*by_launcher=*/false));
  json.Rows("launches", OpTable(summary, options, /*by_launcher=*/true));
  json.Rows("devices", DeviceTable(summary));
  json.Rows("steps", StepTable(summary));
  json.Rows("queues", QueueTable(summary));
  json.Rows("collectives", CollectiveTable(summary, options));
  json.NewLine().Key("device_records").BeginObject();
  json.Member("dropped", tally.dropped_device_records);
  json.Member("overwritten", tally.overwritten_device_records);
  json.Member("lost_by_tracers", tally.tracer_dropped);
  json.Member("invalid", tally.invalid_device_records);
  json.Member("unattributed", UnattributedWork(summary).durations.count());
  json.Member("captured_timers", tally.captured_timers).EndObject();
}

}  // namespace

void PutNarrowing(const Narrowing& narrowing, JsonWriter& json) {
  json.NewLine().Key("narrowing");
  if (!narrowing.is_set()) {
    json.Value(nullptr);
    return;
  }
  std::vector<std::string_view> types;
  for (size_t type = 0; type < kTypeCount && narrowing.types != kAllTypes; ++type) {
    if ((narrowing.types >> type & 1) != 0)
      types.push_back(TypeName(static_cast<TracerEventType>(type)));
  }
  const StepRange steps = narrowing.steps.value_or(StepRange());
  json.BeginObject().List("names", narrowing.names).List("types", types);
  json.List("threads", narrowing.threads);
  if (!narrowing.where.empty()) {
    json.Key("where").BeginObject();
    for (const auto& [key, patterns] : narrowing.where) json.List(key, patterns);
    json.EndObject();
  }
  json.Member("from_ns", narrowing.from_ns).Member("to_ns", narrowing.to_ns);
  json.Member("last_ns", narrowing.last_ns);
  json.Member("first_step", ValueOrNull(narrowing.steps.has_value(), steps.first));
  json.Member("last_step", ValueOrNull(steps.last != StepRange::kLast, steps.last)).EndObject();
}

std::string RenderJson(const Summary& summary, const ReportOptions& options,
                       const std::function<void(JsonWriter&)>& put_more) {
  const CallTree merged(summary, nullptr, options);
  const Tally& tally = summary.tally;
  JsonWriter json;
  json.BeginObject().Member("schema_version", kSchemaVersion);
  json.Member("incomplete", tally.incomplete());
  json.Member("dropped", tally.dropped).Member("dropped_details", tally.dropped_details);
  json.Member("overwritten", tally.overwritten);
  json.Member("overwritten_details", tally.overwritten_details);
  json.Member("stray_pops", tally.stray_pops).Member("skipped_events", tally.skipped_events);
  PutRecording(summary, json);
  PutNarrowing(summary.narrowed.asked, json);
  json.NewLine().List("notices", ReportNotices(summary, merged));
  PutCallTables(merged, json);
  json.Rows("shapes", ShapeTable(summary, merged, options));
  json.Rows("memory", MemoryTable(summary));
  json.Rows("waits", WaitTable(summary, options.top));
  json.Rows("functions", FunctionTable(summary, options.top));
  PutThreadList(summary, options, json);
  json.Rows("unfinished", UnfinishedTable(summary));
  json.Rows("last_calls", LastCallTable(summary));
  json.Rows("edge_calls", EdgeCallTable(summary));
  PutDeviceTables(summary, options, json);
  json.Rows("counters", CounterValueTable(summary.readings));
  json.Rows("metrics", MetricTable(summary.readings));
  if (put_more) put_more(json);
  return json.EndObject().Take() += '\n';
}

}  // namespace stint
