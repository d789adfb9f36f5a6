#include "record/read/lane_follower.h"

#include <utility>
#include <vector>

#include "record/read/capture.h"

namespace stint {

void LaneFollower::Read(ChunkPool& pool, const LaneWriter& lane, uint64_t first_position,
                        const Reader& reader) {
  std::vector<std::pair<Chunk*, uint64_t>> unread;  // With their positions, newest first.
  const uint64_t wanted = chunk_position_ != 0 ? chunk_position_ : first_position - 1;
  for (PinnedChunk chunk = PinCurrentChunk(pool, lane); chunk;) {
    unread.emplace_back(chunk.get(), chunk->position());
    if (chunk->position() <= wanted || chunk->previous == nullptr) break;
    chunk = PinChunk(pool, chunk->previous, chunk->previous_position);
    is_in_gap_ |= !chunk;
  }
  for (auto next = unread.rbegin(); next != unread.rend(); ++next) {
    const PinnedChunk chunk = PinChunk(pool, next->first, next->second);
    is_in_gap_ |= !chunk;
    if (!chunk) continue;
    if (std::exchange(chunk_position_, next->second) != next->second) offset_ = 0;
    const std::string_view records = lane.Published(*chunk);
    reader(chunk_position_ + offset_, records.substr(offset_), std::exchange(is_in_gap_, false));
    offset_ = records.size();
  }
}

}  // namespace stint
