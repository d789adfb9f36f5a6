#pragma once

#include <atomic>
#include <cstdint>

#include "base/clock_map.h"
#include "record/states/thread_counters.h"

namespace stint {

// What a log's threads find out about themselves. It is set before the log opens.
struct StateSettings {
  static constexpr int64_t kNoWait = INT64_MAX;

  uint64_t period_ticks = 0;       // kReadingPeriodNs, or 0 if there is nothing to find out.
  CounterSource source = nullptr;  // Or null for no readings.
  int64_t sample_period_ns = 0;    // Or 0 for no samples.
  Anchor start{};                  // All zeros if ticks are nanoseconds.
  // The shortest wait of note since the watcher last took it. It is only a hint, so every access is
  // relaxed, and a thread may overwrite another's.
  std::atomic<int64_t> shortest_wait_ns{kNoWait};
};

}  // namespace stint
