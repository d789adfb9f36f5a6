#include "analysis/timeline/busy_track.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace stint {

// Two buckets can overlap only where their extents do. If those are apart, the sum is exact.
void BusyBucket::Merge(const BusyBucket& other) {
  const int64_t shared_ns =
      Elapsed(std::max(begin_ns, other.begin_ns), std::min(end_ns, other.end_ns));
  begin_ns = std::min(begin_ns, other.begin_ns);
  end_ns = std::max(end_ns, other.end_ns);
  least_ns = std::max({least_ns, other.least_ns, least_ns + other.least_ns - shared_ns});
  most_ns = std::min(most_ns + other.most_ns, end_ns - begin_ns);
}

void BusyTrack::Add(int64_t begin_ns, int64_t end_ns, size_t max_held) {
  times_.Span(begin_ns);
  if (end_ns <= begin_ns) return;
  times_.Span(end_ns);
  held_.push_back({begin_ns, end_ns});
  if (held_.size() < max_held) return;
  JoinHeld();
  if (held_.size() > max_held / 2) SumUp(held_.size() - max_held / 2);
  if (held_.capacity() > 2 * max_held) held_.shrink_to_fit();  // Other devices now share the room.
}

void BusyTrack::Finish() {
  JoinHeld();
  SumUp(held_.size());
  held_.shrink_to_fit();
}

// Leaves them in order, with a gap after each.
void BusyTrack::JoinHeld() {
  const auto by_begin = [](const Interval& a, const Interval& b) {
    return a.begin_ns < b.begin_ns;
  };
  const auto unsorted = std::is_sorted_until(held_.begin(), held_.end(), by_begin);
  std::sort(unsorted, held_.end(), by_begin);
  std::inplace_merge(held_.begin(), unsorted, held_.end(), by_begin);
  size_t count = 0;
  for (const Interval& interval : held_) {
    if (count != 0 && interval.begin_ns <= held_[count - 1].end_ns) {
      held_[count - 1].end_ns = std::max(held_[count - 1].end_ns, interval.end_ns);
    } else {
      held_[count++] = interval;
    }
  }
  held_.resize(count);
}

// Each bucket gets its share in one piece, since only here is it known that the parts are disjoint.
void BusyTrack::SumUp(size_t count) {
  const int shift = times_.shift();
  const int64_t within_bucket = (int64_t{1} << shift) - 1;
  BusyBucket share{};
  const auto hand_over = [&] {
    if (share.least_ns != 0) times_.Add(share.begin_ns, share);
  };
  for (size_t i = 0; i < count; ++i) {
    for (int64_t begin_ns = held_[i].begin_ns; begin_ns < held_[i].end_ns;) {
      if (share.least_ns == 0 || begin_ns >> shift != share.begin_ns >> shift) {
        hand_over();
        share = {begin_ns, begin_ns, 0, 0};
      }
      share.end_ns = std::min(held_[i].end_ns - 1, begin_ns | within_bucket) + 1;
      share.least_ns = share.most_ns += share.end_ns - begin_ns;
      begin_ns = share.end_ns;
    }
  }
  hand_over();
  held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(count));
}

}  // namespace stint
