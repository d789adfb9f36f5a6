#include "analysis/attribution/device_load.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/attribution/roughly_sorted.h"
#include "support/sanitizers.h"

namespace stint {
namespace {

using Activity = DeviceLoad::Activity;

TEST(RoughlySorted, AnyDisorderIsSorted) {
  std::mt19937 random(1);
  for (const unsigned reach : {1U, 3U, 16U, 17U, 40U, 1000U}) {
    for (const unsigned count : {0U, 1U, 16U, 17U, 18U, 500U}) {
      std::vector<uint64_t> values(count);
      for (unsigned i = 0; i < count; ++i) values[i] = i + random() % reach;
      std::vector<uint64_t> expected = values;
      std::sort(expected.begin(), expected.end());
      SortRoughlySorted(values);
      EXPECT_EQ(values, expected) << reach << ' ' << count;
    }
  }
}

TEST(DeviceLoad, AgreesWithCountingEveryNanosecond) {
  for (unsigned seed = 0; seed < (test::kIsSanitized ? 1U : 3U); ++seed) {
    std::mt19937 random(seed);
    std::vector<unsigned> active(4'100'000);
    DeviceLoad load;
    for (int64_t i = 0; i < 400'000; ++i) {
      const auto activity = static_cast<Activity>(random() % 3);
      const auto begin = static_cast<int64_t>(10 * i + random() % 2000);
      const auto end = static_cast<int64_t>(begin + 1 + random() % 20);
      for (int64_t ns = begin; ns < end; ++ns) active[ns] |= 1U << static_cast<int>(activity);
      ASSERT_TRUE(load.Add(activity, begin, end, 1024));
    }
    const auto count = [&](unsigned any, unsigned all) {
      return std::count_if(active.begin(), active.end(),
                           [=](unsigned bits) { return (bits & any) != 0 && (bits & all) == all; });
    };
    const DeviceStats stats = load.Finish();
    EXPECT_EQ(stats.busy_ns, count(7, 0));
    EXPECT_EQ(stats.compute_busy_ns, count(1, 0));
    EXPECT_EQ(stats.comm_busy_ns, count(2, 0));
    EXPECT_EQ(stats.comm_compute_overlap_ns, count(3, 3));
  }
}

TEST(DeviceLoad, JoinedSlicesStillCoverTheWholeRun) {
  DeviceLoad load;
  for (int64_t i = 0; i < 600'000; ++i) load.Add(Activity::kCompute, 10 * i, 10 * i + 5, 1024);
  EXPECT_TRUE(load.Add(Activity::kCommunication, 0, 6'000'000, 1024));
  const DeviceStats stats = load.Finish();
  EXPECT_EQ(stats.busy_ns, 6'000'000);
  EXPECT_EQ(stats.comm_compute_overlap_ns, 3'000'000);
}

TEST(DeviceLoad, ALongKernelThatComesLastIsCountedAndFlaggedIfEstimated) {
  for (const int64_t begin : {-50, 1005}) {
    DeviceLoad load;
    for (int64_t i = 0; i < 100'000; ++i) load.Add(Activity::kCompute, 10 * i, 10 * i + 5, 1024);
    EXPECT_EQ(load.Add(Activity::kCommunication, begin, 1'000'000, 1024), begin < 0);
    const DeviceStats stats = load.Finish();
    EXPECT_EQ(stats.comm_busy_ns, 1'000'000 - begin);
    EXPECT_NEAR(stats.idle_ns, begin < 0 ? 0 : 500, begin < 0 ? 0 : 5);
    EXPECT_NEAR(stats.comm_compute_overlap_ns, begin < 0 ? 500'000 : 499'495, begin < 0 ? 0 : 5);
  }
}

}  // namespace
}  // namespace stint
