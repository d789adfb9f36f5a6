#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "base/clock.h"
#include "base/name_table.h"
#include "record/pool/budget.h"
#include "record/pool/chunk_pool.h"
#include "record/pool/detached_table.h"
#include "record/pool/doorbell.h"
#include "record/pool/ring_file.h"
#include "record/states/state_settings.h"
#include "record/write/late_end_table.h"
#include "trace/ring/ring_layout.h"

namespace stint {

// What the lanes of one log share.
struct Workspace {
  // An empty path is for memory of its own. It has room for few events until Resize(). Throws
  // Failure.
  Workspace(const Budget& budget, ClockFunction injected_clock, const std::string& ring_path);

  ring::LaneSlot* slots() const { return reinterpret_cast<ring::LaneSlot*>(lane_memory.data()); }
  // Lets the pool have this much for events, as far as there is room. One thread at a time calls
  // it.
  void Resize(size_t event_bytes);
  // Whether a forked child gets the memory.
  void SetInherited(bool inherited) const;
  // Whether a ring may soon overwrite a scope's begin. A chunk takes twice its size in positions,
  // so that is after an eighth of the ring, and any other is lost only from the ring's oldest
  // eighth.
  bool HasLasted(uint64_t token) const {
    return ChunkPool::NextPosition() >= token + pool.capacity() * pool.chunk_bytes() / 4;
  }
  // A chunk to follow `previous`. Null if there is none, and this thread cannot free one either.
  Chunk* TakeChunk(Chunk* previous);

  const ring::Shape shape;
  const ring::Layout layout;
  const std::unique_ptr<RingFile> ring_file;  // May be null.
  const Mapping front_memory;
  const Mapping lane_memory;
  ring::Front& front;
  const std::unique_ptr<LateEndTable> late_ends;  // Null without a ring file.

  const TickSource clock;
  std::atomic<bool> closed{false};
  std::atomic<bool> switches_are_changing{false};
  std::atomic<NameRef> adopter{0};            // The open scope of role kSpecial.
  std::atomic<uint32_t> collector_thread{0};  // The system's id.
  StateSettings states;
  Doorbell bell;
  NameTable names;
  DetachedTable detached;
  ChunkPool pool;
  std::atomic<int64_t> deep_stack_bytes;  // Still to be had.

  // Held while the log is being read.
  std::mutex read_mutex;
  // Whether a writer that finds no chunk should do some of the reading, rather than drop its event.
  // It is off while reading means I/O.
  std::atomic<bool> writers_help{false};
  // Under the mutex, it reads a little. It says whether a chunk may come free, and does not throw.
  std::function<bool()> help;

 private:
  Mapping::Place PlaceOf(const ring::Region& region) const;

  size_t usable_bytes_ = 0;  // Of the chunks' memory.
  std::mutex helpers_mutex_;
};

}  // namespace stint
