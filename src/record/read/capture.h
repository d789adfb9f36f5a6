#pragma once

#include <cstdint>
#include <memory>

#include "base/clock_map.h"
#include "record/pool/recorder.h"
#include "trace/chunk/chunk_recording.h"

namespace stint {

enum class CaptureManner : uint8_t {
  kInPlace,  // The recorder must be closed.
  kCopy,
  // It can be replayed once. Until then the threads write around most of its chunks, and the oldest
  // are copied to leave them room.
  kBorrow,
};

// The events that a recorder holds in memory now: for each lane, the unbroken run of chunks that
// ends at its newest record. The threads write on.
std::shared_ptr<ChunkRecording> Capture(CaptureManner manner,
                                        const std::shared_ptr<Recorder>& recorder,
                                        const std::shared_ptr<void>& chunk_lease,
                                        RecordingInfo info, ClockMap clock);

// A chunk that the ring does not overwrite while the pointer lives.
struct Unpinner {
  void operator()(Chunk* chunk) const { pool->Unpin(*chunk); }
  ChunkPool* pool;
};
using PinnedChunk = std::unique_ptr<Chunk, Unpinner>;

// Null if the chunk is null, or no longer starts at that position.
PinnedChunk PinChunk(ChunkPool& pool, Chunk* chunk, uint64_t position);
// Null if the lane has none yet.
PinnedChunk PinCurrentChunk(ChunkPool& pool, const LaneWriter& lane);

}  // namespace stint
