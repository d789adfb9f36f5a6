#include "analysis/why/request_parts.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/arithmetic.h"

namespace stint {
namespace {

bool IsMostlyBlocked(const PartsJoiner::Stretch& stretch) {
  int64_t ns = 0;
  for (const TimeSlice& slice : stretch.work->slices) {
    if (slice.cause == Cause::kBlocked) ns = SaturatingAdd(ns, slice.ns);
  }
  return ns > Elapsed(stretch.begin_ns, stretch.end_ns) / 2;
}

// Each moment of a request goes to one stretch, since the others are often just waiting for that.
// It is the latest to have begun, and one that was mostly blocked only if no other is open.
std::vector<int64_t> NsOfEachStretch(const PartsJoiner::Joined& request) {
  const auto& stretches = request.stretches;
  std::vector<int64_t> ns(stretches.size());
  std::vector<size_t> busy;
  std::vector<size_t> blocked;
  int64_t now_ns = request.begin_ns;
  for (size_t next = 0; next <= stretches.size(); ++next) {
    const int64_t until_ns = next == stretches.size()
                                 ? request.end_ns
                                 : std::min(stretches[next].begin_ns, request.end_ns);
    for (std::vector<size_t>* const open : {&busy, &blocked}) {
      while (!open->empty() && now_ns < until_ns) {
        const int64_t end_ns = std::clamp(stretches[open->back()].end_ns, now_ns, until_ns);
        ns[open->back()] = SaturatingAdd(ns[open->back()], Elapsed(now_ns, end_ns));
        now_ns = end_ns;
        if (now_ns < until_ns) open->pop_back();
      }
    }
    now_ns = std::max(now_ns, until_ns);
    if (next < stretches.size())
      (IsMostlyBlocked(stretches[next]) ? blocked : busy).push_back(next);
  }
  return ns;
}

// The stretch itself has the request's name, and its scopes are in the order that they ended.
NameId FirstScopeOf(const CallParts& work, NameId request) {
  for (const ScopeVisits& visits : work.visits) {
    if (visits.parent == request && visits.scope != request) return visits.scope;
  }
  return request;
}

}  // namespace

void LongCalls::Add(NameId name, int64_t begin_ns, int64_t end_ns) {
  constexpr size_t kMostKept = 8;
  const int64_t ns = Elapsed(begin_ns, end_ns);
  for (; !calls_.empty(); calls_.pop_back()) {
    const int64_t earlier_ns = Elapsed(calls_.back().begin_ns, calls_.back().end_ns);
    if (calls_.back().begin_ns >= begin_ns && earlier_ns > ns / 2) return;
    if (earlier_ns > ns) break;
  }
  if (calls_.size() == kMostKept) calls_.erase(calls_.begin());
  calls_.push_back({name, begin_ns, end_ns});
}

NameId LongCalls::Filling(int64_t begin_ns, int64_t end_ns) const {
  for (const Call& call : calls_) {
    if (Elapsed(std::max(begin_ns, call.begin_ns), std::min(end_ns, call.end_ns)) >
        Elapsed(begin_ns, end_ns) / 2) {
      return call.name;
    }
  }
  return NameList::kNone;
}

CallParts PartsOfRequest(const PartsJoiner::Joined& request, NameId name) {
  CallParts parts;
  parts.visits.push_back({name, NameList::kNone, 1, 0, 0});
  const std::vector<int64_t> own_ns = NsOfEachStretch(request);
  for (size_t i = 0; i < own_ns.size(); ++i) {
    const PartsJoiner::Stretch& stretch = request.stretches[i];
    const int64_t length_ns = std::max<int64_t>(1, Elapsed(stretch.begin_ns, stretch.end_ns));
    parts.Append(*stretch.work, {},
                 static_cast<double>(own_ns[i]) / static_cast<double>(length_ns));
  }
  if (!request.is_whole || request.has_unseen_work) return parts;
  for (const PartsJoiner::Wait& wait : request.Waits()) {
    const NameId next = wait.next == nullptr ? name : FirstScopeOf(*wait.next->work, name);
    const int64_t ns = Elapsed(wait.begin_ns, wait.end_ns);
    // A worker that was woken for the request and had no core is not a long queue.
    const RunQueueWait worker =
        wait.next == nullptr ? RunQueueWait() : wait.next->work->before.wait;
    const int64_t no_cpu_ns = std::min({ns, worker.ns, Elapsed(wait.begin_ns, worker.until_ns)});
    const NameId behind = wait.next == nullptr
                              ? NameList::kNone
                              : wait.next->work->before.calls.Filling(wait.begin_ns, wait.end_ns);
    if (no_cpu_ns != 0)
      parts.slices.push_back({next, Cause::kNoCpu, TimeSlice::kMeasured, next, no_cpu_ns});
    if (no_cpu_ns != ns)
      parts.slices.push_back({next, Cause::kQueued, TimeSlice::kMeasured, behind, ns - no_cpu_ns});
  }
  return parts;
}

}  // namespace stint
