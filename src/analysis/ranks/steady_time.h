// Tells time that recurs from time that a few stalls could explain.
#pragma once

#include <cstdint>

#include "base/arithmetic.h"
#include "base/histogram.h"

namespace stint {

// One rank's calls of one name.
struct PooledCalls {
  void Add(const Histogram& more, int64_t more_ns, int64_t more_self_ns) {
    durations.Merge(more);
    sum_ns = SaturatingAdd(sum_ns, more_ns);
    self_ns = SaturatingAdd(self_ns, more_self_ns);
  }

  Histogram durations;
  int64_t sum_ns = 0;
  int64_t self_ns = 0;
};

// A sum of self times on one rank.
class SteadyTime {
 public:
  // `steps` is how many steps the calls were made in, or 0 if that is unknown.
  void Add(const PooledCalls& pool, uint64_t steps);

  // Without each name's one longest stall, which may be a warm-up or a late start.
  int64_t ns() const;
  // How far two such sums could differ by chance, going by how the calls vary.
  int64_t jitter_ns() const;

 private:
  double ns_ = 0;
  double variance_ = 0;
};

}  // namespace stint
