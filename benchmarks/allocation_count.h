#pragma once

#include <cstdint>

namespace stint::bench {

// How often this thread has called operator new.
uint64_t AllocationCount();

}  // namespace stint::bench
