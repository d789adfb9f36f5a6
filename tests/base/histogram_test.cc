#include "base/histogram.h"

#include <gtest/gtest.h>

#include <random>

namespace stint {
namespace {

TEST(Histogram, OneValueIsEveryPercentile) {
  Histogram histogram;
  EXPECT_EQ(histogram.Percentile(50, 100), 0);
  for (int i = 0; i < 5; ++i) histogram.Add(682);
  for (const uint64_t percent : {1U, 50U, 99U}) EXPECT_EQ(histogram.Percentile(percent, 100), 682);
  EXPECT_EQ(histogram.heap_bytes(), 0U);
}

TEST(Histogram, IsWithinOnePercentOfTheSortedSamples) {
  std::mt19937_64 random(1);
  for (const int bits : {4, 9, 20, 40, 63}) {
    std::vector<int64_t> samples(5000);
    Histogram merged;
    Histogram half;
    for (int64_t& sample : samples) {
      sample = static_cast<int64_t>(random() >> (64 - bits) >> (random() % 8));
      (random() % 2 == 0 ? merged : half).Add(sample);
    }
    merged.Merge(half);
    std::sort(samples.begin(), samples.end());
    EXPECT_EQ(merged.min(), samples.front());
    EXPECT_EQ(merged.max(), samples.back());
    for (uint64_t percent = 1; percent < 100; ++percent) {
      const auto exact = static_cast<double>(samples[samples.size() * percent / 100]);
      EXPECT_NEAR(static_cast<double>(merged.Percentile(percent, 100)), exact, exact / 100);
    }
  }
}

TEST(Histogram, CountsPastItsSmallCounters) {
  Histogram histogram;
  for (int i = 0; i < 300'000; ++i) {
    const int64_t value = i % 3 == 0 ? 100 : 10;
    if (!histogram.TryAdd(value)) histogram.Add(value);
  }
  EXPECT_EQ(histogram.count(), 300'000U);
  EXPECT_EQ(histogram.Percentile(199'999, 300'000), 10);
  EXPECT_EQ(histogram.Percentile(200'000, 300'000), 100);
}

TEST(Histogram, SaysWhenItHadNoRoomForAValue) {
  Histogram histogram;
  EXPECT_TRUE(histogram.AddWithoutGrowing(10));
  EXPECT_FALSE(histogram.AddWithoutGrowing(1'000'000));
  EXPECT_EQ(histogram.count(), 2U);
  EXPECT_EQ(histogram.max(), 1'000'000);
  EXPECT_EQ(histogram.heap_bytes(), 0U);
}

}  // namespace
}  // namespace stint
