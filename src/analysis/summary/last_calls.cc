#include "analysis/summary/last_calls.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/stable_sort.h"
#include "trace/model/argument_text.h"

namespace stint {
namespace {

void SortNewestFirst(std::vector<Summary::LastCall>& calls) {
  StableSort(calls, [](const auto& a, const auto& b) { return a.end_ns > b.end_ns; });
}

}  // namespace

void LastCalls::SetThread(const Track& track, const ThreadInfo& thread) {
  if (track.index >= threads_.size()) threads_.resize(track.index + 1);
  threads_[track.index].thread = thread;
}

void LastCalls::Add(const Track& track, uint32_t site, int64_t end_ns, int64_t duration_ns,
                    ArgumentList args) {
  OfThread& own = threads_[track.index];
  Call& call = own.calls[own.count++ % kKept];
  std::tie(call.site, call.end_ns, call.duration_ns) = std::tie(site, end_ns, duration_ns);
  call.args.assign(args.begin(), args.end());  // In the memory of the call that it replaces.
}

void LastCalls::AddEdges(const Track& track, Edges edges, Summary& summary) {
  const Edge* edge = edges.end();
  for (size_t ends = 0; edge != edges.begin() && ends < kKept;) ends += (--edge)->ends() ? 1 : 0;
  for (; edge != edges.end(); ++edge) {
    if (edge->ends())
      Add(track, summary.SiteFor(*edge->site), edge->time_ns, edge->duration_ns, {});
  }
}

void LastCalls::MoveTo(std::vector<Summary::LastCall>& list, OfThread& source) {
  for (size_t age = 1; age <= std::min(source.count, kKept); ++age) {
    const Call& call = source.calls[(source.count - age) % kKept];
    list.push_back(
        {call.site, source.thread, call.end_ns, call.duration_ns, 0, UsersArguments(call.args)});
  }
  source.count = 0;
}

void LastCalls::EndThread(const Track& track) {
  MoveTo(others_, threads_[track.index]);
  TrimOthers();
}

void LastCalls::AddDetached(const ThreadInfo& origin, uint32_t site, int64_t end_ns,
                            int64_t duration_ns, ArgumentList args) {
  others_.push_back({site, origin, end_ns, duration_ns, 0, UsersArguments(args)});
  if (others_.size() >= 16 * kKept) TrimOthers();
}

void LastCalls::TrimOthers() {
  SortNewestFirst(others_);
  others_.resize(std::min(others_.size(), kKept));
}

std::vector<Summary::LastCall> LastCalls::Take(int64_t end_ns) {
  TrimOthers();
  std::vector<Summary::LastCall> calls = std::exchange(others_, {});
  for (OfThread& each : threads_) MoveTo(calls, each);
  SortNewestFirst(calls);
  for (Summary::LastCall& call : calls) call.ago_ns = Elapsed(call.end_ns, end_ns);
  return calls;
}

}  // namespace stint
