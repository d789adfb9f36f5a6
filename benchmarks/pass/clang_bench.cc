// What the plug-in adds to a real compilation, in instructions, which other load does not change.

#include <stint/profile.h>

#include <cstdlib>
#include <fstream>
#include <future>
#include <string>
#include <vector>

#include "measure.h"
#include "targets.h"

namespace stint::bench {
namespace {

#ifdef STINT_CLANG

// Valgrind counts them, since a virtual machine may have no hardware counters. It counts all of
// the process's threads, from the loader's first instruction. It is so slow that a thread
// would read its clocks at nearly every pass, so those readings are off.
double ClangInstructions(const std::string& name, const std::string& source,
                         const std::vector<std::string>& flags) {
  const std::string counts = ScratchPath(name + ".counts");
  std::vector<std::string> command = {"env",
                                      "STINT_OUTPUT=" + ScratchPath(name + ".stint"),
                                      "STINT_THREAD_STATES=false",
                                      "valgrind",
                                      "--tool=cachegrind",
                                      "--cache-sim=no",
                                      "--cachegrind-out-file=" + counts,
                                      "--log-file=" + ScratchPath(name + ".log"),
                                      STINT_CLANG,
                                      "-fintegrated-cc1",
                                      "-std=c++17",
                                      "-O2",
                                      "-I",
                                      STINT_INCLUDE_DIR,
                                      "-I",
                                      std::string(STINT_SOURCE_DIR) + "/src",
                                      "-c",
                                      source,
                                      "-o",
                                      ScratchPath(name + ".o")};
  command.insert(command.end(), flags.begin(), flags.end());
  RunCommand(command);
  std::ifstream file(counts);
  double instructions = 0;
  for (std::string word; file >> word;) {
    if (word == "summary:") file >> instructions;
  }
  return instructions;
}

void ClangPlugin(benchmark::State& state) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  if (std::system("command -v valgrind >/dev/null") != 0) {
    return state.SkipWithError("there is no valgrind");
  }
  const std::string source = ScratchPath("large.cc");
  std::ofstream(source) << "#include \"analysis/attribution/attributor.cc\"\n"
                           "#include \"analysis/summary/summary.cc\"\n"
                           "#include \"analysis/summary/summary_builder.cc\"\n";
  const auto start = [&source](const char* name, const std::vector<std::string>& flags) {
    return std::async(std::launch::async, &ClangInstructions, name, source, flags);
  };
  for ([[maybe_unused]] auto run : state) {
    auto plugin = start("plugin", {"-fpass-plugin=" STINT_LLVM_PLUGIN});
    auto trace = start("trace", {"-ftime-trace", "-ftime-trace-granularity=0"});
    auto empty = start("empty", {"-fpass-plugin=" STINT_EMPTY_PLUGIN});
    const double plain = start("plain", {}).get();
    const double plugin_adds = plugin.get() - plain;
    const double trace_adds = trace.get() - plain;

    const Profile profile = Profile::Load(ScratchPath("plugin.stint"));
    uint64_t passes = 0;
    for (const ScopeStats& pass : profile.Scopes()) passes += pass.calls;
    if (passes == 0 || profile.incomplete()) return state.SkipWithError("passes are missing");
    state.counters["passes"] = static_cast<double>(passes);
    state.counters["instructions"] = plain;
    state.counters["each_pass"] = plugin_adds / static_cast<double>(passes);
    state.counters["plugin_percent"] = 100 * plugin_adds / plain;
    state.counters["empty_percent"] = 100 * (empty.get() - plain) / plain;
    state.counters["trace_percent"] = 100 * trace_adds / plain;
    state.counters["x_trace"] = plugin_adds / trace_adds;
  }
}

#else

void ClangPlugin(benchmark::State& state) { state.SkipWithError("there is no clang, or no LLVM"); }

#endif

BENCHMARK(ClangPlugin)->Iterations(1);

const Targets kTargets = {
    {"clang -O2 with the plug-in recording", "ClangPlugin", "plugin_percent", "% more",
     Bound::kNone, 0},
    {"  with empty callbacks instead", "ClangPlugin", "empty_percent", "% more", Bound::kNone, 0},
    {"  with -ftime-trace instead", "ClangPlugin", "trace_percent", "% more", Bound::kNone, 0},
    {"  the plug-in's share of that", "ClangPlugin", "x_trace", "x", Bound::kAtMost, 1},
    {"  instructions added to each pass", "ClangPlugin", "each_pass", "", Bound::kNone, 0},
    {"  passes", "ClangPlugin", "passes", "", Bound::kNone, 0},
};

}  // namespace
}  // namespace stint::bench
