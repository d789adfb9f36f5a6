#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>

#include "analysis/steps/step_list.h"
#include "analysis/steps/step_part.h"
#include "trace/model/per_site.h"
#include "trace/model/sink.h"

namespace stint {

// Follows a recording's scopes, and lists each process's steps with the time of their parts. Past
// its bound it keeps the first few steps and the latest.
class StepLog {
 public:
  explicit StepLog(size_t max_bytes) : max_steps_(max_bytes / sizeof(LoggedStep)) {}

  // These follow the Sink's calls. OnEdges() returns whether the thread began a step or a backward
  // pass, for which other threads may launch work.
  bool OnEdges(const Track& track, Edges edges);
  void OnDetach(const Track& track, size_t position);
  void OnEnd(const ScopeEnd& end);
  // Completes the steps' times. Every scope must have ended.
  void Finish();

  std::map<uint32_t, StepList>& by_process() { return by_process_; }
  // Null if it has no steps.
  StepList* OfProcess(uint32_t pid) {
    const auto found = by_process_.find(pid);
    return found == by_process_.end() ? nullptr : &found->second;
  }

 private:
  // Positions count from 1 in the thread's open scopes, and 0 is none. Only a thread's outermost
  // step counts, and only its outermost part.
  struct Thread {
    size_t depth = 0;
    size_t step_position = 0;
    uint64_t step = 0;
    size_t part_position = 0;
    StepPart part = StepPart::kNone;
    int64_t part_begin_ns = 0;
  };
  // A backward scope outside any step of its thread. The step's own thread may not have come yet.
  struct Backward {
    uint32_t pid;
    int64_t begin_ns;
    int64_t end_ns;
  };

  bool Begin(const Track& track, Thread& thread, const Edge& edge);
  // Returns the serial of the step that this takes off the thread, or 0.
  uint64_t Remove(const Track& track, size_t position, int64_t time_ns);
  void EndPart(uint32_t pid, Thread& thread, int64_t end_ns);
  void EndStep(uint32_t pid, uint64_t serial, const Scope& scope, int64_t end_ns, bool is_finished);
  void PlaceOldestBackward();

  size_t max_steps_;
  size_t step_count_ = 0;
  std::map<uint32_t, StepList> by_process_;
  PerTrack<Thread> threads_;
  PerSite<StepPart> parts_;
  std::unordered_map<uint64_t, uint64_t> detached_;  // Steps' serials, by key.
  std::deque<Backward> backwards_;
};

}  // namespace stint
