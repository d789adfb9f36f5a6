#pragma once

#include <cstdint>

namespace stint {

// The id of the arrows that lead from a request through the work on it. Perfetto has one kind of id
// for all arrows, so these keep away from those of launches and of imported flows.
inline uint64_t RequestFlowOf(uint32_t pid, uint64_t number) {
  return (uint64_t{1} << 22 | pid) << 40 ^ number;
}

}  // namespace stint
