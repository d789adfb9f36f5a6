#include "record/pool/workspace.h"

#include <algorithm>

#include "base/error.h"
#include "base/os/signals_blocked.h"
#include "trace/chunk/chunk_layout.h"
#include "trace/file/file_format.h"

namespace stint {
namespace {

constexpr size_t kFirstBytes = size_t{2} << 20;
static_assert(ChunkPool::kMaxLanes <= file::kMaxLiveThreads);

// A file's space is all reserved, so it has only what its first recording can use.
// Memory of our own costs nothing until it is touched, so that has room for any mode.
ring::Shape ShapeOf(const Budget& budget, bool is_in_file) {
  // Larger chunks are changed less often, but each live thread holds one.
  const size_t chunk_bytes = chunk::kMinChunkBytes * (budget.event_bytes >> 20 >= 24 ? 2 : 1);
  const size_t chunks = (is_in_file ? budget.event_bytes : budget.most_event_bytes) / chunk_bytes;
  const size_t lanes = is_in_file ? chunks / 4 * 3 : ChunkPool::kMaxLanes;
  return {1 + std::min(lanes, ChunkPool::kMaxLanes), chunks, chunk_bytes, budget.name_bytes};
}

}  // namespace

Workspace::Workspace(const Budget& budget, ClockFunction injected_clock,
                     const std::string& ring_path)
    : shape(ShapeOf(budget, !ring_path.empty())),
      layout(shape),
      ring_file(ring_path.empty() ? nullptr
                                  : std::make_unique<RingFile>(ring_path, layout.chunks.offset)),
      front_memory(PlaceOf(layout.front)),
      lane_memory(PlaceOf(layout.lanes)),
      front(*reinterpret_cast<ring::Front*>(front_memory.data())),
      late_ends(ring_file ? std::make_unique<LateEndTable>(front) : nullptr),
      clock(injected_clock),
      names(PlaceOf(layout.names)),
      detached(PlaceOf(layout.detached), PlaceOf(layout.detached_slots)),
      pool(shape.chunk_bytes, bell,
           ring_file ? PlaceOf(layout.chunk_table)
                     : Mapping::Place{(shape.chunks + shape.lanes) * sizeof(Chunk)},
           ring_file ? PlaceOf(layout.chunks)
                     : Mapping::Place{layout.chunks.size, nullptr, 0, true, true}),
      deep_stack_bytes(static_cast<int64_t>(budget.deep_stack_bytes)) {
  Resize(std::min(budget.event_bytes, kFirstBytes));
}

void Workspace::Resize(size_t event_bytes) {
  event_bytes = std::min<size_t>(event_bytes, layout.chunks.size);
  while (usable_bytes_ < event_bytes) {
    // Setting a file's space aside takes a while, and threads may have each piece as it comes.
    const size_t more =
        ring_file ? std::min(event_bytes, usable_bytes_ + kFirstBytes) : event_bytes;
    if (ring_file) {
      ring_file->file().Allocate(layout.chunks.offset + usable_bytes_, layout.chunks.offset + more);
    } else if (!pool.memory().Enable(more)) {
      throw Failure("cannot get memory for events: " + ErrnoText(errno));
    }
    usable_bytes_ = more;
    pool.SetBudget(more, more);
  }
  pool.SetBudget(event_bytes, usable_bytes_);
}

Mapping::Place Workspace::PlaceOf(const ring::Region& region) const {
  if (!ring_file) return {region.size};
  return {region.size, &ring_file->file(), region.offset};
}

// Any mapping of a file would keep its lock and its space for as long as the child lives.
void Workspace::SetInherited(bool inherited) const {
  pool.memory().SetInherited(inherited);
  if (!ring_file) return;
  for (const Mapping* each : {&front_memory, &lane_memory, &names.memory(), &detached.memory(),
                              &detached.slot_memory(), &pool.table()}) {
    each->SetInherited(inherited);
  }
}

Chunk* Workspace::TakeChunk(Chunk* previous) {
  if (closed.load(std::memory_order_relaxed)) return nullptr;
  if (Chunk* const chunk = pool.Take(previous); chunk != nullptr || !writers_help) return chunk;
  // A handler that calls exit() would otherwise wait for the mutexes that this thread holds.
  const SignalsBlocked blocked;
  // One thread at a time. The others sleep, and leave the cores to whoever is freeing chunks.
  const std::lock_guard turn(helpers_mutex_);
  for (bool has_hope = true; !closed.load(std::memory_order_relaxed);) {
    // Read first: once helping has ended, whatever it freed can be had.
    has_hope = has_hope && writers_help.load();
    Chunk* const chunk = pool.Take(previous);
    if (chunk != nullptr || !has_hope) return chunk;
    // Never block on the lock: its holder is freeing chunks, or may have begun to write a file.
    if (const std::unique_lock lock(read_mutex, std::try_to_lock); lock) {
      has_hope = help && help();
    } else {
      Nap(10'000);
    }
  }
  return nullptr;
}

}  // namespace stint
