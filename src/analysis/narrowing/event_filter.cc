#include "analysis/narrowing/event_filter.h"

#include <algorithm>
#include <utility>

#include "base/arithmetic.h"
#include "base/stable_sort.h"

namespace stint {
namespace {

constexpr size_t kMaxEdgeCalls = 1000;

bool IsUnselected(const Site& site) {
  return site.labelling != nullptr && !site.labelling->is_selected;
}

void TrimEdgeCalls(std::vector<Narrowed::EdgeCall>& calls) {
  StableSort(calls, [](const auto& a, const auto& b) {
    return std::pair(a.inside_ns, a.duration_ns) > std::pair(b.inside_ns, b.duration_ns);
  });
  if (calls.size() > kMaxEdgeCalls) calls.erase(calls.begin() + kMaxEdgeCalls, calls.end());
}

}  // namespace

EventFilter::EventFilter(EventSelection& selection, Sink& next, Narrowed& narrowed,
                         size_t max_bytes)
    : Filter(next),
      selection_(selection),
      narrowed_(narrowed),
      launches_(selection, next, max_bytes) {}

void EventFilter::OnStart(const RecordingInfo& info) {
  selection_.SetStart(info.start_ns);
  views_ = {};
  holds_early_scopes_ = true;
  Filter::OnStart(info);
}

void EventFilter::OnThread(const Track& track) {
  if (!selection_.HasThread(track.thread)) return;
  if (views_[track]) {
    for (Narrowed::EdgeCall& call : edge_calls_) {
      if (call.thread.id == track.thread.id) call.thread.name = track.thread.name;
    }
  } else {
    views_[track] = std::make_unique<View>();
  }
  View& view = *Refresh(track);
  view.track.thread = track.thread;
  view.track.index = track.index;
  view.window = selection_.WindowOf(track.thread.pid);
  Filter::OnThread(view.track);
}

void EventFilter::OnThreadEnd(const Track& track) {
  if (const View* const view = Refresh(track)) Filter::OnThreadEnd(view->track);
  views_[track].reset();
}

// The newest scope may have gained details, or a copy of its site, since it began.
EventFilter::View* EventFilter::Refresh(const Track& track) {
  View* const view = views_[track].get();
  if (view == nullptr) return nullptr;
  Stack<Scope>& open = view->track.open;
  if (!open.empty()) open.back() = track.open[open.size() - 1];
  view->track.now_ns =
      std::min(view->held.empty() ? track.now_ns : view->held.front().time_ns, view->window.to_ns);
  return view;
}

void EventFilter::OnEdges(const Track& track, Edges edges) {
  View* const view = views_[track].get();
  if (view == nullptr) return;
  view->track.adopter = track.adopter;
  const TimeWindow window = view->window;
  for (const Edge& edge : edges) {
    const bool is_early = edge.time_ns < std::min(window.from_ns, window.to_ns);
    const bool is_unselected = IsUnselected(*edge.site);
    if ((is_early || is_unselected) && edge.kind == Edge::kLeaf) continue;
    if ((is_early || is_unselected) && edge.kind == Edge::kEnd && !view->held.empty() &&
        view->late_scopes == 0) {
      view->held.pop_back();
      continue;
    }
    // A transient site does not outlive this call.
    if (((is_early && holds_early_scopes_) || (is_unselected && edge.time_ns < window.to_ns)) &&
        edge.kind == Edge::kBegin && edge.site->index != Site::kTransient) {
      if (view->held.empty()) view->held_adopter = track.adopter;
      view->held.push_back(edge);
      continue;
    }
    Release(*view);
    if (edge.kind == Edge::kBegin) {
      if (edge.time_ns < window.to_ns) {
        run_.push_back(edge);
      } else {
        ++view->late_scopes;
      }
    } else if (edge.kind == Edge::kEnd && view->late_scopes != 0) {
      --view->late_scopes;
    } else if (!is_unselected && window.HasWhole(edge.begin_ns(), edge.time_ns)) {
      run_.push_back(edge);
    } else {
      NoteLeftOut(*edge.site, track.thread, window, edge.begin_ns(), edge.time_ns);
      if (edge.kind == Edge::kLeaf) continue;
      Flush(*view);
      Track& own = view->track;
      own.now_ns = edge.time_ns;
      own.open.back() = edge.scope();
      Filter::OnEnd(
          {own.open.back(), own.thread, edge.time_ns, Outcome::kLost, &own, own.open.size() - 1});
      own.open.Pop();
    }
  }
  Flush(*view);
}

void EventFilter::Flush(View& view) {
  if (run_.empty()) return;
  Filter::BeforeEdges(view.track);
  Stack<Scope>& open = view.track.open;
  for (const Edge& edge : run_) {
    if (edge.kind == Edge::kBegin) {
      open.Push(edge.scope());
    } else if (edge.kind == Edge::kEnd) {
      open.Pop();
    }
  }
  view.track.now_ns = run_.back().time_ns;
  Filter::OnEdges(view.track, {run_.data(), run_.size()});
  run_.clear();
}

void EventFilter::Release(View& view) {
  if (view.held.empty()) return;
  Flush(view);
  run_.swap(view.held);
  std::swap(view.track.adopter, view.held_adopter);
  Flush(view);
  view.track.adopter = view.held_adopter;
}

EventFilter::View* EventFilter::ViewOfLeaving(const Track& track, size_t position) {
  if (views_[track] == nullptr) return nullptr;
  Release(*views_[track]);
  View* const view = Refresh(track);
  if (position >= view->track.open.size()) {
    --view->late_scopes;
    return nullptr;
  }
  view->track.open[position] = track.open[position];
  return view;
}

void EventFilter::OnDetach(const Track& track, size_t position) {
  if (View* const view = ViewOfLeaving(track, position)) {
    Filter::OnDetach(view->track, position);
    view->track.open.Erase(position);
  }
}

void EventFilter::OnEnd(const ScopeEnd& end) {
  View* const own = end.track == nullptr ? nullptr : views_[*end.track].get();
  if (own != nullptr && end.position - own->track.open.size() < own->held.size() &&
      (end.end_ns < own->window.from_ns || IsUnselected(*end.scope.site))) {
    own->held.erase(own->held.begin() +
                    static_cast<ptrdiff_t>(end.position - own->track.open.size()));
  } else if (end.track == nullptr) {
    const TimeWindow window = selection_.WindowOf(end.thread.pid);
    if (!selection_.HasThread(end.thread) || end.scope.begin_ns >= window.to_ns) return;
    Filter::OnEnd({end.scope, end.thread, end.end_ns, Judge(end, window)});
  } else if (View* const view = ViewOfLeaving(*end.track, end.position)) {
    Filter::OnEnd(
        {end.scope, end.thread, end.end_ns, Judge(end, view->window), &view->track, end.position});
    view->track.open.Erase(end.position);
  }
}

Outcome EventFilter::Judge(const ScopeEnd& end, TimeWindow window) {
  if (!end.is_finished()) return end.end_ns >= window.from_ns ? end.outcome : Outcome::kLost;
  if (window.HasWhole(end.scope.begin_ns, end.end_ns)) return Outcome::kFinished;
  NoteLeftOut(*end.scope.site, end.thread, window, end.scope.begin_ns, end.end_ns);
  return Outcome::kLost;
}

void EventFilter::NoteLeftOut(const Site& site, const ThreadInfo& thread, TimeWindow window,
                              int64_t begin_ns, int64_t end_ns) {
  const int64_t from_ns = std::max(begin_ns, window.from_ns);
  const int64_t to_ns = std::min(end_ns, window.to_ns);
  if (from_ns >= to_ns || IsUnselected(site) || !narrowed_.asked.Shows(site)) return;
  ++narrowed_.edge_call_count;
  edge_calls_.push_back(
      {std::string(site.name), thread, Elapsed(from_ns, to_ns), Elapsed(begin_ns, end_ns)});
  if (edge_calls_.size() == 2 * kMaxEdgeCalls) TrimEdgeCalls(edge_calls_);
}

void EventFilter::OnRecord(const Record& record) {
  if (const auto* const call = record.As<CallRecord>()) {
    // The scopes around a call must come before it, on whichever thread they are.
    if (call->end_ns >= selection_.WindowOfAll().from_ns &&
        std::exchange(holds_early_scopes_, false)) {
      for (const std::unique_ptr<View>& view : views_) {
        if (view) Release(*view);
      }
    }
    return launches_.OnCall(*call);
  }
  if (const auto* const op = record.As<OpRecord>()) return launches_.OnOp(*op);
  if (!Passes(record)) return;
  const Track* const track = record.track();
  if (track != nullptr) Release(*views_[*track]);
  Filter::OnRecord(track == nullptr ? record : record.OnTrack(Refresh(*track)->track));
}

// A record of any kind goes by its thread and its time, as far as it has them.
bool EventFilter::Passes(const Record& record) {
  if (const auto* const node = record.As<GraphNodeRecord>()) {
    const bool is_selected = selection_.HasMoment(node->thread, node->time_ns);
    has_left_out_graph_captures_ |= !is_selected;
    return is_selected;
  }
  const Track* const track = record.track();
  const View* const view = track == nullptr ? nullptr : views_[*track].get();
  if (view == nullptr && record.is_totals()) {
    // Nothing says how much of these is the selected threads'.
    has_left_out_totals_ |= track == nullptr || track->thread.id == 0;
    return false;
  }
  if (track != nullptr && view == nullptr) return false;
  const std::optional<int64_t> time_ns = record.time_ns();
  return !time_ns || (view != nullptr ? view->window : selection_.WindowOfAll()).Has(*time_ns);
}

void EventFilter::OnFinish(const Tally& tally) {
  launches_.Finish();
  narrowed_.edge_calls.insert(narrowed_.edge_calls.end(), edge_calls_.begin(), edge_calls_.end());
  edge_calls_.clear();
  TrimEdgeCalls(narrowed_.edge_calls);
  Filter::OnFinish(tally);
}

}  // namespace stint
