#include "analysis/diff/diff.h"

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "analysis/diff/statistics.h"
#include "support/process_test.h"
#include "support/script.h"

namespace stint::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

constexpr size_t kNoisyScopes = 50;
constexpr size_t kPlantedScope = 17;

TEST(Statistics, StudentQuantilesAreThoseOfTheTables) {
  EXPECT_NEAR(StudentQuantile(0.025, 1), 12.7062, 1e-4);
  EXPECT_NEAR(StudentQuantile(0.005, 8), 3.3554, 1e-4);
  EXPECT_NEAR(StudentQuantile(0.0005, 120), 3.3735, 1e-4);
  EXPECT_NEAR(VarianceRatioTail(3.0717, 8, 10), 0.05, 1e-5);
}

TEST(Statistics, TheMedianOfAnEvenNumberIsBetweenTheMiddleTwo) {
  EXPECT_EQ(MedianOf({10, 1, 3, 2}), 2.5);
  EXPECT_EQ(MedianOf({10, 1, 3}), 3);
}

// Standard deviations.
struct RunNoise {
  double of_each_scope;
  double of_whole_run;
};

// Runs of 50 scopes, from 20 us to 5 ms.
class NoisyRuns {
 public:
  NoisyRuns(uint64_t seed, RunNoise noise) : random_(seed), noise_(noise) {}

  // Five runs a side, judged at each threshold. `slowdown` gives each scope's factor.
  std::vector<Diff> Trial(const std::vector<double>& thresholds,
                          const std::function<double(size_t)>& slowdown) {
    std::vector<DiffBuilder> builders;
    builders.reserve(thresholds.size());
    for (const double threshold : thresholds) {
      builders.emplace_back(DiffOptions{DiffFigure::kTotal, threshold});
    }
    for (int run = 0; run < 10; ++run) {
      const Summary summary = Record(run < 5 ? [](size_t) { return 1.0; } : slowdown);
      for (DiffBuilder& builder : builders) {
        builder.AddRun(run < 5 ? DiffBuilder::kBefore : DiffBuilder::kAfter, summary);
      }
    }
    std::vector<Diff> diffs;
    diffs.reserve(builders.size());
    for (const DiffBuilder& builder : builders) diffs.push_back(builder.Compare());
    return diffs;
  }

 private:
  // The standard library's distributions differ from one implementation to another.
  double Gaussian() {
    const double radius = std::sqrt(-2 * std::log(Uniform()));
    return radius * std::cos(2 * M_PI * Uniform());
  }
  double Uniform() { return std::ldexp(static_cast<double>((random_() >> 11) + 1), -53); }

  Summary Record(const std::function<double(size_t)>& slowdown) {
    const Script script([&](Stage& stage) {
      const double speed = 1 + noise_.of_whole_run * Gaussian();
      int64_t now_ns = 0;
      for (size_t scope = 0; scope < kNoisyScopes; ++scope) {
        const double usual_ns = 20'000 * std::pow(1.12, static_cast<double>(scope));
        stage.Begin(std::to_string(scope), now_ns);
        now_ns += std::llround(usual_ns * speed * (1 + noise_.of_each_scope * Gaussian()) *
                               slowdown(scope));
        stage.End(now_ns);
      }
    });
    return Summarize(script, size_t{256} << 10);
  }

  std::mt19937_64 random_;
  RunNoise noise_;
};

class NoisyGate : public ::testing::TestWithParam<RunNoise> {};

// --gtest_shuffle with --gtest_repeat tries other seeds.
TEST_P(NoisyGate, RaisesFewFalseAlarmsAndCatchesASlowdown) {
  const int seed = GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed() : 1;
  NoisyRuns runs(static_cast<uint64_t>(seed), GetParam());
  const std::vector<double> thresholds = {0.05, 0.10};
  std::array<int, 2> false_alarms{};
  std::array<int, 2> catches{};
  for (int trial = 0; trial < 100; ++trial) {
    const std::vector<Diff> same = runs.Trial(thresholds, [](size_t) { return 1.0; });
    const std::vector<Diff> planted =
        runs.Trial(thresholds, [](size_t scope) { return scope == kPlantedScope ? 1.2 : 1.0; });
    for (size_t i = 0; i < thresholds.size(); ++i) {
      false_alarms[i] += same[i].FailsGate() ? 1 : 0;
      for (const Diff::Row& row : planted[i].tables[0].rows) {
        catches[i] += row.fails_gate && row.name == std::to_string(kPlantedScope) ? 1 : 0;
      }
    }
  }
  for (size_t i = 0; i < thresholds.size(); ++i) {
    fmt::print("seed {}, noise {} and {}, threshold {}: {} false alarms, {} caught\n", seed,
               GetParam().of_each_scope, GetParam().of_whole_run, thresholds[i], false_alarms[i],
               catches[i]);
    EXPECT_LE(false_alarms[i], 5);
    EXPECT_GE(catches[i], 95);
  }
}

INSTANTIATE_TEST_SUITE_P(Diff, NoisyGate,
                         ::testing::Values(RunNoise{0.05, 0}, RunNoise{0, 0.05},
                                           RunNoise{0.05, 0.05}));

TEST(Diff, DoesNotTakeASlowdownOfEverythingForDrift) {
  NoisyRuns runs(1, {0.05, 0.05});
  int catches = 0;
  for (int trial = 0; trial < 100; ++trial) {
    catches += runs.Trial({0.05}, [](size_t) { return 1.2; })[0].FailsGate() ? 1 : 0;
  }
  EXPECT_GE(catches, 95);
}

TEST(Diff, DoesNotBlameScopesThatOthersLeftBehind) {
  NoisyRuns runs(1, {0.01, 0.05});
  int false_alarms = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const auto most_are_faster = [](size_t scope) { return scope < 40 ? 0.7 : 1.0; };
    false_alarms += runs.Trial({0.05}, most_are_faster)[0].FailsGate() ? 1 : 0;
  }
  EXPECT_LE(false_alarms, 5);
}

TEST(Diff, DriftMayMakeUpHalfOfTheThreshold) {
  NoisyRuns runs(1, {0.001, 0.05});
  std::array<int, 2> judged{};  // Changes under half the threshold, and between half and all of it.
  for (int trial = 0; trial < 50; ++trial) {
    const auto factor = [](size_t scope) { return scope == kPlantedScope ? 1.03 : 0.96; };
    const std::vector<Diff> diffs = runs.Trial({0.05}, factor);
    for (const Diff::Row& row : diffs[0].tables[0].rows) {
      if (row.verdict != Diff::kSlower || row.ChangeLessDrift() < 0.06) continue;
      const double change = row.change.value_or(0);
      EXPECT_EQ(row.fails_gate, change > 0.025) << change;
      if (change < 0.05) ++judged[change > 0.025 ? 1 : 0];
    }
  }
  EXPECT_THAT(judged, ::testing::Each(::testing::Gt(0)));
}

TEST(Diff, ARunWithoutARowHasNoCallsOfIt) {
  const Summary with = Summarized(Script([](Stage& stage) { stage.Call("rare", 0, 10); }));
  DiffBuilder builder({});
  builder.AddRun(DiffBuilder::kBefore, with);
  builder.AddRun(DiffBuilder::kBefore, Summarized(Script([](Stage& /*stage*/) {})));
  builder.AddRun(DiffBuilder::kAfter, with);
  const Diff::Row row = builder.Compare().tables[0].rows.at(0);
  EXPECT_EQ(row.before.calls, 0.5);
  EXPECT_EQ(row.after.calls, 1);
}

// Calls of "op", one after another.
Summary RunOfCalls(const std::vector<int64_t>& durations, uint64_t overwritten = 0,
                   const std::string& name = "op") {
  return Summarized(Script([&](Stage& stage) {
    int64_t now_ns = 0;
    for (const int64_t ns : durations) {
      stage.Call(name, now_ns, now_ns + ns);
      now_ns += ns;
    }
    stage.ending.tally.dropped = stage.ending.tally.overwritten = overwritten;
  }));
}

// Five runs a side at a threshold of 5%. `run_of` gets the numbers 0 to 4, and then 5 to 9.
Diff GateOn(const std::function<Summary(int64_t)>& run_of, DiffFigure figure = DiffFigure::kTotal) {
  DiffBuilder builder({figure, 0.05});
  for (int64_t run = 0; run < 10; ++run) {
    builder.AddRun(run < 5 ? DiffBuilder::kBefore : DiffBuilder::kAfter, run_of(run));
  }
  return builder.Compare();
}

// Ten calls a run before the change. In each run the last is held up, by 0 to 4,000 ns.
Diff GateOnSharedRunner(size_t calls_after, int64_t ns_after, int64_t tail_after = 0) {
  return GateOn([=](int64_t run) {
    std::vector<int64_t> calls(run < 5 ? 10 : calls_after, run < 5 ? 100 : ns_after);
    calls.back() += run % 5 * 1000 + (run < 5 ? 0 : tail_after);
    return RunOfCalls(calls);
  });
}

TEST(Diff, TheFastestCallsDecideWhereTotalsAreTooNoisy) {
  const Diff slower = GateOnSharedRunner(10, 110);
  EXPECT_TRUE(slower.FailsGate());
  const Diff::Fastest fastest = slower.tables[0].rows.at(0).fastest.value_or(Diff::Fastest{});
  EXPECT_EQ(fastest.before, 1000);
  EXPECT_EQ(fastest.after, 1100);
  EXPECT_TRUE(GateOnSharedRunner(11, 100).FailsGate());
  for (const Diff& same : {GateOnSharedRunner(10, 104), GateOnSharedRunner(9, 110)}) {
    EXPECT_FALSE(same.FailsGate());
    EXPECT_FALSE(same.IsInconclusive());
  }
}

TEST(Diff, TheFastestCallsDoNotExcuseRunsThatAreAllSlower) {
  const Diff diff = GateOnSharedRunner(10, 100, /*tail_after=*/4500);
  EXPECT_TRUE(diff.FailsGate() || diff.IsInconclusive());
}

TEST(Diff, TheFastestCallsDoNotExcuseOtherCallsHoweverFew) {
  for (const int64_t slowed : {1, 3, 12}) {
    for (const DiffFigure figure : {DiffFigure::kTotal, DiffFigure::kMean}) {
      const auto run_of = [slowed](int64_t run) {
        std::vector<int64_t> calls(60, 100);
        if (run >= 5) std::fill_n(calls.begin(), slowed, 500);
        calls.back() += run % 5 * 20'000;
        return RunOfCalls(calls);
      };
      const Diff diff = GateOn(run_of, figure);
      EXPECT_TRUE(diff.IsInconclusive()) << slowed;
      EXPECT_EQ(diff.tables[0].rows.at(0).doubt, Diff::Doubt::kSlowCalls) << slowed;
    }
  }
}

// Sixty calls of 100 ns, of which load holds up two to four. The first `slowed` take 500 ns.
std::vector<int64_t> CallsUnderLoad(int64_t run, int64_t slowed = 0) {
  std::vector<int64_t> calls(60, 100);
  std::fill_n(calls.begin(), slowed, 500);
  std::fill_n(calls.rbegin(), 2 + run % 3, 10'000 + run * 7 % 10 * 3000);
  return calls;
}

TEST(Diff, UnderLoadTheSameCallsPassAndAFewSlowerOnesDoNot) {
  for (const int64_t slowed : {0, 1, 3, 12}) {
    const Diff diff = GateOn(
        [slowed](int64_t run) { return RunOfCalls(CallsUnderLoad(run, run < 5 ? 0 : slowed)); });
    EXPECT_FALSE(diff.FailsGate()) << slowed;
    EXPECT_EQ(diff.IsInconclusive(), slowed != 0) << slowed;
    EXPECT_EQ(diff.tables[0].rows.at(0).passes_by_fastest, slowed == 0) << slowed;
  }
}

TEST(Diff, TheFastestCallsPassARowOnlyIfTheyAreSurelyWithinTheThreshold) {
  const auto gate_on = [](int64_t ns_after) {
    return GateOn([ns_after](int64_t run) {
      std::vector<int64_t> calls(20, (run < 5 ? 100 : ns_after) + run % 5 * 2);
      calls.back() += 1000 + run % 5 * 1000;
      return RunOfCalls(calls);
    });
  };
  EXPECT_TRUE(gate_on(100).tables[0].rows.at(0).passes_by_fastest);
  EXPECT_TRUE(gate_on(102).IsInconclusive());
}

TEST(Diff, OneRunThatWasSlowThroughoutHidesNoSlowdown) {
  EXPECT_TRUE(GateOn([](int64_t run) {
                return RunOfCalls(std::vector<int64_t>(10, run == 2 ? 150 : run < 5 ? 100 : 110));
              }).FailsGate());
}

TEST(Diff, FastestCallsSettleNothingIfTheyAreCoarseOrUnlikeTheRest) {
  EXPECT_TRUE(GateOn([](int64_t run) {
                return RunOfCalls({run < 5 ? 1000 : 2000, 2000, 2000, 2000, 2000 + run % 5 * 9000});
              }).IsInconclusive());
  EXPECT_TRUE(GateOn([](int64_t run) {
                const int64_t ns = 901 + run % 5 * 900;
                return RunOfCalls({101, 101, ns, ns, ns});
              }).IsInconclusive());
}

TEST(Diff, NoiseInWholeRunsThatCouldHideASlowdownIsInconclusive) {
  EXPECT_TRUE(
      NoisyRuns(1, {0.001, 0.2}).Trial({0.05}, [](size_t) { return 1.0; })[0].IsInconclusive());
  EXPECT_FALSE(
      NoisyRuns(1, {0.001, 0.005}).Trial({0.05}, [](size_t) { return 1.0; })[0].IsInconclusive());
}

TEST(Diff, AWrappedRingIsJudgedOnlyByItsSingleCalls) {
  const auto wrapped_after = [](int64_t ns) {
    return [ns](int64_t run) {
      return run < 5 ? RunOfCalls(std::vector<int64_t>(10, 100))
                     : RunOfCalls(std::vector<int64_t>(6, ns), /*overwritten=*/14);
    };
  };
  const Diff totals = GateOn(wrapped_after(100));
  EXPECT_TRUE(totals.IsInconclusive());
  EXPECT_EQ(totals.tables[0].rows.at(0).verdict, Diff::kInconclusive);
  EXPECT_EQ(GateOn(wrapped_after(100), DiffFigure::kMean).tables[0].rows.at(0).verdict,
            Diff::kUnchanged);
  EXPECT_TRUE(GateOn(wrapped_after(120)).FailsGate());
}

TEST(Diff, ARowThatMayHaveBeenFoldedIsInconclusive) {
  const Diff diff =
      GateOn([](int64_t run) { return RunOfCalls({100}, 0, run < 5 ? "op" : "(other)"); });
  EXPECT_TRUE(diff.IsInconclusive());
  ASSERT_EQ(diff.tables[0].rows.size(), 2U);
  for (const Diff::Row& row : diff.tables[0].rows) EXPECT_EQ(row.doubt, Diff::Doubt::kFolded);
}

class DiffRuns : public ProcessTest {
 protected:
  // A process with one call of 100 ns. Its recording lasts a second.
  void Write(const std::string& file, uint32_t pid, int64_t start_ms,
             std::optional<JobRank> rank = {}) {
    RecordingInfo info = {Mode::kTrace, pid, "host", "app", 0, start_ms * 1'000'000};
    info.rank = rank;
    StringOutput output;
    FileWriter writer(output);
    Stage stage(writer, info);
    stage.Call("op", 0, 100);
    stage.ending.tally.end_ns = 1'000'000'000;
    stage.stream.Finish(stage.ending);
    if (file.find('/') != std::string::npos) MustRun("mkdir -p $(dirname " + file + ")");
    WriteFile(dir_ / file, output.text());
  }

  // As "RUNS of NANOSECONDS".
  std::string Runs() {
    const Json diff = Json::Parse(MustRun("stint diff . . --format json; rm -r ./*").out);
    return fmt::format("{} of {}", diff["before"].items.size(),
                       diff["scopes"].Named("op")["before"].integer);
  }
};

TEST_F(DiffRuns, ARunHasAllItsWorkersAndRanks) {
  for (const uint32_t run : {1, 2, 7}) {
    Write(fmt::format("{}.stint", run), 7, 5);
    Write(fmt::format("{}.81.stint", run), 81, 5);
    Write(fmt::format("{}.81.1.stint", run), 81, 6);
  }
  EXPECT_EQ(Runs(), "3 of 300");
  for (const uint32_t rank : {0, 1}) {
    for (const uint32_t run : {0, 1, 2}) {
      Write(fmt::format("{}.rank{}.stint", run, rank), 50 + rank, 5, JobRank{rank, 2});
      Write(fmt::format("{}.rank{}.6{}.stint", run, rank, rank), 60 + rank, 5, JobRank{rank, 2});
    }
  }
  EXPECT_EQ(Runs(), "3 of 400");
}

TEST_F(DiffRuns, FilesThatAreNamedApartAreJoinedByTimeOrRank) {
  for (const uint32_t pid : {10, 11, 20, 21})
    Write(fmt::format("run.{}.stint", pid), pid, pid * 200);
  EXPECT_EQ(Runs(), "2 of 200");
  Write("ant.stint", 1, 1000, JobRank{0, 2});
  Write("bee.stint", 2, 9000, JobRank{0, 2});
  Write("cat.stint", 3, 9001, JobRank{1, 2});
  Write("dog.stint", 4, 1001, JobRank{1, 2});
  EXPECT_EQ(Runs(), "2 of 200");
  for (const uint32_t run : {1, 2, 3}) Write(fmt::format("run.{}.stint", run), 40 + run, 5);
  EXPECT_EQ(Runs(), "3 of 100");
}

TEST_F(DiffRuns, AFolderMayNameTheRank) {
  for (const char* pattern : {"run{0}/rank{1}/trace.stint", "rank_{1}/{0}.stint",
                              "{0}/rank{1}/a.rank{1}.stint", "rank0/{0}.rank{1}.stint"}) {
    for (const uint32_t run : {0, 1, 2}) {
      for (const uint32_t rank : {0, 1}) Write(fmt::format(fmt::runtime(pattern), run, rank), 9, 5);
    }
    EXPECT_EQ(Runs(), "3 of 200") << pattern;
  }
}

TEST_F(DiffRuns, ARunThatLacksARankIsInconclusive) {
  for (const uint32_t rank : {0, 1})
    Write(fmt::format("a.rank{}.stint", rank), 9, 5, JobRank{rank, 2});
  Write("b.rank0.stint", 9, 5, JobRank{0, 2});
  const Result result = Run("stint diff --before a.* --after b.* --threshold 5%");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.out, HasSubstr("a run has fewer ranks than another"));
}

class DiffCommand : public ProcessTest {
 protected:
  using Times = std::vector<std::pair<std::string, int64_t>>;

  void SetUp() override {
    MustRun("mkdir old new");
    for (int64_t run = 0; run < 3; ++run) {
      Write(fmt::format("old/{}.stint", run),
            {{"parse", 1000 + run}, {"emit", 2000}, {"gone", 50}, {"noisy", 100 + 400 * run}}, 500,
            10);
      Write(fmt::format("new/{}.stint", run),
            {{"parse", 1500 + run}, {"emit", 1000}, {"=new", 70}, {"noisy", 200 + 400 * run}}, 520,
            15);
    }
  }

  void Write(const std::string& file, const Times& times, int64_t kernel_ns, int64_t misses,
             uint64_t dropped = 0) {
    WriteFile(dir_ / file, Encode(Script([&](Stage& stage) {
                int64_t now_ns = 0;
                for (const auto& [name, ns] : times) {
                  stage.Call(name, now_ns, now_ns + ns);
                  now_ns += ns;
                }
                stage.stream.sink().OnDeviceOp(
                    {{DeviceOpKind::kKernel, 7, 100, 100 + kernel_ns, 0, 0, 0, {}},
                     &stage.SiteOf("gemm"),
                     &stage.SiteOf("0")});
                auto readings = std::make_shared<Readings>();
                readings->AddCounter("misses", misses);
                stage.ending.readings = readings;
                stage.ending.tally.dropped = dropped;
              })));
  }

  int StatusOf(const std::string& arguments) { return Run("stint diff " + arguments).status; }
};

TEST_F(DiffCommand, ShowsEveryKindOfChangeInEveryFormat) {
  const Json diff = Json::Parse(MustRun("stint diff old new --format json").out);
  for (const auto& [name, verdict] : {std::pair("parse", "slower"),
                                      {"emit", "faster"},
                                      {"=new", "appeared"},
                                      {"gone", "vanished"},
                                      {"noisy", "unchanged"}}) {
    EXPECT_EQ(diff["scopes"].Named(name)["verdict"].text, verdict);
  }
  EXPECT_EQ(diff["scopes"].Named("parse")["before"].integer, 1001);
  EXPECT_EQ(diff["device_ops"].Named("gemm")["change"].number, 0.04);
  EXPECT_EQ(diff["counters"].Named("misses")["verdict"].text, "higher");
  EXPECT_EQ(diff["before"].items.size(), 3U);

  const std::string text = MustRun("stint diff --before old/* --after new/*").out;
  EXPECT_THAT(text, ContainsRegex("\nparse +1 +1.00us +1.50us +\\+50.0% .* slower\nemit .*-50.0%"));
  EXPECT_THAT(text, ContainsRegex("\nmisses +10 +15 +\\+50.0% .* higher\n"));
  const std::string csv = MustRun("stint diff old new --format csv").out;
  EXPECT_THAT(csv, HasSubstr("\nscopes,'=new,,total,appeared,false,,70,,0,,0,1,0,3,false,0\n"));
  EXPECT_THAT(csv, HasSubstr("\ndevice_ops,gemm,kernel,total,slower,false,500,520,0.04,"));
}

TEST_F(DiffCommand, GatesOnWhatIsOverTheThreshold) {
  const Result failed = Run("stint diff old new --threshold 10%");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.out, ContainsRegex("\nparse [^\n]*FAILS: slower\n.*\nGate failed: 1 row"));
  EXPECT_EQ(StatusOf("old new --threshold 60 --name '!noisy'"), 0);
  EXPECT_EQ(StatusOf("old new --threshold 10% --min-change 1us --name '!noisy'"), 0);
  EXPECT_EQ(StatusOf("old new --threshold 10% --name '!parse' --name '!noisy'"), 0);
  EXPECT_EQ(StatusOf("old new --threshold 10% --name '!parse' --gate-counters"), 1);
  EXPECT_EQ(StatusOf("old new --threshold 4% --type Kernel"), 0);
  EXPECT_EQ(StatusOf("old new --threshold 3.9% --type Kernel"), 1);
  EXPECT_EQ(StatusOf("old old --threshold 0% --name emit"), 0);
}

TEST_F(DiffCommand, NoiseAboveTheThresholdIsInconclusive) {
  const Result result = Run("stint diff old new --threshold 60%");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.out,
              HasSubstr("Gate inconclusive: it could have missed a slowdown of more than 60%.\n"
                        "For \"noisy\", the noise is larger than the threshold."));
  const Json diff = Json::Parse(Run("stint diff old new --threshold 60% --format json").out);
  EXPECT_EQ(diff["gate"].text, "inconclusive");
  EXPECT_EQ(diff["reasons"].items.size(), 1U);
  EXPECT_EQ(diff["scopes"].Named("noisy")["verdict"].text, "inconclusive");
  EXPECT_THAT(Run("stint diff old new --threshold 60% --format csv").err, HasSubstr("the noise"));
  EXPECT_EQ(StatusOf("old new --threshold 60% --min-change 1ms"), 0);
}

TEST_F(DiffCommand, APassByTheFastestCallsSaysWhatItCouldNotSee) {
  for (int64_t run = 0; run < 10; ++run) {
    Times times;
    for (const int64_t ns : CallsUnderLoad(run)) times.emplace_back("op", ns);
    Write(fmt::format("{}/{}.stint", run < 5 ? "old" : "new", run % 5), times, 500, 10);
  }
  const std::string gate = "stint diff old new --threshold 5% --format ";
  const auto says_so = HasSubstr("For \"op\", the gate went by the fastest calls");
  EXPECT_THAT(MustRun(gate + "text").out, says_so);
  EXPECT_THAT(MustRun(gate + "csv").err, says_so);
  EXPECT_THAT(Json::Parse(MustRun(gate + "json").out)["reasons"].items.at(0).text, says_so);
}

TEST_F(DiffCommand, NamesMatchWhateverTheirAddresses) {
  Write("a.stint",
        {{"<mm at 0x7f10aa001230>", 40}, {"<mm at 0x55d0c0ffee00>", 60}, {"tile 0x10", 5}}, 1, 1);
  Write("b.stint", {{"<mm at 0x7fe3bb004560>", 300}, {"tile 0x20", 5}}, 1, 1);
  const Result result = Run("stint diff a.stint b.stint --threshold 10% --format json");
  EXPECT_EQ(result.status, 1);
  const Json scopes = Json::Parse(result.out)["scopes"];
  EXPECT_EQ(scopes.Named("<mm at 0x...>")["before"].integer, 100);
  EXPECT_EQ(scopes.Named("<mm at 0x...>")["after"].integer, 300);
  EXPECT_EQ(scopes.Named("tile 0x20")["verdict"].text, "appeared");
}

TEST_F(DiffCommand, OneRunASideIsTakenAtItsWord) {
  const Result result = Run("stint diff old/0.stint - --name noisy --threshold 5% < new/0.stint");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("With one run a side the noise is unknown"));
}

TEST_F(DiffCommand, ComparesTheFigureThatIsAskedFor) {
  Write("twice.stint", {{"emit", 2000}, {"emit", 2000}}, 500, 10);
  EXPECT_EQ(StatusOf("old twice.stint --threshold 5%"), 1);
  EXPECT_EQ(StatusOf("old twice.stint --threshold 5% --figure mean"), 0);
  EXPECT_EQ(StatusOf("old twice.stint --threshold 5% --to 3us --name emit --figure p50"), 0);
}

TEST_F(DiffCommand, FlagsAnIncompleteRecording) {
  Write("new/1.stint", {{"parse", 1501}}, 520, 15, /*dropped=*/4);
  const Result result = Run("stint diff old new --threshold 90%");
  EXPECT_EQ(result.status, 3);
  const std::string& text = result.out;
  EXPECT_THAT(text, HasSubstr("\nnew/1.stint: Incomplete: dropped 4 scopes."));
  EXPECT_THAT(text, HasSubstr("a recording is incomplete, so"));
  const Json diff = Json::Parse(MustRun("stint diff old new --format json").out);
  EXPECT_TRUE(diff["incomplete"].truth);
  EXPECT_EQ(diff["after"].items.at(1)["dropped"].integer, 4);
  EXPECT_THAT(MustRun("stint diff old new --format csv").out, HasSubstr(",true,4\n"));
}

TEST_F(DiffCommand, RefusesWhatItCannotJudge) {
  for (const auto& [arguments, why] : std::vector<std::pair<std::string, std::string>>{
           {"old", "diff takes two files or folders"},
           {"old/* new/*", "diff takes two files or folders"},
           {"--before old", "diff takes two files or folders"},
           {"- - < old/0.stint", "standard input can be only one of the runs"},
           {"old missing.stint", "missing.stint"},
           {"old new --threshold -5%", "--threshold"},
           {"old new --threshold nan", "it must be a percentage"},
           {"old new --name typo", "nothing matches name \"typo\""},
           {"old new --name gone --threshold 5%", "the gate has nothing to judge"},
           {"old new --step 1", "old/0.stint has no steps"}}) {
    const Result result = Run("stint diff " + arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, HasSubstr(why));
  }
}

}  // namespace
}  // namespace stint::test
