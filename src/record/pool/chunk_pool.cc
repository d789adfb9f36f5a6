#include "record/pool/chunk_pool.h"

#include <algorithm>

namespace stint {
namespace {

// Relaxed wherever it is used: it only hands out numbers.
std::atomic<uint64_t> next_position{uint64_t{1} << 20};

constexpr uint64_t kIndexMask = 0xFFFFFFFF;

// The count keeps a stalled thread from mistaking a list that changed and changed back.
uint64_t NextListHead(uint64_t head, uint64_t first) { return (head | kIndexMask) + 1 + first; }

}  // namespace

ChunkPool::ChunkPool(const Budget& budget, Retention retention, Doorbell& bell,
                     const Mapping::Place& table, const Mapping::Place& memory)
    : retention_(retention),
      chunk_bytes_(budget.chunk_bytes),
      chunk_count_(budget.chunk_count),
      batch_(std::clamp<size_t>(chunk_count_ / 8, 1, (size_t{1} << 20) / chunk_bytes_)),
      bell_(bell),
      memory_(memory),
      table_(table),
      chunks_(reinterpret_cast<Chunk*>(table_.data())),
      usable_chunks_(chunk_count_) {}

uint64_t ChunkPool::NextPosition() { return next_position.load(std::memory_order_relaxed); }

Chunk* ChunkPool::Take(Chunk* previous) {
  Chunk* const chunk = retention_ == Retention::kOverwrite ? TakeOldest() : TakeFree();
  if (chunk == nullptr) return nullptr;
  chunk->data = memory_.data() + static_cast<size_t>(chunk - chunks_) * chunk_bytes_;
  chunk->previous = previous;
  chunk->previous_position = previous == nullptr ? 0 : previous->position();
  chunk->next.store(nullptr, std::memory_order_relaxed);
  // The gap after each chunk tells a cursor at its very end from one in the next.
  const uint64_t position = next_position.fetch_add(2 * chunk_bytes_, std::memory_order_relaxed);
  chunk->state.store(position | Chunk::kHeld, std::memory_order_release);  // For Pin().
  return chunk;
}

// The most recently drained chunk is the likeliest to be in a cache, and is never a fresh page.
Chunk* ChunkPool::TakeFree() {
  uint64_t head = free_list_.load(std::memory_order_acquire);  // Pairs with Recycle().
  while ((head & kIndexMask) != 0) {
    Chunk& chunk = chunks_[(head & kIndexMask) - 1];
    const uint64_t rest = NextListHead(head, chunk.next_free.load(std::memory_order_relaxed));
    if (free_list_.compare_exchange_weak(head, rest, std::memory_order_acquire)) return &chunk;
  }
  uint64_t fresh = hand_.load(std::memory_order_relaxed);
  while (fresh < usable_chunks_.load(std::memory_order_relaxed)) {
    if (hand_.compare_exchange_weak(fresh, fresh + 1, std::memory_order_relaxed))
      return &chunks_[fresh];
  }
  return nullptr;
}

Chunk* ChunkPool::TakeOldest() {
  for (size_t attempt = 0; attempt < 2 * chunk_count_; ++attempt) {
    const uint64_t hand = hand_.fetch_add(1, std::memory_order_relaxed);
    Chunk& chunk = chunks_[hand % chunk_count_];
    uint64_t state = chunk.state.load(std::memory_order_acquire);
    if ((state & Chunk::kFlags) != 0) continue;
    // A quiet thread may have held it for many laps, and only just filled it.
    const bool is_recent =
        state != 0 && hand < chunk.sealed_at.load(std::memory_order_relaxed) + chunk_count_ / 2;
    if (is_recent && attempt < chunk_count_) continue;
    // Acquire pairs with Seal() and Unpin(): its last writer and reader are done.
    if (chunk.state.compare_exchange_strong(state, Chunk::kHeld, std::memory_order_acquire)) {
      // Pairs with RingReader::CopyChunk(), which cannot pin: if it copies a new byte, it also sees
      // that the old position is gone. AArch64 would let later stores overtake the exchange.
      __sync_synchronize();
      return &chunk;
    }
  }
  return nullptr;
}

void ChunkPool::Seal(Chunk& chunk, Chunk& next) {
  bool has_work = true;
  if (retention_ == Retention::kOverwrite) {
    const uint64_t hand = hand_.load(std::memory_order_relaxed);
    chunk.sealed_at.store(hand, std::memory_order_relaxed);
    chunk.state.fetch_and(~Chunk::kHeld, std::memory_order_release);
    // After one lap there are no fresh pages to populate.
    has_work = hand < chunk_count_ || is_watched_.load(std::memory_order_relaxed);
  } else {
    chunk.next.store(&next, std::memory_order_release);  // Hands it to the Drainer.
  }
  if (has_work && sealed_.fetch_add(1, std::memory_order_relaxed) % batch_ == batch_ - 1) {
    bell_.Ring();
  }
}

void ChunkPool::Recycle(Chunk& chunk) {
  const auto first = static_cast<uint64_t>(&chunk - chunks_) + 1;
  uint64_t head = free_list_.load(std::memory_order_relaxed);
  do {
    chunk.next_free.store(static_cast<uint32_t>(head), std::memory_order_relaxed);
  } while (!free_list_.compare_exchange_weak(head, NextListHead(head, first),
                                             std::memory_order_release));
}

bool ChunkPool::Pin(Chunk& chunk, uint64_t expected_position) {
  uint64_t seen = chunk.state.load(std::memory_order_relaxed);
  while (expected_position != 0 && (seen & ~Chunk::kFlags) == expected_position) {
    if (chunk.state.compare_exchange_weak(seen, seen + Chunk::kPin, std::memory_order_acquire)) {
      if ((seen & Chunk::kPins) == 0) pinned_chunks_.fetch_add(1, std::memory_order_relaxed);
      return true;
    }
  }
  return false;
}

void ChunkPool::Unpin(Chunk& chunk) {
  const uint64_t state = chunk.state.fetch_sub(Chunk::kPin, std::memory_order_release);
  if ((state & Chunk::kPins) == Chunk::kPin) pinned_chunks_.fetch_sub(1, std::memory_order_relaxed);
}

bool ChunkPool::MayKeepPin(const Chunk& chunk) const {
  constexpr size_t kSpareBytes = size_t{8} << 20;
  constexpr uint64_t kMostPins = 64 * Chunk::kPin;
  const uint64_t pins = chunk.state.load(std::memory_order_relaxed) & Chunk::kPins;
  if (pins > kMostPins) return false;
  return retention_ != Retention::kOverwrite || pins > Chunk::kPin ||
         pinned_chunks_.load(std::memory_order_relaxed) + kSpareBytes / chunk_bytes_ <=
             chunk_count_;
}

void ChunkPool::PopulateAhead() {
  const size_t taken = hand_.load(std::memory_order_relaxed);
  if (taken < batch_) return;  // A small recording stays small.
  const size_t target = std::min(taken + 4 * batch_, chunk_count_);
  // In short steps, since each one holds up the host's own calls to mmap.
  constexpr size_t kStep = 8;
  for (populated_ = std::max(populated_, taken); populated_ < target; populated_ += kStep) {
    memory_.Populate(populated_ * chunk_bytes_,
                     std::min(kStep, chunk_count_ - populated_) * chunk_bytes_);
  }
}

}  // namespace stint
