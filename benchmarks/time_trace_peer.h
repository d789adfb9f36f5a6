#pragma once

#include <cstdint>

namespace stint::bench {

// The nanoseconds that each of `count` of LLVM's TimeTraceScopes takes, or 0 without LLVM.
double TimeTraceScopeNs(int64_t count);

}  // namespace stint::bench
