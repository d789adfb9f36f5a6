#pragma once

#include <cstdint>
#include <string_view>

#include "stint/detail/cycle_counter.h"

namespace stint {

using ClockFunction = int64_t (*)();

int64_t MonotonicNs();
int64_t WallNs();
int64_t ThreadCpuNs();
// A sleep of under a second. It is async-signal-safe, and unlike the C library's no cancellation
// point.
void Nap(int64_t ns);

// Whether the kernel's list of usable clock sources, which loses the TSC once that has misbehaved,
// allows the cycle counter.
bool KernelTrustsTsc(std::string_view available_sources);

// What a recording reads the time from: the cycle counter, or a function that gives nanoseconds.
class TickSource {
 public:
  // Without an injected clock, the cycle counter if it is steady and otherwise MonotonicNs.
  explicit TickSource(ClockFunction injected);

  bool is_cycle_counter() const { return function_ == nullptr; }
  bool IsReadInline() const;  // Whether the inline code of a scope can read it.
  // The clock that a ClockMap converts its ticks to.
  ClockFunction nanoseconds() const { return function_ == nullptr ? &MonotonicNs : function_; }
  uint64_t Now() const {
    return function_ == nullptr ? detail::ReadCycleCounter() : static_cast<uint64_t>(function_());
  }

 private:
  ClockFunction function_;
};

}  // namespace stint
