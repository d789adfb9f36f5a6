#include "analysis/why/diagnose.h"

#include "analysis/why/slow_calls.h"

namespace stint {

Diagnosis Diagnose(const std::vector<NamedSource>& sources,
                   const std::optional<std::string>& name) {
  return ExplainSlowCalls(sources, name);
}

}  // namespace stint
