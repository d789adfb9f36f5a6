#include "analysis/narrowing/event_filter.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace stint {
namespace {

constexpr size_t kMaxEdgeCalls = 1000;

void TrimEdgeCalls(std::vector<Narrowed::EdgeCall>& calls) {
  std::stable_sort(calls.begin(), calls.end(), [](const auto& a, const auto& b) {
    return std::pair(a.inside_ns, a.duration_ns) > std::pair(b.inside_ns, b.duration_ns);
  });
  if (calls.size() > kMaxEdgeCalls) calls.erase(calls.begin() + kMaxEdgeCalls, calls.end());
}

}  // namespace

EventFilter::EventFilter(EventSelection& selection, Sink& next, Narrowed& narrowed,
                         size_t max_bytes)
    : selection_(selection),
      next_(next),
      narrowed_(narrowed),
      launches_(selection, next, max_bytes) {}

void EventFilter::OnStart(const RecordingInfo& info) {
  selection_.SetStart(info.start_ns);
  next_.OnStart(info);
}

void EventFilter::OnThread(const Track& track) {
  if (track.index >= views_.size()) views_.resize(track.index + 1);
  if (!selection_.HasThread(track.thread)) return;
  if (views_[track.index]) {
    for (Narrowed::EdgeCall& call : edge_calls_) {
      if (call.thread.id == track.thread.id) call.thread.name = track.thread.name;
    }
  } else {
    views_[track.index] = std::make_unique<View>();
  }
  View& view = *Refresh(track);
  view.track.thread = track.thread;
  view.track.index = track.index;
  view.window = selection_.WindowOf(track.thread.pid);
  next_.OnThread(view.track);
}

void EventFilter::OnThreadEnd(const Track& track) {
  if (const View* const view = Refresh(track)) next_.OnThreadEnd(view->track);
  views_[track.index].reset();
}

// The newest scope may have gained details, or a copy of its site, since it began.
EventFilter::View* EventFilter::Refresh(const Track& track) {
  View* const view = views_[track.index].get();
  if (view == nullptr) return nullptr;
  Stack<Scope>& open = view->track.open;
  if (!open.empty()) open.back() = track.open[open.size() - 1];
  view->track.now_ns = track.now_ns;
  return view;
}

void EventFilter::OnEdges(const Track& track, Edges edges) {
  View* const view = views_[track.index].get();
  if (view == nullptr) return;
  view->track.adopter = track.adopter;
  const TimeWindow window = view->window;
  for (const Edge& edge : edges) {
    if (edge.kind == Edge::kBegin) {
      if (edge.time_ns < window.to_ns) {
        run_.push_back(edge);
      } else {
        ++view->late_scopes;
      }
    } else if (edge.kind == Edge::kEnd && view->late_scopes != 0) {
      --view->late_scopes;
    } else if (window.HasWhole(edge.begin_ns(), edge.time_ns)) {
      run_.push_back(edge);
    } else {
      NoteLeftOut(*edge.site, track.thread, window, edge.begin_ns(), edge.time_ns);
      if (edge.kind == Edge::kLeaf) continue;
      Flush(*view);
      const size_t position = view->track.open.size() - 1;
      view->track.now_ns = edge.time_ns;
      view->track.open[position] = {edge.site, edge.begin_ns(), 0, 0, nullptr, true};
      next_.OnEnd(view->track, position, edge.time_ns, Outcome::kLost);
      view->track.open.Erase(position);
    }
  }
  Flush(*view);
}

void EventFilter::Flush(View& view) {
  if (run_.empty()) return;
  next_.BeforeEdges(view.track);
  Stack<Scope>& open = view.track.open;
  for (const Edge& edge : run_) {
    if (edge.kind == Edge::kBegin) {
      open.Reserve();
      open.SetTop(open.top() + 1);
      open.back() = {edge.site, edge.time_ns, 0, 0, nullptr, true};
    } else if (edge.kind == Edge::kEnd) {
      open.SetTop(open.top() - 1);
    }
  }
  view.track.now_ns = run_.back().time_ns;
  next_.OnEdges(view.track, {run_.data(), run_.size()});
  run_.clear();
}

void EventFilter::OnEnd(const Track& track, size_t position, int64_t end_ns, Outcome outcome) {
  View* const view = Refresh(track);
  if (view == nullptr) return;
  if (position >= view->track.open.size()) {
    --view->late_scopes;
    return;
  }
  const Scope& scope = view->track.open[position] = track.open[position];
  next_.OnEnd(view->track, position, end_ns,
              Judge(scope, track.thread, view->window, end_ns, outcome));
  view->track.open.Erase(position);
}

void EventFilter::OnDetach(const Track& track, size_t position) {
  View* const view = Refresh(track);
  if (view == nullptr) return;
  if (position >= view->track.open.size()) {
    --view->late_scopes;
    return;
  }
  view->track.open[position] = track.open[position];
  next_.OnDetach(view->track, position);
  view->track.open.Erase(position);
}

void EventFilter::OnDetachedEnd(const Scope& scope, const ThreadInfo& origin, int64_t end_ns,
                                Outcome outcome) {
  const TimeWindow window = selection_.WindowOf(origin.pid);
  if (!selection_.HasThread(origin) || scope.begin_ns >= window.to_ns) return;
  next_.OnDetachedEnd(scope, origin, end_ns, Judge(scope, origin, window, end_ns, outcome));
}

Outcome EventFilter::Judge(const Scope& scope, const ThreadInfo& thread, TimeWindow window,
                           int64_t end_ns, Outcome outcome) {
  if (outcome == Outcome::kUnfinished) return end_ns >= window.from_ns ? outcome : Outcome::kLost;
  if (outcome == Outcome::kLost || window.HasWhole(scope.begin_ns, end_ns)) return outcome;
  NoteLeftOut(*scope.site, thread, window, scope.begin_ns, end_ns);
  return Outcome::kLost;
}

void EventFilter::NoteLeftOut(const Site& site, const ThreadInfo& thread, TimeWindow window,
                              int64_t begin_ns, int64_t end_ns) {
  const int64_t from_ns = std::max(begin_ns, window.from_ns);
  const int64_t to_ns = std::min(end_ns, window.to_ns);
  if (from_ns >= to_ns || !narrowed_.asked.Shows(site)) return;
  ++narrowed_.edge_call_count;
  edge_calls_.push_back(
      {std::string(site.name), thread, Elapsed(from_ns, to_ns), Elapsed(begin_ns, end_ns)});
  if (edge_calls_.size() == 2 * kMaxEdgeCalls) TrimEdgeCalls(edge_calls_);
}

void EventFilter::OnMemory(const Track& track, const MemoryEvent& event) {
  const View* const view = Refresh(track);
  if (view != nullptr && view->window.Has(event.time_ns)) next_.OnMemory(view->track, event);
}

void EventFilter::OnFlow(const Track& track, const FlowPoint& point) {
  const View* const view = Refresh(track);
  if (view != nullptr && view->window.Has(point.time_ns)) next_.OnFlow(view->track, point);
}

void EventFilter::OnGraphNode(const GraphNodeRecord& node) {
  if (selection_.HasMoment(node.thread, node.time_ns)) {
    next_.OnGraphNode(node);
  } else {
    has_left_out_captures_ = true;
  }
}

void EventFilter::OnPoint(const Point& point) {
  if (selection_.WindowOfAll().Has(point.time_ns)) next_.OnPoint(point);
}

void EventFilter::OnPathTotals(const Track& track, const CallPath& path, const CallStats& stats) {
  if (const View* const view = Refresh(track)) {
    next_.OnPathTotals(view->track, path, stats);
  } else if (track.thread.id == 0) {
    has_left_out_totals_ = true;
  }
}

void EventFilter::OnFinish(const Tally& tally) {
  launches_.Finish();
  narrowed_.edge_calls.insert(narrowed_.edge_calls.end(), edge_calls_.begin(), edge_calls_.end());
  TrimEdgeCalls(narrowed_.edge_calls);
  next_.OnFinish(tally);
}

}  // namespace stint
