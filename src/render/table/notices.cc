#include "render/table/notices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "analysis/attribution/device_rows.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "trace/model/python_names.h"

namespace stint {

std::vector<std::string> Notices(Tally tally) {
  struct Notice {
    uint64_t Tally::*counter;
    std::string_view noun;
    std::string_view sentence;
  };
  static constexpr std::array<Notice, 20> kNotices = {{
      {&Tally::cut_short, "",
       "Incomplete: the recording is cut short, and what came later is unknown."},
      {&Tally::damaged_parts, "damaged part", "Incomplete: skipped {} of the file."},
      {&Tally::dropped, "scope",
       "Incomplete: dropped {}. Their time counts as self time of the scopes around them."},
      {&Tally::dropped_details, "detail",
       "Incomplete: dropped {} (arguments, memory events and points of tracks)."},
      {&Tally::dropped_device_records, "device record",
       "Incomplete: dropped {}, for want of room in the recording."},
      {&Tally::tracer_dropped, "record",
       "Incomplete: device tracers and timers lost {}. Unless a warning said why, they had no "
       "room."},
      {&Tally::invalid_device_records, "device record",
       "Incomplete: left out {} with missing or impossible times."},
      {&Tally::stray_pops, "PopEvent call", "Ignored {} with nothing pushed."},
      {&Tally::captured_timers, "device timer", "Skipped {} on streams that were being captured."},
      {&Tally::clock_faults, "",
       "The cycle counter stepped back, as after a system sleep. Later times are wrong."},
      {&Tally::rough_calls, "call",
       "Percentiles may be off by more than 1%: histograms had no room for {}."},
      {&Tally::forgotten_graph_captures, "replayed operation",
       "The GPU time of scopes lacks {} whose capture was no longer remembered."},
      {&Tally::late_device_ops, "device operation",
       "Busy and idle times are estimates: {} came far out of order."},
      {&Tally::skipped_events, "event", "Skipped {} that Stint has no place for."},
      {&Tally::handed_over, "open scope", "{} went on into the next recording."},
      {&Tally::hidden_cpu_time, "",
       "Time on the CPU was not measured: the system has no exact CPU clock for threads."},
      {&Tally::hidden_run_queue, "",
       "Not all waits are split into runnable and blocked: /proc/thread-self/schedstat could not "
       "be read."},
      {&Tally::hidden_page_faults, "",
       "Page faults were not counted: the system refuses getrusage."},
      {&Tally::dropped_samples, "sample", "Dropped {}, for want of room."},
      {&Tally::unknown_records, "record",
       "Skipped {} that this version of Stint does not know. A newer one can show more."},
  }};
  std::vector<std::string> overwritten;
  const auto set_apart = [&overwritten](uint64_t count, uint64_t& dropped, std::string_view noun) {
    if (count != 0) overwritten.push_back(FormatQuantity(count, noun));
    dropped -= std::min(dropped, count);
  };
  set_apart(tally.overwritten, tally.dropped, "scope");
  set_apart(tally.overwritten_details, tally.dropped_details, "detail");
  set_apart(tally.overwritten_device_records, tally.dropped_device_records, "device record");

  std::vector<std::string> notices;
  if (!overwritten.empty()) {
    notices.push_back(
        fmt::format("The ring has overwritten {}. A scope that was open around them has self time "
                    "only since then.",
                    fmt::join(overwritten, " and ")));
  }
  for (const auto& [counter, noun, sentence] : kNotices) {
    if (tally.*counter == 0) continue;
    notices.push_back(fmt::format(fmt::runtime(sentence), FormatQuantity(tally.*counter, noun)));
  }
  return notices;
}

std::vector<std::string> ReportNotices(const Summary& summary, const CallTree& merged) {
  std::vector<std::string> notices = Notices(summary.tally);
  if (const auto from_ns = static_cast<int64_t>(summary.tally.overwritten_ns); from_ns != 0) {
    notices.insert(
        notices.begin(),
        summary.recording_count == 1
            ? fmt::format("The ring covers the last {} in full, from {} after the start.",
                          FormatDuration(Elapsed(from_ns, summary.duration_ns)),
                          FormatDuration(from_ns))
            : fmt::format("Each ring covers in full the time from {} after its start.",
                          FormatDuration(from_ns)));
  }
  notices.insert(notices.begin(), summary.notes.begin(), summary.notes.end());
  if (const Narrowed& narrowed = summary.narrowed; narrowed.asked.is_set()) {
    notices.insert(notices.begin(), narrowed.notices.begin(), narrowed.notices.end());
    notices.insert(notices.begin(), fmt::format("Narrowed to {}.", Describe(narrowed.asked)));
  }
  if (merged.folded_calls() != 0) {
    notices.push_back(
        fmt::format("Counted {} under (other), for want of room for the name or path.",
                    FormatQuantity(merged.folded_calls(), "call")));
  }
  if (merged.folded_value_calls() != 0) {
    notices.push_back(fmt::format(
        "Counted {} under the value (other): there were over {} values, or no room for more.",
        FormatQuantity(merged.folded_value_calls(), "call"), FormatCount(Summary::kMaxLiveValues)));
  }
  const auto& counters = summary.readings.counters;
  if (const auto dropped = std::count_if(counters.begin(), counters.end(), [](const auto& each) {
        return StartsWith(each.first, kDroppedFunctionPrefix);
      })) {
    notices.push_back(fmt::format(
        "Stopped recording {} for being tiny and hot. The counters name them. Their later calls "
        "count as self time of their callers.",
        FormatQuantity(static_cast<uint64_t>(dropped), "Python function")));
  }
  uint64_t folded_shapes = 0;
  for (const auto& [op_type, by_shapes] : summary.shapes()) {
    if (const auto other = by_shapes.find(kOtherName); other != by_shapes.end()) {
      folded_shapes += other->second.calls();
    }
  }
  if (folded_shapes != 0) {
    notices.push_back(fmt::format("Counted {} under the shapes (other), for want of room.",
                                  FormatQuantity(folded_shapes, "operator call")));
  }
  uint64_t folded_ops = 0;
  for (const auto& [key, totals] : summary.ops()) {
    if (summary.sites()[key.site].name == kOtherName ||
        (key.scope != 0 && summary.sites()[key.scope].name == kOtherName)) {
      folded_ops += totals.durations.count();
    }
  }
  if (folded_ops != 0) {
    notices.push_back(
        fmt::format("Counted {} under (other), for want of room for the name or launcher.",
                    FormatQuantity(folded_ops, "device operation")));
  }
  if (const OpTotals work = UnattributedWork(summary); work.durations.count() != 0) {
    notices.push_back(fmt::format(
        "No scope is credited with {} ({}), whose launches were missing or came too late.",
        FormatQuantity(work.durations.count(), "device operation"), FormatDuration(work.sum_ns)));
  }
  return notices;
}

}  // namespace stint
