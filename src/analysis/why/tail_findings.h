#pragma once

#include "analysis/why/finding.h"
#include "analysis/why/sampled_call.h"
#include "analysis/why/tail_rule.h"

namespace stint {

// Ranks what sets a sample's slow calls apart from the others. A cause is noise unless it stalls
// some call for long, or costs a fair part of `whole_ns`. The caller fills in the subject's name.
Explanation ExplainTail(CallSample sample, const TailRule& rule, double whole_ns,
                        const NameList& names);

}  // namespace stint
