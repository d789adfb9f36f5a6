// Finds which of two ranks' calls are the same collective. Counting them would not do, since a ring
// or a lost record shifts the count. It goes by this: all ranks leave a collective together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace stint {

// A rank's time in one collective.
struct Stay {
  int64_t end_ns;
  int64_t ns;
};

struct StayMatch {
  size_t known;
  size_t own;
  int64_t offset_ns;  // What puts the second's times on the first's clock, at that moment.
};

// Each list is in order of end, and is not empty. Their clocks may drift, and may differ by up to
// 256 calls, as long as the lists overlap by those clocks.
std::vector<StayMatch> MatchStays(const std::vector<Stay>& known, const std::vector<Stay>& own);

}  // namespace stint
