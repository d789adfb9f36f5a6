#pragma once

#include <cstddef>

namespace stint {

// How a recording divides its memory. docs/limits.md has the shares.
struct Budget {
  Budget(size_t total_bytes, bool keeps_events, bool with_summary, bool with_tracers);

  size_t tracer_bytes;  // For device tracers' own buffers.
  size_t graph_bytes;
  size_t name_bytes;
  size_t event_bytes;
  size_t most_event_bytes;  // What a change of mode could raise that to.
  size_t deep_stack_bytes;  // For threads that nest deeper than a lane starts out allowing.
  size_t summary_bytes;     // Attributing device records takes as much again.
  size_t max_detached;
};

}  // namespace stint
