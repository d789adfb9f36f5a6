#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

namespace stint {

inline constexpr uint64_t kMaxTimeBuckets = 512;

// The least shift that puts these two times within kMaxTimeBuckets buckets of 2^shift ns.
inline int ShiftToSpan(int64_t first_ns, int64_t last_ns) {
  int shift = 0;
  while (static_cast<uint64_t>(last_ns >> shift) - static_cast<uint64_t>(first_ns >> shift) >=
         kMaxTimeBuckets) {
    ++shift;
  }
  return shift;
}

// Buckets of one width along a time axis. Neighbours are joined with Bucket::Merge() whenever the
// times seen would span more than kMaxTimeBuckets. The result does not depend on their order.
template <typename Bucket>
class TimeBuckets {
 public:
  int64_t first_ns() const { return first_ns_; }
  int64_t last_ns() const { return last_ns_; }
  int shift() const { return shift_; }
  // Those in use. Bucket i begins at i * 2^shift().
  const std::map<int64_t, Bucket>& buckets() const { return buckets_; }

  void Span(int64_t time_ns) {
    first_ns_ = std::min(first_ns_, time_ns);
    last_ns_ = std::max(last_ns_, time_ns);
    if (static_cast<uint64_t>(last_ns_ >> shift_) - static_cast<uint64_t>(first_ns_ >> shift_) >=
        kMaxTimeBuckets) {
      Coarsen(ShiftToSpan(first_ns_, last_ns_));
    }
  }

  void Add(int64_t time_ns, const Bucket& bucket) {
    Span(time_ns);
    MergeAt(time_ns >> shift_, bucket);
  }

  void Coarsen(int shift) {
    if (shift <= shift_) return;
    const int halvings = shift - std::exchange(shift_, shift);
    for (const auto& [index, bucket] : std::exchange(buckets_, {})) {
      MergeAt(index >> halvings, bucket);
    }
  }

 private:
  void MergeAt(int64_t index, const Bucket& bucket) {
    const auto [entry, is_new] = buckets_.try_emplace(index, bucket);
    if (!is_new) entry->second.Merge(bucket);
  }

  std::map<int64_t, Bucket> buckets_;
  int shift_ = 0;
  int64_t first_ns_ = INT64_MAX;
  int64_t last_ns_ = INT64_MIN;
};

}  // namespace stint
