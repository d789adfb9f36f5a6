#include "record/pool/chunk_pool.h"

#include "base/os/pages.h"
#include "record/pool/atomic_max.h"

namespace stint {
namespace {

// Relaxed wherever it is used: it only hands out numbers.
std::atomic<uint64_t> next_position{uint64_t{1} << 20};

constexpr uint64_t kIndexMask = 0xFFFFFFFF;

// The count keeps a stalled thread from mistaking a list that changed and changed back.
uint64_t NextListHead(uint64_t head, uint64_t first) { return (head | kIndexMask) + 1 + first; }

}  // namespace

void Unpinner::operator()(Chunk* chunk) const { pool->Unpin(*chunk); }

ChunkPool::ChunkPool(size_t chunk_bytes, Doorbell& bell, const Mapping::Place& table,
                     const Mapping::Place& memory)
    : chunk_bytes_(chunk_bytes),
      bell_(bell),
      memory_(memory),
      table_(table),
      chunks_(reinterpret_cast<Chunk*>(table_.data())) {}

ChunkPool::~ChunkPool() {
  for (size_t index = 0; index < heap_end_; ++index) {
    if (chunks_[index].data != MappedDataOf(index)) UnmapPages(chunks_[index].data, chunk_bytes_);
  }
}

uint64_t ChunkPool::NextPosition() { return next_position.load(std::memory_order_relaxed); }

Chunk* ChunkPool::Take(Chunk* previous) {
  Chunk* chunk = TakeFree();
  if (chunk == nullptr) chunk = TakeOldest();
  if (chunk == nullptr) return nullptr;
  if (chunk->data == nullptr) {
    const size_t index = IndexOf(*chunk);
    chunk->data =
        index < mapped_chunks_ ? MappedDataOf(index) : static_cast<char*>(MapPages(chunk_bytes_));
    if (chunk->data != MappedDataOf(index)) RaiseTo(heap_end_, index + 1);
    if (chunk->data == nullptr) {
      chunk->state.store(0);
      return nullptr;
    }
  }
  chunk->previous = previous;
  chunk->previous_position = previous == nullptr ? 0 : previous->position();
  chunk->next.store(nullptr, std::memory_order_relaxed);
  // The gap after each chunk tells a cursor at its very end from one in the next.
  const uint64_t position = next_position.fetch_add(2 * chunk_bytes_, std::memory_order_relaxed);
  // Release publishes the fields above to Pin().
  chunk->state.store(position | Chunk::kHeld | Chunk::kUnread, std::memory_order_release);
  return chunk;
}

Chunk* ChunkPool::TakeFree() {
  uint64_t head = free_list_.load(std::memory_order_acquire);  // Pairs with Offer().
  while ((head & kIndexMask) != 0) {
    Chunk& chunk = chunks_[(head & kIndexMask) - 1];
    const uint64_t rest = NextListHead(head, chunk.next_free.load(std::memory_order_relaxed));
    if (free_list_.compare_exchange_weak(head, rest, std::memory_order_acquire)) return &chunk;
  }
  return nullptr;
}

Chunk* ChunkPool::TakeOldest() {
  const uint64_t offers = offers_.load();
  if (offers == exhausted_at_.load()) return nullptr;
  const size_t count = capacity();
  uint64_t hand = 0;
  for (size_t attempt = 0; attempt < count; ++attempt) {
    hand = hand_.fetch_add(1, std::memory_order_relaxed);
    Chunk& chunk = chunks_[hand % count];
    // A quiet thread may have held it for many laps, and only just filled it.
    const bool is_recent = chunk.state.load(std::memory_order_relaxed) != 0 &&
                           sealed_.load(std::memory_order_relaxed) <
                               chunk.sealed_at.load(std::memory_order_relaxed) + count / 2;
    if (!is_recent && TryClaim(chunk)) return &chunk;
  }
  // Other threads move the hand too, so only a lap of our own shows that there is none.
  for (size_t attempt = 1; attempt <= count; ++attempt) {
    if (Chunk& chunk = chunks_[(hand + attempt) % count]; TryClaim(chunk)) return &chunk;
  }
  exhausted_at_.store(offers);
  return nullptr;
}

bool ChunkPool::IsReusable(const Chunk& chunk, uint64_t state) const {
  return (state & (Chunk::kHeld | Chunk::kPins)) == 0 &&
         ((state & Chunk::kUnread) == 0 ||
          chunk.sealed_at.load(std::memory_order_relaxed) < unread_from_.load());
}

bool ChunkPool::TryClaim(Chunk& chunk) const {
  // Both pair with Seal() and Unpin(): its last writer and reader are done.
  uint64_t state = chunk.state.load();
  if (!IsReusable(chunk, state) || !chunk.state.compare_exchange_strong(state, Chunk::kHeld))
    return false;
  // Pairs with RingReader::CopyChunk(), which cannot pin: if it copies a new byte, it also sees
  // that the old position is gone. AArch64 would let later stores overtake the exchange.
  __sync_synchronize();
  return true;
}

// Lets writers find a chunk whose state has just changed to this, if they may reuse it.
void ChunkPool::Offer(Chunk& chunk, uint64_t state) {
  if (!IsReusable(chunk, state)) return;
  uint64_t head = free_list_.load(std::memory_order_relaxed);
  // If there is no other, it is the oldest, and writers are spared the search for it.
  const bool is_only_one = (head & kIndexMask) == 0 && offers_.load() == exhausted_at_.load();
  const bool is_kept = keeps_latest_.load(std::memory_order_relaxed) && !is_only_one;
  if (is_kept || IndexOf(chunk) >= capacity() || !TryClaim(chunk)) {
    offers_.fetch_add(1);
    return;
  }
  do {
    chunk.next_free.store(static_cast<uint32_t>(head), std::memory_order_relaxed);
  } while (!free_list_.compare_exchange_weak(head, NextListHead(head, IndexOf(chunk) + 1),
                                             std::memory_order_release));
}

void ChunkPool::Seal(Chunk& chunk) {
  // The lane's cursor has left the chunk already. So whoever calls KeepUnread() and then finds the
  // cursor in a chunk knows that this number will be high enough to keep it.
  const uint64_t sealed = sealed_.fetch_add(1);
  chunk.sealed_at.store(sealed, std::memory_order_relaxed);
  Offer(chunk, chunk.state.fetch_and(~Chunk::kHeld) & ~Chunk::kHeld);
  if ((sealed + 1) % BatchSize() != 0) return;
  const bool has_fresh_pages = hand_.load(std::memory_order_relaxed) < capacity();
  if (has_fresh_pages || is_followed_.load(std::memory_order_relaxed) ||
      unread_from_.load(std::memory_order_relaxed) != kNever) {
    bell_.Ring();
  }
}

size_t ChunkPool::BatchSize() const {
  return std::clamp<size_t>(budget_.load(std::memory_order_relaxed) / 8, 1,
                            (size_t{1} << 20) / chunk_bytes_);
}

void ChunkPool::AddLane() {
  lanes_.fetch_add(1);
  offers_.fetch_add(1);
}

PinnedChunk ChunkPool::Pin(Chunk* chunk, uint64_t position) {
  if (chunk == nullptr || position == 0) return nullptr;
  uint64_t seen = chunk->state.load(std::memory_order_relaxed);
  while ((seen & ~Chunk::kFlags) == position) {
    if (chunk->state.compare_exchange_weak(seen, seen + Chunk::kPin, std::memory_order_acquire)) {
      if ((seen & Chunk::kPins) == 0) pinned_chunks_.fetch_add(1, std::memory_order_relaxed);
      return {chunk, {this}};
    }
  }
  return nullptr;
}

void ChunkPool::Unpin(Chunk& chunk) {
  const uint64_t state = chunk.state.fetch_sub(Chunk::kPin) - Chunk::kPin;
  if ((state & Chunk::kPins) == 0) pinned_chunks_.fetch_sub(1, std::memory_order_relaxed);
  Offer(chunk, state);
}

bool ChunkPool::MayKeepPin(const Chunk& chunk) const {
  constexpr size_t kSpareBytes = size_t{8} << 20;
  constexpr uint64_t kMostPins = 64 * Chunk::kPin;
  const uint64_t pins = chunk.state.load(std::memory_order_relaxed) & Chunk::kPins;
  if (pins > Chunk::kPin) return pins <= kMostPins;  // Another reader keeps it anyway.
  return pinned_chunks_.load(std::memory_order_relaxed) + kSpareBytes / chunk_bytes_ <= capacity();
}

void ChunkPool::KeepUnread(bool keeps) {
  if (keeps == (unread_from_.load() != kNever)) return;
  unread_from_.store(keeps ? sealed_.load() : kNever);
  offers_.fetch_add(1);
}

void ChunkPool::SetBudget(size_t bytes, size_t usable_bytes) {
  mapped_chunks_ = usable_bytes / chunk_bytes_;
  const size_t chunks = bytes / chunk_bytes_;
  if (chunks == budget_.load(std::memory_order_relaxed)) return;
  untrimmed_ = std::max(untrimmed_, std::min({hand_.load(), capacity(), mapped_chunks_.load()}));
  budget_.store(chunks, std::memory_order_relaxed);
  offers_.fetch_add(1);
}

void ChunkPool::Trim() {
  size_t end_of_busy = 0;
  for (size_t index = capacity(); index < untrimmed_; ++index) {
    Chunk& chunk = chunks_[index];
    if (chunk.state.load(std::memory_order_relaxed) == 0) continue;
    if (!TryClaim(chunk)) {
      end_of_busy = index + 1;
      continue;
    }
    memory_.Discard(index * chunk_bytes_, chunk_bytes_);
    chunk.state.store(0);
    offers_.fetch_add(1);
  }
  untrimmed_ = end_of_busy;
}

void ChunkPool::PopulateAhead() {
  const size_t taken = hand_.load(std::memory_order_relaxed);
  if (taken < BatchSize()) return;  // A small recording stays small.
  const size_t target = std::min(taken + 4 * BatchSize(), budget_.load(std::memory_order_relaxed));
  // In short steps, since each one holds up the host's own calls to mmap.
  constexpr size_t kAtOnce = 8;
  for (populated_ = std::max(populated_, taken); populated_ < target; populated_ += kAtOnce) {
    memory_.Populate(populated_ * chunk_bytes_,
                     std::min(kAtOnce, mapped_chunks_ - populated_) * chunk_bytes_);
  }
}

}  // namespace stint
