#include "record/read/log_cursor.h"

#include <algorithm>
#include <limits>

#include "trace/chunk/chunk_records.h"

namespace stint {

void LogCursor::Attach(LogReader& reader) {
  if (readers_.empty()) ReadAll();
  ForEachChunk([&](size_t lane, uint64_t position, std::string_view records, size_t passed) {
    reader.OnEarlier(lane, position, records.substr(0, passed));
  });
  readers_.push_back(&reader);
  pool_.SetFollowed(true);
}

void LogCursor::Detach(LogReader& reader) {
  readers_.erase(std::remove(readers_.begin(), readers_.end(), &reader), readers_.end());
  pool_.SetFollowed(!readers_.empty());
}

void LogCursor::ForEachChunk(
    const std::function<void(size_t, uint64_t, std::string_view, size_t)>& visit) {
  for (size_t lane = 0; lane < places_.size(); ++lane) {
    const Place& place = places_[lane];
    if (const PinnedChunk chunk = pool_.Pin(place.chunk, place.chunk_position))
      visit(lane, place.chunk_position, recorder_.writer(lane)->Published(*chunk), place.offset);
  }
}

bool LogCursor::ReadOne(uint64_t before) {
  return !readers_.empty() && (Read(chunk::kDeviceLane, before) || ReadOldest(before));
}

void LogCursor::ReadAll() {
  if (readers_.empty()) {
    for (size_t lane = 0; lane < recorder_.writer_count(); ++lane) {
      const LaneWriter* const writer = recorder_.writer(lane);
      if (writer == nullptr) continue;
      const uint64_t cursor = writer->published_cursor();  // Before the limit, as in Read().
      Seek(lane, std::min(cursor, LimitOf(lane)));
    }
    return;
  }
  const uint64_t before = ChunkPool::NextPosition();  // Or busy threads could keep it going.
  while (Read(chunk::kDeviceLane, before)) {
  }
  ReadThreads(ChunkPool::NextPosition());
}

// NOLINTBEGIN(misc-no-recursion): the device lane reads the threads' lanes, which read no other.

void LogCursor::ReadThreads(uint64_t before) {
  while (ReadOldest(before)) {
  }
  for (size_t lane = chunk::kDeviceLane + 1; lane < recorder_.writer_count(); ++lane) {
    while (Read(lane, before)) {
    }
  }
}

bool LogCursor::ReadOldest(uint64_t before) {
  for (bool has_surveyed = false;;) {
    if (full_.empty() && !std::exchange(has_surveyed, true)) {
      surveyed_before_ = ChunkPool::NextPosition();
      for (size_t lane = chunk::kDeviceLane + 1; lane < recorder_.writer_count(); ++lane)
        QueueIfFull(lane);
    }
    if (full_.empty() || full_.top().first >= before) return false;
    const size_t lane = full_.top().second;
    full_.pop();
    if (!Read(lane, before)) continue;  // A cut lies in it.
    QueueIfFull(lane);
    return true;
  }
}

bool LogCursor::Read(size_t lane, uint64_t before) {
  const LaneWriter* const writer = recorder_.writer(lane);
  Place& place = PlaceOf(lane);
  if (writer == nullptr || writer->published_cursor() == place.chunk_position + place.offset)
    return false;
  const PinnedChunk chunk = PinPlace(lane);
  if (!chunk || place.chunk_position >= before) return false;

  Chunk* const next = chunk->next.load(std::memory_order_acquire);
  std::string_view records = writer->Published(*chunk);
  // After those two, so that any cut which this misses lies beyond what they have seen.
  const uint64_t limit = LimitOf(lane);
  records = records.substr(0, limit - std::min(limit, place.chunk_position));
  records.remove_prefix(place.offset);

  if (lane == chunk::kDeviceLane) {
    // Another core has just written them, and each record says where the next is.
    for (size_t line = 0; line < records.size(); line += 64) __builtin_prefetch(&records[line]);
  }
  while (!records.empty()) {
    std::string_view part = std::exchange(records, {});
    if (lane == chunk::kDeviceLane) {
      // However far behind we are, a device's record comes just after the scopes around its call.
      records = part;
      part = chunk::TakeDeviceTurn(records, device_turn_);
      ReadThreads(device_turn_);
    }
    for (LogReader* const reader : readers_)
      reader->OnRecords(lane, place.chunk_position + place.offset, part);
    place.offset += part.size();
  }
  if (next == nullptr || limit < chunk->next_position) return false;
  if (consumes_) ChunkPool::MarkRead(chunk);
  if (lane != chunk::kDeviceLane) newest_passed_ = std::max(newest_passed_, place.chunk_position);
  place = {next, chunk->next_position, 0};
  return true;
}

// NOLINTEND(misc-no-recursion)

std::vector<PinnedChunk> LogCursor::PinFullChunks(uint64_t from, uint64_t to) {
  std::vector<PinnedChunk> chunks;
  for (size_t lane = chunk::kDeviceLane + 1; lane < places_.size(); ++lane) {
    for (Place place = places_[lane]; place.chunk_position < to;) {
      PinnedChunk chunk = pool_.Pin(place.chunk, place.chunk_position);
      Chunk* const next = chunk ? chunk->next.load(std::memory_order_acquire) : nullptr;
      if (next == nullptr) break;
      place = {next, chunk->next_position, 0};
      if (chunk->position() >= from) chunks.push_back(std::move(chunk));
    }
  }
  return chunks;
}

void LogCursor::QueueIfFull(size_t lane) {
  const LaneWriter* const writer = recorder_.writer(lane);
  if (writer == nullptr) return;
  const Place& place = PlaceOf(lane);
  if (place.chunk == nullptr) PinPlace(lane);
  if (place.chunk != nullptr && place.chunk_position < surveyed_before_ &&
      writer->published_cursor() - place.chunk_position > pool_.chunk_bytes()) {
    full_.emplace(place.chunk_position, lane);
  }
}

// If the lane is new to us, or its chunk is gone, it goes on from the oldest that the lane has.
PinnedChunk LogCursor::PinPlace(size_t lane) {
  const Place place = PlaceOf(lane);
  if (PinnedChunk chunk = pool_.Pin(place.chunk, place.chunk_position)) return chunk;
  PinnedChunk oldest = Seek(lane, 0);
  if (oldest && oldest->previous != nullptr) {
    for (LogReader* const reader : readers_) reader->OnGap(lane);
  }
  return oldest;
}

// To the position, or else to the oldest record after it that is still there.
PinnedChunk LogCursor::Seek(size_t lane, uint64_t position) {
  const LaneWriter& writer = *recorder_.writer(lane);
  PinnedChunk chunk = writer.PinCurrentChunk();
  if (!chunk) return chunk;
  while (chunk->position() > position) {
    PinnedChunk earlier = pool_.Pin(chunk->previous, chunk->previous_position);
    if (!earlier) break;
    chunk = std::move(earlier);
  }
  const uint64_t offset = position - std::min(position, chunk->position());
  PlaceOf(lane) = {chunk.get(), chunk->position(),
                   std::min<size_t>(offset, writer.Published(*chunk).size())};
  return chunk;
}

LogCursor::Place& LogCursor::PlaceOf(size_t lane) {
  if (lane >= places_.size()) places_.resize(lane + 1);
  return places_[lane];
}

uint64_t LogCursor::LimitOf(size_t lane) const {
  const std::lock_guard lock(cut_mutex_);
  return cuts_.empty() ? std::numeric_limits<uint64_t>::max() : cuts_.front().PositionIn(lane);
}

Cut LogCursor::AddCut() {
  const std::lock_guard lock(cut_mutex_);
  pool_.KeepUnread(true);
  return cuts_.emplace_back(recorder_.CutNow());
}

bool LogCursor::has_cut() const {
  const std::lock_guard lock(cut_mutex_);
  return !cuts_.empty();
}

void LogCursor::PassCut(bool keeps_unread) {
  const std::lock_guard lock(cut_mutex_);
  cuts_.pop_front();
  pool_.KeepUnread(keeps_unread || !cuts_.empty());
}

void LogCursor::MarkPassedAsRead() {
  for (const Place& place : places_) {
    for (PinnedChunk chunk = pool_.Pin(place.chunk, place.chunk_position); chunk;) {
      chunk = pool_.Pin(chunk->previous, chunk->previous_position);
      if (!chunk || (chunk->state.load() & Chunk::kUnread) == 0) break;
      ChunkPool::MarkRead(chunk);
    }
  }
}

}  // namespace stint
