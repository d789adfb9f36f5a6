// Times and keys are strings here, for the sake of readers that would round them.
#include "render/chrome/chrome_frame.h"

#include <vector>

#include "base/arithmetic.h"
#include "options/option_table.h"
#include "render/table/notices.h"
#include "trace/model/chrome_names.h"

namespace stint {
namespace {

void PutEndArguments(const ChromeEnding& ending, JsonWriter& args) {
  const Tally& tally = ending.tally;
  args.Member("end_ns", std::to_string(tally.end_ns)).Key("counts").BeginArray();
  for (const auto counter : kTallyCounters) {
    args.Value(tally.*counter - std::min(tally.*counter, ending.earlier.*counter));
  }
  args.EndArray().Member("more_parts", ending.has_more_parts);
  const ClockAlignment& clock = tally.alignment;
  if (clock.job_key == 0) return;
  args.Member("job_key", std::to_string(clock.job_key)).Key("clock").BeginArray();
  for (const int64_t ns : {clock.first.own_ns, clock.first.reference_ns, clock.last.own_ns,
                           clock.last.reference_ns, clock.error_ns}) {
    args.Value(std::to_string(ns));
  }
  args.EndArray();
}

}  // namespace

std::string ChromeMetadata(std::string_view name, uint32_t pid, uint64_t tid,
                           const std::function<void(JsonWriter&)>& put_args) {
  JsonWriter json(JsonWriter::kCompact);
  json.BeginObject().Member("ph", "M").Member("name", name).Member("pid", pid).Member("tid", tid);
  put_args(json.Key("args").BeginObject());
  return ",\n" + json.EndObject().EndObject().Take();
}

std::string ChromeHeader(const RecordingInfo& info, uint64_t part) {
  JsonWriter json;
  json.BeginObject().Member("schemaVersion", 1);
  if (info.rank) {
    // Tools for PyTorch's traces search the first lines for this, spaces and all.
    json.Key("distributedInfo").BeginObject().Member("rank", info.rank->index);
    json.Member("world_size", ValueOrAbsent(info.rank->world_size != 0, info.rank->world_size));
    json.EndObject().NewLine();
  }
  const auto put_name = [&info](JsonWriter& args) { args.Member("name", info.program); };
  const auto put_recording = [&info, part](JsonWriter& args) {
    args.Member("mode", ModeName(info.mode)).Member("host", info.host);
    args.Member("program", info.program).Member("note", info.note);
    args.Member("start_ns", std::to_string(info.start_ns));
    args.Member("start_wall_ns", std::to_string(info.start_wall_ns));
    args.Member("process_key", std::to_string(info.process_key));
    args.Member("traces_devices", info.traces_devices).Member("has_wrapped", info.has_wrapped);
    args.Member("is_imported", info.is_imported).Member("part", part);
  };
  return json.Key("traceEvents").BeginArray().Take() +
         ChromeMetadata("process_name", info.pid, 0, put_name).substr(1) +
         ChromeMetadata(chrome::kRecordingEvent, info.pid, 0, put_recording);
}

std::string ChromeMetric(const RecordingInfo& info, const MetricData& data) {
  return ChromeMetadata(chrome::kMetricEvent, info.pid, 0, [&data](JsonWriter& args) {
    args.Member("name", data.name).Member("unit", static_cast<int>(data.unit));
    args.Member("count", data.count).Member("nan_count", data.nan_count);
    args.Member("sum", data.sum).Member("min", data.min).Member("max", data.max);
    args.Key("buckets").BeginArray();
    for (const auto& [value, count] : data.buckets) args.Value(value).Value(ToCell(count));
    args.EndArray();
  });
}

std::string ChromeFooter(const RecordingInfo& info, const ChromeEnding& ending) {
  const Tally& tally = ending.tally;
  std::string footer = ChromeMetadata(chrome::kEndEvent, info.pid, 0, [&ending](JsonWriter& args) {
    PutEndArguments(ending, args);
  });
  // Viewers show this beside the process's name, and do not show otherData.
  if (tally.incomplete()) {
    footer += ChromeMetadata("process_labels", info.pid, 0, [](JsonWriter& args) {
      args.Member("labels", "incomplete recording");
    });
  }
  std::vector<std::string> notices = Notices(tally);
  if (ending.has_more_parts) {
    notices.insert(notices.begin(),
                   "This is one part of a trace. A scope is in the part where it ends, and the "
                   "last part says what the whole has lost.");
  }
  if (!info.note.empty()) notices.insert(notices.begin(), info.note);
  const int64_t wall_ns =
      WrappingAdd(info.start_wall_ns, WrappingSubtract(ending.origin_ns, info.start_ns));
  JsonWriter json(JsonWriter::kCompact);
  json.BeginObject().Member("displayTimeUnit", "ns").Member("baseTimeNanoseconds", wall_ns);
  json.Key("otherData").BeginObject().Member("origin_wall_ns", std::to_string(wall_ns));
  json.Member("origin_clock_ns", std::to_string(ending.origin_ns)).Member("host", info.host);
  json.Member("incomplete", tally.incomplete()).Member("dropped", tally.dropped);
  json.List("notices", notices).EndObject().EndObject();
  // These members go on with the object that the header opened.
  return footer + "\n],\n" + json.Take().substr(1) + '\n';
}

}  // namespace stint
