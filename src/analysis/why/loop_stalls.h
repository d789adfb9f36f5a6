// What holds up a PyTorch training loop, whether in a few steps or in all: its loader, collections,
// checkpoints, compiling and the GIL.
#pragma once

#include <vector>

#include "analysis/narrowing/narrowed_summary.h"
#include "analysis/why/finding.h"
#include "analysis/why/name_list.h"

namespace stint {

// Whether recordings with these names are worth another reading for it.
bool HasTrainingLoop(const NameList& names);

// Puts its explanation first, if the loop loses enough time. It also adds what the workers were
// doing to any earlier finding that only says that the loop waited for its loader.
void ExplainLoopStalls(const std::vector<NamedSource>& sources, Diagnosis& diagnosis);

}  // namespace stint
