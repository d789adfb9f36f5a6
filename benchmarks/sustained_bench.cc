// What recording costs the whole process, collector included, over a long run.

#include <stint/metrics.h>
#include <stint/record_event.h>

#include <chrono>
#include <filesystem>
#include <thread>

#include "measure.h"
#include "targets.h"

namespace stint::bench {
namespace {

void RecordOne() { const RecordEvent scope("scope"); }

void RecordFour() {
  const RecordEvent outer("outer");
  { const RecordEvent first("first"); }
  const RecordEvent middle("middle");
  const RecordEvent inner("inner");
}

// For each scope, from the start to the end of the stop, flat out.
double FlatOutNs(Mode mode) {
  constexpr int64_t kScopes = 50'000'000;
  const int64_t start = ClockNs(CLOCK_PROCESS_CPUTIME_ID);
  MustStart(mode);
  NsEach(kScopes / 4, [] { RecordFour(); });
  Stop();
  return static_cast<double>(ClockNs(CLOCK_PROCESS_CPUTIME_ID) - start) / kScopes;
}

// In turns, so that both meet the same machine.
void BothOverSummary(benchmark::State& state) {
  for ([[maybe_unused]] auto run : state) {
    double summary_ns = FlatOutNs(Mode::kSummary);
    const double both_ns = FlatOutNs(Mode::kRingAndSummary) + FlatOutNs(Mode::kRingAndSummary);
    summary_ns += FlatOutNs(Mode::kSummary);
    state.counters["ratio"] = both_ns / summary_ns;
  }
}

// The wall time until 2,000 live threads have each recorded 1,000 scopes and counted them.
double CrowdNs(Mode mode) {
  constexpr int kThreads = 2000;
  const int64_t start = ClockNs(CLOCK_MONOTONIC);
  MustStart(mode);
  OnThreads(kThreads, [](pthread_barrier_t& barrier) {
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < 250; ++i) {
      RecordFour();
      STINT_COUNTER("rounds", 1);
    }
    pthread_barrier_wait(&barrier);
  });
  Stop();
  return static_cast<double>(ClockNs(CLOCK_MONOTONIC) - start);
}

void SummaryOfACrowd(benchmark::State& state) {
  for ([[maybe_unused]] auto run : state) {
    const double ring_ns = CrowdNs(Mode::kRing);
    state.counters["ratio"] = CrowdNs(Mode::kSummary) / ring_ns;
  }
}

void FiveRuns(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(1)->Repetitions(5)->ReportAggregatesOnly();
}

BENCHMARK(BothOverSummary)->Apply(FiveRuns);
BENCHMARK(SummaryOfACrowd)->Apply(FiveRuns);

void FiveMillionASecond(benchmark::State& state) {
  constexpr int kMilliseconds = 20'000;
  constexpr int kScopesAMillisecond = 5'000;
  const std::string output = ScratchPath("paced.stint");
  for ([[maybe_unused]] auto run : state) {
    ResetPeakMemory();
    const double before_mib = MemoryMib("VmRSS");
    MustStart(Mode::kTrace, output);
    const auto start = std::chrono::steady_clock::now();
    for (int ms = 1; ms <= kMilliseconds; ++ms) {
      for (int i = 0; i < kScopesAMillisecond; ++i) RecordOne();
      std::this_thread::sleep_until(start + std::chrono::milliseconds(ms));
    }
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    const Profile profile = Stop();
    state.counters["added_mib"] = MemoryMib("VmHWM") - before_mib;
    const auto kept = static_cast<double>(profile.Scope("scope").calls);
    state.counters["lost"] = double{kMilliseconds} * kScopesAMillisecond - kept;
    state.counters["millions_a_second"] = kept / seconds.count() / 1e6;
    std::filesystem::remove(output);
  }
}
BENCHMARK(FiveMillionASecond)->Iterations(1);

const Targets kTargets = {
    {"Whole process, ring+summary, nested", "BothOverSummary", "ratio", "x summary", Bound::kAtMost,
     1},
    {"Summary of 2,000 live threads", "SummaryOfACrowd", "ratio", "x ring", Bound::kAtMost, 2},
    {"Paced to a file for 20 s", "FiveMillionASecond", "millions_a_second", "M/s", Bound::kNone, 0},
    {"  dropped", "FiveMillionASecond", "lost", "scopes", Bound::kAtMost, 0},
    {"  memory added", "FiveMillionASecond", "added_mib", "MiB", Bound::kAtMost, 64 + 16},
};

}  // namespace
}  // namespace stint::bench
