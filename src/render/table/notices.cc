#include "render/table/notices.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text/units.h"

namespace stint {

std::vector<std::string> Notices(Tally tally) {
  struct Notice {
    uint64_t Tally::*counter;
    std::string_view noun;
    std::string_view sentence;
  };
  static constexpr std::array<Notice, 15> kNotices = {{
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
      {&Tally::forgotten_captures, "replayed operation",
       "The GPU time of scopes lacks {} whose capture was no longer remembered."},
      {&Tally::late_device_ops, "device operation",
       "Busy and idle times are estimates: {} came far out of order."},
      {&Tally::skipped_events, "event", "Skipped {} that Stint has no place for."},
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
        fmt::format("The ring has overwritten {}. A scope that was open around them has their time "
                    "as self time.",
                    fmt::join(overwritten, " and ")));
  }
  for (const auto& [counter, noun, sentence] : kNotices) {
    if (tally.*counter == 0) continue;
    notices.push_back(fmt::format(fmt::runtime(sentence), FormatQuantity(tally.*counter, noun)));
  }
  return notices;
}

}  // namespace stint
