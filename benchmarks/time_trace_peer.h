#pragma once

#include <cstdint>

namespace stint::bench {

// LLVM keeps every scope, so a long recording pays for fresh memory, as its users do.
inline constexpr int64_t kPeerScopes = 1'000'000;

// The nanoseconds that each of `count` of LLVM's TimeTraceScopes takes in one recording, or 0
// without LLVM.
double TimeTraceScopeNs(int64_t count);

}  // namespace stint::bench
