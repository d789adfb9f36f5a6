#include "analysis/moments/moment_finder.h"

#include <algorithm>
#include <utility>

#include "base/stable_sort.h"
#include "base/text/text.h"
#include "trace/model/request.h"

namespace stint {

void MomentFinder::Calls::Merge(const Calls& other) {
  if (count == 0 || other.slowest.duration_ns > slowest.duration_ns) slowest = other.slowest;
  count += other.count;
  sum_ns += other.sum_ns;
}

double MomentFinder::Calls::ExcessNs() const {
  return static_cast<double>(slowest.duration_ns) - sum_ns / static_cast<double>(count);
}

MomentFinder::MomentFinder(size_t recordings, const Narrowing& narrowing)
    : narrowing_(narrowing), outlines_(recordings) {
  for (RecordingOutline& outline : outlines_) outline.info.mode = Mode::kSummary;
}

void MomentFinder::OnStart(const RecordingInfo& info) {
  outlines_[current_].info = info;
  step_count_ = 0;
  step_stride_ = 1;
}

Stretch MomentFinder::Note(int64_t begin_ns, int64_t end_ns) {
  RecordingOutline& outline = outlines_[current_];
  const Stretch call{current_, WrappingSubtract(begin_ns, outline.info.start_ns),
                     Elapsed(begin_ns, end_ns)};
  ++outline.calls;
  outline.first_ns = std::min(outline.first_ns, call.begin_ns);
  outline.last_ns = std::max(outline.last_ns, call.end_ns());
  return call;
}

void MomentFinder::AddFinished(const Site& site, const Stretch& call) {
  int64_t& last_finished_ns = outlines_[current_].last_finished_ns;
  last_finished_ns = std::max(last_finished_ns, call.end_ns());
  if (site.type == TracerEventType::ProfileStep) AddStep(site, call);
  if (site.index == Site::kTransient) return;
  if (site.index >= by_site_.size()) by_site_.resize(site.index + 1);
  SiteCalls& own = by_site_[site.index];
  if (own.calls.count == 0 && narrowing_.Shows(site) && !IsWorkOnRequest(site))
    own.name = site.name;
  own.calls.Merge({1, static_cast<double>(call.duration_ns), call});
}

void MomentFinder::AddStep(const Site& site, const Stretch& call) {
  constexpr size_t kMostSteps = 1024;
  if (step_count_++ % step_stride_ != 0) return;
  if (steps_.size() == kMostSteps) {
    for (size_t i = 1; i < kMostSteps / 2; ++i) steps_[i] = std::move(steps_[2 * i]);
    steps_.resize(kMostSteps / 2);
    step_stride_ *= 2;
  }
  steps_.push_back({std::string(site.name), call});
}

void MomentFinder::OnEdges(const Track& /*track*/, Edges edges) {
  for (const Edge& edge : edges) {
    if (edge.ends()) AddFinished(*edge.site, Note(edge.begin_ns(), edge.time_ns));
  }
}

void MomentFinder::OnEnd(const ScopeEnd& end) {
  if (end.outcome == Outcome::kLost) return;
  const Stretch call = Note(end.scope.begin_ns, end.end_ns);
  if (end.is_finished()) AddFinished(*end.scope.site, call);
  for (const auto& [key, value] : end.scope.args()) {
    if (key == kCulpritKey) outlines_[current_].culprit = {std::string(end.scope.site->name), call};
  }
}

void MomentFinder::OnRecord(const Record& record) {
  if (const auto* const op = record.As<OpRecord>()) Note(op->begin_ns, op->end_ns);
  if (const auto* const call = record.As<CallRecord>()) Note(call->begin_ns, call->end_ns);
  if (const auto* const reading = record.As<StateReading>()) {
    const StateTimes& times = reading->times;
    for (const int64_t ns : {times.blocked_ns, times.unsplit_ns, times.runnable_ns})
      outlines_[current_].calls += ns >= kShortestShownWaitNs ? 1 : 0;
  }
}

void MomentFinder::OnFinish(const Tally& tally) {
  // An import's note is about its file, and a narrowed export's says only what it is a part of.
  const RecordingInfo& info = outlines_[current_].info;
  const bool tells_of_ending =
      !info.is_imported && !info.note.empty() && !StartsWith(info.note, "Narrowed");
  outlines_[current_].ended_badly = tells_of_ending || tally.cut_short != 0;
  for (const SiteCalls& site : std::exchange(by_site_, {})) {
    if (site.name) by_name_[*site.name].Merge(site.calls);
  }
  if (steps_.empty()) return;
  StableSort(steps_, [](const NamedStretch& a, const NamedStretch& b) {
    return a.stretch.duration_ns < b.stretch.duration_ns;
  });
  outlines_[current_].typical_step = steps_[(steps_.size() - 1) / 2];
  steps_.clear();
}

std::vector<NamedStretch> MomentFinder::SlowestCalls(size_t most) const {
  std::multimap<double, NamedStretch, std::greater<>> ranked;
  for (const auto& [name, calls] : by_name_) {
    if (calls.ExcessNs() >= 1) ranked.emplace(calls.ExcessNs(), NamedStretch{name, calls.slowest});
  }
  std::vector<NamedStretch> chosen;
  for (const auto& entry : ranked) {
    const Stretch& own = entry.second.stretch;
    const auto is_same_moment = [&own](const NamedStretch& each) {
      const Stretch& other = each.stretch;
      const int64_t shared_ns =
          Elapsed(std::max(own.begin_ns, other.begin_ns), std::min(own.end_ns(), other.end_ns()));
      return own.recording == other.recording &&
             shared_ns > std::max(own.duration_ns, other.duration_ns) / 2;
    };
    if (chosen.size() == most) break;
    if (std::none_of(chosen.begin(), chosen.end(), is_same_moment)) chosen.push_back(entry.second);
  }
  return chosen;
}

}  // namespace stint
