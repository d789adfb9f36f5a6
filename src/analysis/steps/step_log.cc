#include "analysis/steps/step_log.h"

#include <algorithm>
#include <array>

#include "analysis/summary/numbered_steps.h"
#include "base/arithmetic.h"

namespace stint {

bool StepLog::OnEdges(const Track& track, Edges edges) {
  Thread& thread = threads_[track];
  bool leads = false;
  for (const Edge& edge : edges) {
    if (edge.begins()) leads |= Begin(track, thread, edge);
    if (!edge.ends()) continue;
    if (thread.depth != thread.step_position && thread.depth != thread.part_position) {
      --thread.depth;
    } else if (const uint64_t step = Remove(track, thread.depth, edge.time_ns)) {
      EndStep(track.thread.pid, step, edge.scope(), edge.time_ns, /*is_finished=*/true);
    }
  }
  return leads;
}

STINT_INLINE bool StepLog::Begin(const Track& track, Thread& thread, const Edge& edge) {
  const Site& site = *edge.site;
  ++thread.depth;
  if (site.type == TracerEventType::ProfileStep && thread.step_position == 0) {
    StepList& list = by_process_[track.thread.pid];
    if (step_count_ < max_steps_ || !list.LeaveOneOut()) ++step_count_;
    thread.step = list.Begin(track.thread.id, edge.begin_ns());
    thread.step_position = thread.depth;
    thread.part_position = 0;  // A scope around the step is no part of it.
    return true;
  }
  if (thread.part_position != 0) return false;
  thread.part = parts_.Get(site, [&site] { return PartOfStep(site); });
  if (thread.part == StepPart::kNone) return false;
  thread.part_position = thread.depth;
  thread.part_begin_ns = edge.begin_ns();
  return thread.part == StepPart::kBackward && by_process_.count(track.thread.pid) == 0 &&
         !IsAutogradNode(site);
}

void StepLog::OnDetach(const Track& track, size_t position) {
  if (const uint64_t step = Remove(track, position + 1, track.now_ns))
    detached_[track.open[position].key] = step;
}

void StepLog::OnEnd(const ScopeEnd& end) {
  uint64_t step = 0;
  if (end.track != nullptr) {
    step = Remove(*end.track, end.position + 1, end.end_ns);
  } else if (const auto entry = detached_.extract(end.scope.key)) {
    step = entry.mapped();
  }
  if (step != 0) EndStep(end.thread.pid, step, end.scope, end.end_ns, end.is_finished());
}

uint64_t StepLog::Remove(const Track& track, size_t position, int64_t time_ns) {
  Thread& thread = threads_[track];
  const bool is_step = position == thread.step_position;
  if (position == thread.part_position || (is_step && thread.part_position != 0))
    EndPart(track.thread.pid, thread, time_ns);
  if (is_step) thread.step_position = 0;
  for (size_t* newer : {&thread.depth, &thread.step_position, &thread.part_position}) {
    if (*newer >= position) --*newer;
  }
  return is_step ? thread.step : 0;
}

void StepLog::EndPart(uint32_t pid, Thread& thread, int64_t end_ns) {
  constexpr std::array<int64_t StepStats::*, 5> kFigureOfPart = {
      nullptr, &StepStats::loader_ns, &StepStats::forward_ns, &StepStats::backward_ns,
      &StepStats::optimizer_ns};
  thread.part_position = 0;
  if (thread.step_position == 0) {
    if (thread.part != StepPart::kBackward) return;
    backwards_.push_back({pid, thread.part_begin_ns, end_ns});
    if (backwards_.size() > max_steps_) PlaceOldestBackward();
  } else if (LoggedStep* const step = by_process_[pid].Find(thread.step)) {
    int64_t& ns = step->stats.*kFigureOfPart[static_cast<size_t>(thread.part)];
    ns = SaturatingAdd(ns, Elapsed(thread.part_begin_ns, end_ns));
  }
}

void StepLog::EndStep(uint32_t pid, uint64_t serial, const Scope& scope, int64_t end_ns,
                      bool is_finished) {
  LoggedStep* const step = by_process_[pid].Find(serial);
  if (step == nullptr) return;
  step->end_ns = end_ns;
  step->is_finished = is_finished;
  step->stats.pid = pid;
  step->stats.number = NumberOfStep(scope.site->name, scope.args()).value_or(serial);
  step->stats.ns = is_finished ? Elapsed(step->begin_ns, end_ns) : 0;
}

void StepLog::PlaceOldestBackward() {
  const Backward scope = backwards_.front();
  backwards_.pop_front();
  StepList* const list = OfProcess(scope.pid);
  if (list == nullptr) return;
  list->ForEachOpenAt(scope.begin_ns, [&scope](LoggedStep& step) {
    step.backward_from_ns = std::min(step.backward_from_ns, scope.begin_ns);
    step.backward_to_ns = std::max(step.backward_to_ns, scope.end_ns);
  });
}

void StepLog::Finish() {
  while (!backwards_.empty()) PlaceOldestBackward();
  for (auto& [pid, list] : by_process_) {
    for (LoggedStep& step : list.steps()) {
      if (step.stats.backward_ns != 0 || step.backward_from_ns == LoggedStep::kNever) continue;
      step.stats.backward_ns =
          Elapsed(step.backward_from_ns, std::min(step.backward_to_ns, step.end_ns));
    }
  }
}

}  // namespace stint
