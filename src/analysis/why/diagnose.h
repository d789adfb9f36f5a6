#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/narrowing/narrowed_summary.h"
#include "analysis/why/finding.h"

namespace stint {

// All that `stint why` has to say of these recordings or, with a name, of that scope's slow calls.
// Each source must be able to replay several times.
//
// Throws Failure if the recordings hold nothing that it can work from, or nothing has the name.
Diagnosis Diagnose(const std::vector<NamedSource>& sources, const std::optional<std::string>& name);

}  // namespace stint
