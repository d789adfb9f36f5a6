#pragma once

#include <cstdint>
#include <limits>

namespace stint {

// Sums stop at the ends of the range rather than wrap into a plausible wrong value.
inline int64_t SaturatingAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_expect(!__builtin_add_overflow(a, b, &sum), 1)) return sum;
  return b < 0 ? std::numeric_limits<int64_t>::min() : std::numeric_limits<int64_t>::max();
}

// For running counters of which only differences matter, and for times from files, which may be
// anything.
inline int64_t WrappingAdd(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

inline int64_t WrappingSubtract(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}

// The time from `begin` to `end`, never negative.
inline int64_t Elapsed(int64_t begin, int64_t end) {
  const int64_t elapsed = WrappingSubtract(end, begin);
  return elapsed < 0 ? 0 : elapsed;
}

}  // namespace stint
