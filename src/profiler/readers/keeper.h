#pragma once

#include <memory>

#include "profiler/profile_data.h"
#include "profiler/session/recording_output.h"
#include "record/pool/recorder.h"
#include "record/read/drainer.h"
#include "trace/chunk/chunk_recording.h"

namespace stint {

// What a mode does with the recorder's chunks.
class Keeper {
 public:
  struct Parts {
    std::shared_ptr<Recorder> recorder;
    std::shared_ptr<void> chunk_lease;
    ClockMap clock;
    RecordingInfo info;
    RecordingOutput* output;  // May be null.
  };

  virtual ~Keeper() = default;

  // On the collector's thread.
  virtual void Work(bool is_tick) = 0;
  // On one other thread, while the collector runs.
  virtual Kept Snapshot() = 0;
  // On any thread: the events in memory, to be replayed once. Null if it keeps none there.
  virtual std::shared_ptr<ChunkRecording> Borrow() { return nullptr; }
  // Null if the chunks stay in memory.
  virtual Drainer* drainer() { return nullptr; }
  // Once the recorder is closed and the collector gone. It writes the rest of the output.
  virtual Kept Finish() = 0;
};

// Leaves events in their chunks until the end: ring mode, and trace mode without an output.
std::unique_ptr<Keeper> KeepInMemory(Keeper::Parts parts);
// Streams events to a .stint file.
std::unique_ptr<Keeper> KeepInFile(Keeper::Parts parts);
// Folds events into statistics, and streams them as well if the output is a Chrome trace.
std::unique_ptr<Keeper> KeepSummary(Keeper::Parts parts);

}  // namespace stint
