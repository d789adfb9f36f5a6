#include <fmt/format.h>

#include <iterator>

#include "analysis/attribution/device_rows.h"
#include "options/option_table.h"
#include "render/json/json_text.h"
#include "render/report.h"
#include "render/table/figures.h"

namespace stint {
namespace {

constexpr int kSchemaVersion = 1;

class JsonReport {
 public:
  JsonReport(const Summary& summary, const ReportOptions& options)
      : summary_(summary), options_(options) {}

  std::string Render(std::string_view more_members) {
    const CallTree merged(summary_, nullptr, options_);
    const RecordingInfo& info = summary_.info;
    Put(R"({{"schema_version": {}, "incomplete": {}, "dropped": {}, "dropped_details": {}, )",
        kSchemaVersion, summary_.tally.incomplete(), summary_.tally.dropped,
        summary_.tally.dropped_details);
    Put("\"stray_pops\": {}, \"skipped_events\": {},\n", summary_.tally.stray_pops,
        summary_.tally.skipped_events);
    Put(R"("recording": {{"program": {}, "pid": {}, "host": {}, "mode": "{}", )",
        JsonString(info.program), info.pid, JsonString(info.host), ModeName(info.mode));
    PutOrigin();
    const auto covered_from_ns = static_cast<int64_t>(summary_.tally.overwritten_ns);
    Put(R"("covered_from_ns": {}, "covered_ns": {}, )", covered_from_ns,
        Elapsed(covered_from_ns, summary_.duration_ns));
    Put(R"("start_wall_ns": {}, "duration_ns": {}, "files": {}}})", info.start_wall_ns,
        summary_.duration_ns, summary_.recording_count);
    Put(",\n\"narrowing\": {}", NarrowingJson(summary_.narrowed.asked));
    PutList("notices", ReportNotices(summary_, merged),
            [this](const std::string& notice) { json_ += JsonString(notice); });
    PutCalls(merged);
    PutList("shapes", ShapeRows(summary_, options_).rows, [&](const Row& row) {
      Put(R"({{"op_type": {}, "input_shapes": {})", JsonString(row.name), JsonString(row.shapes));
      PutFigures(row, merged);
    });
    PutList("memory", MemoryRows(summary_), [this](const MemoryRow& row) { PutMemory(row); });
    PutList("threads", ThreadsWithCalls(summary_),
            [this](const Summary::Thread* thread) { PutThread(*thread); });
    PutList("unfinished", summary_.unfinished, [this](const Summary::Unfinished& scope) {
      Put(R"({{"name": {}, "thread": {}, "open_ns": {}}})",
          JsonString(summary_.sites()[scope.site].name), JsonString(scope.thread.name),
          scope.open_ns);
    });
    PutList("last_calls", summary_.last_calls, [this](const Summary::LastCall& call) {
      Put(R"({{"name": {}, "thread": {}, "duration_ns": {}, "ago_ns": {}}})",
          JsonString(summary_.sites()[call.site].name), JsonString(call.thread.name),
          call.duration_ns, call.ago_ns);
    });
    PutList("edge_calls", summary_.narrowed.edge_calls, [this](const Narrowed::EdgeCall& call) {
      Put(R"({{"name": {}, "thread": {}, "inside_ns": {}, "duration_ns": {}}})",
          JsonString(call.name), JsonString(call.thread.name), call.inside_ns, call.duration_ns);
    });
    PutDevices();
    PutReadings();
    json_ += more_members;
    json_ += "}\n";
    return std::move(json_);
  }

 private:
  template <typename... Values>
  void Put(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(json_), format, std::forward<Values>(values)...);
  }

  template <typename Items, typename Putter>
  void PutList(std::string_view key, const Items& items, Putter put_item) {
    Put(",\n\"{}\": [", key);
    std::string_view separator = "\n ";
    for (const auto& item : items) {
      json_ += std::exchange(separator, ",\n ");
      put_item(item);
    }
    json_ += ']';
  }

  // Recordings that are added together have no one rank.
  void PutOrigin() {
    const RecordingInfo& info = summary_.info;
    const bool has_rank = info.rank && summary_.recording_count == 1;
    const bool has_size = has_rank && info.rank->world_size != 0;
    Put(R"("imported": {}, "rank": {}, "world_size": {}, )", info.is_imported,
        has_rank ? std::to_string(info.rank->index) : "null",
        has_size ? std::to_string(info.rank->world_size) : "null");
  }

  void PutCalls(const CallTree& tree) {
    const auto put_name = [this](const Row& row) {
      Put(R"({{"name": {}, "type": "{}", "role": "{}")", JsonString(row.name), TypeName(row.type),
          RoleName(row.role));
      if (row.type == TracerEventType::Pass) Put(R"(, "failed": {})", row.failures);
    };
    PutList("scopes", tree.FlatRows().rows, [&](const Row& row) {
      put_name(row);
      PutFigures(row, tree);
    });
    const auto put_branch = [&](const Row& row) {
      put_name(row);
      Put(R"(, "depth": {})", row.depth);
      PutFigures(row, tree);
    };
    PutList("tree", tree.TreeRows().rows, put_branch);
    PutList("passes", tree.PassTreeRows().rows, put_branch);
    PutList("types", tree.TypeRows().rows, [&](const Row& row) {
      Put(R"({{"type": "{}")", row.name);
      PutFigures(row, tree);
    });
  }

  // Also closes the row's object.
  void PutFigures(const Row& row, const CallTree& tree) {
    Put(R"(, "calls": {})", row.calls);
    for (const auto& [key, figure] : kTimeFigures) Put(R"(, "{}": {})", key, row.*figure);
    Put(R"(, "share": {}}})", ShareFigure(row.total_ns, tree.covered_ns()));
  }

  void PutDevices() {
    for (const bool by_launcher : {false, true}) {
      std::vector<OpRow> rows = OpRows(summary_, options_.sort, by_launcher);
      Trim(rows, options_);
      PutList(by_launcher ? "launches" : "device_ops", rows, [&](const OpRow& row) {
        Put(R"({{"name": {}, "kind": "{}")", JsonString(row.name), KindName(row.kind));
        if (by_launcher) Put(R"(, "scope": {})", JsonString(row.scope));
        Put(R"(, "calls": {})", row.calls);
        for (const auto& [key, figure] : kOpFigures) Put(R"(, "{}": {})", key, row.*figure);
        Put(R"(, "bytes_per_second": {}}})", BytesPerSecond(row.bytes, row.sum_ns));
      });
    }
    PutList("devices", DeviceRows(summary_), [this](const DeviceStats& row) {
      Put(R"({{"device": {})", JsonString(row.device));
      for (const auto& [key, figure] : kDeviceFigures) Put(R"(, "{}": {})", key, row.*figure);
      json_ += '}';
    });
    const Tally& tally = summary_.tally;
    Put(",\n"
        R"("device_records": {{"dropped": {}, "lost_by_tracers": {}, "invalid": {}, )"
        R"("unattributed": {}, "captured_timers": {}}})",
        tally.dropped_device_records, tally.tracer_dropped, tally.invalid_device_records,
        UnattributedWork(summary_).durations.count(), tally.captured_timers);
  }

  void PutReadings() {
    PutList("counters", summary_.readings.counters, [this](const auto& counter) {
      Put(R"({{"name": {}, "value": {}}})", JsonString(counter.first), counter.second);
    });
    PutList("metrics", summary_.readings.metrics, [this](const auto& metric) {
      const MetricData& data = metric.second;
      Put(R"({{"name": {}, "unit": "{}", "count": {}, "nan_count": {})", JsonString(data.name),
          UnitName(data.unit), data.count, data.nan_count);
      for (const auto& [key, value] : MetricFigures(data))
        Put(R"(, "{}": {})", key, JsonValue(value));
      json_ += '}';
    });
  }

  void PutMemory(const MemoryRow& row) {
    Put(R"({{"place": {}, "kind": "{}")", JsonString(row.place), row.kind);
    for (const auto& [key, figure] : kMemoryFigures) Put(R"(, "{}": {})", key, row.flow->*figure);
    json_ += '}';
  }

  void PutThread(const Summary::Thread& thread) {
    const CallTree tree(summary_, &thread, options_);
    Put(R"({{"id": {}, "os_id": {}, "name": {}, "calls": {}, "covered_ns": {})", thread.info.id,
        thread.info.os_id, JsonString(thread.info.name), tree.calls(), tree.covered_ns());
    if (const uint32_t pid = thread.info.pid; pid != 0) {
      Put(R"(, "pid": {}, "process": {})", pid, JsonString(summary_.ProcessName(pid)));
    }
    if (options_.per_thread) PutCalls(tree);
    json_ += '}';
  }

  const Summary& summary_;
  const ReportOptions& options_;
  std::string json_;
};

std::string JsonStrings(std::vector<std::string> texts) {
  for (std::string& text : texts) text = JsonString(text);
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

template <typename Number>
std::string NumberOrNull(bool is_known, Number number) {
  return is_known ? std::to_string(number) : "null";
}

}  // namespace

std::string NarrowingJson(const Narrowing& narrowing) {
  if (!narrowing.is_set()) return "null";
  std::vector<std::string> types;
  for (size_t type = 0; type < kTypeCount && narrowing.types != kAllTypes; ++type) {
    if ((narrowing.types >> type & 1) == 0) continue;
    types.emplace_back(TypeName(static_cast<TracerEventType>(type)));
  }
  const StepRange steps = narrowing.steps.value_or(StepRange());
  return fmt::format(R"({{"names": {}, "types": {}, "threads": {}, "from_ns": {}, "to_ns": {}, )"
                     R"("first_step": {}, "last_step": {}}})",
                     JsonStrings(narrowing.names), JsonStrings(types),
                     JsonStrings(narrowing.threads),
                     NumberOrNull(narrowing.from_ns.has_value(), narrowing.from_ns.value_or(0)),
                     NumberOrNull(narrowing.to_ns.has_value(), narrowing.to_ns.value_or(0)),
                     NumberOrNull(narrowing.steps.has_value(), steps.first),
                     NumberOrNull(steps.last != StepRange::kLast, steps.last));
}

std::string RenderJson(const Summary& summary, const ReportOptions& options,
                       std::string_view more_members) {
  return JsonReport(summary, options).Render(more_members);
}

}  // namespace stint
