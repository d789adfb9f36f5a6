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
  EXPECT_EQ(StatusOf("old new --threshold 60"), 0);
  EXPECT_EQ(StatusOf("old new --threshold 10% --min-change 1us"), 0);
  EXPECT_EQ(StatusOf("old new --threshold 10% --name '!parse'"), 0);
  EXPECT_EQ(StatusOf("old new --threshold 10% --name '!parse' --gate-counters"), 1);
  EXPECT_EQ(StatusOf("old new --threshold 4% --type Kernel"), 0);
  EXPECT_EQ(StatusOf("old new --threshold 3.9% --type Kernel"), 1);
  EXPECT_EQ(StatusOf("old old --threshold 0%"), 0);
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
  const std::string text = MustRun("stint diff old new --threshold 90%").out;
  EXPECT_THAT(text, HasSubstr("\nnew/1.stint: Incomplete: dropped 4 scopes."));
  EXPECT_THAT(text, HasSubstr("But a recording is incomplete."));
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
