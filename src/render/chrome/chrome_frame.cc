// Times and keys are strings here, for the sake of readers that would round them.
#include "render/chrome/chrome_frame.h"

#include <fmt/format.h>

#include <vector>

#include "base/arithmetic.h"
#include "options/option_table.h"
#include "render/json/json_text.h"
#include "render/table/notices.h"
#include "trace/model/chrome_names.h"

namespace stint {
namespace {

std::string EndArguments(const ChromeEnding& ending) {
  const Tally& tally = ending.tally;
  std::vector<uint64_t> counts;
  counts.reserve(kTallyCounters.size());
  for (const auto counter : kTallyCounters) {
    counts.push_back(tally.*counter - std::min(tally.*counter, ending.earlier.*counter));
  }
  std::string args = fmt::format(R"("end_ns":"{}","counts":[{}],"more_parts":{})", tally.end_ns,
                                 fmt::join(counts, ","), ending.has_more_parts);
  if (const ClockAlignment& clock = tally.alignment; clock.job_key != 0) {
    args += fmt::format(R"(,"job_key":"{}","clock":["{}","{}","{}","{}","{}"])", clock.job_key,
                        clock.first.own_ns, clock.first.reference_ns, clock.last.own_ns,
                        clock.last.reference_ns, clock.error_ns);
  }
  return args;
}

}  // namespace

std::string ChromeMetadata(std::string_view name, uint32_t pid, uint64_t tid,
                           std::string_view args) {
  return fmt::format(R"(,{}{{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{{}}}}})", '\n', name,
                     pid, tid, args);
}

std::string ChromeHeader(const RecordingInfo& info, uint64_t part) {
  std::string header = R"({"schemaVersion": 1, )";
  if (info.rank) {
    // Tools for PyTorch's traces search the first lines for this, spaces and all.
    header += fmt::format(R"("distributedInfo": {{"rank": {})", info.rank->index);
    if (info.rank->world_size != 0)
      header += fmt::format(R"(, "world_size": {})", info.rank->world_size);
    header += "},\n";
  }
  header += R"("traceEvents":[)";
  header += ChromeMetadata("process_name", info.pid, 0, R"("name":)" + JsonString(info.program))
                .substr(1);
  return header +
         ChromeMetadata(
             chrome::kRecordingEvent, info.pid, 0,
             fmt::format(R"("mode":"{}","host":{},"program":{},"note":{},"start_ns":"{}",)"
                         R"("start_wall_ns":"{}","process_key":"{}","traces_devices":{},)"
                         R"("has_wrapped":{},"is_imported":{},"part":{})",
                         ModeName(info.mode), JsonString(info.host), JsonString(info.program),
                         JsonString(info.note), info.start_ns, info.start_wall_ns, info.process_key,
                         info.traces_devices, info.has_wrapped, info.is_imported, part));
}

std::string ChromeMetric(const RecordingInfo& info, const MetricData& data) {
  std::vector<std::string> buckets;
  buckets.reserve(data.buckets.size());
  for (const auto& [value, count] : data.buckets) {
    buckets.push_back(fmt::format("{},{}", JsonValue(value), count));
  }
  return ChromeMetadata(
      chrome::kMetricEvent, info.pid, 0,
      fmt::format(R"("name":{},"unit":{},"count":{},"nan_count":{},"sum":{},"min":{},"max":{},)"
                  R"("buckets":[{}])",
                  JsonString(data.name), static_cast<int>(data.unit), data.count, data.nan_count,
                  JsonValue(data.sum), JsonValue(data.min), JsonValue(data.max),
                  fmt::join(buckets, ",")));
}

std::string ChromeFooter(const RecordingInfo& info, const ChromeEnding& ending) {
  const Tally& tally = ending.tally;
  std::string footer = ChromeMetadata(chrome::kEndEvent, info.pid, 0, EndArguments(ending));
  // Viewers show this beside the process's name, and do not show otherData.
  if (tally.incomplete()) {
    footer += ChromeMetadata("process_labels", info.pid, 0, R"("labels":"incomplete recording")");
  }
  std::vector<std::string> notices = Notices(tally);
  if (ending.has_more_parts) {
    notices.insert(notices.begin(),
                   "This is one part of a trace. A scope is in the part where it ends, and the "
                   "last part says what the whole has lost.");
  }
  if (!info.note.empty()) notices.insert(notices.begin(), info.note);
  for (std::string& notice : notices) notice = JsonString(notice);
  const int64_t wall_ns =
      WrappingAdd(info.start_wall_ns, WrappingSubtract(ending.origin_ns, info.start_ns));
  return footer + fmt::format(
                      "\n],\n"
                      R"("displayTimeUnit":"ns","baseTimeNanoseconds":{0},"otherData":{{)"
                      R"("origin_wall_ns":"{0}","origin_clock_ns":"{1}","host":{2},)"
                      R"("incomplete":{3},"dropped":{4},"notices":[{5}]}}}})"
                      "\n",
                      wall_ns, ending.origin_ns, JsonString(info.host), tally.incomplete(),
                      tally.dropped, fmt::join(notices, ","));
}

}  // namespace stint
