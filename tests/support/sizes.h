#pragma once

#include <cstdint>
#include <cstdlib>

#include "support/sanitizers.h"

namespace stint::test {

// How often a test of volume repeats itself. scripts/soak runs the suites that use this at their
// full size, which also finds a leak of a few bytes or a rarer race.
struct Sizes {
  int64_t sanitized;
  int64_t usual;
  int64_t full;
};

inline int64_t SizeOf(const Sizes& sizes) {
  if (kIsSanitized) return sizes.sanitized;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test sets it.
  return std::getenv("STINT_TEST_FULL_SIZE") != nullptr ? sizes.full : sizes.usual;
}

}  // namespace stint::test
