#pragma once

#include <atomic>
#include <cstdint>

#include "record/states/sample_buffer.h"
#include "record/states/thread_counters.h"
#include "trace/chunk/chunk_layout.h"
#include "trace/model/call_states.h"

namespace stint {

class LaneWriter;
struct Workspace;

// Writes down what a lane's thread has been doing: its readings, and its samples.
//
// The inline code already goes to the library when a time does not fit the lane's window. So the
// meter makes each window end when its next reading is due, and a scope pays nothing for it.
class StateMeter {
 public:
  StateMeter(Workspace& workspace, LaneWriter& writer) : workspace_(workspace), writer_(writer) {}

  // For the holder.
  void BeginThread(uint32_t os_id);
  void EndThread(bool can_write);
  void BeforeBegin();
  uint64_t BeforeEnd(uint64_t ticks);  // Returns when the scope ends.

  // For the watcher. A stale answer only wastes a look, so every access is relaxed.
  uint32_t os_id() const { return os_id_.load(std::memory_order_relaxed); }  // Or 0.
  uint64_t reading_ticks() const { return reading_ticks_.load(std::memory_order_relaxed); }
  // Says what the thread has been waiting for since the reading at that time.
  void NoteWait(uint64_t since_ticks, WaitKind kind, NameRef holder);
  SampleBuffer& samples() { return samples_; }

 private:
  uint64_t ReadIfDue(uint64_t ticks);
  void Read(uint64_t ticks);
  void StartPeriod(uint64_t ticks);
  void WriteReading(uint64_t ticks, const ThreadCounters& earlier);
  void AddWait(chunk::StateFigures& figures) const;
  void WriteSamples() noexcept;

  Workspace& workspace_;
  LaneWriter& writer_;
  ThreadCounters counters_;
  std::atomic<uint32_t> os_id_{0};
  std::atomic<uint64_t> reading_ticks_{0};
  std::atomic<uint64_t> noted_wait_{0};
  SampleBuffer samples_;
};

}  // namespace stint
