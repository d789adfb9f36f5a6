#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/os/mapping.h"
#include "record/pool/budget.h"
#include "record/pool/doorbell.h"
#include "trace/ring/ring_layout.h"

namespace stint {

// The bookkeeping of one chunk.
struct alignas(ring::ChunkEntry::kStride) Chunk : ring::ChunkEntry {
  static constexpr uint64_t kHeld = 1;  // A lane is writing to it.
  static constexpr uint64_t kPin = 2;   // One for each reader.
  static constexpr uint64_t kPins = kFlags & ~kHeld;

  std::atomic<uint32_t> next_free;
  char* data;
  Chunk* previous;           // Unless that has another position than `previous_position` by now.
  std::atomic<Chunk*> next;  // Set last of all: the lane has moved on, and to this one.
  std::atomic<uint64_t> sealed_at;
};
static_assert(sizeof(Chunk) == ring::ChunkEntry::kStride);

// A bounded number of chunks, shared by any number of threads without locks.
class ChunkPool {
 public:
  // The bell rings whenever the collector has a worthwhile amount to do.
  ChunkPool(const Budget& budget, Retention retention, Doorbell& bell, const Mapping::Place& table,
            const Mapping::Place& memory);

  // Every position handed out from now on, by any pool, is at least this.
  static uint64_t NextPosition();

  // A chunk to follow `previous`, which may be null. Null if none is free.
  Chunk* Take(Chunk* previous);
  // The lane has finished with `chunk`, and goes on in `next`.
  void Seal(Chunk& chunk, Chunk& next);
  // Makes a drained chunk free again.
  void Recycle(Chunk& chunk);

  // Keeps the ring from overwriting a chunk. False if it no longer starts at `expected_position`.
  bool Pin(Chunk& chunk, uint64_t expected_position);
  void Unpin(Chunk& chunk);
  // Whether a pin that has just been taken may last, and still leave the writers room.
  bool MayKeepPin(const Chunk& chunk) const;

  // Whether the bell goes on ringing once a ring has wrapped.
  void SetWatched(bool is_watched) { is_watched_.store(is_watched, std::memory_order_relaxed); }

  // For a lane past the budget.
  void AddChunk() { usable_chunks_.fetch_add(1, std::memory_order_relaxed); }

  // Faults in the chunks that will be taken next. One thread calls it.
  void PopulateAhead();

  size_t chunk_bytes() const { return chunk_bytes_; }
  const Mapping& memory() const { return memory_; }
  const Mapping& table() const { return table_; }

 private:
  Chunk* TakeFree();
  Chunk* TakeOldest();

  const Retention retention_;
  const size_t chunk_bytes_;
  const size_t chunk_count_;
  const size_t batch_;
  Doorbell& bell_;
  Mapping memory_;
  Mapping table_;
  Chunk* const chunks_;
  size_t populated_ = 0;
  std::atomic<bool> is_watched_{false};

  alignas(64) std::atomic<uint64_t> hand_{0};  // Sweeps the chunks: once, or for ever in a ring.
  std::atomic<uint64_t> free_list_{0};         // A count of changes, then the first's index plus 1.
  std::atomic<uint64_t> sealed_{0};
  std::atomic<uint64_t> usable_chunks_;
  alignas(64) std::atomic<size_t> pinned_chunks_{0};
};

}  // namespace stint
