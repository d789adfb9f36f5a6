#include "render/notices.h"

#include <fmt/core.h>

#include "base/units.h"

namespace stint {

std::vector<std::string> Notices(const Tally& tally) {
  std::vector<std::string> notices;
  if (tally.cut_short != 0) {
    notices.emplace_back("Incomplete: the recording is cut short, and what came later is unknown.");
  }
  if (tally.damaged_parts != 0) {
    notices.push_back(fmt::format("Incomplete: skipped {} of the file.",
                                  FormatQuantity(tally.damaged_parts, "damaged part")));
  }
  if (tally.dropped != 0) {
    notices.push_back(fmt::format(
        "Incomplete: dropped {}. Their time counts as self time of the scopes around them.",
        FormatQuantity(tally.dropped, "scope")));
  }
  if (tally.dropped_details != 0) {
    notices.push_back(fmt::format("Incomplete: dropped {} (arguments and memory events).",
                                  FormatQuantity(tally.dropped_details, "detail")));
  }
  if (tally.stray_pops != 0) {
    notices.push_back(fmt::format("Ignored {} with nothing pushed.",
                                  FormatQuantity(tally.stray_pops, "PopEvent call")));
  }
  if (tally.clock_faults != 0) {
    notices.emplace_back(
        "The cycle counter stepped back, as after a system sleep. Later times are wrong.");
  }
  if (tally.rough_calls != 0) {
    notices.push_back(
        fmt::format("Percentiles may be off by more than 1%: histograms had no room for {}.",
                    FormatQuantity(tally.rough_calls, "call")));
  }
  return notices;
}

}  // namespace stint
