#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/narrowing/narrowed_summary.h"
#include "analysis/why/finding.h"

namespace stint {

// Explains the slow calls of the scopes and requests that have this name, or else that match it as
// a pattern. Without a name, it picks those whose tails cost most. It reads each source twice,
// and once more to explain the stalls of a training loop.
//
// Throws Failure if a source has only a summary, or if nothing has the name.
Diagnosis ExplainSlowCalls(const std::vector<NamedSource>& sources,
                           const std::optional<std::string>& name);

}  // namespace stint
