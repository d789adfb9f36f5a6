#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>

#include "analysis/summary/summary.h"

namespace stint {

using PathOfSite = std::unordered_map<uint32_t, uint32_t>;
using PathOfWork = std::map<std::pair<uint32_t, uint32_t>, uint32_t>;  // By site and group.

// Where work on requests goes in the tree of all threads: for the site of each "working on NAME",
// the path of NAME with the most time. Work whose requests have no finished call is left out, and
// keeps a row of its own. `adopters` has the path of each special scope that adopts.
// With `by_group`, only requests with the same values count. Without, every group reads as 0.
PathOfWork PlaceWorkOnRequests(const Summary& summary, const PathOfSite& adopters, bool by_group);

}  // namespace stint
