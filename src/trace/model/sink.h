#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "trace/model/event.h"
#include "trace/model/record.h"

namespace stint {

class CallWalk;

// The end of a scope, however and wherever it came.
struct ScopeEnd {
  bool is_finished() const { return outcome == Outcome::kFinished; }
  // For whoever passes it on to another stream.
  Outcome exact_outcome() const { return is_handed_over ? Outcome::kHandedOver : outcome; }
  int64_t duration_ns() const { return Elapsed(scope.begin_ns, end_ns); }
  // Null unless the call was long, and its thread's state is known for all of it. Such a call never
  // ends as an edge.
  const CallStates* states() const {
    const bool has_states = scope.details != nullptr && scope.details->states.covered_ns != 0;
    return has_states ? &scope.details->states : nullptr;
  }

  const Scope& scope;
  const ThreadInfo& thread;  // The one on which it began.
  // It is track->now_ns, unless another thread ended the scope and this one had moved on.
  int64_t end_ns;
  Outcome outcome;
  // The scope is track->open[position], and is about to be removed. Null if it was detached.
  const Track* track = nullptr;
  size_t position = 0;
  bool is_handed_over = false;  // Then the outcome is kLost.
};

// Consumes a recording. A Stream makes the calls, and guarantees this much:
//  - OnStart comes first and OnFinish last.
//  - One thread's events are in time order. Different threads' are interleaved anyhow.
//  - Every begin gets one end, as an edge or by OnEnd.
//  - A scope's arguments are complete by OnEnd, and but for its late_args() by OnDetach. From the
//  log, those that it began with
//    are there by the next BeforeEdges, and so before any scope inside it.
//  - Device records come in any order, but after the begins of the scopes around their calls.
//  - A process comes before its threads, and the last values of counters after their points.
class Sink {
 public:
  virtual ~Sink() = default;

  // A ring+summary recording is two in turn, each from OnStart to OnFinish. A sink gets only the
  // half that it reads, and so counts nothing twice. Every sink must read Half::kWhole.
  virtual bool Reads(Half half) const { return half != Half::kStatistics; }
  // If not, a source may leave out the arguments with this key, where that saves it work. Those of
  // unfinished scopes are still worth giving. The empty key asks whether it reads them all.
  virtual bool ReadsArgument(std::string_view /*key*/) const { return true; }

  virtual void OnStart(const RecordingInfo& /*info*/) {}

  // A thread is new, or has a new name.
  virtual void OnThread(const Track& /*track*/) {}
  virtual void OnThreadEnd(const Track& /*track*/) {}

  // These two come as a pair: the track is as it was before the edges, then as it is after them.
  virtual void BeforeEdges(const Track& /*track*/) {}
  virtual void OnEdges(const Track& /*track*/, Edges /*edges*/) {}
  // A sink whose speed matters most may take calls straight from the log, by running the walk. It
  // then gets no edges for them. Returns whether it works that way now.
  virtual bool TakeCalls(const Track& /*track*/, CallWalk& /*walk*/) { return false; }
  // track.open[position] is about to leave its thread. Its OnEnd comes later.
  virtual void OnDetach(const Track& /*track*/, size_t /*position*/) {}
  // Any end that is not an edge.
  virtual void OnEnd(const ScopeEnd& /*end*/) {}

  virtual void OnRecord(const Record& /*record*/) {}

  // All so far should reach the output, in case the process dies.
  virtual void OnCheckpoint(const Tally& /*tally*/) {}
  virtual void OnFinish(const Tally& /*tally*/) {}

  // Short forms for sources.
  void OnProcess(const ProcessInfo& process) { OnRecord(process); }
  void OnMemory(const Track& track, const MemoryEvent& event) { OnRecord({event, &track}); }
  void OnFlow(const Track& track, const FlowPoint& point) { OnRecord({point, &track}); }
  void OnDeviceCall(const CallRecord& call) { OnRecord(call); }
  void OnDeviceOp(const OpRecord& op) { OnRecord(op); }
  void OnGraphNode(const GraphNodeRecord& node) { OnRecord(node); }
  void OnPoint(const Point& point) { OnRecord(point); }

 protected:
  Sink() = default;
  Sink(const Sink&) = default;
  Sink& operator=(const Sink&) = default;
};

// What a sink keeps for each live thread. An entry is made on first use.
template <typename T>
class PerTrack {
 public:
  T& operator[](const Track& track) {
    if (STINT_UNLIKELY(track.index >= entries_.size())) entries_.resize(track.index + 1);
    return entries_[track.index];
  }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }

 private:
  std::vector<T> entries_;
};

// A recording that can be read, any number of times.
class Source {
 public:
  virtual ~Source() = default;
  virtual void Replay(Sink& sink) const = 0;
};

}  // namespace stint
