#include "analysis/why/difference.h"

#include <algorithm>
#include <unordered_map>

#include "base/stable_sort.h"

namespace stint {
namespace {

// No system tells how long page faults took. One takes a few microseconds in a virtual machine, and
// less elsewhere. Each is blamed for up to this much of the extra time on the CPU.
constexpr double kMostNsPerPageFault = 5000;

// One scope's time of one cause, in one slow call.
struct SliceSum {
  double ns = 0;
  double measured_ns = 0;
  const TimeSlice* longest_with_detail = nullptr;
};

class CallSplitter {
 public:
  CallSplitter(const SampledCall& call, const TypicalCall& typical)
      : call_(call), typical_(typical) {
    for (const ScopeVisits& visits : call.visits) visits_[visits.scope] = visits;
  }

  void AddTo(Difference& difference) {
    for (const auto& [key, sum] : SumSlices()) Split(key.first, key.second, sum);
    // Scopes that were quicker than usual, or that ran side by side, offset the others.
    double total_ns = 0;
    for (const auto& [key, part] : parts_) total_ns += part.ns;
    const double excess_ns = static_cast<double>(call_.example.duration_ns) - typical_.ns();
    const double scale = std::min(1.0, excess_ns / total_ns);
    for (auto& [key, part] : parts_) {
      part.ns *= scale;
      part.measured_ns *= scale;
      const bool is_anywhere = key.first == Cause::kNoCpu;
      difference[{key.first, is_anywhere ? NameList::kNone : key.second}].push_back(part);
    }
  }

 private:
  std::map<std::pair<NameId, Cause>, SliceSum> SumSlices() const {
    std::map<std::pair<NameId, Cause>, SliceSum> sums;
    for (const TimeSlice& slice : call_.slices) {
      SliceSum& sum = sums[{slice.scope, slice.cause}];
      sum.ns += static_cast<double>(slice.ns);
      if (slice.evidence != TimeSlice::kUnmeasured)
        sum.measured_ns += static_cast<double>(slice.ns);
      const TimeSlice*& longest = sum.longest_with_detail;
      if (slice.detail != NameList::kNone && (longest == nullptr || slice.ns > longest->ns))
        longest = &slice;
    }
    return sums;
  }

  void Split(NameId scope, Cause cause, const SliceSum& sum) {
    double ns = sum.ns - typical_.Ns(scope, cause);
    if (ns <= 0) return;
    const auto add = [&](Cause to, NameId where, double part_ns) {
      if (part_ns <= 0) return;
      Excess& part = parts_.try_emplace({to, where}, Excess{&call_, where, NameList::kNone, 0, 0})
                         .first->second;
      // A lock's holder is not always seen, but other details are absent for a reason.
      const TimeSlice* const longest = sum.longest_with_detail;
      if (longest != nullptr && to == cause &&
          (cause == Cause::kLock || static_cast<double>(longest->ns) > sum.ns / 2))
        part.detail = longest->detail;
      part.ns += part_ns;
      part.measured_ns += part_ns * sum.measured_ns / sum.ns;
    };
    const double repeats_ns = std::min(ns, NsOfExtraCalls(scope, cause, sum.ns));
    if (repeats_ns > 0) add(Cause::kMoreCalls, OutermostRepeated(scope), repeats_ns);
    ns -= repeats_ns;
    const double faults =
        static_cast<double>(visits_[scope].page_faults) - typical_.PageFaults(scope);
    const double faults_ns =
        cause == Cause::kCompute ? std::clamp(faults * kMostNsPerPageFault, 0.0, ns) : 0;
    add(Cause::kPageFaults, scope, faults_ns);
    add(cause, scope, ns - faults_ns);
  }

  // How many times as often as usual it ran. A scope that is usually absent counts as usually run
  // once, since one long call of it is no repetition.
  double Repetition(NameId scope) {
    return static_cast<double>(visits_[scope].calls) / std::max(1.0, typical_.Calls(scope));
  }

  // What its extra calls would have taken at their usual cost.
  double NsOfExtraCalls(NameId scope, Cause cause, double ns) {
    if (cause == Cause::kGc || cause == Cause::kGil) return 0;
    if (cause == Cause::kNoCpu || cause == Cause::kQueued || Repetition(scope) <= 1) return 0;
    const double usual_calls = typical_.Calls(scope);
    if (usual_calls == 0) return cause == Cause::kCompute ? ns : 0;
    const auto calls = static_cast<double>(visits_[scope].calls);
    return (calls - usual_calls) * typical_.Ns(scope, cause) / usual_calls;
  }

  // A scope that runs more often only because its parent does is not the one to blame.
  NameId OutermostRepeated(NameId scope) {
    // Scopes that call each other would go round for ever.
    for (size_t steps = call_.visits.size(); steps > 0; --steps) {
      const NameId parent = visits_[scope].parent;
      if (Repetition(parent) - 1 <= (Repetition(scope) - 1) / 2) break;
      scope = parent;
    }
    return scope;
  }

  const SampledCall& call_;
  const TypicalCall& typical_;
  std::unordered_map<NameId, ScopeVisits> visits_;
  std::map<std::pair<Cause, NameId>, Excess> parts_;
};

}  // namespace

TypicalCall::TypicalCall(const std::vector<SampledCall>& others) {
  std::vector<const SampledCall*> calls;
  calls.reserve(others.size());
  for (const SampledCall& call : others) calls.push_back(&call);
  StableSort(calls, [](const auto* a, const auto* b) {
    return a->example.duration_ns < b->example.duration_ns;
  });
  const size_t quarter = calls.size() / 4;
  for (size_t i = quarter; i < calls.size() - quarter; ++i) {
    const SampledCall& call = *calls[i];
    ns_ += static_cast<double>(call.example.duration_ns);
    for (const TimeSlice& slice : call.slices)
      slices_[{slice.scope, slice.cause}] += static_cast<double>(slice.ns);
    for (const TimeSlice& slice : call.functions)
      functions_[{slice.scope, slice.detail}] += static_cast<double>(slice.ns);
    for (const ScopeVisits& visits : call.visits) {
      calls_[visits.scope] += static_cast<double>(visits.calls);
      page_faults_[visits.scope] += static_cast<double>(visits.page_faults);
    }
  }
  const auto count = static_cast<double>(std::max<size_t>(1, calls.size() - 2 * quarter));
  ns_ /= count;
  const auto divide = [count](auto& sums) {
    for (auto& [key, sum] : sums) sum /= count;
  };
  divide(slices_);
  divide(functions_);
  divide(calls_);
  divide(page_faults_);
}

Difference SplitDifference(const std::vector<SampledCall>& slow, const TypicalCall& typical) {
  Difference difference;
  for (const SampledCall& call : slow) CallSplitter(call, typical).AddTo(difference);
  return difference;
}

}  // namespace stint
