#include "analysis/why/stall_collector.h"

#include <algorithm>
#include <utility>

#include "analysis/why/state_slices.h"
#include "trace/model/python_names.h"

namespace stint {
namespace {

std::optional<Stall::Kind> StallKindOf(const Site& site) {
  if (site.type == TracerEventType::Operator) return std::nullopt;
  if (site.type == TracerEventType::Compile) return Stall::kCompiling;
  if (StartsWith(site.name, kLoaderPrefix)) return Stall::kLoaderWait;
  if (StartsWith(site.name, kCollectionPrefix)) return Stall::kCollection;
  if (StartsWith(site.name, kCheckpointPrefix)) return Stall::kCheckpoint;
  return site.name == kFetchName ? std::optional(Stall::kFetch) : std::nullopt;
}

// Users want to hear of their own transform, and not of the library call inside it.
int HowTelling(const Site& site) {
  switch (site.type) {
    case TracerEventType::PythonUserDefined:
    case TracerEventType::UserDefined:
      // A comprehension or a lambda has no name to go by.
      return EndsWith(site.name, ">") ? 0 : 2;
    case TracerEventType::PythonOp:
      return StartsWith(site.name, kCollectionPrefix) ? 2 : 1;
    default:
      return 0;
  }
}

std::map<Cause, int64_t> CausesIn(const CallStates& states) {
  std::map<Cause, int64_t> ns_by_cause = {
      {Cause::kCompute, states.times.on_cpu_ns},
      {Cause::kNoCpu, states.times.runnable_ns},
      {Cause::kBlocked, SaturatingAdd(states.times.blocked_ns, states.times.unsplit_ns)}};
  for (const auto& [wait, ns] : states.waits) {
    ns_by_cause[Cause::kBlocked] = Elapsed(ns, ns_by_cause[Cause::kBlocked]);
    int64_t& own = ns_by_cause[CauseOfWait(wait.kind)];
    own = SaturatingAdd(own, ns);
  }
  return ns_by_cause;
}

int64_t GilNsIn(const CallStates* states) {
  if (states == nullptr) return 0;
  const auto gil = std::find_if(states->waits.begin(), states->waits.end(),
                                [](const auto& each) { return each.wait.kind == WaitKind::kGil; });
  return gil == states->waits.end() ? 0 : gil->ns;
}

}  // namespace

void StallCollector::OnStart(const RecordingInfo& info) {
  info_ = info;
  ++recordings_;
  names_.ForgetSites();
  tracks_ = {};
}

void StallCollector::OnEdges(const Track& track, Edges edges) {
  TrackState& state = tracks_[track];
  for (const Edge& edge : edges) {
    if (edge.begins()) Begin(state, *edge.site);
    if (!edge.ends()) continue;
    End(state, {edge.scope(), track.thread, edge.time_ns, Outcome::kFinished, &track,
                state.owners.size() - 1});
  }
}

void StallCollector::OnDetach(const Track& track, size_t position) {
  Remove(tracks_[track], position);
}

void StallCollector::OnEnd(const ScopeEnd& end) {
  if (end.track == nullptr) return;
  if (end.outcome == Outcome::kLost) return Remove(tracks_[*end.track], end.position);
  End(tracks_[*end.track], end);
}

void StallCollector::Begin(TrackState& state, const Site& site) {
  const std::optional<Stall::Kind> kind = StallKindOf(site);
  const OpenStall* const outer = state.open_stalls.empty() ? nullptr : &state.open_stalls.back();
  // A collection is taken out of any stall but a fetch, which is blamed as a whole.
  if (kind && (outer == nullptr || (kind == Stall::kCollection && outer->kind != Stall::kFetch))) {
    state.open_stalls.push_back({*kind, state.owners.size()});
    const bool is_loading = kind == Stall::kFetch || kind == Stall::kLoaderWait;
    state.owners.push_back({names_.Of(site), is_loading ? 0 : 3});
  } else if (outer == nullptr) {
    state.owners.emplace_back();
  } else {
    // Of the user's scopes the innermost tells most, and of a library's the outermost.
    const Owner around = state.owners.back();
    const int telling = HowTelling(site);
    const bool owns = telling > around.telling || (telling == 2 && around.telling == 2);
    state.owners.push_back(owns ? Owner{names_.Of(site), telling} : around);
  }
  state.owners.back().is_step = site.type == TracerEventType::ProfileStep;
  if (state.owners.back().is_step && state.open_steps++ == 0) state.gil_in_stalls_ns = 0;
}

void StallCollector::End(TrackState& state, const ScopeEnd& end) {
  if (state.owners[end.position].is_step && state.open_steps == 1) {
    ThreadStalls& thread = ThreadOf(state, end.thread);
    Stall gil = StallOf(end, Stall::kGil, names_.Of(*end.scope.site));
    if (thread.steps++ == 0) thread.first_step_ns = gil.begin_ns;
    thread.last_step_end_ns = gil.end_ns();
    thread.steps_ns = SaturatingAdd(thread.steps_ns, gil.ns);
    gil.causes = {{Cause::kGil, 1}};
    gil.ns = Elapsed(state.gil_in_stalls_ns, GilNsIn(end.states()));
    if (gil.ns != 0) thread.stalls.push_back(gil);
  }
  std::vector<OpenStall>& open = state.open_stalls;
  if (!open.empty() && end.position >= open.back().position) {
    int64_t& own_ns = open.back().ns_by_owner[state.owners[end.position].name];
    own_ns = SaturatingAdd(own_ns, end.scope.self_ns);
  }
  if (!open.empty() && end.position == open.back().position) {
    Stall stall = StallOf(end, open.back().kind, KeyOfLargest(open.back().ns_by_owner));
    if (open.size() > 1) open[open.size() - 2].inner_stalls_ns += stall.ns;
    if (open.size() == 1)
      state.gil_in_stalls_ns = SaturatingAdd(state.gil_in_stalls_ns, GilNsIn(end.states()));
    stall.ns = Elapsed(open.back().inner_stalls_ns, stall.ns);
    if (StartsWith(names_[stall.where], kCollectionPrefix)) {
      const int64_t no_cpu_ns = stall.causes[Cause::kNoCpu];
      stall.causes = {{Cause::kGc, Elapsed(no_cpu_ns, end.duration_ns())},
                      {Cause::kNoCpu, no_cpu_ns}};
      stall.is_measured = true;
    }
    ThreadOf(state, end.thread).stalls.push_back(stall);
  }
  Remove(state, end.position);
}

void StallCollector::Remove(TrackState& state, size_t position) {
  if (state.owners[position].is_step) --state.open_steps;
  state.owners.erase(state.owners.begin() + static_cast<std::ptrdiff_t>(position));
  std::vector<OpenStall>& open = state.open_stalls;
  open.erase(
      std::remove_if(open.begin(), open.end(),
                     [position](const OpenStall& each) { return each.position == position; }),
      open.end());
  for (OpenStall& stall : open) {
    if (stall.position > position) --stall.position;
  }
}

Stall StallCollector::StallOf(const ScopeEnd& end, Stall::Kind kind, NameId where) const {
  const int64_t start_ns = WrappingSubtract(end.scope.begin_ns, info_.start_ns);
  const CallStates* const states = end.states();
  return {kind,
          states == nullptr ? std::map<Cause, int64_t>{{Cause::kCompute, 1}} : CausesIn(*states),
          states != nullptr,
          where,
          SaturatingAdd(info_.start_wall_ns, start_ns),
          end.duration_ns(),
          {recordings_ - 1, end.thread.id, start_ns, end.duration_ns(), end.is_finished()}};
}

ThreadStalls& StallCollector::ThreadOf(TrackState& state, const ThreadInfo& info) {
  if (state.thread == nullptr) state.thread = &threads_.emplace_back();
  state.thread->name = info.name;
  if (info_.rank) state.thread->rank = info_.rank->index;
  return *state.thread;
}

}  // namespace stint
