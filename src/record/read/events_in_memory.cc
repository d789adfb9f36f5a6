#include "record/read/events_in_memory.h"

#include <algorithm>
#include <queue>
#include <tuple>
#include <utility>

namespace stint {

std::shared_ptr<ChunkRecording> TakeEvents(Taking taking, const std::shared_ptr<Recorder>& recorder,
                                           const std::shared_ptr<void>& chunk_lease,
                                           const Cut& from, const Cut& to) {
  ChunkPool& pool = recorder->workspace().pool;
  auto events = std::make_shared<ChunkRecording>();
  events->is_read_once = taking == Taking::kBorrow;
  if (taking != Taking::kCopy) events->holds = {recorder, chunk_lease};

  // Each has its position, its lane, and the position of the chunk after it.
  std::priority_queue<std::tuple<uint64_t, size_t, Chunk*, uint64_t>> earlier;
  const auto keep = [&](size_t lane, PinnedChunk chunk) {
    const uint64_t start = chunk->position();
    const uint64_t first = std::max(start, from.PositionIn(lane));
    if (chunk->previous != nullptr && start > from.PositionIn(lane))
      earlier.emplace(chunk->previous_position, lane, chunk->previous, start);
    const std::string_view whole = recorder->writer(lane)->Published(*chunk);
    const uint64_t end = std::min(start + whole.size(), to.PositionIn(lane));
    if (end <= first) return;
    const std::string_view records = whole.substr(first - start, end - first);
    if (taking == Taking::kInPlace) {
      events->AddChunk(lane, first, records, nullptr);
    } else if (taking == Taking::kBorrow && pool.MayKeepPin(*chunk)) {
      events->AddChunk(lane, first, records, std::move(chunk));
    } else {
      events->AddCopy(lane, first, std::string(records));
    }
  };

  for (size_t lane = 0; lane < recorder->writer_count(); ++lane) {
    const LaneWriter* const writer = recorder->writer(lane);
    if (writer == nullptr) continue;
    if (PinnedChunk chunk = writer->PinCurrentChunk()) keep(lane, std::move(chunk));
  }
  // Newest first, since the threads are overwriting the oldest.
  while (!earlier.empty()) {
    const auto [position, lane, chunk, next_position] = earlier.top();
    earlier.pop();
    if (PinnedChunk pinned = pool.Pin(chunk, position)) {
      keep(lane, std::move(pinned));
    } else {
      events->gaps[lane] = {from.PositionIn(lane), next_position};
    }
  }
  events->Sort();
  events->max_detached = recorder->MaxDetached();

  const NameTable& names = recorder->workspace().names;
  events->names = names.entries();
  if (taking == Taking::kCopy) events->UseCopyOfNames(names.CopyEntries());
  return events;
}

}  // namespace stint
