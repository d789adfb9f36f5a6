#include "base/clock.h"

#include <gtest/gtest.h>

#include "base/clock_map.h"

namespace stint {
namespace {

Anchor now;
Anchor FakeAnchor() { return now; }

TEST(ClockMap, InterpolatesBetweenAnchorsAndTakesOneWhenNeeded) {
  now = {3000, 100};
  ClockMap map(&FakeAnchor);
  now = {6000, 1100};
  EXPECT_EQ(map.ToNs(3300), 200);
  now = {8000, 2100};  // The rate has changed.
  EXPECT_EQ(map.ToNs(7000), 1600);
  EXPECT_EQ(map.ToNs(3300), 200);
  EXPECT_EQ(map.ToNs(2990), 100);
  EXPECT_FALSE(map.stepped_back());
}

TEST(ClockMap, StaysExactOverAYearOfAnchors) {
  constexpr int64_t kHourNs = 3'600'000'000'000;
  now = {0, 0};
  ClockMap map(&FakeAnchor);
  for (int64_t hour = 1; hour <= 8760; ++hour) {
    now = {static_cast<uint64_t>(3 * hour * kHourNs), hour * kHourNs};
    map.AddAnchor();
  }
  for (const int64_t ns : {int64_t{1}, 5 * kHourNs + 7, 8759 * kHourNs + 123}) {
    EXPECT_EQ(map.ToNs(3 * static_cast<uint64_t>(ns)), ns);
  }
}

TEST(ClockMap, NoticesACounterThatRestarts) {
  now = {5000, 0};
  ClockMap map(&FakeAnchor);
  now = {10, 2'000'000'000};
  map.AddAnchor();
  EXPECT_TRUE(map.stepped_back());
}

TEST(Clock, TrustsTheCounterOnlyWhileTheKernelDoes) {
  EXPECT_TRUE(KernelTrustsTsc("kvm-clock tsc acpi_pm"));
  EXPECT_FALSE(KernelTrustsTsc("hpet acpi_pm"));
  EXPECT_FALSE(KernelTrustsTsc("hyperv_clocksource_tsc_page"));
}

}  // namespace
}  // namespace stint
