#include <benchmark/benchmark.h>
#include <gtest/gtest.h>
#include <stint/profiler.h>
#include <stint/record_event.h>
#include <stint/testing/benchmark.h>

namespace stint::testing {
namespace {

void Counted(benchmark::State& state) {
  const MetricsSnapshot before;
  if (!Start().ok()) return;
  int length = 0;
  for ([[maybe_unused]] auto turn : state) {
    STINT_SCOPE("step");
    STINT_COUNTER("Compiles", 2);
    STINT_VALUE_METRIC("Length", ++length);
  }
  AddToBenchmark(state, before.Changes());
  AddToBenchmark(state, Stop());
}
BENCHMARK(Counted)->Iterations(100);

void TooLong(benchmark::State& state) {
  Options options;
  options.mode = Mode::kTrace;
  options.memory_mb = 1;
  if (!Start(options).ok()) return;
  for ([[maybe_unused]] auto turn : state) STINT_SCOPE("step");
  AddToBenchmark(state, Stop());
}
BENCHMARK(TooLong)->Iterations(200'000);

struct Keeper : benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override { counters = runs.at(0).counters; }

  benchmark::UserCounters counters;
};

TEST(GoogleBenchmark, GetsNoFiguresOfScopesIfSomeWereDropped) {
  Keeper result;
  benchmark::RunSpecifiedBenchmarks(&result, "TooLong");
  EXPECT_GT(result.counters.at("stint.dropped"), 100'000);
  EXPECT_EQ(result.counters.count("step.count"), 0U);
}

TEST(GoogleBenchmark, GetsCountersAndPercentiles) {
  Keeper result;
  benchmark::RunSpecifiedBenchmarks(&result, "Counted");
  EXPECT_EQ(result.counters.at("Compiles"), 200);
  EXPECT_EQ(result.counters.at("Length.count"), 100);
  EXPECT_EQ(result.counters.at("Length.p90"), 91);
  EXPECT_EQ(result.counters.at("step.count"), 100);
}

}  // namespace
}  // namespace stint::testing
