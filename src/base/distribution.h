// Arithmetic on a MetricData's buckets.
#pragma once

#include <stint/detail/metric_readers.h>
#include <stint/metric_data.h>

#include <cstdint>
#include <cstring>
#include <vector>

namespace stint {

inline uint64_t BitsOf(double value) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

inline double FromBits(uint64_t bits) {
  double value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// The bucket of a double: its sign, its exponent and the top 6 bits of its fraction, rounded.
STINT_INLINE uint32_t BucketOfBits(uint64_t bits) noexcept {
  return static_cast<uint32_t>((bits + (uint64_t{1} << 45)) >> 46);
}

double ValueOfBucket(uint32_t bucket);

// Sorts them, and joins those of equal value.
void Normalise(std::vector<MetricData::Bucket>& buckets);

// Adds all but the samples.
void Merge(MetricData& data, const MetricData& other);

}  // namespace stint
