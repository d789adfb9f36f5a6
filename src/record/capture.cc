#include "record/capture.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "trace/chunk_decoder.h"

namespace stint {
namespace {

Chunk* PinCurrentChunk(const LaneWriter& lane) {
  while (Chunk* const chunk = lane.current_chunk()) {
    if (!chunk->Pin(chunk->position())) continue;
    if (chunk == lane.current_chunk()) return chunk;
    chunk->Unpin();  // It may have gone round the ring to another lane before the pin.
  }
  return nullptr;
}

}  // namespace

Capture::Capture(std::shared_ptr<Recorder> recorder, std::shared_ptr<void> chunk_lease,
                 RecordingInfo info, ClockMap clock)
    : recorder_(std::move(recorder)),
      chunk_lease_(std::move(chunk_lease)),
      info_(std::move(info)),
      clock_(std::move(clock)) {
  std::vector<Ending::LateEnd> late_ends = recorder_->CopyLateEnds(clock_);
  std::priority_queue<Earlier> earlier;
  for (size_t index = 0; index < recorder_->lane_count(); ++index) {
    const Lane* const lane = recorder_->lane(index);
    Chunk* const chunk = lane == nullptr ? nullptr : PinCurrentChunk(lane->records());
    if (chunk != nullptr) earlier.push(Keep(index, *chunk));
  }
  ending_ = recorder_->MakeEnding(std::move(late_ends), clock_);
  clock_ = clock_.Frozen();
  max_detached_ = recorder_->MaxDetached();

  while (!earlier.empty()) {
    const Earlier next = earlier.top();
    earlier.pop();
    if (next.chunk != nullptr && next.chunk->Pin(next.position)) {
      earlier.push(Keep(next.lane, *next.chunk));
    }
  }
  std::sort(pieces_.begin(), pieces_.end(),
            [](const Piece& a, const Piece& b) { return a.position < b.position; });
}

Capture::Earlier Capture::Keep(size_t lane, Chunk& chunk) {
  const Earlier earlier{lane, chunk.previous, chunk.previous_position};
  Piece piece{lane, chunk.position(), recorder_->lane(lane)->records().Published(chunk)};
  if (!chunk_lease_) {
    const std::unique_ptr<Chunk, void (*)(Chunk*)> pin(&chunk, [](Chunk* held) { held->Unpin(); });
    piece.records = copies_.emplace_back(piece.records);
  }
  pieces_.push_back(piece);
  return earlier;
}

void Capture::Replay(Sink& sink) const {
  ClockMap clock = clock_;
  Stream stream(sink, info_, max_detached_);
  ChunkDecoder decoder(recorder_->workspace().names, clock, stream);
  for (const Piece& piece : pieces_) decoder.Decode(piece.lane, piece.position, piece.records);
  Ending ending = ending_;
  decoder.AddOverwritten(ending);
  stream.Finish(ending);
}

}  // namespace stint
