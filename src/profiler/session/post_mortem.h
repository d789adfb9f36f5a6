#pragma once

#include <cstdint>

#include "base/clock_map.h"
#include "record/pool/recorder.h"
#include "trace/chunk/chunk_recording.h"

namespace stint {

// Keeps in a ring file what its reader needs besides the records: whose it is, and the clock.
class PostMortem {
 public:
  PostMortem(Workspace& workspace, const RecordingInfo& info, ClockMap& clock);

  // Notes that the process has lived until now. One thread at a time calls it, often.
  void ShowLife(ClockMap& clock);
  // Stores a hash of the names and of each chunk as they are by now, by which a reader knows
  // damage.
  void HashChunks(const Recorder& recorder) const;
  // After the stop. A .stint file is smaller, has the counters too, and tells the next process that
  // this one did not die.
  void ReplaceWith(ChunkRecording events) const;

 private:
  Workspace& workspace_;
  const Mapping checks_;
  uint64_t stored_until_ticks_ = 0;
};

}  // namespace stint
