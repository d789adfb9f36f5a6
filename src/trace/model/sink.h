#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "trace/model/device_record.h"
#include "trace/model/event.h"
#include "trace/model/readings.h"
#include "trace/model/totals.h"

namespace stint {

// Consumes a recording. A Stream makes the calls, and guarantees this much:
//  - OnStart comes first and OnFinish last.
//  - One thread's events are in time order. Different threads' are interleaved anyhow.
//  - Every begin gets one end, as an edge or by OnEnd, or else OnDetach and then OnDetachedEnd.
//  - A scope's arguments are complete by OnEnd or OnDetach.
//  - Device records come in any order, but after the begins of the scopes around their calls.
class Sink {
 public:
  virtual ~Sink() = default;

  // If not, a source may leave out all arguments but those that statistics depend on.
  virtual bool ReadsArguments() const { return true; }

  virtual void OnStart(const RecordingInfo& /*info*/) {}

  // It comes before the process's threads, unless a damaged file has lost it.
  virtual void OnProcess(const ProcessInfo& /*process*/) {}
  // A thread is new, or has a new name.
  virtual void OnThread(const Track& /*track*/) {}
  virtual void OnThreadEnd(const Track& /*track*/) {}

  // These two come as a pair: the track is as it was before the edges, then as it is after them.
  virtual void BeforeEdges(const Track& /*track*/) {}
  virtual void OnEdges(const Track& /*track*/, Edges /*edges*/) {}
  // Any other end. track.open[position] is about to be removed. `end_ns` is track.now_ns unless
  // another thread ended the scope and this one had moved on before it heard.
  virtual void OnEnd(const Track& /*track*/, size_t /*position*/, int64_t /*end_ns*/,
                     Outcome /*outcome*/) {}
  virtual void OnDetach(const Track& /*track*/, size_t /*position*/) {}
  virtual void OnDetachedEnd(const Scope& /*scope*/, const ThreadInfo& /*origin*/,
                             int64_t /*end_ns*/, Outcome /*outcome*/) {}

  virtual void OnMemory(const Track& /*track*/, const MemoryEvent& /*event*/) {}
  virtual void OnFlow(const Track& /*track*/, const FlowPoint& /*point*/) {}

  virtual void OnDeviceCall(const CallRecord& /*call*/) {}
  virtual void OnDeviceOp(const OpRecord& /*op*/) {}
  virtual void OnGraphNode(const GraphNodeRecord& /*node*/) {}

  virtual void OnPoint(const Point& /*point*/) {}
  // The last value of each, once all points have come.
  virtual void OnCounter(std::string_view /*name*/, int64_t /*value*/) {}
  virtual void OnMetric(const MetricData& /*data*/) {}

  // A source that kept statistics only gives these in place of events.
  virtual void OnPathTotals(const Track& /*track*/, const CallPath& /*path*/,
                            const CallStats& /*stats*/) {}
  virtual void OnShapeTotals(std::string_view /*op_type*/, std::string_view /*shapes*/,
                             const CallStats& /*stats*/) {}
  virtual void OnMemoryTotals(std::string_view /*place*/, const MemoryTotals& /*totals*/) {}
  virtual void OnOpTotals(const OpGroup& /*group*/, const OpTotals& /*totals*/) {}
  virtual void OnDeviceTotals(const DeviceStats& /*totals*/) {}

  // All so far should reach the output, in case the process dies.
  virtual void OnCheckpoint(const Tally& /*tally*/) {}
  virtual void OnFinish(const Tally& /*tally*/) {}

 protected:
  Sink() = default;
  Sink(const Sink&) = default;
  Sink& operator=(const Sink&) = default;
};

// A recording that can be read, any number of times.
class Source {
 public:
  virtual ~Source() = default;
  virtual void Replay(Sink& sink) const = 0;
};

}  // namespace stint
