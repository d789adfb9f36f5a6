#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "analysis/narrowing/event_selection.h"
#include "analysis/narrowing/launch_filter.h"
#include "trace/model/filter.h"

namespace stint {

// Passes on the part of one recording that a selection has.
//
// A call counts if all of it lies in the window, and keeps its own times. Whether it does is known
// only when it ends, so the next sink hears of any scope that begins before the window's end, and
// one that does not count ends there as lost. Scopes that begin before the window are held back, so
// that those which also end before it leave no trace in an export. So are those that a
// Labeller has marked as not selected, until something inside them counts. The tally is the whole
// recording's.
class EventFilter final : public Filter {
 public:
  // It adds the calls that lie partly in the window to `narrowed`.
  EventFilter(EventSelection& selection, Sink& next, Narrowed& narrowed, size_t max_bytes);

  void OnStart(const RecordingInfo& info) override;
  void OnThread(const Track& track) override;
  void OnThreadEnd(const Track& track) override;
  void BeforeEdges(const Track& track) override { Refresh(track); }
  void OnEdges(const Track& track, Edges edges) override;
  void OnDetach(const Track& track, size_t position) override;
  void OnEnd(const ScopeEnd& end) override;
  void OnRecord(const Record& record) override;
  void OnFinish(const Tally& tally) override;

  uint64_t unlaunched_ops() const { return launches_.unlaunched_ops(); }
  bool has_left_out_totals() const { return has_left_out_totals_; }
  bool has_left_out_graph_captures() const { return has_left_out_graph_captures_; }

 private:
  // A selected thread, as the next sink knows it.
  struct View {
    Track track;  // Its open scopes are the oldest of the real track's.
    TimeWindow window;
    std::vector<Edge> held;  // The begins of the next oldest, which may leave no trace.
    const Site* held_adopter = nullptr;
    size_t late_scopes = 0;  // The rest, which began after the window.
  };

  // Null if the thread is not selected.
  View* Refresh(const Track& track);
  // Null if the next sink has not heard of the scope, which is about to leave its thread.
  View* ViewOfLeaving(const Track& track, size_t position);
  void Flush(View& view);
  void Release(View& view);
  Outcome Judge(const ScopeEnd& end, TimeWindow window);
  bool Passes(const Record& record);
  void NoteLeftOut(const Site& site, const ThreadInfo& thread, TimeWindow window, int64_t begin_ns,
                   int64_t end_ns);

  EventSelection& selection_;
  Narrowed& narrowed_;
  LaunchFilter launches_;
  PerTrack<std::unique_ptr<View>> views_;
  std::vector<Edge> run_;
  std::vector<Narrowed::EdgeCall> edge_calls_;  // Apart, since thread ids are this recording's.
  bool holds_early_scopes_ = true;
  bool has_left_out_totals_ = false;
  bool has_left_out_graph_captures_ = false;
};

}  // namespace stint
