#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/ranks/arrivals.h"
#include "analysis/ranks/call_matching.h"
#include "analysis/ranks/detours.h"
#include "analysis/ranks/rank_timeline.h"

namespace stint {

// Lines up the collectives of a job's ranks, one rank at a time. It keeps a few figures for each
// collective, and for each rank and step.
class ArrivalTable {
 public:
  // How many steps of each rank there is room for.
  static size_t MostSteps(size_t ranks);

  // The ranks must come in ascending order.
  void Add(uint32_t rank, const RankTimeline& timeline);
  // To see what late ranks were doing, it has some ranks replayed, each once.
  Arrivals Finish(const RankReplayer& replay) const;

 private:
  class Totaller;

  // One collective, over the ranks that have been matched to it. Those are places in members_.
  struct Meeting {
    int64_t longest_ns;
    int64_t sum_ns;
    int64_t bytes;
    uint32_t ranks;
    uint32_t last;   // With the shortest stay.
    uint32_t first;  // With the longest.
    uint32_t step;   // Of the series' founder.
  };
  // The calls of one collective in one group. The first rank that has them founds it.
  struct Series {
    Collective kind;
    uint32_t founder;
    uint32_t ranks = 1;
    std::vector<uint32_t> joiners = {};
    std::vector<Stay> shortest = {};  // On the founder's clock.
    std::vector<Meeting> meetings = {};
  };
  // One rank's calls in one step.
  struct StepCalls {
    uint32_t count = 0;  // Without sends and receives.
    uint32_t matched = 0;
    int64_t matched_ns = 0;
    int64_t point_to_point_ns = 0;
  };
  struct Member {
    uint32_t rank;
    std::vector<RankTimeline::Step> steps;
    std::vector<int64_t> starts_ns;
    bool has_marked_steps;
    bool has_numbered_steps;
    std::vector<StepCalls> calls;           // For each of `steps`.
    std::optional<int64_t> offset_ns = {};  // To the clock of the ranks that it has met.
  };

  void AddCalls(const Collective& kind, const std::vector<const RankTimeline::Call*>& calls);
  void Join(Series& series, const std::vector<const RankTimeline::Call*>& calls,
            const std::vector<Stay>& stays, const std::vector<StayMatch>& matches);

  std::vector<Member> members_;
  std::multimap<std::pair<std::string, std::string>, Series> series_;  // By name and group.
  size_t meeting_count_ = 0;
  bool is_cut_ = false;
};

}  // namespace stint
