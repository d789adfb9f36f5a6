#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "analysis/summary/merged_paths.h"
#include "analysis/summary/summary.h"

namespace stint {

using PathOfWork = std::map<std::pair<uint32_t, uint32_t>, uint32_t>;  // By site and group.

// Where work on requests goes in the tree of all threads: for the site of each "working on NAME",
// the path of NAME with the most time. Work whose requests have no finished call is left out, and
// keeps a row of its own.
// With `by_group`, only requests with the same values count. Without, every group reads as 0.
PathOfWork PlaceWorkOnRequests(const Summary& summary, const MergedPaths& merged, bool by_group);

}  // namespace stint
