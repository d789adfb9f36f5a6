#pragma once

#include "trace/model/sink.h"

namespace stint {

// Feeds two sinks.
class TeeSink : public Sink {
 public:
  TeeSink(Sink& first, Sink& second) : first_(first), second_(second) {}

  bool ReadsArguments() const override {
    return first_.ReadsArguments() || second_.ReadsArguments();
  }
  void OnStart(const RecordingInfo& info) override { Both(&Sink::OnStart, info); }
  void OnProcess(const ProcessInfo& process) override { Both(&Sink::OnProcess, process); }
  void OnThread(const Track& track) override { Both(&Sink::OnThread, track); }
  void OnThreadEnd(const Track& track) override { Both(&Sink::OnThreadEnd, track); }
  void BeforeEdges(const Track& track) override { Both(&Sink::BeforeEdges, track); }
  void OnEdges(const Track& track, Edges edges) override { Both(&Sink::OnEdges, track, edges); }
  void OnEnd(const Track& track, size_t position, int64_t end_ns, Outcome outcome) override {
    Both(&Sink::OnEnd, track, position, end_ns, outcome);
  }
  void OnDetach(const Track& track, size_t position) override {
    Both(&Sink::OnDetach, track, position);
  }
  void OnDetachedEnd(const Scope& scope, const ThreadInfo& origin, int64_t end_ns,
                     Outcome outcome) override {
    Both(&Sink::OnDetachedEnd, scope, origin, end_ns, outcome);
  }
  void OnMemory(const Track& track, const MemoryEvent& event) override {
    Both(&Sink::OnMemory, track, event);
  }
  void OnFlow(const Track& track, const FlowPoint& point) override {
    Both(&Sink::OnFlow, track, point);
  }
  void OnPathTotals(const Track& track, const CallPath& path, const CallStats& stats) override {
    Both(&Sink::OnPathTotals, track, path, stats);
  }
  void OnShapeTotals(std::string_view op_type, std::string_view shapes,
                     const CallStats& stats) override {
    Both(&Sink::OnShapeTotals, op_type, shapes, stats);
  }
  void OnMemoryTotals(std::string_view place, const MemoryTotals& totals) override {
    Both(&Sink::OnMemoryTotals, place, totals);
  }
  void OnDeviceCall(const CallRecord& call) override { Both(&Sink::OnDeviceCall, call); }
  void OnDeviceOp(const OpRecord& op) override { Both(&Sink::OnDeviceOp, op); }
  void OnGraphNode(const GraphNodeRecord& node) override { Both(&Sink::OnGraphNode, node); }
  void OnPoint(const Point& point) override { Both(&Sink::OnPoint, point); }
  void OnCounter(std::string_view name, int64_t value) override {
    Both(&Sink::OnCounter, name, value);
  }
  void OnMetric(const MetricData& data) override { Both(&Sink::OnMetric, data); }
  void OnOpTotals(const OpGroup& group, const OpTotals& totals) override {
    Both(&Sink::OnOpTotals, group, totals);
  }
  void OnDeviceTotals(const DeviceStats& totals) override { Both(&Sink::OnDeviceTotals, totals); }
  void OnCheckpoint(const Tally& tally) override { Both(&Sink::OnCheckpoint, tally); }
  void OnFinish(const Tally& tally) override { Both(&Sink::OnFinish, tally); }

 private:
  template <typename Method, typename... Values>
  void Both(Method method, const Values&... values) {
    (first_.*method)(values...);
    (second_.*method)(values...);
  }

  Sink& first_;
  Sink& second_;
};

}  // namespace stint
