#pragma once

#include <cstdint>
#include <memory>

#include "record/pool/recorder.h"
#include "trace/chunk/chunk_recording.h"

namespace stint {

// How events are taken out of the log.
enum class Taking : uint8_t {
  kInPlace,  // The recorder must be closed.
  kCopy,
  // They can be replayed once. Until then the threads write around most of their chunks, and the
  // oldest are copied to leave the threads room.
  kBorrow,
};

// The events between two cuts that the log still holds: for each lane, the unbroken run of chunks
// that ends at `to`. The threads write on. The result has yet to be given its info, clock and
// ending. `chunk_lease` is from Recorder::LeaseChunks().
std::shared_ptr<ChunkRecording> TakeEvents(Taking taking, const std::shared_ptr<Recorder>& recorder,
                                           const std::shared_ptr<void>& chunk_lease,
                                           const Cut& from, const Cut& to);

}  // namespace stint
