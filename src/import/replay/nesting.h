// Makes a tree of each thread's spans, where another tool's times do not give one.
#pragma once

#include <vector>

#include "import/replay/imported_trace.h"
#include "import/replay/ordering.h"

namespace stint {

// The trace must be in order. Only threads that nest by times are changed, and the trace
// gets a note of what had to be mended.
void MakeTrees(ImportedTrace& trace, const std::vector<Nesting>& nestings);

}  // namespace stint
