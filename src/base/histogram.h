#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include "stint/detail/compiler.h"

namespace stint {

// The distribution of non-negative integers, with exact count, minimum and maximum.
//
// Values below 128 have a bucket each, and every higher power of two is split in 64, so a bucket's
// middle is within 0.8% of all that it holds. Memory is 2 bytes for each bucket between the lowest
// and the highest, and none while all values share one.
class Histogram {
 public:
  static constexpr uint32_t kBucketCount = 58 * 64;

  STINT_INLINE static uint32_t BucketOf(int64_t value) {
    const auto bits = static_cast<uint64_t>(value);
    const int shift = 57 - __builtin_clzll(bits | 64);
    return static_cast<uint32_t>((static_cast<uint64_t>(shift) << 6) + (bits >> shift));
  }

  static int64_t MiddleOf(uint32_t bucket);

  // Adds the value if that takes no more memory.
  STINT_INLINE bool TryAdd(int64_t value) {
    const uint32_t index = BucketOf(value) - first_bucket_;
    if (STINT_LIKELY(index < bucket_count_)) {
      uint16_t& count = counts_[index];
      if (STINT_UNLIKELY(count == std::numeric_limits<uint16_t>::max())) return false;
      ++count;
    } else if (index != 0 || count_ == 0) {
      return false;
    }
    ++count_;
    if (__builtin_expect(value < min_ || value > max_, 0)) Include(value);
    return true;
  }

  void Add(int64_t value);
  // Adds the value to the nearest bucket that exists. Returns whether that was its own.
  bool AddWithoutGrowing(int64_t value);
  void Merge(const Histogram& other);

  // Rebuilds a stored histogram: add its buckets, then include its minimum and maximum.
  void AddToBucket(uint32_t bucket, uint64_t count);
  void Include(int64_t value) {
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
  }

  // Calls visit(bucket, count) for the buckets in use, in ascending order.
  template <typename Visitor>
  void ForEachBucket(Visitor visit) const {
    if (counts_.empty() && count_ != 0) visit(first_bucket_, count_);
    for (uint32_t index = 0; index < counts_.size(); ++index) {
      if (counts_[index] != 0) visit(first_bucket_ + index, CountAt(index));
    }
  }

  // Sorted element floor(count * numerator / denominator), or 0 if there is none.
  int64_t Percentile(uint64_t numerator, uint64_t denominator) const;

  uint64_t count() const { return count_; }
  int64_t min() const { return count_ == 0 ? 0 : min_; }
  int64_t max() const { return max_; }
  size_t heap_bytes() const;

 private:
  uint64_t CountAt(uint32_t index) const;
  void SetCountAt(uint32_t index, uint64_t count);
  void Cover(uint32_t bucket);

  uint64_t count_ = 0;
  int64_t min_ = std::numeric_limits<int64_t>::max();
  int64_t max_ = 0;
  uint32_t first_bucket_ = 0;
  uint32_t bucket_count_ = 0;             // The size of counts_, in one load.
  std::vector<uint16_t> counts_;          // Never 0 for a bucket in use.
  std::map<uint32_t, uint64_t> carried_;  // By bucket: what did not fit in counts_.
};

}  // namespace stint
