#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "analysis/narrowing/event_selection.h"
#include "analysis/narrowing/launch_filter.h"
#include "trace/model/sink.h"

namespace stint {

// Passes on the part of one recording that a selection has.
//
// A call counts if all of it lies in the window, and keeps its own times. Whether it does is known
// only when it ends, so the next sink hears of any scope that begins before the window's end, and
// one that does not count ends there as lost. The tally is the whole recording's.
class EventFilter final : public Sink {
 public:
  // It adds the calls that lie partly in the window to `narrowed`.
  EventFilter(EventSelection& selection, Sink& next, Narrowed& narrowed, size_t max_bytes);

  bool ReadsArguments() const override { return next_.ReadsArguments(); }
  void OnStart(const RecordingInfo& info) override;
  void OnProcess(const ProcessInfo& process) override { next_.OnProcess(process); }
  void OnThread(const Track& track) override;
  void OnThreadEnd(const Track& track) override;
  void BeforeEdges(const Track& track) override { Refresh(track); }
  void OnEdges(const Track& track, Edges edges) override;
  void OnEnd(const Track& track, size_t position, int64_t end_ns, Outcome outcome) override;
  void OnDetach(const Track& track, size_t position) override;
  void OnDetachedEnd(const Scope& scope, const ThreadInfo& origin, int64_t end_ns,
                     Outcome outcome) override;
  void OnMemory(const Track& track, const MemoryEvent& event) override;
  void OnFlow(const Track& track, const FlowPoint& point) override;
  void OnDeviceCall(const CallRecord& call) override { launches_.OnCall(call); }
  void OnDeviceOp(const OpRecord& op) override { launches_.OnOp(op); }
  void OnGraphNode(const GraphNodeRecord& node) override;
  void OnPoint(const Point& point) override;
  void OnCounter(std::string_view name, int64_t value) override { next_.OnCounter(name, value); }
  void OnMetric(const MetricData& data) override { next_.OnMetric(data); }
  // Of a summary's totals, only those of paths can be told apart, and only by thread.
  void OnPathTotals(const Track& track, const CallPath& path, const CallStats& stats) override;
  void OnShapeTotals(std::string_view, std::string_view, const CallStats&) override {
    has_left_out_totals_ = true;
  }
  void OnMemoryTotals(std::string_view, const MemoryTotals&) override {
    has_left_out_totals_ = true;
  }
  void OnOpTotals(const OpGroup&, const OpTotals&) override { has_left_out_totals_ = true; }
  void OnCheckpoint(const Tally& tally) override { next_.OnCheckpoint(tally); }
  void OnFinish(const Tally& tally) override;

  uint64_t unlaunched_ops() const { return launches_.unlaunched_ops(); }
  bool has_left_out_totals() const { return has_left_out_totals_; }
  bool has_left_out_captures() const { return has_left_out_captures_; }

 private:
  // A selected thread, as the next sink knows it.
  struct View {
    Track track;  // Its open scopes are the oldest of the real track's.
    TimeWindow window;
    size_t late_scopes = 0;  // The rest of those, which began after the window.
  };

  // Null if the thread is not selected.
  View* Refresh(const Track& track);
  void Flush(View& view);
  Outcome Judge(const Scope& scope, const ThreadInfo& thread, TimeWindow window, int64_t end_ns,
                Outcome outcome);
  void NoteLeftOut(const Site& site, const ThreadInfo& thread, TimeWindow window, int64_t begin_ns,
                   int64_t end_ns);

  EventSelection& selection_;
  Sink& next_;
  Narrowed& narrowed_;
  LaunchFilter launches_;
  std::vector<std::unique_ptr<View>> views_;  // By Track::index.
  std::vector<Edge> run_;
  std::vector<Narrowed::EdgeCall> edge_calls_;  // Apart, since thread ids are this recording's.
  bool has_left_out_totals_ = false;
  bool has_left_out_captures_ = false;
};

}  // namespace stint
