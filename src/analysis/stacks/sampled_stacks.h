#pragma once

#include "analysis/stacks/stack_tree.h"
#include "analysis/summary/summary.h"

namespace stint {

// Puts the functions that samples found under their scopes, which must be in the tree already.
// They take their time out of those scopes' self time, so no total changes.
void AddSampledFunctions(const Summary& summary, StackTree& tree);

}  // namespace stint
