#include "analysis/narrowing/slowest_calls.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "base/arithmetic.h"
#include "base/text/text.h"

namespace stint {
namespace {

constexpr size_t kMaxKnownOsIds = size_t{1} << 16;

bool IsSlower(const SlowCall& a, const SlowCall& b) {
  return std::tie(b.duration_ns, a.recording, a.start_ns) <
         std::tie(a.duration_ns, b.recording, b.start_ns);
}

ArgValue IdArgument(uint64_t id) {
  return id >> 63 == 0 ? ArgValue(static_cast<int64_t>(id)) : ArgValue(id);
}

Arguments ArgumentsOfOp(const OpRecord& op) {
  Arguments args;
  if (op.stream != DeviceOp::kNoStream) args.emplace_back("stream", IdArgument(op.stream));
  if (op.bytes != 0) args.emplace_back("bytes", op.bytes);
  if (op.shape.grid[0] != 0) {
    args.emplace_back("grid", fmt::format("{}", fmt::join(op.shape.grid, "x")));
    args.emplace_back("block", fmt::format("{}", fmt::join(op.shape.block, "x")));
    args.emplace_back("registers", int64_t{op.shape.registers});
    args.emplace_back("shared_bytes", int64_t{op.shape.shared_bytes});
  }
  if (op.origin != nullptr) args.emplace_back("scope", std::string(op.origin->name));
  if (op.correlation != 0) args.emplace_back("correlation", IdArgument(op.correlation));
  return args;
}

}  // namespace

void SlowestCalls::OnStart(const RecordingInfo& info) {
  if (info.mode == Mode::kSummary && !first_summary_) first_summary_ = recordings_;
  ++recordings_;
  start_ns_ = info.start_ns;
  threads_ = {};
  threads_by_os_id_.clear();
  shown_sites_ = {};
}

void SlowestCalls::OnThread(const Track& track) {
  std::shared_ptr<ThreadInfo>& thread = threads_[track];
  if (!thread) thread = std::make_shared<ThreadInfo>();
  *thread = track.thread;
  if (threads_by_os_id_.size() == kMaxKnownOsIds) threads_by_os_id_.clear();
  threads_by_os_id_[thread->os_id] = thread;
}

void SlowestCalls::OnEdges(const Track& track, Edges edges) {
  std::vector<Open>& open = open_[track];
  for (const Edge& edge : edges) {
    if (edge.kind == Edge::kBegin) {
      open.push_back({edge.site, nullptr});
      if (edge.site->index == Site::kTransient) Keep(open.back());
      continue;
    }
    if (edge.kind == Edge::kEnd) open.pop_back();
    if (HasPlace(scopes_, edge.begin_ns(), edge.duration_ns) && Shows(*edge.site)) {
      AddScope(*edge.site, threads_[track], edge.begin_ns(), edge.time_ns, {},
               ScopesBefore(track, open.size()));
    }
  }
}

void SlowestCalls::OnDetach(const Track& track, size_t position) {
  detached_[track.open[position].key] = Leave(track, position, /*needs_around=*/true);
}

void SlowestCalls::OnEnd(const ScopeEnd& end) {
  const Scope& scope = end.scope;
  const bool is_listed = end.is_finished() &&
                         HasPlace(scopes_, scope.begin_ns, end.duration_ns()) && Shows(*scope.site);
  Detached ended = end.track != nullptr ? Leave(*end.track, end.position, is_listed)
                                        : std::move(detached_.extract(scope.key).mapped());
  if (ended.kept.use_count() > 1)
    ended.kept->args = UsersArguments(scope.args(), kMaxArgumentBytes / count_ / 4);
  if (!is_listed) return;
  AddScope(*scope.site,
           end.track != nullptr ? threads_[*end.track] : std::make_shared<ThreadInfo>(end.thread),
           scope.begin_ns, end.end_ns, scope.args(), std::move(ended.around));
}

void SlowestCalls::Keep(Open& scope) {
  if (scope.kept) return;
  constexpr size_t kMaxNameBytes = 512;
  std::string name(KeptPrefix(scope.site->name, kMaxNameBytes));
  if (name.size() < scope.site->name.size()) name += kCutMark;
  scope.kept = std::make_shared<OuterScope>(OuterScope{std::move(name), {}});
}

SlowestCalls::Around SlowestCalls::ScopesBefore(const Track& track, size_t position) {
  Around around;
  for (size_t outer = position - std::min(position, kMaxAround); outer < position; ++outer) {
    Open& scope = open_[track][outer];
    Keep(scope);
    around.push_back(scope.kept);
  }
  return around;
}

SlowestCalls::Detached SlowestCalls::Leave(const Track& track, size_t position, bool needs_around) {
  std::vector<Open>& open = open_[track];
  Detached left{std::move(open[position].kept),
                needs_around ? ScopesBefore(track, position) : Around()};
  open.erase(open.begin() + static_cast<ptrdiff_t>(position));
  return left;
}

void SlowestCalls::OnRecord(const Record& record) {
  if (const auto* const call = record.As<CallRecord>()) AddCall(*call);
  if (const auto* const op = record.As<OpRecord>()) AddOp(*op);
}

void SlowestCalls::AddCall(const CallRecord& call) {
  if (!HasPlace(scopes_, call.begin_ns, Elapsed(call.begin_ns, call.end_ns))) return;
  if (!Shows(*call.site)) return;
  const auto known = threads_by_os_id_.find(call.thread);
  Arguments args;
  if (call.correlation != 0) args.emplace_back("correlation", IdArgument(call.correlation));
  AddScope(*call.site,
           known != threads_by_os_id_.end()
               ? known->second
               : std::make_shared<const ThreadInfo>(
                     ThreadInfo{0, call.thread, fmt::format("thread {}", call.thread)}),
           call.begin_ns, call.end_ns, args);
}

void SlowestCalls::AddOp(const OpRecord& op) {
  if (!HasPlace(ops_, op.begin_ns, Elapsed(op.begin_ns, op.end_ns))) return;
  if (!narrowing_.Shows(op.site->name, op.kind)) return;
  // Waits and annotations span the work and would crowd it out, unless they are asked for.
  if (!IsWork(op.kind) && !narrowing_.selects_rows()) return;
  SlowCall call = MakeCall(*op.site, op.begin_ns, op.end_ns, ArgumentsOfOp(op));
  call.kind = KindName(op.kind);
  call.device = op.device->name;
  Add(ops_, std::move(call));
}

std::vector<SlowCall> SlowestCalls::Sorted(Heap heap) {
  std::sort_heap(heap.begin(), heap.end(), IsSlower);
  return heap;
}

bool SlowestCalls::HasPlace(const Heap& heap, int64_t begin_ns, int64_t duration_ns) const {
  if (heap.size() < count_) return true;
  const SlowCall& fastest = heap.front();
  if (duration_ns != fastest.duration_ns) return duration_ns > fastest.duration_ns;
  return fastest.recording + 1 == recordings_ &&
         WrappingSubtract(begin_ns, start_ns_) < fastest.start_ns;
}

SlowCall SlowestCalls::MakeCall(const Site& site, int64_t begin_ns, int64_t end_ns,
                                ArgumentList args) const {
  SlowCall call;
  call.name = site.name;
  call.recording = recordings_ - 1;
  call.start_ns = WrappingSubtract(begin_ns, start_ns_);
  call.duration_ns = Elapsed(begin_ns, end_ns);
  call.args = UsersArguments(args, kMaxArgumentBytes / count_, &call.omitted_args);
  if (site.labelling != nullptr) call.by = site.labelling->labels;
  if (site.line != 0) call.locations.push_back({std::string(site.file), site.line});
  return call;
}

void SlowestCalls::AddScope(const Site& site, std::shared_ptr<const ThreadInfo> thread,
                            int64_t begin_ns, int64_t end_ns, ArgumentList args, Around around) {
  SlowCall call = MakeCall(site, begin_ns, end_ns, args);
  call.around = std::move(around);
  call.kind = TypeName(site.type);
  call.thread = std::move(thread);
  Add(scopes_, std::move(call));
}

void SlowestCalls::Add(Heap& heap, SlowCall call) const {
  if (heap.size() == count_) {
    std::pop_heap(heap.begin(), heap.end(), IsSlower);
    heap.pop_back();
  }
  heap.push_back(std::move(call));
  std::push_heap(heap.begin(), heap.end(), IsSlower);
}

}  // namespace stint
