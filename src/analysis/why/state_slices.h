#pragma once

#include <cstdint>
#include <map>
#include <utility>

#include "analysis/why/sampled_call.h"
#include "trace/model/call_states.h"

namespace stint {

Cause CauseOfWait(WaitKind kind);

// Gives the time in Python's collections the cause kGc, however the thread spent it.
void NameCollections(CallSample& sample, const NameList& names);

// Turns the thread states of a call into slices of its self time.
class StateSlicer {
 public:
  explicit StateSlicer(NameList& names) : names_(names) {}

  // `inside` is the sum over the measured calls that are directly inside this one.
  void Add(NameId scope, int64_t self_ns, const CallStates& states, const CallStates& inside,
           CallParts& parts);

 private:
  NameId FunctionAt(const CodeAddress& code);

  NameList& names_;
  std::map<std::pair<NameId, uint64_t>, NameId> functions_;  // By module and address.
};

}  // namespace stint
