// Lets tests with exact times run the inline code of detail/hot_path.h. The build includes this
// before anything else in each test that records.
//
// The inline code reads only the cycle counter, so the real library keeps it closed under an
// injected clock. The tests named Inline.* load a copy that opens it (scripted_library.cc), and
// here the counter then reads that clock. With the real library, it is the real counter.
#pragma once

#include <cstdint>

#include "stint/detail/cycle_counter.h"

namespace stint::test {

using Clock = int64_t (*)();

// The recording's injected clock, or null. Only the copy has this function.
__attribute__((weak)) STINT_EXPORT Clock ClockOfInlineCode() noexcept;

inline thread_local uint64_t scripted_reads = 0;

STINT_INLINE uint64_t ReadScriptedCounter() noexcept {
  const Clock clock = &ClockOfInlineCode != nullptr ? ClockOfInlineCode() : nullptr;
  if (clock == nullptr) return detail::ReadCycleCounter();
  ++scripted_reads;
  return static_cast<uint64_t>(clock());
}

}  // namespace stint::test

#define ReadCycleCounter ::stint::test::ReadScriptedCounter
#include "stint/detail/hot_path.h"
#undef ReadCycleCounter
