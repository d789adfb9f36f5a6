#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/mapping.h"
#include "record/budget.h"
#include "record/doorbell.h"

namespace stint {

// The bookkeeping of one chunk. All zeros is a chunk that has never been used.
struct alignas(64) Chunk {
  static constexpr uint64_t kHeld = 1;    // A lane is writing to it.
  static constexpr uint64_t kPinned = 2;  // A capture is reading it.
  static constexpr uint64_t kFlags = kHeld | kPinned;

  uint64_t position() const { return state.load(std::memory_order_acquire) & ~kFlags; }
  // Keeps the ring from overwriting it. False if it no longer starts at `expected_position`.
  bool Pin(uint64_t expected_position);
  void Unpin() { state.fetch_and(~kPinned, std::memory_order_release); }

  std::atomic<uint64_t> state;  // The position of its first byte, and the flags.
  char* data;
  // The lane's chunk before this one, unless that has another position by now.
  Chunk* previous;
  uint64_t previous_position;
  std::atomic<uint32_t> used;  // Bytes. Set when the lane moves on.
  std::atomic<uint32_t> next_free;
  std::atomic<Chunk*> next;  // Set last of all: the lane has moved on, and to this one.
  std::atomic<uint64_t> sealed_at;
};

// A bounded number of chunks, shared by any number of threads without locks.
class ChunkPool {
 public:
  // The bell rings whenever the collector has a worthwhile amount to do.
  ChunkPool(const Budget& budget, Retention retention, Doorbell& bell);

  // Every position handed out from now on, by any pool, is at least this.
  static uint64_t NextPosition();

  // A chunk to follow `previous`, which may be null. Null if none is free.
  Chunk* Take(Chunk* previous);
  // The lane has finished with `chunk`, and goes on in `next`.
  void Seal(Chunk& chunk, Chunk& next);
  // Makes a drained chunk free again.
  void Recycle(Chunk& chunk);

  // For a lane past the budget.
  void AddChunk() { usable_chunks_.fetch_add(1, std::memory_order_relaxed); }

  // Faults in the chunks that will be taken next. One thread calls it.
  void PopulateAhead();

  size_t chunk_bytes() const { return chunk_bytes_; }
  const Mapping& memory() const { return memory_; }

 private:
  Chunk* TakeFree();
  Chunk* TakeOldest();

  const Retention retention_;
  const size_t chunk_bytes_;
  const size_t chunk_count_;
  const size_t reserved_chunks_;
  const size_t batch_;
  Doorbell& bell_;
  Mapping memory_;
  Mapping bookkeeping_;
  Chunk* const chunks_;
  size_t populated_ = 0;

  alignas(64) std::atomic<uint64_t> hand_{0};  // Sweeps the chunks: once, or for ever in a ring.
  std::atomic<uint64_t> free_list_{0};         // A count of changes, then the first's index plus 1.
  std::atomic<uint64_t> sealed_{0};
  std::atomic<uint64_t> usable_chunks_;
};

}  // namespace stint
