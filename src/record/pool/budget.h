#pragma once

#include <cstddef>
#include <cstdint>

namespace stint {

// What becomes of a full chunk.
enum class Retention : uint8_t {
  kKeep,       // It stays. When none is left, new events are dropped.
  kOverwrite,  // It stays until it is the oldest and another is needed.
  kStream,     // The collector empties it. When that lags, new events are dropped.
  kFold,       // The collector empties it. When that lags, the recording threads help.
};

// How a recording divides its memory.
struct Budget {
  // `with_summary` sets a share aside for live statistics.
  Budget(size_t total_bytes, Retention retention, bool with_summary, bool with_tracers);

  size_t tracer_bytes;  // For device tracers' own buffers.
  size_t graph_bytes;
  size_t name_bytes;
  size_t chunk_bytes;
  size_t chunk_count;
  size_t lanes;
  // More only where nothing may be dropped. Each lane past the budget brings its own chunk.
  size_t max_lanes;
  size_t deep_stack_bytes;  // For threads that nest deeper than a lane starts out allowing.
  size_t summary_bytes;     // Attributing device records takes as much again.
  size_t max_detached;
};

}  // namespace stint
