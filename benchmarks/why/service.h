// A small service with real threads, in which faults are planted.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "why/faults.h"

namespace stint::bench {

// Serves calls named "request" for half a second, and records them in `output`. With `has_requests`
// they are requests, which a client hands to a worker, and otherwise plain scopes. Each fault hits
// 1.5% of them, and each call has arguments that mean nothing.
//
// Returns the time that each fault cost, by the service's own clock.
std::vector<double> RunService(const std::vector<const FaultKind*>& kinds, bool has_requests,
                               uint32_t seed, const std::string& output);

}  // namespace stint::bench
