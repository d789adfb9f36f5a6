#include "record/read/capture.h"

#include <queue>
#include <utility>

namespace stint {
namespace {

class Capturer {
 public:
  Capturer(CaptureManner manner, Recorder& recorder, ChunkRecording& recording)
      : manner_(manner),
        recorder_(recorder),
        pool_(recorder.workspace().pool),
        recording_(recording) {}

  void KeepCurrent(size_t lane) {
    if (const LaneWriter* const writer = WriterOf(lane))
      Keep(lane, PinCurrentChunk(pool_, *writer));
  }

  // Newest first, since the threads are overwriting the oldest.
  void KeepEarlier() {
    while (!earlier_.empty()) {
      const Earlier next = earlier_.top();
      earlier_.pop();
      PinnedChunk chunk = PinChunk(pool_, next.chunk, next.position);
      recording_.info.has_wrapped |= !chunk && next.lane != ChunkRecording::kDeviceLane;
      Keep(next.lane, std::move(chunk));
    }
  }

 private:
  struct Earlier {
    bool operator<(const Earlier& other) const { return position < other.position; }

    size_t lane;
    Chunk* chunk;
    uint64_t position;
  };

  const LaneWriter* WriterOf(size_t lane) const {
    if (lane == ChunkRecording::kDeviceLane) return &recorder_.device_lane().records();
    return recorder_.lane(lane) == nullptr ? nullptr : &recorder_.lane(lane)->records();
  }

  void Keep(size_t lane, PinnedChunk chunk) {
    if (!chunk) return;
    if (chunk->previous != nullptr)
      earlier_.push({lane, chunk->previous, chunk->previous_position});
    const uint64_t position = chunk->position();
    const std::string_view records = WriterOf(lane)->Published(*chunk);
    if (manner_ == CaptureManner::kInPlace) {
      recording_.AddChunk(lane, position, records, nullptr);
    } else if (manner_ == CaptureManner::kBorrow && pool_.MayKeepPin(*chunk)) {
      recording_.AddChunk(lane, position, records, std::move(chunk));
    } else {
      recording_.AddCopy(lane, position, std::string(records));
    }
  }

  const CaptureManner manner_;
  Recorder& recorder_;
  ChunkPool& pool_;
  ChunkRecording& recording_;
  std::priority_queue<Earlier> earlier_;
};

}  // namespace

PinnedChunk PinChunk(ChunkPool& pool, Chunk* chunk, uint64_t position) {
  return {chunk != nullptr && pool.Pin(*chunk, position) ? chunk : nullptr, {&pool}};
}

PinnedChunk PinCurrentChunk(ChunkPool& pool, const LaneWriter& lane) {
  while (Chunk* const chunk = lane.current_chunk()) {
    PinnedChunk pinned = PinChunk(pool, chunk, chunk->position());
    // It may have gone round the ring to another lane before the pin.
    if (pinned && chunk == lane.current_chunk()) return pinned;
  }
  return PinChunk(pool, nullptr, 0);
}

std::shared_ptr<ChunkRecording> Capture(CaptureManner manner,
                                        const std::shared_ptr<Recorder>& recorder,
                                        const std::shared_ptr<void>& chunk_lease,
                                        RecordingInfo info, ClockMap clock) {
  auto recording = std::make_shared<ChunkRecording>();
  recording->info = std::move(info);
  recording->is_read_once = manner == CaptureManner::kBorrow;
  if (manner != CaptureManner::kCopy) recording->holds = {recorder, chunk_lease};

  std::vector<Ending::LateEnd> late_ends = recorder->CopyLateEnds(clock);
  Capturer capturer(manner, *recorder, *recording);
  // First, so that the scopes around its calls are in the others.
  capturer.KeepCurrent(ChunkRecording::kDeviceLane);
  for (size_t lane = 0; lane < recorder->lane_count(); ++lane) capturer.KeepCurrent(lane);
  recording->ending = recorder->MakeEnding(std::move(late_ends), clock);
  recording->clock = clock.Frozen();
  recording->max_detached = recorder->MaxDetached();
  capturer.KeepEarlier();
  recording->Sort();

  const NameTable& names = recorder->workspace().names;
  recording->names = names.entries();
  if (manner == CaptureManner::kCopy) recording->UseCopyOfNames(names.CopyEntries());
  return recording;
}

}  // namespace stint
