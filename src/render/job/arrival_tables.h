// The tables of who waited for whom. They borrow the arrivals.
#pragma once

#include <cstddef>

#include "analysis/ranks/arrivals.h"
#include "render/table/table.h"

namespace stint {

// Each has at most `most` rows, or all if that is 0.
Table JobCollectiveTable(const Arrivals& arrivals, size_t most);
// In order. Where there are too many, it has the steps with the longest delays.
Table JobStepTable(const Arrivals& arrivals, size_t most);

}  // namespace stint
