#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "base/clock.h"
#include "base/name_table.h"
#include "record/pool/budget.h"
#include "record/pool/chunk_pool.h"
#include "record/pool/doorbell.h"
#include "record/pool/ring_file.h"
#include "record/write/late_end_table.h"
#include "trace/ring/ring_layout.h"

namespace stint {

// Frees chunks on behalf of a recording thread that has run out.
class ChunkFolder {
 public:
  virtual ~ChunkFolder() = default;
  // Folds one full chunk, if there is any. False if folding has broken down.
  virtual bool FoldOne() noexcept = 0;
};

// What the lanes of one recording share.
struct Workspace {
  // An empty path is for memory of its own. Throws Failure.
  Workspace(const Budget& budget, Retention chunk_retention, ClockFunction injected_clock,
            const std::string& ring_path);

  // The first is the device lane's.
  ring::LaneSlot* slots() const { return reinterpret_cast<ring::LaneSlot*>(lane_memory.data()); }
  // Whether a forked child gets the memory.
  void SetInherited(bool inherited) const;

  const ring::Shape shape;
  const ring::Layout layout;
  const std::unique_ptr<RingFile> ring_file;  // May be null.
  const Mapping front_memory;
  const Mapping lane_memory;
  ring::Front& front;
  const std::unique_ptr<LateEndTable> late_ends;  // Null without a ring file.

  const Retention retention;
  const TickSource clock;
  std::atomic<bool> closed{false};
  std::atomic<NameRef> adopter{0};            // The open scope of role kSpecial.
  std::atomic<uint32_t> collector_thread{0};  // The system's id.
  Doorbell bell;
  NameTable names;
  ChunkPool pool;
  std::atomic<int64_t> deep_stack_bytes;  // Still to be had.

  std::mutex drain_mutex;         // Held while chunks are being drained.
  ChunkFolder* folder = nullptr;  // Guarded by drain_mutex.

 private:
  Mapping::Place PlaceOf(const ring::Region& region) const;
};

}  // namespace stint
