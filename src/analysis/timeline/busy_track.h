#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "analysis/timeline/time_buckets.h"

namespace stint {

// The union of some intervals within one bucket. Its length lies between the two bounds, which
// differ only if work arrived among intervals that had been summed up already.
struct BusyBucket {
  void Merge(const BusyBucket& other);

  int64_t begin_ns;  // Of the earliest interval.
  int64_t end_ns;    // Of the latest.
  int64_t least_ns;
  int64_t most_ns;
};

// When one device was busy, from intervals that come in any order, in bounded memory.
class BusyTrack {
 public:
  // Past `max_held` separate intervals, the older half is summed up.
  void Add(int64_t begin_ns, int64_t end_ns, size_t max_held);
  // Sums up the rest.
  void Finish();

  TimeBuckets<BusyBucket>& times() { return times_; }
  const TimeBuckets<BusyBucket>& times() const { return times_; }

 private:
  struct Interval {
    int64_t begin_ns;
    int64_t end_ns;
  };

  void JoinHeld();
  void SumUp(size_t count);

  std::vector<Interval> held_;
  TimeBuckets<BusyBucket> times_;
};

}  // namespace stint
