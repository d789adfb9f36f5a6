// Counters, metrics and the arena, on one thread.

#include "metrics/metrics_test.h"

#include <gmock/gmock.h>
#include <stint/metrics.h>
#include <stint/testing/fake_clock.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <thread>

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Metrics = MetricsTest;

constexpr int64_t kSecond = 1'000'000'000;

std::vector<double> Values(const MetricData& data) {
  std::vector<double> values;
  values.reserve(data.samples.size());
  for (const Sample& sample : data.samples) values.push_back(sample.value);
  return values;
}

TEST_F(Metrics, TheReportMatchesTheWorkedExample) {
  ASSERT_TRUE(arena_.SetPercentiles("0.9:0.5").ok());
  Counter("Hits").AddValue(7);
  const Metric batch("Batch");
  batch.AddSample(5 * kSecond, 10);
  batch.AddSample(6 * kSecond, 20);
  batch.AddSample(7 * kSecond, 60);
  EXPECT_EQ(CreateMetricReport(),
            "Metric: Batch\n"
            "  TotalSamples: 3\n"
            "  Accumulator: 90.00\n"
            "  ValueRate: 45.00 / second\n"
            "  Rate: 1.5 / second\n"
            "  Percentiles: 50%=20.00; 90%=60.00\n"
            "Counter: Hits\n"
            "  Value: 7\n");
}

TEST_F(Metrics, AnOverflowedWindowAddsALineAndNoSpanLeavesOutTheRates) {
  ASSERT_TRUE(arena_.SetPercentiles("0.5:0.999").ok());
  const Metric small(
      "Small",
      [unit = std::string(" ops")](double value) {
        return std::to_string(std::lround(value)) + unit;
      },
      2);
  for (const int value : {1, 2, 3, 4, 5}) small.AddSample(0, value);
  small.AddSample(NAN);
  EXPECT_EQ(CreateMetricReport(),
            "Metric: Small\n"
            "  TotalSamples: 5\n"
            "  Accumulator: 15 ops\n"
            "  Percentiles: 50%=5 ops; 99.9%=5 ops\n"
            "  AllTimePercentiles: 50%=3 ops; 99.9%=5 ops\n"
            "  NaNSamples: 1\n");
}

TEST_F(Metrics, AFilteredReportHasEachChosenEntryOnceAndNoSection) {
  for (const char* name : {"aten::add", "xla::add", "Chosen", "Other"}) Counter(name).AddValue(1);
  Metric("Chosen").AddSample(1);
  Metric("Other").AddSample(1);
  arena_.SetReportSection("b", [] { return std::string("Backend: 2"); });
  arena_.SetReportSection(
      "a", [this] { return "Counters: " + std::to_string(arena_.GetCounterNames().size()); });
  EXPECT_THAT(CreateMetricReport(), ::testing::EndsWith("Value: 1\nCounters: 4\nBackend: 2\n"));
  EXPECT_EQ(CreateMetricReport({"aten::add", "Chosen", "Chosen", "Absent"}, {"Absent"}),
            "Counter: Chosen\n  Value: 1\nCounter: aten::add\n  Value: 1\n");
  EXPECT_THAT(CreateMetricReport({}, {"Chosen"}),
              ::testing::AllOf(HasSubstr("Metric: Chosen"), Not(HasSubstr("Other"))));
  arena_.SetAlwaysReportedPrefixes({"xla::"});
  EXPECT_EQ(CreateMetricReport({}, {}), "Counter: xla::add\n  Value: 1\n");
  for (const char* key : {"a", "b"}) arena_.SetReportSection(key, nullptr);
  EXPECT_THAT(CreateMetricReport(), Not(HasSubstr("Backend")));
}

TEST(MetricFormats, TruncateAndStep) {
  EXPECT_EQ(MetricFnValue(-1.256), "-1.26");
  EXPECT_EQ(MetricFnBytes(1023), "1023.00B");
  EXPECT_EQ(MetricFnBytes(1536), "1.50KB");
  EXPECT_EQ(MetricFnBytes(-0x1p60), "-1024.00PB");
  EXPECT_EQ(MetricFnTime(0), "000.000us");
  EXPECT_EQ(MetricFnTime(1'250'000), "001ms250.000us");
  EXPECT_EQ(MetricFnTime(1'600'000), "001ms600.000us");
  EXPECT_EQ(MetricFnTime(999'999.9), "999.999us");
  EXPECT_EQ(MetricFnTime(-60e9), "-01m00s000ms000.000us");
  EXPECT_EQ(MetricFnTime(86400e9 + 7'323'004'005'006), "01d02h02m03s004ms005.006us");
  EXPECT_EQ(MetricFnTime(INFINITY), "inf");
}

TEST_F(Metrics, ACounterIsListedOnceTouchedWhateverItsValue) {
  const Counter idle("idle");
  Counter("zero").AddValue(0);
  Counter("negative").AddValue(-2);
  Counter("negative").AddValue(-3);
  EXPECT_THAT(arena_.GetCounterNames(), ElementsAre("negative", "zero"));
  EXPECT_EQ(arena_.GetCounter("negative"), -5);
  EXPECT_EQ(arena_.GetCounter("idle"), std::nullopt);
  EXPECT_EQ(arena_.GetCounter("absent"), std::nullopt);
  EXPECT_EQ(idle.Value(), 0);

  Metric("kept").AddSample(1);
  arena_.ResetCounters();
  EXPECT_THAT(arena_.GetCounterNames(), IsEmpty());
  EXPECT_THAT(arena_.GetMetricNames(), ElementsAre("kept"));
  Counter("negative").AddValue(1);
  arena_.ResetMetrics();
  EXPECT_EQ(Counter("negative").Value(), 1);
  EXPECT_FALSE(arena_.GetMetric("kept"));
}

TEST_F(Metrics, TheFirstFormatterAndCapacityWin) {
  const Metric first("first wins", MetricFnBytes, 2);
  const Metric second("first wins", MetricFnTime, 100);
  for (const int value : {1, 2, 2048}) second.AddSample(value);
  EXPECT_THAT(Values(first.Read()), ElementsAre(2, 2048));
  EXPECT_EQ(second.Read().Repr(2048), "2.00KB");
}

template <int kNumber>
void CountIn() {
  STINT_FN_COUNTER("fn::");
}

TEST_F(Metrics, MacrosFollowANameThatVaries) {
  testing::FakeClock clock(100);
  for (const char* name : {"a", "b", "a"}) {
    STINT_COUNTER(name, 2);
    STINT_COUNTER(*name == 'a' ? "x" : "y", 1);
    STINT_COUNTER("prefix " + std::string(name) + " suffix", 1);
    STINT_COUNTER("literal", 1);
    STINT_VALUE_METRIC(name, 3);
    STINT_TIMED("outer");
    testing::FakeClock::Advance(5);
    STINT_TIMED(std::string("inner ") + name);
    testing::FakeClock::Advance(10);
  }
  CountIn<1>();
  CountIn<2>();
  std::string seen;
  arena_.ForEachCounter([&](const std::string& name, int64_t value) {
    seen += name + "=" + std::to_string(value) + ",";
  });
  EXPECT_EQ(seen, "a=4,b=2,fn::CountIn=2,literal=3,prefix a suffix=2,prefix b suffix=1,x=2,y=1,");
  EXPECT_THAT(Values(*arena_.GetMetric("outer")), ElementsAre(15, 15, 15));
  EXPECT_THAT(Values(*arena_.GetMetric("inner b")), ElementsAre(10));
  EXPECT_EQ(arena_.GetMetric("inner b")->unit, MetricUnit::kTime);
  EXPECT_EQ(arena_.GetMetric("b")->samples.at(0).timestamp_ns, 115);

  const Metric metric("section");
  const TimedSection section(&metric);
  testing::FakeClock::Advance(kSecond / 2);
  EXPECT_EQ(section.Elapsed(), 0.5);
}

TEST_F(Metrics, AVisitorMayCallAnything) {
  Counter("visited").AddValue(1);
  Metric("visited").AddSample(1);
  arena_.ForEachMetric([&](const MetricData& /*data*/) {
    arena_.ForEachCounter([&](const std::string& name, int64_t /*value*/) {
      arena_.Reset();
      Counter(name + " again").AddValue(static_cast<int64_t>(CreateMetricReport().size()) + 1);
    });
  });
  EXPECT_EQ(arena_.GetCounter("visited again"), 1);
}

TEST_F(Metrics, BadSettingsAreRefusedAndTheOldStay) {
  ASSERT_TRUE(arena_.SetPercentiles("0.5").ok());
  ASSERT_TRUE(arena_.SetMaxSamples(3).ok());
  for (const char* list : {"1.5", "1", "0", "", "0.5:", "0.5,0.9", "nan", "-0.1", "half"}) {
    EXPECT_THAT(arena_.SetPercentiles(list).message(), HasSubstr("strictly between 0 and 1"))
        << list;
  }
  for (const int count : {0, -1, 1'000'001}) {
    EXPECT_THAT(arena_.SetMaxSamples(count).message(), HasSubstr("from 1 to 1000000"));
  }
  for (const int value : {1, 2, 3, 4}) Metric("settings").AddSample(0, value);
  EXPECT_THAT(CreateMetricReport(), HasSubstr("  Percentiles: 50%=3.00\n"));
}

TEST_F(Metrics, TheWindowIsExactAtEveryCountAndAfterResets) {
  for (const int window : {1, 5, 256, 257, 1000, 5}) {
    ASSERT_TRUE(arena_.SetMaxSamples(window).ok());
    arena_.ResetMetrics();
    const Metric metric("window");
    std::vector<double> all;
    for (int count = 1; count <= 2200; ++count) {
      metric.AddSample(all.emplace_back(count + window));
      if (count > 300 && count % 97 != 0) continue;
      const MetricData data = metric.Read();
      ASSERT_EQ(Values(data), std::vector(all.end() - std::min(count, window), all.end())) << count;
      ASSERT_EQ(data.sum, std::accumulate(all.begin(), all.end(), 0.0));
    }
  }
}

TEST_F(Metrics, ASamplesTimeIsOnTheClockOfNowNs) {
  constexpr int64_t kClockErrorNs = 100'000;
  const int64_t before = NowNs();
  Metric("stamped").AddSample(1);
  const int64_t after = NowNs();
  const int64_t stamp = arena_.GetMetric("stamped")->samples.at(0).timestamp_ns;
  EXPECT_GE(stamp, before - kClockErrorNs);
  EXPECT_LE(stamp, after + kClockErrorNs);
}

TEST_F(Metrics, OddSamples) {
  const Metric one("one");
  one.AddSample(682);
  for (const double p : {0.0, 0.01, 0.5, 0.99, 1.0}) {
    EXPECT_EQ(one.Read().Percentile(p), 682);
    EXPECT_EQ(one.Read().AllTimePercentile(p), 682);
  }
  EXPECT_TRUE(std::isnan(one.Read().Percentile(1.5)));
  EXPECT_TRUE(std::isnan(Metric("none").Read().AllTimePercentile(0.5)));
  EXPECT_FALSE(arena_.GetMetric("none"));

  const Metric odd("odd", MetricFnTime, 1);
  const auto largest = static_cast<double>(std::numeric_limits<int64_t>::max());
  for (const double value : {largest, largest, largest, -5.0, -7.0, double{NAN}, -0.0}) {
    odd.AddSample(std::numeric_limits<int64_t>::max(), value);
  }
  const MetricData data = odd.Read();
  EXPECT_EQ(std::tuple(data.count, data.nan_count, data.sum, data.min, data.max),
            std::tuple(6, 1, 3 * largest, -7, largest));
  EXPECT_EQ(data.AllTimePercentile(0.2), -5);
  EXPECT_EQ(data.AllTimePercentile(0.4), 0);
  EXPECT_EQ(data.AllTimePercentile(0.7), largest);
  EXPECT_THAT(CreateMetricReport(), HasSubstr("Accumulator: 320255d"));
}

TEST_F(Metrics, AHundredThousandShuffledFromOneThreadOrEight) {
  std::vector<double> values(100'000);
  std::iota(values.begin(), values.end(), 1);
  std::shuffle(values.begin(), values.end(), std::mt19937(1));
  for (const size_t count : {1, 8}) {
    const Metric metric("shuffled " + std::to_string(count));
    OnThreads(count, [&](size_t thread) {
      for (size_t i = thread; i < values.size(); i += count) metric.AddSample(values[i]);
    });
    const MetricData data = metric.Read();
    EXPECT_EQ(std::tuple(data.count, data.sum, data.samples.size()),
              std::tuple(100'000, 5'000'050'000, 1024));
    EXPECT_NEAR(data.AllTimePercentile(0.9), 90'001, 900);
    EXPECT_NEAR(data.AllTimePercentile(0.99), 99'001, 990);
  }
}

TEST_F(Metrics, PercentilesAgreeWithSortedSamples) {
  using Random = std::mt19937_64;
  const std::vector<std::function<double(Random&)>> shapes = {
      std::uniform_real_distribution<>(0, 1),
      std::normal_distribution<>(0, 1e6),
      std::lognormal_distribution<>(0, 50),
      std::cauchy_distribution<>(),
      std::exponential_distribution<>(1e-9),
      std::poisson_distribution<>(3),
      std::bernoulli_distribution(0.01),
      [](Random& random) { return random() % 2 == 0 ? -1e-300 : 1e300; },
      [](Random& random) { return random() % 50 == 0 ? INFINITY : 127.5; }};
  for (unsigned seed = 0; seed < 20 * shapes.size(); ++seed) {
    Random random(seed);
    arena_.ResetMetrics();
    const Metric metric("property", MetricFnValue, 100);
    std::vector<double> all(1 + random() % 5000);
    for (double& value : all) metric.AddSample(value = shapes[seed % shapes.size()](random));
    std::vector<double> window(all.end() - std::min<ptrdiff_t>(100, all.end() - all.begin()),
                               all.end());
    std::sort(all.begin(), all.end());
    std::sort(window.begin(), window.end());
    const MetricData data = metric.Read();
    for (int step = 0; step <= 20; ++step) {
      const double p = 0.001 + step * 0.0499;
      const auto at = [p](const std::vector<double>& sorted) {
        return sorted[static_cast<size_t>(p * static_cast<double>(sorted.size()))];
      };
      ASSERT_EQ(data.Percentile(p), at(window)) << seed;
      const double found = data.AllTimePercentile(p);
      ASSERT_TRUE(found == at(all) || std::abs(found - at(all)) <= std::abs(at(all)) / 100)
          << seed << " " << p;
    }
  }
}

TEST_F(Metrics, OddNamesStayText) {
  Counter(nullptr).AddValue(1);
  Counter("two\nlines").AddValue(1);
  const std::string huge(100'000, 'n');
  Counter(huge).AddValue(1);
  Counter("n", huge).AddValue(1);
  EXPECT_EQ(arena_.GetCounter(huge), 2);
  EXPECT_THAT(CreateMetricReport(), ::testing::AllOf(HasSubstr("(null)"), HasSubstr("two\\nlines"),
                                                     HasSubstr("n...[cut]\n")));
}

}  // namespace
}  // namespace stint::test
