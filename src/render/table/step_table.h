#pragma once

#include <cstddef>

#include "analysis/summary/summary.h"
#include "render/table/table.h"

namespace stint {

// A row for each step, in order. With `most` rows, unless that is 0, it prefers the odd steps.
Table StepTable(const Summary& summary, size_t most = 0);

}  // namespace stint
