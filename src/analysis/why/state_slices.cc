#include "analysis/why/state_slices.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "trace/model/python_names.h"

namespace stint {

Cause CauseOfWait(WaitKind kind) {
  switch (kind) {
    case WaitKind::kLock:
      return Cause::kLock;
    case WaitKind::kIo:
      return Cause::kIo;
    case WaitKind::kSleep:
      return Cause::kSleep;
    case WaitKind::kPageFault:
      return Cause::kPageFaults;
    case WaitKind::kGil:
      return Cause::kGil;
    default:
      return Cause::kBlocked;
  }
}

namespace {

int64_t NsOfWait(const CallStates& states, const Wait& wait) {
  for (const CallStates::Blocked& each : states.waits) {
    if (each.wait.kind == wait.kind && each.wait.holder == wait.holder) return each.ns;
  }
  return 0;
}

}  // namespace

void StateSlicer::Add(NameId scope, int64_t self_ns, const CallStates& states,
                      const CallStates& inside, CallParts& parts) {
  // A wait may have been in a call inside that was too short to measure, and so not fit here.
  const auto take = [&](int64_t ns, Cause cause, TimeSlice::Evidence evidence,
                        NameId holder = NameList::kNone) {
    ns = std::min(ns, self_ns);
    if (ns > 0) parts.slices.push_back({scope, cause, evidence, holder, ns});
    self_ns -= ns;
  };
  const auto own = [&](int64_t StateTimes::*figure) {
    return Elapsed(inside.times.*figure, states.times.*figure);
  };
  int64_t blocked_ns = own(&StateTimes::blocked_ns);
  for (const auto& [wait, all_ns] : states.waits) {
    const int64_t ns = std::min(blocked_ns, Elapsed(NsOfWait(inside, wait), all_ns));
    take(ns, CauseOfWait(wait.kind), TimeSlice::kMeasured,
         wait.holder == nullptr ? NameList::kNone : names_.Of(*wait.holder));
    blocked_ns -= ns;
  }
  take(blocked_ns, Cause::kBlocked, TimeSlice::kUnseenWait);
  take(own(&StateTimes::unsplit_ns), Cause::kBlocked, TimeSlice::kUnmeasured);
  take(own(&StateTimes::runnable_ns), Cause::kNoCpu, TimeSlice::kMeasured);
  take(self_ns, Cause::kCompute, TimeSlice::kMeasured);

  for (const CallStates::Sampled& sample : states.samples) {
    if (!sample.is_own) continue;
    parts.functions.push_back(
        {scope, Cause::kCompute, TimeSlice::kMeasured, FunctionAt(sample.code), sample.ns});
  }
}

void NameCollections(CallSample& sample, const NameList& names) {
  for (std::vector<SampledCall>* const calls : {&sample.slow, &sample.others}) {
    for (SampledCall& call : *calls) {
      for (TimeSlice& slice : call.slices) {
        if (slice.cause == Cause::kNoCpu || !StartsWith(names[slice.scope], kCollectionPrefix))
          continue;
        slice.cause = Cause::kGc;
        slice.evidence = TimeSlice::kMeasured;
      }
    }
  }
}

NameId StateSlicer::FunctionAt(const CodeAddress& code) {
  constexpr size_t kMaxKnownAddresses = size_t{1} << 17;
  if (functions_.size() == kMaxKnownAddresses) functions_.clear();
  const auto [known, is_new] = functions_.try_emplace({names_.Of(*code.module), code.address});
  if (is_new) known->second = names_.Of(FunctionName(code.module->name, code.address));
  return known->second;
}

}  // namespace stint
