#include "analysis/ranks/arrivals.h"

#include <algorithm>

#include "base/stable_sort.h"

namespace stint {

const Arrivals::Rank* Arrivals::Find(uint32_t rank) const {
  const auto found = std::partition_point(ranks.begin(), ranks.end(),
                                          [rank](const Rank& each) { return each.rank < rank; });
  return found != ranks.end() && found->rank == rank ? &*found : nullptr;
}

std::vector<const Arrivals::Step*> Arrivals::LatestSteps() const {
  std::vector<const Step*> sorted;
  sorted.reserve(steps.size());
  for (const Step& step : steps) sorted.push_back(&step);
  StableSort(sorted, [](const Step* a, const Step* b) { return a->late_ns > b->late_ns; });
  return sorted;
}

}  // namespace stint
