// Finds what a late rank was doing, by comparing its step with that of a rank that waited for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "analysis/ranks/arrivals.h"
#include "trace/model/sink.h"

namespace stint {

// Gives a sink all the recordings of one rank.
using RankReplayer = std::function<void(uint32_t rank, Sink& sink)>;

struct DetourComparison {
  struct Side {
    uint32_t rank;
    int64_t begin_ns;  // On the wall clock.
    int64_t end_ns;
  };

  size_t step;  // A place in Arrivals::steps.
  Side late;
  Side waiting;
};

// Fills in the detours of the steps with the longest delays, and of their last ranks.
void FindDetours(std::vector<DetourComparison> comparisons, const RankReplayer& replay,
                 Arrivals& arrivals);

}  // namespace stint
