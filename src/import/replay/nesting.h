// Makes a tree of each thread's spans, where another tool's times do not give one.
#pragma once

#include <cstdint>
#include <vector>

#include "import/replay/imported_trace.h"
#include "import/replay/ordering.h"

namespace stint {

struct Overlaps {
  uint64_t spans = 0;         // Those that began inside another and outlasted it.
  uint64_t lost_returns = 0;  // Python's calls into C that were made unfinished.
};

// The trace must be in order. Only threads that nest by times are changed.
Overlaps MakeTrees(ImportedTrace& trace, const std::vector<Nesting>& nestings);

}  // namespace stint
