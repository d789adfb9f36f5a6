#pragma once

#include <cstdint>
#include <optional>

#include "stint/detail/compiler.h"

namespace stint {

// What the kernel has counted for a thread. Whatever the system hides is unset.
struct ThreadCounters {
  struct Usage {
    int64_t waits = 0;  // Times that it gave up its core.
    int64_t preemptions = 0;
    int64_t page_faults = 0;
  };

  int64_t wall_ns = 0;
  std::optional<int64_t> cpu_ns;
  std::optional<int64_t> run_queue_ns;
  std::optional<Usage> usage;
};

// Reads the calling thread's. `earlier` is its last result, or empty.
using CounterSource = ThreadCounters (*)(const ThreadCounters& earlier);

// The injected source if there is one. Otherwise the kernel's, or null under an injected clock,
// whose times have nothing to do with the kernel's.
CounterSource ChooseCounterSource(bool is_clock_injected);

namespace detail {

// For tests. It holds from the next start, and null takes it back.
STINT_EXPORT void InjectCounterSource(CounterSource source) noexcept;

}  // namespace detail
}  // namespace stint
