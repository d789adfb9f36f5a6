// What a job of many ranks costs to align, reduce and report.

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "analysis/ranks/job_summary.h"
#include "measure.h"
#include "ranks/scripted_rank.h"
#include "targets.h"
#ifdef STINT_MPIEXEC
#include "ranks/mpirun.h"
#endif

namespace stint::bench {
namespace {

constexpr uint32_t kSlowRank = 37;
constexpr size_t kRankSummaryBytes = size_t{12} << 20;

// 100 steps of 200 operators, whose calls vary by 20% and whose ranks by 2%.
test::ScriptedRank GeneratedRank(uint32_t rank, uint32_t world_size) {
  return {rank, world_size, [rank](test::Stage& stage) {
            uint64_t state = rank + 1;
            const auto random = [&state](int64_t limit) {
              state = state * 6364136223846793005 + 1442695040888963407;
              return static_cast<int64_t>(state >> 33) % limit;
            };
            std::vector<const Site*> operators(200);
            for (size_t i = 0; i < operators.size(); ++i) {
              operators[i] = &stage.SiteOf(fmt::format("model/layer {}/operator {}", i / 8, i % 8));
            }
            const int64_t pace = rank == kSlowRank ? 1110 : 1000 + random(20);
            constexpr int64_t kStepNs = 30 * test::kMs;
            for (int64_t start_ns = 0; start_ns < 100 * kStepNs; start_ns += kStepNs) {
              stage.Begin(stage.SiteOf("step", TracerEventType::ProfileStep), start_ns);
              int64_t ns = start_ns;
              for (const Site* site : operators) {
                stage.Begin(*site, ns);
                ns += (90'000 + random(20'000)) * pace / 1000;
                stage.End(ns);
              }
              stage.Call("allreduce", ns, start_ns + kStepNs);
              stage.End(start_ns + kStepNs);
            }
          }};
}

std::string FolderOfRanks(uint32_t ranks) {
  std::string folder = ScratchPath(fmt::format("{}-ranks", ranks));
  if (!std::filesystem::create_directory(folder)) return folder;
  for (uint32_t rank = 0; rank < ranks; ++rank) {
    std::ofstream(fmt::format("{}/run.rank{}.stint", folder, rank))
        << test::Encode(GeneratedRank(rank, ranks));
  }
  return folder;
}

std::string OutputOfShell(const std::string& command) {
  const std::string path = ScratchPath("shell-output.txt");
  RunCommand({"sh", "-c", fmt::format("({}) >'{}'", command, path)});
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

double Contains(const std::string& text, const std::string& part) {
  return text.find(part) == std::string::npos ? 0 : 1;
}

// `verdict` is what the command says before the straggler's number.
void MeasureOnRanks(benchmark::State& state, const char* command, std::string_view verdict) {
  const std::string few = FolderOfRanks(128);
  const std::string many = FolderOfRanks(1024);
  for ([[maybe_unused]] auto run : state) {
    const ProcessCost of_few = RunCommand({STINT_COMMAND, command, few});
    const ProcessCost of_many = RunCommand({STINT_COMMAND, command, many});
    state.counters["x_few"] = of_many.cpu_ns / 8 / of_few.cpu_ns;
    state.counters["cpu_s"] = of_many.cpu_ns / 1e9;
    state.counters["peak_mib"] = of_many.peak_mib;
    state.counters["named"] =
        Contains(OutputOfShell(fmt::format("'{}' {} '{}'", STINT_COMMAND, command, many)),
                 fmt::format("{}rank {}:", verdict, kSlowRank));
  }
}

void ReportRanks(benchmark::State& state) { MeasureOnRanks(state, "report", "The straggler is "); }
BENCHMARK(ReportRanks)->Iterations(1)->Repetitions(3)->ReportAggregatesOnly();

void WhyRanks(benchmark::State& state) { MeasureOnRanks(state, "why", ""); }
BENCHMARK(WhyRanks)->Iterations(1)->Repetitions(3)->ReportAggregatesOnly();

JobSummary ReducedRanks(uint32_t first, uint32_t count) {
  JobSummary job(JobSummary::Threads::kFolded, kRankSummaryBytes);
  for (uint32_t rank = first; rank < first + count; ++rank) {
    const Summary summary = Summarize(GeneratedRank(rank, 0), kRankSummaryBytes);
    job.Add({rank, summary}, summary);
  }
  return job;
}

// One rank encodes what it has of so many, and another adds that to as many.
void ReductionStep(benchmark::State& state) {
  static const auto kSides = [] {
    std::map<uint32_t, std::pair<JobSummary, JobSummary>> sides;
    for (const uint32_t ranks : {1, 64, 1024}) {
      sides.try_emplace(ranks, ReducedRanks(0, ranks), ReducedRanks(ranks, ranks));
    }
    return sides;
  }();
  for ([[maybe_unused]] auto run : state) {
    double most_ns = 0;
    std::map<uint32_t, double> kib;
    for (const auto& [ranks, sides] : kSides) {
      const JobSummary& sender = sides.second;
      std::vector<JobSummary> receivers(20, sides.first);
      auto next = receivers.begin();
      most_ns = std::max(most_ns, NsEach(20, [&] { next++->AddEncoded(sender.Encode()); }));
      kib[ranks] = static_cast<double>(sender.Encode().size()) / 1024;
      state.counters[fmt::format("kib_{}", ranks)] = kib[ranks];
    }
    state.counters["ms"] = most_ns / 1e6;
    state.counters["x_64"] = kib[1024] / kib[64];
  }
}
BENCHMARK(ReductionStep)->Iterations(1)->Repetitions(3)->ReportAggregatesOnly();

#ifdef STINT_MPIEXEC
void AlignRanks(benchmark::State& state) {
  const std::string folder = ScratchPath("skewed");
  std::filesystem::create_directory(folder);
  const auto shell = [&folder](const std::string& command) {
    return OutputOfShell(fmt::format("cd '{}' && {}", folder, command));
  };
  for ([[maybe_unused]] auto run : state) {
    state.counters["named"] = Contains(shell(test::Mpirun(4) + "'" STINT_SKEWED_JOB "' real 2>&1"),
                                       "straggler 2 in compute");
    shell("'" STINT_COMMAND "' merge job.rank*.stint -o all.stint 2>&1");
    state.counters["error_us"] = std::stod(shell("'" STINT_SKEWED_JOB "' error all.stint")) / 1000;
  }
}
BENCHMARK(AlignRanks)->Iterations(1)->Repetitions(3)->ReportAggregatesOnly();
#endif

const Targets kTargets = {
    {"Four skewed ranks, aligned", "AlignRanks", "error_us", "us", Bound::kAtMost, 50},
    {"  a 10% straggler", "AlignRanks", "named", "named", Bound::kAtLeast, 1},
    {"Report of 1,024 ranks, for each", "ReportRanks", "x_few", "x of 128", Bound::kAtMost, 1.1},
    {"  time", "ReportRanks", "cpu_s", "CPU s", Bound::kNone, 0},
    {"  memory", "ReportRanks", "peak_mib", "MiB", Bound::kAtMost, 256},
    {"  a 10% straggler", "ReportRanks", "named", "named", Bound::kAtLeast, 1},
    {"Why of 1,024 ranks, for each", "WhyRanks", "x_few", "x of 128", Bound::kAtMost, 1.1},
    {"  time", "WhyRanks", "cpu_s", "CPU s", Bound::kNone, 0},
    {"  memory", "WhyRanks", "peak_mib", "MiB", Bound::kAtMost, 256},
    {"  a 10% straggler", "WhyRanks", "named", "named", Bound::kAtLeast, 1},
    {"Reduction step, at its slowest", "ReductionStep", "ms", "ms", Bound::kNone, 0},
    {"  message of 1,024 ranks", "ReductionStep", "kib_1024", "KiB", Bound::kNone, 0},
    {"  against 64 ranks'", "ReductionStep", "x_64", "x size", Bound::kAtMost, 1.25},
};

}  // namespace
}  // namespace stint::bench
