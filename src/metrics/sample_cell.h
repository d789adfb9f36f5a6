#pragma once

#include <stint/metric_data.h>

#include <atomic>
#include <cstdint>
#include <vector>

#include "metrics/bucket_counts.h"
#include "metrics/shard.h"

namespace stint {

// One thread's samples of one metric. All zeros is a new one.
//
// The inline code only appends to a ring. Every few hundred samples the writer folds those into the
// totals and the buckets, under a sequence number. A reader takes the totals, adds what the ring
// has since, and tries again if it was overtaken. The writer never waits.
class SampleCell : public detail::SampleHead {
 public:
  struct RawSample {
    uint64_t stamp;
    double value;
  };
  enum class Depth : uint8_t { kTotals, kBuckets, kWindow };

  // For the holder. An epoch lasts from one reset to the next, and `window` is how many samples
  // must be kept. It makes room for one more, or returns false for want of memory.
  bool Prepare(uint64_t epoch, size_t window, Shard& shard);
  void CountNan() { Store(nans_, Load(nans_) + 1); }

  // For any thread. It gives nothing if it has heard of no reset as late as `epoch`.
  // It returns the number of samples that it keeps.
  size_t Read(uint64_t epoch, Depth depth, MetricData& data, std::vector<RawSample>& latest);

 private:
  struct alignas(64) Ring {
    detail::SampleSlot* slots() { return reinterpret_cast<detail::SampleSlot*>(this + 1); }

    uint64_t capacity;
  };
  struct Totals {
    uint64_t sequence;
    uint64_t epoch;
    uint64_t first;
    uint64_t folded;
    uint64_t nans;
    double sum;
    double min;
    double max;
    Ring* ring;
  };

  // Acquire and release: a reader that sees part of a change also sees the odd sequence number.
  template <typename T>
  static T Load(const std::atomic<T>& field) {
    return field.load(std::memory_order_acquire);
  }
  template <typename T, typename Value>
  static void Store(std::atomic<T>& field, Value value) {
    field.store(value, std::memory_order_release);
  }

  void Restart(uint64_t epoch);
  bool Fold(Shard& shard);
  bool Grow(uint64_t capacity, Shard& shard);
  Totals ReadTotals(uint64_t& end) const;
  bool CopyRing(Ring& from, uint64_t first, uint64_t end, std::vector<RawSample>& samples) const;

  std::atomic<uint64_t> sequence_;  // Odd while the fields below are being changed.
  std::atomic<uint64_t> epoch_;
  std::atomic<size_t> window_;
  std::atomic<uint64_t> first_;   // The count when the epoch began.
  std::atomic<uint64_t> folded_;  // The count that the totals and buckets have reached.
  std::atomic<double> sum_;
  std::atomic<double> min_;
  std::atomic<double> max_;
  std::atomic<BucketCounts*> buckets_;
  std::atomic<Ring*> ring_;  // One that is outgrown stays, for a reader who is still in it.
  std::atomic<uint64_t> nans_;
};

}  // namespace stint
