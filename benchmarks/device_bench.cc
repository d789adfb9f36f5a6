// What GPU tracing costs the host, with scripted records in place of a GPU's.

#include <malloc.h>
#include <stint/record_event.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <string>

#include "cuda/fakes/fake_cupti.h"
#include "measure.h"
#include "targets.h"

namespace stint::bench {
namespace {

namespace cupti = test::fake_cupti;

constexpr int64_t kBatch = 100'000;
constexpr int64_t kRecords = 5'000'000;
constexpr int kLaunchesInScope = 4;

void StartTracing(Mode mode, bool gpu, int64_t (*clock)() = nullptr) {
  cupti::Install(clock);
  Options options;
  options.mode = mode;
  options.gpu = gpu;
  options.clock = clock;
  if (!Start(options).ok() || (cupti::State().enabled_kinds != 0) != gpu) std::abort();
}

// In floors, with the collector's work if `clock` is the process's.
double ScopeCost(Mode mode, bool gpu, clockid_t clock) {
  StartTracing(mode, gpu);
  const auto batch = [] { NsEach(kBatch, [] { const RecordEvent scope("scope"); }); };
  for (int warm = 0; warm < 60; ++warm) batch();
  double floor_ns = 0;
  double ns = 0;
  for (int turn = 0; turn < 10; ++turn) {
    floor_ns += FloorNs(kBatch) * 10 * kBatch;
    const int64_t start_ns = ClockNs(clock);
    for (int i = 0; i < 10; ++i) batch();
    ns += static_cast<double>(ClockNs(clock) - start_ns);
  }
  Stop();
  return ns / floor_ns;
}

void ScopeWithGpu(benchmark::State& state, Mode mode, clockid_t clock) {
  for ([[maybe_unused]] auto run : state) {
    state.counters["x_off"] = ScopeCost(mode, true, clock) / ScopeCost(mode, false, clock);
  }
}

BENCHMARK_CAPTURE(ScopeWithGpu, ring, Mode::kRing, CLOCK_THREAD_CPUTIME_ID)
    ->Name("ScopeWithGpu")
    ->Apply(Repeat<1>);
BENCHMARK_CAPTURE(ScopeWithGpu, summary, Mode::kSummary, CLOCK_PROCESS_CPUTIME_ID)
    ->Name("SummaryWithGpu")
    ->Apply(Repeat<1>);

std::atomic<int64_t> script_ns{0};

// Layers inside steps launch kernels of 64 long names, on two streams that overlap.
void Script(int64_t records) {
  static const auto kKernels = [] {
    std::array<std::string, 64> names;
    for (size_t i = 0; i < names.size(); ++i) {
      names[i] = "_ZN2at6native29vectorized_elementwise_kernelILi" + std::to_string(i) +
                 "ENS0_11FillFunctorIfEENS_6detail5ArrayIPcLi1EEEEEviT0_T1_";
    }
    return names;
  }();
  static const std::array<std::string, 4> kLayers = {"attention", "norm", "mlp", "residual"};
  uint64_t now = script_ns;
  const auto tick = [&now](uint64_t ns) {
    script_ns.store(static_cast<int64_t>(now += ns), std::memory_order_relaxed);
  };
  for (uint32_t id = 1; 2 * int64_t{id} <= records;) {
    STINT_SCOPE("step");
    for (const std::string& layer : kLayers) {
      STINT_SCOPE(layer);
      for (int i = 0; i < kLaunchesInScope; ++i, ++id) {
        const uint64_t noise = id * 2654435761U >> 22;
        cupti::Launch(now + 100, now + 3000 + noise, id);
        cupti::Kernel({kKernels[id % kKernels.size()].c_str(), now + 9000 * (1 + id % 2),
                       now + 9000 * (1 + id % 2) + 2000 + 4 * noise, id, 7 + id % 2});
        tick(5000);
      }
    }
  }
}

int64_t ScriptNs() { return script_ns.load(std::memory_order_relaxed); }

// The script and its scopes, with nothing that reads its records.
void ScriptAlone(int64_t records) {
  StartTracing(Mode::kSummary, false, &ScriptNs);
  cupti::Set({false, false, 0, /*only_writes=*/true});
  Script(records);
  cupti::Set({});
  Stop();
}

// It returns the memory that the recording added, in MiB.
double Attribute(int64_t records) {
  ResetPeakMemory();
  const double before_mib = MemoryMib("VmRSS");
  StartTracing(Mode::kSummary, true, &ScriptNs);
  Script(records);
  const Profile profile = Stop();
  if (profile.incomplete() ||
      profile.Scope("step").gpu_ns != profile.Devices().at(0).kernel_total_ns) {
    std::abort();
  }
  return MemoryMib("VmHWM") - before_mib;
}

template <typename Play>
double ProcessNsEach(Play play) {
  const int64_t start_ns = ClockNs(CLOCK_PROCESS_CPUTIME_ID);
  play(kRecords);
  return static_cast<double>(ClockNs(CLOCK_PROCESS_CPUTIME_ID) - start_ns) / kRecords;
}

// The time of all threads, less what it takes to make the records up.
void DeviceRecords(benchmark::State& state) {
  for ([[maybe_unused]] auto run : state) {
    double floor_ns = FloorNs(10 * kBatch) / 2;
    const double whole_ns = ProcessNsEach(&Attribute);
    floor_ns += FloorNs(10 * kBatch) / 2;
    ReportCost(state, whole_ns - ProcessNsEach(&ScriptAlone), floor_ns, 0);
    state.counters["with_script"] = whole_ns / floor_ns;
  }
}
BENCHMARK(DeviceRecords)->Apply(Repeat<1>);

void DeviceRecordsMemory(benchmark::State& state) {
  for ([[maybe_unused]] auto run : state) {
    malloc_trim(0);
    state.counters["added_mib"] = Attribute(kRecords);
    malloc_trim(0);
    state.counters["tenfold_mib"] = Attribute(10 * kRecords);
  }
}
BENCHMARK(DeviceRecordsMemory)->Iterations(1);

const Targets kTargets = {
    // "The same" is taken as within the noise between two runs of one benchmark.
    {"Scope with GPU tracing on", "ScopeWithGpu", "x_off", "x off", Bound::kAtMost, 1.02},
    {"  whole process, summary", "SummaryWithGpu", "x_off", "x off", Bound::kNone, 0},
    {"Decoding and attributing a record", "DeviceRecords", "x_floor", kFloors, Bound::kAtMost, 6},
    {"  with the script that makes them", "DeviceRecords", "with_script", "floors", Bound::kNone,
     0},
    {"  memory for 5 million", "DeviceRecordsMemory", "added_mib", "MiB", Bound::kAtMost, 64},
    {"  memory for 50 million", "DeviceRecordsMemory", "tenfold_mib", "MiB", Bound::kAtMost, 64},
};

}  // namespace
}  // namespace stint::bench
