// The processor's cycle counter. Not public API.
#pragma once

#include <cstdint>

#include "stint/detail/compiler.h"

namespace stint::detail {

// The memory clobber keeps the compiler from moving the measured code across the read.
STINT_INLINE uint64_t ReadCycleCounter() noexcept {
#if defined(__x86_64__)
  uint64_t low = 0;
  uint64_t high = 0;
  asm volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
  return high << 32 | low;
#elif defined(__aarch64__)
  uint64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
  return ticks;
#else
#error "Stint supports x86-64 and AArch64"
#endif
}

}  // namespace stint::detail
