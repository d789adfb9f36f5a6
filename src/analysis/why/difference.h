// Splits what each slow call takes beyond a typical one, by cause and by scope.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "analysis/why/sampled_call.h"

namespace stint {

// One slow call's part in one cause.
struct Excess {
  const SampledCall* call;
  NameId scope;
  NameId detail;  // As in TimeSlice.
  double ns;
  double measured_ns;  // The part of it in which the thread's state is known.
};

// The mean of the middle half of the calls that are not slow.
class TypicalCall {
 public:
  explicit TypicalCall(const std::vector<SampledCall>& others);

  double ns() const { return ns_; }
  double Ns(NameId scope, Cause cause) const { return Find(slices_, std::pair(scope, cause)); }
  double Calls(NameId scope) const { return Find(calls_, scope); }
  double PageFaults(NameId scope) const { return Find(page_faults_, scope); }
  double FunctionNs(NameId scope, NameId function) const {
    return Find(functions_, std::pair(scope, function));
  }

 private:
  template <typename Key>
  static double Find(const std::map<Key, double>& means, const Key& key) {
    const auto mean = means.find(key);
    return mean == means.end() ? 0 : mean->second;
  }

  double ns_ = 0;
  std::map<std::pair<NameId, Cause>, double> slices_;
  std::map<std::pair<NameId, NameId>, double> functions_;
  std::map<NameId, double> calls_;
  std::map<NameId, double> page_faults_;
};

// By cause and scope. A call's parts add up to no more than it took beyond the typical one. All of
// kNoCpu is under NameList::kNone, since a thread loses its core in whatever scope it happens to
// be.
using Difference = std::map<std::pair<Cause, NameId>, std::vector<Excess>>;

Difference SplitDifference(const std::vector<SampledCall>& slow, const TypicalCall& typical);

}  // namespace stint
