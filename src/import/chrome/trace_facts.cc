#include "import/chrome/trace_facts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/distribution.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "options/option_table.h"
#include "trace/model/chrome_names.h"

namespace stint {
namespace {

std::string LimitedText(const JsonToken& token) {
  std::string buffer;
  return std::string(WithinTextLimit(token.text, buffer));
}

// A number that can be put in order.
double OrderedNumber(const JsonToken& token) {
  const std::optional<double> value = token.Double();
  if (!value || std::isnan(*value)) throw BadEvent("a metric's value is not a number");
  return *value;
}

}  // namespace

void TraceFacts::ReadMetadata(const RawEvent& event) {
  const std::string_view name = event.main.name.text;
  if (name == chrome::kRecordingEvent) ReadRecording(event);
  if (name == chrome::kOriginEvent) origin_ns_ = event.args["clock_ns"].Integer().value_or(0);
  if (name == chrome::kMetricEvent) ReadMetric(event.args);
  if (name == chrome::kEndEvent) ReadEnd(event.args);
}

void TraceFacts::ReadRecording(const RawEvent& event) {
  const JsonFields& args = event.args;
  RecordingInfo& info = trace_.info;
  is_own_ = true;
  // Of a ring+summary recording, a timeline has only the ring.
  info.mode = StartsWith(args["mode"].text, ModeName(Mode::kRing)) ? Mode::kRing : Mode::kTrace;
  info.pid = static_cast<uint32_t>(event.main.pid.Unsigned().value_or(0));
  info.host = LimitedText(args["host"]);
  info.program = LimitedText(args["program"]);
  info.note = LimitedText(args["note"]);
  info.start_ns = args["start_ns"].Integer().value_or(0);
  info.start_wall_ns = args["start_wall_ns"].Integer().value_or(0);
  info.process_key = args["process_key"].Unsigned().value_or(0);
  info.traces_devices = args["traces_devices"].kind == JsonToken::kTrue;
  info.has_wrapped = args["has_wrapped"].kind == JsonToken::kTrue;
  info.is_imported = args["is_imported"].kind == JsonToken::kTrue;
  if (const uint64_t part = args["part"].Unsigned().value_or(0)) parts_.insert(part);
}

void TraceFacts::ReadEnd(const JsonFields& args) {
  Tally& tally = trace_.tally;
  const std::vector<JsonToken> counts = args["counts"].Items();
  for (size_t i = 0; i < std::min(counts.size(), kTallyCounters.size()); ++i) {
    tally.*kTallyCounters[i] += counts[i].Unsigned().value_or(0);
  }
  end_ns_ = std::max(end_ns_, args["end_ns"].Integer());
  has_last_part_ |= args["more_parts"].kind != JsonToken::kTrue;
  if (const std::vector<JsonToken> clock = args["clock"].Items(); clock.size() == 5) {
    const auto at = [&clock](size_t index) { return clock[index].Integer().value_or(0); };
    tally.alignment = {args["job_key"].Unsigned().value_or(0),
                       {at(0), at(1)},
                       {at(2), at(3)},
                       std::max<int64_t>(at(4), 0)};
  }
}

void TraceFacts::ReadMetric(const JsonFields& args) {
  MetricData data;
  data.name = LimitedText(args["name"]);
  data.unit = static_cast<MetricUnit>(
      std::min(args["unit"].Unsigned().value_or(0), static_cast<uint64_t>(MetricUnit::kTime)));
  data.count = args["count"].Unsigned().value_or(0);
  data.nan_count = args["nan_count"].Unsigned().value_or(0);
  data.sum = args["sum"].Double().value_or(0);
  data.min = OrderedNumber(args["min"]);
  data.max = OrderedNumber(args["max"]);
  const std::vector<JsonToken> buckets = args["buckets"].Items();
  for (size_t i = 0; i + 1 < buckets.size(); i += 2) {
    const uint64_t count = buckets[i + 1].Unsigned().value_or(0);
    if (count != 0) data.buckets.push_back({OrderedNumber(buckets[i]), count});
  }
  trace_.readings->AddMetric(data);
}

bool TraceFacts::WantsMember(std::string_view key) {
  if (key == "samples" || key == "systemTraceEvents") unread_members_.emplace(key);
  return key == "distributedInfo" || key == "baseTimeNanoseconds" || key == "beginningOfTime" ||
         key == "host_name";
}

void TraceFacts::ReadMember(std::string_view key, const JsonToken& value,
                            const JsonFields& fields) {
  if (key == "baseTimeNanoseconds") base_wall_ns_ = value.Integer();
  if (key == "beginningOfTime") base_wall_ns_ = value.Nanoseconds();
  if (key == "host_name") trace_.info.host = LimitedText(value);
  if (const std::optional<uint64_t> rank = fields["rank"].Unsigned(); rank && *rank <= INT32_MAX) {
    const uint64_t size = fields["world_size"].Unsigned().value_or(0);
    trace_.info.rank = {static_cast<uint32_t>(*rank),
                        size > *rank && size <= INT32_MAX ? static_cast<uint32_t>(size) : 0};
  }
}

void TraceFacts::NoteSkipped(std::string_view what) {
  ++trace_.tally.skipped_events;
  const auto known = skipped_.find(what);
  ++(known != skipped_.end() ? known->second : skipped_[std::string(what)]);
}

void TraceFacts::NoteUnreadEvent(const std::function<std::string()>& fault) {
  constexpr size_t kMaxShown = 5;
  ++trace_.tally.dropped;
  if (++unread_events_ <= kMaxShown) faults_.push_back(fault());
}

void TraceFacts::NoteUnreadText(const std::string& fault) {
  ++trace_.tally.damaged_parts;
  if (text_fault_.empty()) text_fault_ = fault;
}

void TraceFacts::Finish(std::optional<std::pair<int64_t, int64_t>> span) {
  RecordingInfo& info = trace_.info;
  if (!is_own_) {
    info.is_imported = true;
    info.start_ns = span ? span->first : 0;
    const bool is_dated = base_wall_ns_ || info.start_ns >= kYear2001Ns;
    info.start_wall_ns = is_dated ? WrappingAdd(base_wall_ns_.value_or(0), info.start_ns) : 0;
  }
  info.traces_devices |= !trace_.calls.empty();
  trace_.tally.end_ns = end_ns_.value_or(span ? span->second : info.start_ns);

  if (!parts_.empty() && (!has_last_part_ || *parts_.rbegin() != parts_.size())) {
    info.has_wrapped = true;
    trace_.AddNote(
        fmt::format("This is only {} of a trace. A scope is in the part where it ends, so its "
                    "self time here may include children from other parts.",
                    parts_.size() == 1 ? fmt::format("part {}", first_part())
                                       : FormatQuantity(parts_.size(), "part")));
  }
  if (unread_events_ != 0) {
    trace_.AddNote(fmt::format("Could not read {}: {}{}.", FormatQuantity(unread_events_, "event"),
                               fmt::join(faults_, "; "),
                               unread_events_ > faults_.size() ? "; and more" : ""));
  }
  if (!text_fault_.empty()) {
    trace_.AddNote(fmt::format("Could not read text outside the events, from {}.", text_fault_));
  }
  std::vector<std::string> kinds;
  kinds.reserve(skipped_.size());
  for (const auto& [what, count] : skipped_) kinds.push_back(FormatCount(count) + ' ' + what);
  if (!kinds.empty()) trace_.AddNote(fmt::format("Events not read: {}.", fmt::join(kinds, ", ")));
  if (!unread_members_.empty()) {
    trace_.AddNote(
        fmt::format("The trace's {} are not read.", fmt::join(unread_members_, " and ")));
  }
}

}  // namespace stint
