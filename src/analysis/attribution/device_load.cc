#include "analysis/attribution/device_load.h"

#include <algorithm>

#include "analysis/attribution/roughly_sorted.h"
#include "base/arithmetic.h"
#include "base/text/units.h"

namespace stint {
namespace {

enum Union : uint8_t { kAll, kCompute, kCommunication, kKernels };

constexpr size_t kIntervalsInSlice = 256;
constexpr size_t kMaxSlices = 1024;

}  // namespace

unsigned DeviceLoad::UnionsOf(Activity activity) {
  if (activity == Activity::kMemory) return 1U << kAll;
  return 1U << kAll | 1U << kKernels |
         1U << (activity == Activity::kCompute ? kCompute : kCommunication);
}

bool DeviceLoad::Add(Activity activity, int64_t begin_ns, int64_t end_ns, size_t max_held) {
  if (activity != Activity::kMemory) {
    ++stats_.kernel_count;
    stats_.kernel_total_ns = SaturatingAdd(stats_.kernel_total_ns, Elapsed(begin_ns, end_ns));
  }
  first_ns_ = std::min(first_ns_, begin_ns);
  last_ns_ = std::max(last_ns_, end_ns);

  bool is_exact = true;
  if (begin_ns < sliced_until_ns_) {
    is_exact = AddToSlices(activity, begin_ns, std::min(end_ns, sliced_until_ns_));
    begin_ns = sliced_until_ns_;
  }
  if (begin_ns >= end_ns) return is_exact;
  held_.push_back({begin_ns, end_ns, activity});
  if (held_.size() >= max_held) SumUp(held_.size() / 2);
  return is_exact;
}

void DeviceLoad::SumUp(size_t count) {
  SortRoughlySorted(held_,
                    [](const Interval& a, const Interval& b) { return a.begin_ns < b.begin_ns; });
  if (slices_.empty() && count != 0) sliced_until_ns_ = held_.front().begin_ns;

  for (size_t i = 0; i < count; ++i) {
    const Interval& interval = held_[i];
    const unsigned unions = UnionsOf(interval.activity);
    for (size_t each = 0; each < reach_ns_.size(); ++each) {
      if ((unions >> each & 1) == 0 || interval.end_ns <= reach_ns_[each]) continue;
      const int64_t added = Elapsed(std::max(interval.begin_ns, reach_ns_[each]), interval.end_ns);
      unsliced_ns_[each] = SaturatingAdd(unsliced_ns_[each], added);
      reach_ns_[each] = interval.end_ns;
    }
    if ((i + 1) % kIntervalsInSlice == 0 || i + 1 == count) {
      CloseSlice(i + 1 < held_.size() ? held_[i + 1].begin_ns : last_ns_);
    }
  }
  held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(count));
}

// No summed interval begins after `end_ns`, so each union is unbroken from there to its reach.
void DeviceLoad::CloseSlice(int64_t end_ns) {
  Slice slice{sliced_until_ns_, end_ns, {}};
  for (size_t each = 0; each < reach_ns_.size(); ++each) {
    const int64_t beyond = reach_ns_[each] > end_ns ? Elapsed(end_ns, reach_ns_[each]) : 0;
    slice.covered_ns[each] = Elapsed(beyond, unsliced_ns_[each]);
    unsliced_ns_[each] = beyond;
  }
  sliced_until_ns_ = end_ns;
  slices_.push_back(slice);
  if (slices_.size() < kMaxSlices) return;

  // The older half is joined in pairs.
  for (size_t i = 0; i < kMaxSlices / 4; ++i) {
    Slice joined = slices_[2 * i];
    joined.end_ns = slices_[2 * i + 1].end_ns;
    for (size_t each = 0; each < reach_ns_.size(); ++each) {
      joined.covered_ns[each] =
          SaturatingAdd(joined.covered_ns[each], slices_[2 * i + 1].covered_ns[each]);
    }
    slices_[i] = joined;
  }
  slices_.erase(slices_.begin() + kMaxSlices / 4, slices_.begin() + kMaxSlices / 2);
}

bool DeviceLoad::AddToSlices(Activity activity, int64_t begin_ns, int64_t end_ns) {
  if (begin_ns < slices_.front().begin_ns) {
    if (slices_.size() + 1 < kMaxSlices) {
      slices_.insert(slices_.begin(), Slice{begin_ns, slices_.front().begin_ns, {}});
    } else {
      slices_.front().begin_ns = begin_ns;
    }
  }
  const unsigned unions = UnionsOf(activity);
  bool is_exact = true;
  for (auto slice =
           std::partition_point(slices_.begin(), slices_.end(),
                                [&](const Slice& each) { return each.end_ns <= begin_ns; });
       slice != slices_.end() && slice->begin_ns < end_ns; ++slice) {
    const int64_t length = Elapsed(slice->begin_ns, slice->end_ns);
    const int64_t overlap =
        Elapsed(std::max(begin_ns, slice->begin_ns), std::min(end_ns, slice->end_ns));
    for (size_t each = 0; each < reach_ns_.size() && length != 0; ++each) {
      if ((unions >> each & 1) == 0) continue;
      int64_t& covered = slice->covered_ns[each];
      is_exact &= overlap == length || covered == 0 || covered == length;
      covered += ScaledRatio(overlap, length, Elapsed(covered, length));
    }
  }
  return is_exact;
}

DeviceStats DeviceLoad::Finish() {
  SumUp(held_.size());
  Unions total = unsliced_ns_;
  for (const Slice& slice : slices_) {
    for (size_t each = 0; each < total.size(); ++each) {
      total[each] = SaturatingAdd(total[each], slice.covered_ns[each]);
    }
  }
  stats_.busy_ns = total[kAll];
  stats_.idle_ns = Elapsed(total[kAll], Elapsed(first_ns_, last_ns_));
  stats_.compute_busy_ns = total[kCompute];
  stats_.comm_busy_ns = total[kCommunication];
  stats_.comm_compute_overlap_ns =
      Elapsed(total[kKernels], SaturatingAdd(total[kCompute], total[kCommunication]));
  return stats_;
}

}  // namespace stint
