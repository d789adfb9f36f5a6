#include "analysis/ranks/rank_timeline.h"

#include <algorithm>
#include <limits>

#include "analysis/summary/numbered_steps.h"
#include "base/text/text.h"
#include "trace/model/communication.h"

namespace stint {
namespace {

constexpr size_t kMostTimelineCalls = size_t{1} << 18;
constexpr size_t kMostTimelineKinds = 1024;
constexpr uint32_t kInNoStep = std::numeric_limits<uint32_t>::max();

}  // namespace

bool SpansACollective(const Site& site) {
  const std::string_view name = site.name;
  if (IsTorchCollective(name)) return StartsWith(name, "gloo:") || StartsWith(name, "mpi:");
  return EvidenceOfCommunication(site) <= CommunicationEvidence::kNamed &&
         !StartsWith(AsciiLower(name.substr(0, 4)), "nccl");
}

void RankTimelineReader::OnStart(const RecordingInfo& info) {
  shift_ns_ = ShiftToWallClock(info);
  timeline_.starts_ns.push_back(WrappingAdd(info.start_ns, shift_ns_));
  collective_scopes_ = {};
  collective_kernels_ = {};
  latest_begins_ = {};
  launches_ = RecentById<int64_t>(kJoinBytes);
  unlaunched_ = RecentById<size_t>(kJoinBytes);
}

void RankTimelineReader::OnEdges(const Track& track, Edges edges) {
  for (const Edge& edge : edges) {
    if (edge.ends()) AddScope(&track, edge.scope(), edge.time_ns);
  }
}

// A step that is still open holds whole collectives. A collective that is has no end to go by.
void RankTimelineReader::OnEnd(const ScopeEnd& end) {
  const bool is_open_step =
      end.outcome == Outcome::kUnfinished && end.scope.site->type == TracerEventType::ProfileStep;
  if ((end.is_finished() || is_open_step) && !end.scope.instant())
    AddScope(end.track, end.scope, end.end_ns);
}

void RankTimelineReader::AddScope(const Track* track, const Scope& scope, int64_t end_ns) {
  const Site& site = *scope.site;
  if (site.type == TracerEventType::ProfileStep) {
    if (marked_steps_.size() == kMostTimelineCalls) {
      timeline_.is_cut = true;
      return;
    }
    marked_steps_.push_back({WrappingAdd(scope.begin_ns, shift_ns_), WrappingAdd(end_ns, shift_ns_),
                             NumberOfStep(site.name, scope.args())});
  } else if (collective_scopes_.Get(site, [&site] { return SpansACollective(site); })) {
    if (track != nullptr) {
      // Of collectives inside each other, the innermost counts.
      std::optional<int64_t>& latest_ns = latest_begins_[*track];
      if (latest_ns >= scope.begin_ns) return;
      if (end_ns > scope.begin_ns) latest_ns = scope.begin_ns;
    }
    AddCall(on_host_, {std::string(site.name), ""}, scope.begin_ns, end_ns);
  }
}

void RankTimelineReader::OnRecord(const Record& record) {
  if (const auto* const call = record.As<CallRecord>()) AddLaunch(*call);
  if (const auto* const op = record.As<OpRecord>()) AddKernel(*op);
}

void RankTimelineReader::AddLaunch(const CallRecord& call) {
  if (call.correlation == 0) return;
  const int64_t launch_ns = WrappingAdd(call.begin_ns, shift_ns_);
  if (launches_.full()) launches_.TakeOldest();
  launches_.Add(call.correlation, launch_ns);
  unlaunched_.Extract(call.correlation,
                      [&](size_t place) { on_devices_[place].launch_ns = launch_ns; });
}

void RankTimelineReader::AddKernel(const OpRecord& op) {
  if (op.kind != DeviceOpKind::kKernel ||
      !collective_kernels_.Get(*op.site, [&op] { return IsCommunication(*op.site); })) {
    return;
  }
  const Collective collective =
      op.collective ? *op.collective : Collective{std::string(op.site->name), ""};
  if (!AddCall(on_devices_, collective, op.begin_ns, op.end_ns) || op.correlation == 0) return;
  if (const int64_t* const launch_ns = launches_.Find(op.correlation)) {
    on_devices_.back().launch_ns = *launch_ns;
    return;
  }
  if (unlaunched_.full()) unlaunched_.TakeOldest();
  unlaunched_.Add(op.correlation, on_devices_.size() - 1);
}

bool RankTimelineReader::AddCall(std::vector<Call>& calls, const Collective& collective,
                                 int64_t begin_ns, int64_t end_ns) {
  std::vector<Collective>& kinds = timeline_.kinds;
  const std::pair key(collective.name, collective.group);
  if (calls.size() == kMostTimelineCalls ||
      (kinds.size() == kMostTimelineKinds && kind_numbers_.count(key) == 0)) {
    timeline_.is_cut = true;
    return false;
  }
  const auto [kind, is_new] = kind_numbers_.try_emplace(key, kinds.size());
  if (is_new) kinds.push_back({collective.name, collective.group, collective.group_size});
  begin_ns = WrappingAdd(begin_ns, shift_ns_);
  calls.push_back({begin_ns, WrappingAdd(end_ns, shift_ns_), begin_ns, collective.bytes,
                   kind->second, kInNoStep});
  return true;
}

void RankTimelineReader::OnFinish(const Tally& tally) {
  if (!tally.has_overwritten()) return;
  whole_from_ns_ =
      WrappingAdd(timeline_.starts_ns.back(), static_cast<int64_t>(tally.overwritten_ns));
}

RankTimeline RankTimelineReader::Take(size_t most_steps) {
  std::vector<Call>& calls = timeline_.calls;
  calls = std::move(on_devices_.empty() ? on_host_ : on_devices_);
  std::stable_sort(calls.begin(), calls.end(),
                   [](const Call& a, const Call& b) { return a.end_ns < b.end_ns; });
  timeline_.has_marked_steps = !marked_steps_.empty();
  timeline_.has_marked_steps ? PlaceInMarkedSteps() : PlaceInRounds();
  MeasureSteps(most_steps);
  return std::move(timeline_);
}

// A call between two steps goes with the earlier one.
void RankTimelineReader::PlaceInMarkedSteps() {
  std::sort(marked_steps_.begin(), marked_steps_.end(), [](const auto& a, const auto& b) {
    return std::pair(a.begin_ns, b.end_ns) < std::pair(b.begin_ns, a.end_ns);
  });
  // As for --step, steps without a number count only where none has one.
  const bool has_numbers = std::any_of(marked_steps_.begin(), marked_steps_.end(),
                                       [](const MarkedStep& step) { return step.number; });
  timeline_.has_numbered_steps = has_numbers;
  std::vector<RankTimeline::Step>& steps = timeline_.steps;
  for (const MarkedStep& step : marked_steps_) {
    const bool is_nested = !steps.empty() && step.begin_ns < steps.back().end_ns;
    if (is_nested || (has_numbers && !step.number)) continue;
    steps.push_back({step.number.value_or(steps.size() + 1), step.begin_ns, step.end_ns, 0});
  }
  for (Call& call : timeline_.calls) {
    const auto after = std::partition_point(steps.begin(), steps.end(), [&call](const auto& step) {
      return step.begin_ns <= call.launch_ns;
    });
    if (after != steps.begin() && call.launch_ns <= steps.back().end_ns)
      call.step = static_cast<uint32_t>(after - 1 - steps.begin());
  }
}

void RankTimelineReader::PlaceInRounds() {
  std::vector<Call>& calls = timeline_.calls;
  if (calls.empty()) return;
  std::vector<size_t> counts(timeline_.kinds.size());
  for (const Call& call : calls) ++counts[call.kind];
  uint32_t marker = calls.front().kind;
  for (const auto& [key, kind] : kind_numbers_) {
    if (counts[kind] >= counts[marker]) marker = kind;
  }
  std::vector<RankTimeline::Step>& steps = timeline_.steps;
  bool begins_round = true;
  for (Call& call : calls) {
    if (begins_round) steps.push_back({steps.size() + 1, call.begin_ns, 0, 0});
    call.step = static_cast<uint32_t>(steps.size() - 1);
    begins_round = call.kind == marker;
  }
}

void RankTimelineReader::MeasureSteps(size_t most_steps) {
  std::vector<Call>& calls = timeline_.calls;
  std::vector<RankTimeline::Step>& steps = timeline_.steps;
  // From the latest end backwards, so that each call adds only what the later ones leave uncovered.
  std::vector<std::optional<int64_t>> covered_from_ns(steps.size());
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    if (call->step == kInNoStep) continue;
    RankTimeline::Step& step = steps[call->step];
    std::optional<int64_t>& from_ns = covered_from_ns[call->step];
    if (!from_ns) step.end_ns = call->end_ns;
    const int64_t until_ns = std::min(call->end_ns, from_ns.value_or(call->end_ns));
    step.communicating_ns = SaturatingAdd(step.communicating_ns, Elapsed(call->begin_ns, until_ns));
    from_ns = std::min(call->begin_ns, until_ns);
  }

  std::vector<uint32_t> whole;
  std::optional<int64_t> reach_ns;
  for (uint32_t index = 0; index < steps.size(); ++index) {
    RankTimeline::Step& step = steps[index];
    if (!covered_from_ns[index]) continue;
    if (whole_from_ns_ <= step.begin_ns) whole.push_back(index);
    step.begin_ns = reach_ns.value_or(step.begin_ns);
    reach_ns = step.end_ns = std::max(step.end_ns, step.begin_ns);
  }
  const size_t first = whole.size() - std::min(whole.size(), most_steps);
  timeline_.is_cut |= first != 0;

  std::vector<RankTimeline::Step> kept;
  std::vector<uint32_t> places(steps.size(), kInNoStep);
  for (size_t i = first; i < whole.size(); ++i) {
    places[whole[i]] = static_cast<uint32_t>(kept.size());
    kept.push_back(steps[whole[i]]);
  }
  steps = std::move(kept);
  for (Call& call : calls) call.step = call.step == kInNoStep ? kInNoStep : places[call.step];
  calls.erase(std::remove_if(calls.begin(), calls.end(),
                             [](const Call& call) { return call.step == kInNoStep; }),
              calls.end());
}

}  // namespace stint
