// The records from which a Stream works out CallStates, and their statistics.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "trace/model/call_states.h"
#include "trace/model/totals.h"

namespace stint {

// One thread's time between two readings of its clocks. It comes before the edge at which it ends.
// Any other edges lie in its first kReadingPeriodNs.
struct StateReading {
  // The part that belongs to a scope which is open at its end.
  StateTimes Since(int64_t begin_ns) const;

  int64_t time_ns = 0;  // Of its end.
  int64_t length_ns = 0;
  StateTimes times;  // Without `on_cpu_ns`, which is the rest of its length.
  Wait wait;         // What most of `blocked_ns` was.
};

inline constexpr size_t kMaxSampleFrames = 64;

// A stack, and the CPU time that it was found in.
struct SampleTotals {
  int64_t ns = 0;
  CallPath scopes;                  // Those that were open, of which there is at least one.
  std::vector<CodeAddress> frames;  // Innermost first.
};

// It may come after the ends of its innermost scopes, if those were short.
struct StackSample {
  int64_t time_ns = 0;
  SampleTotals stack;
};

// The waits of one kind in one scope, and in no scope inside it.
struct WaitTotals {
  const Site* scope = nullptr;
  Wait wait;
  int64_t count = 0;
  int64_t ns = 0;
};

}  // namespace stint
