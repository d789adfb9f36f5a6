#include "analysis/why/diagnose.h"

#include "analysis/why/idle_devices.h"
#include "analysis/why/loop_stalls.h"
#include "analysis/why/slow_calls.h"

namespace stint {

Diagnosis Diagnose(const std::vector<NamedSource>& sources,
                   const std::optional<std::string>& name) {
  if (name) return ExplainSlowCalls(sources, name);
  IdleDevices devices(sources.size() > 1);
  for (const NamedSource& input : sources) devices.Add(SummarizeDevices(*input.source), input.name);
  Diagnosis diagnosis = devices.Take();

  Diagnosis calls;
  if (!devices.is_whole_story()) {
    calls = ExplainSlowCalls(sources, name);
  } else if (devices.has_own_events()) {
    ExplainLoopStalls(sources, calls);
  }
  const size_t of_devices = diagnosis.explanations.size();
  for (Explanation& explanation : calls.explanations) {
    if (explanation.ns >= devices.least_tail_ns())
      diagnosis.explanations.push_back(std::move(explanation));
  }
  if (of_devices != 0 && diagnosis.explanations.size() == of_devices) return diagnosis;
  diagnosis.notices.insert(diagnosis.notices.end(), calls.notices.begin(), calls.notices.end());
  return diagnosis;
}

}  // namespace stint
