// What the stint command and the compiler cost.

#include <stint/record_event.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "measure.h"
#include "targets.h"

namespace stint::bench {
namespace {

constexpr int64_t kReportScopes = 100'000'000;

// Ten scopes, three deep, with forty names and durations that vary.
void RecordStep(uint64_t& random) {
  static const auto kLayers = [] {
    std::array<std::string, 37> names;
    for (size_t i = 0; i < names.size(); ++i) names[i] = "layer " + std::to_string(i);
    return names;
  }();
  STINT_SCOPE("step");
  for (int layer = 0; layer < 3; ++layer) {
    random = random * 6364136223846793005 + 1442695040888963407;
    STINT_SCOPE(kLayers[(random >> 33) % kLayers.size()]);
    { STINT_SCOPE("prepare"); }
    STINT_SCOPE("compute");
    for (uint64_t spin = random >> 56; spin > 0; --spin) benchmark::DoNotOptimize(spin);
  }
}

const std::string& LargeRecording() {
  static const std::string kPath = [] {
    std::string path = ScratchPath("large.stint");
    MustStart(Mode::kTrace, path);
    uint64_t random = 1;
    for (int64_t step = 0; step < kReportScopes / 10; ++step) RecordStep(random);
    Stop();
    return path;
  }();
  return kPath;
}

// Runs a subcommand on the large recording, with its output thrown away.
void MeasureCommand(benchmark::State& state, std::vector<std::string> words) {
  constexpr int64_t kFloorReads = 10'000'000;
  static const auto kKept =
      static_cast<double>(kReportScopes - Profile::Load(LargeRecording()).dropped());
  words.insert(words.begin(), STINT_COMMAND);
  words.push_back(LargeRecording());
  for ([[maybe_unused]] auto run : state) {
    double floor_ns = FloorNs(kFloorReads) / 2;
    const ProcessCost cost = RunCommand(words);
    floor_ns += FloorNs(kFloorReads) / 2;
    ReportCost(state, cost.cpu_ns / kKept, floor_ns, 0);
    state.counters["peak_mib"] = cost.peak_mib;
    state.counters["scopes"] = kKept;
  }
}

void Report(benchmark::State& state) { MeasureCommand(state, {"report"}); }
BENCHMARK(Report)->Iterations(1)->Repetitions(5)->ReportAggregatesOnly();

void Why(benchmark::State& state) {
  for ([[maybe_unused]] auto run : state) {
    const ProcessCost report = RunCommand({STINT_COMMAND, "report", LargeRecording()});
    const ProcessCost why = RunCommand({STINT_COMMAND, "why", LargeRecording()});
    state.counters["x_report"] = why.cpu_ns / report.cpu_ns;
    state.counters["peak_mib"] = why.peak_mib;
  }
}
BENCHMARK(Why)->Iterations(1)->Repetitions(3)->ReportAggregatesOnly();

void ExportChrome(benchmark::State& state) {
  MeasureCommand(state, {"export", "-o", "-", "--format", "json"});
}
BENCHMARK(ExportChrome)->Iterations(1)->Repetitions(3)->ReportAggregatesOnly();

void ExportPerfetto(benchmark::State& state) {
  MeasureCommand(state, {"export", "-o", "-", "--format", "perfetto"});
}
BENCHMARK(ExportPerfetto)->Iterations(1)->Repetitions(3)->ReportAggregatesOnly();

double CompileNs(const std::string& code) {
  const std::string source = ScratchPath("compiled.cc");
  std::ofstream(source) << code;
  return RunCommand({STINT_COMPILER, "-std=c++17", "-O2", "-I", STINT_INCLUDE_DIR, "-c", source,
                     "-o", ScratchPath("compiled.o")})
      .cpu_ns;
}

void Compile(benchmark::State& state) {
  for ([[maybe_unused]] auto run : state) {
    const double plain_ns = CompileNs("#include <atomic>\n#include <string>\n");
    const double scope_ns = CompileNs(
        "#include <stint/record_event.h>\n"
        "void Work();\n"
        "void Step() { stint::RecordEvent scope(\"step\"); Work(); }\n");
    state.counters["x_plain"] = scope_ns / plain_ns;
  }
}
BENCHMARK(Compile)->Iterations(1)->Repetitions(9)->ReportAggregatesOnly();

const Targets kTargets = {
    {"stint report, for each scope", "Report", "x_floor", kFloors, Bound::kAtMost, 1},
    {"  scopes in the file", "Report", "scopes", "scopes", Bound::kNone, 0},
    {"  memory", "Report", "peak_mib", "MiB", Bound::kAtMost, 100},
    {"stint why, on the same file", "Why", "x_report", "x report", Bound::kAtMost, 3},
    {"  memory", "Why", "peak_mib", "MiB", Bound::kAtMost, 200},
    {"Export to Chrome JSON, for each scope", "ExportChrome", "x_floor", kFloors, Bound::kAtMost,
     6},
    {"  memory", "ExportChrome", "peak_mib", "MiB", Bound::kAtMost, 100},
    {"Export to Perfetto, for each scope", "ExportPerfetto", "x_floor", kFloors, Bound::kAtMost, 6},
    {"  memory", "ExportPerfetto", "peak_mib", "MiB", Bound::kAtMost, 100},
    {"Compiling one scope", "Compile", "x_plain", "x plain", Bound::kAtMost, 1.5},
};

}  // namespace
}  // namespace stint::bench
