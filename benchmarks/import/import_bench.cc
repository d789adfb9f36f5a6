// What `stint report` takes for another tool's trace, beside Python's parser alone.

#include <filesystem>
#include <string>

#include "import/kineto_like.h"
#include "measure.h"
#include "targets.h"

namespace stint::bench {
namespace {

constexpr uint64_t kTraceBytes = 500'000'000;

const std::string& UsualTrace() {
  static const std::string kPath = [] {
    std::string path = ScratchPath("kineto.json");
    WriteKinetoLikeTrace(path, kTraceBytes);
    return path;
  }();
  return kPath;
}

ProcessCost ReportOn(const std::string& path) {
  return RunCommand({STINT_COMMAND, "report", path});
}

void ImportTrace(benchmark::State& state) {
  const auto bytes = static_cast<double>(std::filesystem::file_size(UsualTrace()));
  for ([[maybe_unused]] auto run : state) {
    const ProcessCost own = ReportOn(UsualTrace());
    // It leaves without freeing what it has loaded.
    const ProcessCost python = RunCommand(
        {"python3", "-c", "import json, os, sys; t = json.load(open(sys.argv[1])); os._exit(0)",
         UsualTrace()});
    state.counters["x_faster"] = python.cpu_ns / own.cpu_ns;
    state.counters["mb_per_s"] = bytes / own.cpu_ns * 1000;
    state.counters["memory_share"] = own.peak_mib * (1 << 20) / bytes;
  }
}
BENCHMARK(ImportTrace)->Iterations(1)->Repetitions(3)->ReportAggregatesOnly();

void ExplainImportedTrace(benchmark::State& state) {
  const auto bytes = static_cast<double>(std::filesystem::file_size(UsualTrace()));
  for ([[maybe_unused]] auto run : state) {
    const ProcessCost report = ReportOn(UsualTrace());
    const ProcessCost why = RunCommand({STINT_COMMAND, "why", UsualTrace()});
    state.counters["x_report"] = why.cpu_ns / report.cpu_ns;
    state.counters["memory_share"] = why.peak_mib * (1 << 20) / bytes;
  }
}
BENCHMARK(ExplainImportedTrace)->Iterations(1)->Repetitions(3)->ReportAggregatesOnly();

void ImportLargeTrace(benchmark::State& state) {
  const std::string path = ScratchPath("large-kineto.json");
  WriteKinetoLikeTrace(path, 10 * kTraceBytes);
  for ([[maybe_unused]] auto run : state) {
    const ProcessCost before = ReportOn(UsualTrace());
    const ProcessCost large = ReportOn(path);
    const ProcessCost after = ReportOn(UsualTrace());
    state.counters["x_time"] = 2 * large.cpu_ns / (before.cpu_ns + after.cpu_ns);
    state.counters["x_memory"] = large.peak_mib / before.peak_mib;
  }
  std::filesystem::remove(path);
}
BENCHMARK(ImportLargeTrace)->Iterations(1);

const Targets kTargets = {
    {"Report on 500 MB from Kineto, to json.load", "ImportTrace", "x_faster", kFaster,
     Bound::kAtLeast, 5},
    {"  speed", "ImportTrace", "mb_per_s", "MB/s", Bound::kNone, 0},
    {"  memory", "ImportTrace", "memory_share", "of the file", Bound::kAtMost, 1.0 / 3},
    {"  time at ten times the size", "ImportLargeTrace", "x_time", "x", Bound::kAtMost, 11},
    {"  memory at ten times the size", "ImportLargeTrace", "x_memory", "x", Bound::kAtMost, 11},
    {"stint why on 500 MB from Kineto, to a report", "ExplainImportedTrace", "x_report", "x",
     Bound::kAtMost, 2},
    {"  memory", "ExplainImportedTrace", "memory_share", "of the file", Bound::kAtMost, 1.0 / 3},
};

}  // namespace
}  // namespace stint::bench
