#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>

#include "base/os/mapping.h"
#include "record/pool/doorbell.h"
#include "trace/ring/ring_layout.h"

namespace stint {

// The bookkeeping of one chunk.
struct alignas(ring::ChunkEntry::kStride) Chunk : ring::ChunkEntry {
  static constexpr uint64_t kHeld = 1;    // By a lane that writes to it, or by the free list.
  static constexpr uint64_t kUnread = 2;  // Until ChunkPool::MarkRead().
  static constexpr uint64_t kPin = 4;     // One for each reader that is looking at it.
  static constexpr uint64_t kPins = kFlags & ~(kHeld | kUnread);

  std::atomic<uint32_t> next_free;
  char* data;
  // Either neighbour may have been reused since, which pinning it at its position reveals.
  Chunk* previous;
  std::atomic<Chunk*> next;  // Null until the lane has moved on. It publishes `next_position`.
  uint64_t next_position;
  std::atomic<uint64_t> sealed_at;  // How many chunks had been filled before it.
};
static_assert(sizeof(Chunk) == ring::ChunkEntry::kStride);

class ChunkPool;
struct Unpinner {
  void operator()(Chunk* chunk) const;
  ChunkPool* pool = nullptr;
};
// A chunk that is not reused while the pointer lives.
using PinnedChunk = std::unique_ptr<Chunk, Unpinner>;

// A bounded number of chunks, shared by any number of threads without locks. It knows nothing of
// modes: a full chunk is reused as soon as no reader needs it, the oldest first.
class ChunkPool {
 public:
  static constexpr size_t kMaxLanes = 16384;

  // The bell rings whenever the collector has a worthwhile amount to do.
  ChunkPool(size_t chunk_bytes, Doorbell& bell, const Mapping::Place& table,
            const Mapping::Place& memory);
  ~ChunkPool();
  ChunkPool(const ChunkPool&) = delete;
  ChunkPool& operator=(const ChunkPool&) = delete;

  // Every position handed out from now on, by any pool, is at least this.
  static uint64_t NextPosition();

  // For writers.
  // A chunk to follow `previous`, which may be null. Null if none can be had.
  Chunk* Take(Chunk* previous);
  // The lane has finished with it.
  void Seal(Chunk& chunk);
  // Each lane holds a chunk, so lanes may have three quarters of the budget. Any past that enlarge
  // the pool.
  size_t lanes_in_budget() const { return budget_.load(std::memory_order_relaxed) / 4 * 3; }
  void AddLane();

  // For readers.
  // Null if the chunk is null, or no longer starts at that position.
  PinnedChunk Pin(Chunk* chunk, uint64_t position);
  // Whether a pin that has just been taken may last, and still leave the writers room.
  bool MayKeepPin(const Chunk& chunk) const;
  bool has_pins() const { return pinned_chunks_.load(std::memory_order_relaxed) != 0; }
  // While this is on, a chunk that fills is not reused before MarkRead(). One caller at a time.
  void KeepUnread(bool keeps);
  static void MarkRead(const PinnedChunk& chunk) { chunk->state.fetch_and(~Chunk::kUnread); }
  // Whether chunks that have been read stay for as long as they can. Otherwise they are reused at
  // once, while they are still in a cache.
  void KeepLatest(bool keeps) { keeps_latest_.store(keeps, std::memory_order_relaxed); }
  bool keeps_latest() const { return keeps_latest_.load(std::memory_order_relaxed); }
  // Whether a reader follows the writers although unread chunks are not kept for it.
  void SetFollowed(bool is_followed) { is_followed_.store(is_followed, std::memory_order_relaxed); }

  // For one thread at a time.
  // Chunks past the usable part of its memory go on the heap.
  void SetBudget(size_t bytes, size_t usable_bytes);
  // Gives back the pages that a smaller budget no longer allows, as their chunks come free.
  void Trim();
  // Faults in the chunks that will be taken next.
  void PopulateAhead();

  size_t capacity() const {
    const size_t budget = budget_.load(std::memory_order_relaxed);
    return std::max(budget, lanes_.load(std::memory_order_relaxed) + budget / 4);
  }
  size_t IndexOf(const Chunk& chunk) const { return static_cast<size_t>(&chunk - chunks_); }
  size_t chunk_bytes() const { return chunk_bytes_; }
  const Mapping& memory() const { return memory_; }
  const Mapping& table() const { return table_; }

 private:
  friend Unpinner;
  static constexpr uint64_t kNever = std::numeric_limits<uint64_t>::max();

  Chunk* TakeFree();
  Chunk* TakeOldest();
  bool IsReusable(const Chunk& chunk, uint64_t state) const;
  bool TryClaim(Chunk& chunk) const;
  void Offer(Chunk& chunk, uint64_t state);
  void Unpin(Chunk& chunk);
  char* MappedDataOf(size_t index) const { return memory_.data() + index * chunk_bytes_; }
  size_t BatchSize() const;

  const size_t chunk_bytes_;
  Doorbell& bell_;
  Mapping memory_;
  Mapping table_;
  Chunk* const chunks_;
  size_t populated_ = 0;
  size_t untrimmed_ = 0;  // Chunks from the capacity up to this one may have pages.
  std::atomic<size_t> budget_{0};
  std::atomic<size_t> mapped_chunks_{0};
  std::atomic<size_t> heap_end_{0};  // No chunk from this one on is on the heap.
  std::atomic<size_t> lanes_{0};
  std::atomic<bool> keeps_latest_{false};
  std::atomic<bool> is_followed_{false};
  std::atomic<uint64_t> unread_from_{kNever};  // Compared with Chunk::sealed_at.

  alignas(64) std::atomic<uint64_t> hand_{0};  // It goes round the chunks, and so meets the oldest.
  std::atomic<uint64_t> free_list_{0};         // A count of changes, then the first's index plus 1.
  std::atomic<uint64_t> sealed_{0};
  // A search that found nothing is not repeated until another chunk may have become reusable.
  std::atomic<uint64_t> offers_{0};
  std::atomic<uint64_t> exhausted_at_{kNever};
  alignas(64) std::atomic<size_t> pinned_chunks_{0};
};

}  // namespace stint
