// What a job's ranks did at the same collectives: who waited, and for whom.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/ranks/rank_set.h"

namespace stint {

// Where a late rank spent more time than the rank that waited longest for it.
struct Detour {
  std::string name;  // A scope or a kernel, or empty if none accounts for the delay.
  bool is_on_device = false;
  int64_t own_ns = 0;
  int64_t other_ns = 0;
};

// It covers the collectives that all of a group's ranks have recorded. A collective's transfer is
// its time on the rank that came last, and what it took longer on another rank is waiting.
struct Arrivals {
  // The calls of one collective in one group.
  struct Collective {
    std::string name;
    std::string group;        // Empty if it is not known.
    uint32_t group_size = 0;  // Likewise 0.
    uint32_t ranks = 0;       // Those that were compared.
    uint64_t calls = 0;
    int64_t bytes = 0;    // Of all the calls, or 0.
    int64_t wait_ns = 0;  // The mean over the ranks.
    int64_t transfer_ns = 0;
    uint32_t last_rank = 0;  // The one that was waited for longest.
  };

  struct Stretch {
    size_t recording = 0;  // Among its rank's, in the order that they were read.
    int64_t start_ns = 0;  // Since that recording's start.
    int64_t ns = 0;
  };

  struct Step {
    uint64_t number = 0;  // As `--step` counts the lowest rank's steps.
    int64_t ns = 0;       // From the last collective of the step before to its own last.
    int64_t wait_ns = 0;  // This and the next are means over the ranks.
    int64_t transfer_ns = 0;
    std::optional<uint32_t> last_rank;  // None if no rank held the others up.
    int64_t late_ns = 0;                // How long the others waited for it, on average.
    Stretch on_last_rank;
    Detour detour;
  };

  struct Rank {
    uint32_t rank = 0;
    // For each of `steps`, its time in the collectives that were compared, or -1 if it lacks the
    // step. The less, the later.
    std::vector<int64_t> communicating_ns;
    uint64_t calls = 0;          // Its collectives in those steps.
    uint64_t matched_calls = 0;  // Those of them that another rank has too.
    int64_t wait_ns = 0;         // In the matched ones.
    uint64_t last_in_steps = 0;
    int64_t late_ns = 0;  // Over all steps.
    Detour detour;
    bool is_often_late = false;  // Too often for chance.
    bool is_straggler = false;   // And by enough to matter.
  };

  const Rank* Find(uint32_t rank) const;         // Null if it was not compared.
  std::vector<const Step*> LatestSteps() const;  // All, with the longest delay first.
  std::string_view step_word() const { return has_marked_steps ? "step" : "round"; }

  std::vector<Collective> collectives;  // The longest wait first.
  std::vector<Step> steps;              // In order. Empty if no collective was matched.
  std::vector<Rank> ranks;              // Ascending.
  // If not, each of `steps` is a round, which ends at a call of the most frequent collective.
  bool has_marked_steps = false;
  uint64_t unmatched_steps = 0;  // Between the first and the last of `steps`, and not among them.
  bool is_cut = false;           // For want of room, some steps, calls or groups were left out.
  RankSet unmatched;             // Ranks whose collectives line up with no other rank's.
};

}  // namespace stint
