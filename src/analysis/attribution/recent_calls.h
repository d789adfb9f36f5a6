#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "analysis/attribution/scope_history.h"
#include "base/arithmetic.h"

namespace stint {

// A thread's latest outermost runtime calls. A driver's calls may lie inside one, and may come
// before it or after.
class RecentCalls {
 public:
  struct Call {
    int64_t begin_ns;
    int64_t end_ns;
    ScopeTag tag;
  };
  struct Overlap {
    const Call* outer = nullptr;  // The call that it lies inside, if any.
    int64_t inner_ns = 0;         // The time of those that lie inside it.
  };

  // It forgets the calls inside this one. If there is no outer call, Add() must follow.
  Overlap Meet(int64_t begin_ns, int64_t end_ns) {
    if (calls_.empty() || calls_.back().end_ns <= begin_ns) return {};
    const auto first = FirstEndingAfter(begin_ns);
    if (first->begin_ns <= begin_ns && end_ns <= first->end_ns) return {&*first, 0};
    Overlap overlap;
    auto last = first;
    for (; last != calls_.end() && last->begin_ns < end_ns; ++last) {
      overlap.inner_ns +=
          Elapsed(std::max(begin_ns, last->begin_ns), std::min(end_ns, last->end_ns));
    }
    calls_.erase(first, last);
    return overlap;
  }

  void Add(const Call& call) {
    constexpr size_t kKept = 512;
    if (calls_.size() == 2 * kKept) calls_.erase(calls_.begin(), calls_.begin() + kKept);
    if (calls_.empty() || calls_.back().end_ns <= call.begin_ns) return calls_.push_back(call);
    calls_.insert(FirstEndingAfter(call.begin_ns), call);
  }

 private:
  std::vector<Call>::iterator FirstEndingAfter(int64_t time_ns) {
    return std::partition_point(calls_.begin(), calls_.end(),
                                [time_ns](const Call& call) { return call.end_ns <= time_ns; });
  }

  std::vector<Call> calls_;  // In order, and none overlaps another.
};

}  // namespace stint
