// What recording costs the whole process, collector included, over a long run.

#include <stint/metrics.h>
#include <stint/record_event.h>

#include <chrono>
#include <filesystem>
#include <thread>

#include "measure.h"
#include "targets.h"
#include "time_trace_peer.h"

namespace stint::bench {
namespace {

void RecordOne() { const RecordEvent scope("scope"); }

void RecordFour() {
  const RecordEvent outer("outer");
  { const RecordEvent first("first"); }
  const RecordEvent middle("middle");
  const RecordEvent inner("inner");
}

struct WholeCost {
  double ns;  // For each scope that was kept.
  double dropped;
};

// From the start to the end of the stop, flat out.
WholeCost RunFlatOut(Mode mode, const std::string& output, bool is_nested) {
  constexpr int64_t kScopes = 50'000'000;
  const int64_t start = ClockNs(CLOCK_PROCESS_CPUTIME_ID);
  MustStart(mode, output);
  if (is_nested) {
    NsEach(kScopes / 4, [] { RecordFour(); });
  } else {
    NsEach(kScopes, [] { RecordOne(); });
  }
  const Profile profile = Stop();
  const auto cpu_ns = static_cast<double>(ClockNs(CLOCK_PROCESS_CPUTIME_ID) - start);
  double kept = 0;
  for (const ScopeStats& scope : profile.Scopes()) kept += static_cast<double>(scope.calls);
  return {cpu_ns / kept, static_cast<double>(profile.dropped())};
}

void WholeProcess(benchmark::State& state, Mode mode, const char* file, bool is_nested) {
  constexpr int64_t kFloorReads = 10'000'000;
  const std::string output = *file == '\0' ? "" : ScratchPath(file);
  for ([[maybe_unused]] auto run : state) {
    double floor_ns = FloorNs(kFloorReads) / 2;
    const WholeCost cost = RunFlatOut(mode, output, is_nested);
    floor_ns += FloorNs(kFloorReads) / 2;
    ReportCost(state, cost.ns, floor_ns, TimeTraceScopeNs(kPeerScopes));
    state.counters["dropped"] = cost.dropped;
    if (!output.empty()) std::filesystem::remove(output);
  }
}

// In turns, so that both meet the same machine.
void BothOverSummary(benchmark::State& state) {
  for ([[maybe_unused]] auto run : state) {
    double summary_ns = RunFlatOut(Mode::kSummary, "", /*is_nested=*/true).ns;
    const double both_ns = RunFlatOut(Mode::kRingAndSummary, "", /*is_nested=*/true).ns +
                           RunFlatOut(Mode::kRingAndSummary, "", /*is_nested=*/true).ns;
    summary_ns += RunFlatOut(Mode::kSummary, "", /*is_nested=*/true).ns;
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

BENCHMARK_CAPTURE(WholeProcess, trace, Mode::kTrace, "sustained.stint", false)
    ->Name("TraceToFile")
    ->Apply(FiveRuns);
BENCHMARK_CAPTURE(WholeProcess, summary, Mode::kSummary, "", false)
    ->Name("Summary")
    ->Apply(FiveRuns);
BENCHMARK_CAPTURE(WholeProcess, trace, Mode::kTrace, "sustained.stint", true)
    ->Name("NestedToFile")
    ->Apply(FiveRuns);
BENCHMARK_CAPTURE(WholeProcess, summary, Mode::kSummary, "", true)
    ->Name("NestedSummary")
    ->Apply(FiveRuns);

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
    {"Whole process, trace to a file", "TraceToFile", "x_floor", kFloors, Bound::kAtMost, 1.5},
    {"  nested, with four names", "NestedToFile", "x_floor", kFloors, Bound::kNone, 0},
    {"  dropped, flat out", "TraceToFile", "dropped", "scopes", Bound::kNone, 0},
    {"Whole process, summary", "Summary", "x_floor", kFloors, Bound::kAtMost, 1.5},
    {"  nested, with four names", "NestedSummary", "x_floor", kFloors, Bound::kNone, 0},
    {"Whole process, ring+summary, nested", "BothOverSummary", "ratio", "x summary", Bound::kAtMost,
     1},
    {"Summary of 2,000 live threads", "SummaryOfACrowd", "ratio", "x ring", Bound::kAtMost, 2},
    {"Paced to a file for 20 s", "FiveMillionASecond", "millions_a_second", "M/s", Bound::kNone, 0},
    {"  dropped", "FiveMillionASecond", "lost", "scopes", Bound::kAtMost, 0},
    {"  memory added", "FiveMillionASecond", "added_mib", "MiB", Bound::kAtMost, 64 + 16},
};

}  // namespace
}  // namespace stint::bench
