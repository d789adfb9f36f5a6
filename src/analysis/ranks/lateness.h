// Tells a rank that keeps holding the others up from one that was last by chance.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "analysis/ranks/arrivals.h"

namespace stint {

// How long the others waited for one rank in one step. Both are places in Arrivals' lists.
struct Lateness {
  size_t step;
  size_t rank;
  int64_t ns;
};

// Fills in how late each rank was, and the verdicts on it.
void MarkStragglers(const std::vector<Lateness>& lateness, Arrivals& arrivals);

}  // namespace stint
