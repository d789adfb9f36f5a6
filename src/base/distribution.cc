#include "base/distribution.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

namespace stint {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

bool IsPercentile(double p) { return p >= 0 && p <= 1; }

// floor(p * count), for the decimal that p was written as. The product 0.29 * 100 is just under 29,
// but the quotient 29 / 100 rounds to the same double as 0.29.
uint64_t RankOf(double p, uint64_t count) {
  const auto size = static_cast<double>(count);
  const double nearest = std::round(p * size);
  const double rank = nearest / size <= p ? nearest : nearest - 1;
  return rank >= size - 1 ? count - 1 : static_cast<uint64_t>(rank);
}

double FromBuckets(const MetricData& data, double p) {
  uint64_t total = 0;  // While a thread writes, it may be a little under the count.
  for (const MetricData::Bucket& bucket : data.buckets) total += bucket.count;
  if (total == 0 || !IsPercentile(p)) return kNan;
  uint64_t rank = RankOf(p, total);
  if (rank == 0) return data.min;
  if (rank == total - 1) return data.max;
  for (const MetricData::Bucket& bucket : data.buckets) {
    if (rank < bucket.count) return std::max(data.min, std::min(bucket.value, data.max));
    rank -= bucket.count;
  }
  return data.max;
}

}  // namespace

double ValueOfBucket(uint32_t bucket) {
  return FromBits(uint64_t{bucket} << 46) + 0.0;  // Adding 0.0 turns -0.0 into 0.0.
}

double detail::RoundToBucket(double value) noexcept {
  return ValueOfBucket(BucketOfBits(BitsOf(value)));
}

void Normalise(std::vector<MetricData::Bucket>& buckets) {
  std::sort(buckets.begin(), buckets.end(),
            [](const auto& a, const auto& b) { return a.value < b.value; });
  size_t kept = 0;
  for (const MetricData::Bucket& bucket : buckets) {
    if (kept != 0 && buckets[kept - 1].value == bucket.value) {
      buckets[kept - 1].count += bucket.count;
    } else {
      buckets[kept++] = bucket;
    }
  }
  buckets.resize(kept);
}

void Merge(MetricData& data, const MetricData& other) {
  data.nan_count += other.nan_count;
  if (other.count == 0) return;
  data.min = data.count == 0 ? other.min : std::min(data.min, other.min);
  data.max = data.count == 0 ? other.max : std::max(data.max, other.max);
  data.count += other.count;
  data.sum += other.sum;
  data.buckets.insert(data.buckets.end(), other.buckets.begin(), other.buckets.end());
  Normalise(data.buckets);
}

double MetricData::Percentile(double p) const {
  if (count == 0 || !IsPercentile(p)) return kNan;
  if (samples.empty()) return FromBuckets(*this, p);
  std::vector<double> values;
  values.reserve(samples.size());
  for (const Sample& sample : samples) values.push_back(sample.value);
  const auto element = values.begin() + static_cast<ptrdiff_t>(RankOf(p, values.size()));
  std::nth_element(values.begin(), element, values.end());
  return *element;
}

double MetricData::AllTimePercentile(double p) const {
  return samples.size() == count ? Percentile(p) : FromBuckets(*this, p);
}

}  // namespace stint
