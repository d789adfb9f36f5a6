#pragma once

#include <algorithm>
#include <atomic>

namespace stint {

// Raises `maximum` to `value`, ordering nothing else, and returns the larger of the two.
template <typename T>
T RaiseTo(std::atomic<T>& maximum, T value) {
  T seen = maximum.load(std::memory_order_relaxed);
  while (seen < value && !maximum.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
  return std::max(seen, value);
}

}  // namespace stint
