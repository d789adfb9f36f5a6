#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "profiler/session/post_mortem.h"
#include "record/pool/recorder.h"
#include "record/read/events_in_memory.h"
#include "stint/options.h"

namespace stint {

// How one of this process's clocks stands against that of its job's rank 0.
struct MeasuredClock {
  ClockFunction clock = nullptr;
  ClockAlignment alignment;
  uint32_t ranks = 0;  // How many have measured against the same clock.
};

// Where one recording in a log ends, and the next begins.
struct Boundary {
  Cut cut;
  LossesSoFar losses;
  std::string open_detached;  // From Recorder::CopyOpenDetached(), just before the cut.
};

Budget BudgetOf(const Options& options);

// A recorder, with all that it takes to read it: whose it is, and its clock. Thread-safe.
class Log {
 public:
  // Throws Failure.
  Log(const Options& options, const MeasuredClock& measured);

  Recorder& recorder() const { return *recorder_; }
  const RecordingInfo& info() const { return info_; }
  ClockMap CopyClock();
  void SetAlignment(const MeasuredClock& measured);
  // Gives the pool the share of a recording's budget. A ring file has a size of its own. Throws
  // Failure.
  void Resize(const Budget& budget);
  // The collector calls it often.
  void KeepTime(bool is_tick);

  // The events from `start` until `end`, or until now, that are still in memory.
  std::shared_ptr<ChunkRecording> Events(Taking taking, const Boundary& start = {},
                                         const Boundary* end = nullptr);
  // Once it is closed, a ring file makes way for a .stint file, or if `is_wanted` is false for
  // none.
  void RetireRingFile(bool is_wanted);

 private:
  const std::shared_ptr<Recorder> recorder_;
  const std::shared_ptr<void> chunk_lease_;
  std::mutex clock_mutex_;
  ClockMap clock_;
  const RecordingInfo info_;
  std::optional<PostMortem> post_mortem_;
};

}  // namespace stint
