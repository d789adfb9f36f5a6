// What a scope costs the thread that records it.

#include <dlfcn.h>
#include <stint/record_event.h>
#include <stint/stint.h>

#include <string>

#include "allocation_count.h"
#include "measure.h"
#include "targets.h"
#include "time_trace_peer.h"

namespace stint::bench {
namespace {

constexpr int64_t kBatch = 100'000;

// `cost` times a batch of scopes. The batches add up to several laps of the ring.
template <typename Cost>
void TakeTurns(benchmark::State& state, Cost cost) {
  double ns = 0;
  double floor_ns = 0;
  for ([[maybe_unused]] auto turn : state) {
    floor_ns += FloorNs(kBatch);
    ns += cost();
  }
  const auto turns = static_cast<double>(state.iterations());
  ReportCost(state, ns / turns, floor_ns / turns,
             state.threads() == 1 ? TimeTraceScopeNs(kPeerScopes) : 0);
}

void StartRing(const benchmark::State& /*state*/) { MustStart(Mode::kRing); }
void StopRing(const benchmark::State& /*state*/) { Stop(); }

void InRing(benchmark::internal::Benchmark* benchmark) {
  Repeat<200>(benchmark->Setup(StartRing)->Teardown(StopRing));
}

void Off(benchmark::State& state) {
  TakeTurns(state, [] {
    return NsEach(10 * kBatch, [] { const RecordEvent scope("scope"); }) -
           NsEach(10 * kBatch, [] {});
  });
  state.counters.erase("x_cheaper");  // The difference may be 0.
}
BENCHMARK(Off)->Apply(Repeat<200>);

void Ring(benchmark::State& state) {
  TakeTurns(state, [] { return NsEach(kBatch, [] { const RecordEvent scope("scope"); }); });
}
BENCHMARK(Ring)->Apply(InRing);
BENCHMARK(Ring)->Name("RingTwoThreads")->Apply(InRing)->Threads(2);

void StartRingAndSummary(const benchmark::State& /*state*/) { MustStart(Mode::kRingAndSummary); }
BENCHMARK(Ring)
    ->Name("RingAndSummary")
    ->Setup(StartRingAndSummary)
    ->Teardown(StopRing)
    ->Apply(Repeat<200>);

void StartWatchedRingFile(const benchmark::State& /*state*/) {
  Options options;
  options.ring_file = MemoryPath("ring");
  options.trigger = "scope:10s";
  MustStart(options);
}

// It also counts the collector, which reads the ring for the trigger.
void RingFile(benchmark::State& state) {
  const int64_t others_ns = ClockNs(CLOCK_PROCESS_CPUTIME_ID) - ClockNs(CLOCK_THREAD_CPUTIME_ID);
  Ring(state);
  state.counters["watch_ns"] = static_cast<double>(ClockNs(CLOCK_PROCESS_CPUTIME_ID) -
                                                   ClockNs(CLOCK_THREAD_CPUTIME_ID) - others_ns) /
                               static_cast<double>(kBatch * state.iterations());
}
BENCHMARK(RingFile)->Setup(StartWatchedRingFile)->Teardown(StopRing)->Apply(Repeat<200>);

// The peer at its best: recordings so short that its memory stays in the cache.
void RingBesideWarmPeer(benchmark::State& state) {
  double ns = 0;
  double llvm_ns = 0;
  for ([[maybe_unused]] auto turn : state) {
    ns += NsEach(kBatch, [] { const RecordEvent scope("scope"); });
    llvm_ns += TimeTraceScopeNs(10'000);
  }
  if (llvm_ns != 0) state.counters["x_cheaper"] = llvm_ns / ns;
}
BENCHMARK(RingBesideWarmPeer)->Apply(InRing);

void RingNested(benchmark::State& state) {
  const auto step = [] {
    STINT_SCOPE("step");
    {
      STINT_SCOPE("forward pass");
      STINT_SCOPE("matrix multiplication");
    }
    STINT_SCOPE("backward pass");
  };
  TakeTurns(state, [&] { return NsEach(kBatch / 4, step) / 4; });
}
BENCHMARK(RingNested)
    ->Name("RingAndSummaryNested")
    ->Setup(StartRingAndSummary)
    ->Teardown(StopRing)
    ->Apply(Repeat<200>);

void RingPlugin(benchmark::State& state) {
  void* const plugin = dlopen(STINT_BENCH_PLUGIN, RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) return state.SkipWithError("cannot load the plug-in");
  auto* const record_scopes = reinterpret_cast<void (*)(int64_t)>(dlsym(plugin, "RecordScopes"));
  TakeTurns(state, [&] { return NsEach(1, [&] { record_scopes(kBatch); }) / kBatch; });
}
BENCHMARK(RingPlugin)->Apply(InRing);

void RingFromC(benchmark::State& state) {
  TakeTurns(state, [] { return NsEach(kBatch, [] { stint_end(stint_begin("scope")); }); });
}
BENCHMARK(RingFromC)->Apply(InRing);

void RuntimeName(benchmark::State& state, size_t size) {
  std::string name(size, 'n');
  benchmark::DoNotOptimize(name);  // Hides its size and its bytes from the compiler.
  const auto scope = [&name] { const RecordEvent event(name); };
  scope();  // The first use interns it.
  uint64_t allocations = 0;
  TakeTurns(state, [&] {
    const uint64_t before = AllocationCount();
    const double ns = NsEach(kBatch, scope);
    allocations += AllocationCount() - before;
    return ns;
  });
  state.counters["allocations"] = static_cast<double>(allocations);
}
BENCHMARK_CAPTURE(RuntimeName, 32, 32)->Name("RuntimeName")->Apply(InRing);

void AddedArguments(benchmark::State& state) {
  int64_t rows = 0;
  TakeTurns(state, [&] {
    return NsEach(kBatch, [&] { RecordEvent("scope").AddArgs({{"rows", ++rows}}); });
  });
}
BENCHMARK(AddedArguments)->Apply(InRing);

void PushPop(benchmark::State& state) {
  TakeTurns(state, [] {
    return NsEach(kBatch, [] {
      PushEvent("scope");
      PopEvent();
    });
  });
}
BENCHMARK(PushPop)->Apply(InRing);

const Targets kTargets = {
    {"Scope while off, over an empty loop", "Off", "x_floor", kFloors, Bound::kAtMost, 0.04},
    {"Scope in ring mode", "Ring", "x_floor", kFloors, Bound::kAtMost, 1.05},
    {"  beside TimeTraceScope", "Ring", "x_cheaper", "x cheaper", Bound::kAtLeast, 7},
    {"    in recordings of 10,000 scopes", "RingBesideWarmPeer", "x_cheaper", "x cheaper",
     Bound::kNone, 0},
    {"  on two threads", "RingTwoThreads", "x_floor", kFloors, Bound::kAtMost, 1.10},
    {"  in a ring file, with a trigger", "RingFile", "x_floor", kFloors, Bound::kAtMost, 1.10},
    {"    the collector's part", "RingFile", "watch_ns", "ns", Bound::kNone, 0},
    {"  from a plug-in", "RingPlugin", "x_floor", kFloors, Bound::kAtMost, 1.20},
    {"  from C", "RingFromC", "x_floor", kFloors, Bound::kAtMost, 1.30},
    {"  with a 32-byte run-time name", "RuntimeName", "x_floor", kFloors, Bound::kAtMost, 1.30},
    {"    its allocations", "RuntimeName", "allocations", "", Bound::kAtMost, 0},
    {"  with a number from AddArgs", "AddedArguments", "x_floor", kFloors, Bound::kNone, 0},
    {"  by PushEvent and PopEvent", "PushPop", "x_floor", kFloors, Bound::kNone, 0},
    {"Scope in ring+summary mode", "RingAndSummary", "x_floor", kFloors, Bound::kAtMost, 1.05},
    {"  nested, with four names", "RingAndSummaryNested", "x_floor", kFloors, Bound::kNone, 0},
};

}  // namespace
}  // namespace stint::bench
