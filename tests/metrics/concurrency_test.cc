// Counters and metrics on many threads, and with recordings.

#include <stint/testing/fake_clock.h>

#include <atomic>
#include <cmath>

#include "metrics/metrics_test.h"
#include "support/process_test.h"
#include "support/recording.h"
#include "support/sanitizers.h"

namespace stint::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using MetricThreads = MetricsTest;

TEST_F(MetricThreads, NothingIsLostWhenThreadsExit) {
  struct AtExit {
    ~AtExit() { STINT_COUNTER("exits", 1); }
  };
  for (size_t round = 0; round < 500; ++round) {
    OnThreads(4, [round](size_t thread) {
      thread_local const AtExit kAtExit;
      Metric("turns", MetricFnValue, 6)
          .AddSample(static_cast<int64_t>(4 * round + thread), static_cast<double>(round));
    });
  }
  EXPECT_EQ(arena_.GetCounter("exits"), 2000);
  const MetricData data = *arena_.GetMetric("turns");
  EXPECT_EQ(std::pair(data.count, data.sum), std::pair(2000UL, 4.0 * 499 * 250));
  EXPECT_EQ(std::pair(data.Percentile(0), data.Percentile(0.34)), std::pair(498.0, 499.0));
}

TEST_F(MetricThreads, TheWindowHoldsTheLatestOfAllThreads) {
  const Metric metric("woven", MetricFnValue, 4);
  Helper other;
  for (int time = 0; time < 1000; time += 2) {
    metric.AddSample(time, time);
    other.Do([&] { metric.AddSample(time + 1, time + 1); });
  }
  const std::vector<Sample> samples = metric.Read().samples;
  ASSERT_EQ(samples.size(), 4);
  for (int i = 0; i < 4; ++i) EXPECT_EQ(samples[i].value, 996 + i);
}

// Each sample's value is its time and its number, so a torn or missing one shows.
TEST_F(MetricThreads, ReadsOfARacingWriterAreWhole) {
  const Metric metric("racing");
  std::atomic<bool> is_done{false};
  std::thread writer([&] {
    for (int64_t i = 1; !is_done; ++i) metric.AddSample(i, static_cast<double>(i % 1000));
  });
  for (int reads = 0; reads < 1000 && !HasFailure();) {
    const MetricData data = metric.Read();
    if (data.count == 0) continue;
    ++reads;
    const auto count = static_cast<int64_t>(data.count);
    EXPECT_EQ(data.sum, count / 1000 * 499'500 + count % 1000 * (count % 1000 + 1) / 2);
    int64_t expected = count - static_cast<int64_t>(data.samples.size());
    EXPECT_TRUE(std::all_of(data.samples.begin(), data.samples.end(), [&](const Sample& sample) {
      return sample.timestamp_ns == ++expected &&
             sample.value == static_cast<double>(expected % 1000);
    }));
  }
  is_done = true;
  writer.join();
}

TEST_F(MetricThreads, ReportsAndResetsRaceWithWriters) {
  MustStart(Real(Mode::kRing));
  std::atomic<int> working{2};
  OnThreads(5, [&](size_t thread) {
    for (int i = 0; thread >= 2 && working != 0; ++i) {
      STINT_COUNTER("racing " + std::to_string(i % 5), 1);
      STINT_VALUE_METRIC("constant", 3);
    }
    for (int i = 0; thread < 2 && i < 150; ++i) {
      if (i % 3 == 0) arena_.Reset();
      CreateMetricReport();
      arena_.ForEachCounter(
          [](const std::string& /*name*/, int64_t value) { EXPECT_GE(value, 0); });
      const MetricData data = Metric("constant").Read();
      EXPECT_EQ(data.sum, 3.0 * static_cast<double>(data.count));
      if (data.count < 200) {
        EXPECT_EQ(data.samples.size(), data.count);
      }
    }
    if (thread < 2) --working;
  });
  arena_.Reset();
  OnThreads(3, [](size_t /*thread*/) { STINT_VALUE_METRIC("constant", 3); });
  EXPECT_EQ(arena_.GetMetric("constant")->count, 3);
}

class RecordedMetrics : public MetricsTest {
 protected:
  TempDir dir_;
};

TEST_F(RecordedMetrics, AreSavedInEveryMode) {
  for (const Mode mode : {Mode::kTrace, Mode::kRing, Mode::kSummary}) {
    arena_.Reset();
    STINT_COUNTER("before the start", -1);
    MustStart(Injected(mode, dir_ / "run.stint"));
    STINT_COUNTER("Hits\xff", 7);
    for (const double bytes : {1001.0, 2003.0, 6007.0, double{NAN}})
      Metric("Size", MetricFnBytes).AddSample(bytes);
    for (int i = 1; i <= 10'000; ++i) STINT_VALUE_METRIC("Many", i);
    const std::string live = Stop().Report({ReportFormat::kJson});

    const Profile profile = Profile::Load(dir_ / "run.stint");
    EXPECT_EQ(profile.Report({ReportFormat::kJson})
                  .substr(profile.Report({ReportFormat::kJson}).find("\"counters")),
              live.substr(live.find("\"counters")));
    EXPECT_THAT(profile.Counters(),
                ElementsAre(Pair("Hits\uFFFD", 7), Pair("before the start", -1)));
    EXPECT_NEAR(profile.Metrics().at(0).AllTimePercentile(0.9), 9001, 90);
    EXPECT_THAT(profile.Report({ReportFormat::kCsv, ReportView::kMetrics}),
                HasSubstr("\nSize,bytes,3,1,9011,1001,6007,2003,6007,6007,false,0\n"));
    EXPECT_THAT(profile.Report(),
                AllOf(ContainsRegex("Size +3 +8.80KiB"), ContainsRegex("before the start +-1\n")));
  }
}

TEST_F(RecordedMetrics, AreDrawnOverTime) {
  for (const char* output : {"run.stint", "live.json"}) {
    arena_.Reset();
    testing::FakeClock clock;
    MustStart(Real(Mode::kTrace, dir_ / output));
    for (int step = 1; step <= 3; ++step) {
      testing::FakeClock::Set(1000 * step);
      STINT_COUNTER("queue", step == 3 ? -2 : 5);
      STINT_VALUE_METRIC("loss", 10 - step);
      Snapshot();
    }
    testing::FakeClock::Set(9000);
    const Profile profile = Stop();
    if (profile.Save(dir_ / "live.json").ok() != (output[0] == 'r')) FAIL() << output;

    const Json events = Json::Parse(ReadFile(dir_ / "live.json"))["traceEvents"];
    const auto track = [&](const char* name) {
      std::vector<std::pair<double, double>> points;
      for (const Json* event : events.Where("name", name)) {
        points.emplace_back((*event)["ts"].number, (*event)["args"].items.at(0).number);
      }
      return points;
    };
    EXPECT_THAT(track("queue"), ElementsAre(Pair(1, 5), Pair(2, 10), Pair(3, 8), Pair(9, 8)));
    EXPECT_THAT(track("loss"), ElementsAre(Pair(1, 9), Pair(2, 8), Pair(3, 7)));
  }
}

TEST_F(RecordedMetrics, ATrackRecoversFromAnOutlierAndStartsWithItsRecording) {
  STINT_VALUE_METRIC("loss", 77);
  MustStart(Injected());
  for (const double value : {1e18, 3.0, double{INFINITY}, 4.0}) {
    STINT_VALUE_METRIC("loss", value);
    Snapshot();
  }
  ASSERT_TRUE(Stop().Save(dir_ / "run.json").ok());
  std::vector<double> means;
  const Json events = Json::Parse(ReadFile(dir_ / "run.json"))["traceEvents"];
  for (const Json* event : events.Where("name", "loss"))
    means.push_back((*event)["args"]["mean"].number);
  EXPECT_THAT(means, ElementsAre(::testing::DoubleEq(1e18), 3, 4));
}

TEST_F(RecordedMetrics, PointsDoNotCrowdOutScopes) {
  MustStart(Real(Mode::kTrace, "", 1));
  for (int round = 0; round < 200; ++round) {
    for (int i = 0; i < 2000; ++i) STINT_COUNTER("busy " + std::to_string(i), 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(round == 0 ? 50 : 3));
    for (int i = 0; i < 200; ++i) STINT_SCOPE("scope");
  }
  EXPECT_EQ(Stop().Scope("scope").calls, 40'000);
}

TEST_F(RecordedMetrics, TheArenaReadsLiveScopesAndOneCallReportsAll) {
  STINT_COUNTER("Hits", 7);
  EXPECT_FALSE(arena_.GetScope("step"));
  EXPECT_EQ(CreateFullReport(), "Counter: Hits\n  Value: 7\n");

  for (const Mode mode : {Mode::kSummary, Mode::kRing}) {
    At(0);
    MustStart(Injected(mode));
    for (int64_t i = 1; i <= 100; ++i) Timed("step", InjectedNs(), InjectedNs() + 1000 * i);
    const MetricData step = *arena_.GetScope("step");
    EXPECT_EQ(std::pair(step.count, step.sum), std::pair(100UL, 5'050'000.0));
    EXPECT_NEAR(step.AllTimePercentile(0.9), 91'000, 910);
    EXPECT_THAT(CreateFullReport(), AllOf(ContainsRegex("step +100 "),
                                          ::testing::EndsWith("\n\nCounter: Hits\n  Value: 7\n")));
    EXPECT_EQ(CountOf("Hits", CreateFullReport()), 1);
    Stop();
  }
}

using MetricProcesses = ProcessTest;

TEST_F(MetricProcesses, FlagsAndVariablesSetTheReport) {
  EXPECT_THAT(MustRun("STINT_METRICS_SAMPLES=2 STINT_METRICS_PERCENTILES=0.1 host sample:1 "
                      "sample:2 sample:3 metrics")
                  .out,
              HasSubstr("  Percentiles: 10%=2.00\n  AllTimePercentiles: 10%=1.00\n"));
  const Result result = MustRun(
      "host --stint_metrics_percentiles=0.5 set:stint_metrics_percentiles=1.5 "
      "set:stint_metrics_samples=0 sample:4 metrics");
  EXPECT_THAT(result.out,
              AllOf(HasSubstr("refused\nrefused\n"), HasSubstr("Percentiles: 50%=4.00\n")));
  EXPECT_THAT(result.err, HasSubstr("--stint_metrics_percentiles cannot be \"1.5\""));
}

TEST_F(MetricProcesses, WritesBeforeAndAfterMainReachTheOutput) {
  MustRun("STINT_OUTPUT=run.stint counters_only; STINT_OUTPUT=again.stint counters_only");
  const Json report = ReportOf("run.stint again.stint");
  EXPECT_EQ(report["counters"].Named("global")["value"].integer, 2 * 3);
  EXPECT_EQ(report["counters"].Named("(not yet constructed)")["value"].integer, 2 * 10);
  EXPECT_GT(report["counters"].Named("allocations")["value"].integer, 0);
  EXPECT_GT(report["counters"].Named("(other)")["value"].integer, 0);
  EXPECT_EQ(report["metrics"].Named("global")["count"].integer, 2 * 2);
}

TEST_F(MetricProcesses, OneProcessCountsOnceHoweverManyItsRecordings) {
  MustRun("host start:a.stint sample:1 stop start:b.stint sample:2 stop");
  EXPECT_EQ(ReportOf("b.stint a.stint")["counters"].Named("samples")["value"].integer, 2);
}

TEST_F(MetricProcesses, AChildThatOnlyCountsLeavesARecording) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork with threads";
  MustRun("STINT_OUTPUT=run.stint host sample:5 child sample:1 | cat");
  EXPECT_EQ(ReportOf("run.*.stint")["metrics"].Named("sample")["sum"].number, 1);
}

TEST_F(MetricProcesses, AKilledProcessLeavesThemAndAChildStartsAfresh) {
  Run("STINT_OUTPUT=run.stint host sample:5 sleep:1200 kill");
  EXPECT_EQ(ReportOf("run.stint.partial")["metrics"].Named("sample")["sum"].number, 5);
  EXPECT_THAT(MustRun("host sample:5 child sample:1 metrics | cat").out,
              AllOf(HasSubstr("TotalSamples: 1\n"), HasSubstr("Counter: samples\n  Value: 1\n")));
}

}  // namespace
}  // namespace stint::test
