// Random programs, whose reports and exports must agree with a reference model.
//
// STINT_TEST_SEEDS=N tries N programs in each test, and STINT_TEST_FIRST_SEED says where to begin.

#include <cstdlib>
#include <functional>
#include <string>

#include "model/event_checks.h"
#include "model/random_program.h"
#include "model/report_check.h"
#include "support/process_test.h"
#include "support/sanitizers.h"

namespace stint::test {
namespace {

constexpr int kSteps = 250;
constexpr int kBulkySteps = 2000;  // Twice as many overfill 1 MiB.

uint32_t FromEnvironment(const char* name, uint32_t otherwise) {
  const char* const text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): none is set here.
  return text == nullptr ? otherwise : static_cast<uint32_t>(std::stoul(text));
}

bool Contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}
bool Everything(const std::string& /*key*/) { return true; }

Options Tiny(Options options) {
  options.memory_mb = 1;
  return options;
}

Json WholeReport(const Profile& profile) {
  ReportOptions options;
  options.format = ReportFormat::kJson;
  options.per_thread = true;
  return Json::Parse(profile.Report(options));
}

class Model : public ProcessTest {
 protected:
  using Check = std::function<void(const Profile&, const History&)>;

  void TearDown() override { Stop(); }

  // Each program has scopes open from an earlier recording, in any mode, and from between the two.
  static void ForEachProgram(RandomProgram::Kind kind,
                             const std::function<void(RandomProgram&)>& test) {
    const uint32_t first = FromEnvironment("STINT_TEST_FIRST_SEED", 0);
    const uint32_t usual = kIsSanitized ? 1 : kind == RandomProgram::kBulky ? 2 : 6;
    const uint32_t count = FromEnvironment("STINT_TEST_SEEDS", usual);
    for (uint32_t seed = first; seed < first + count && !HasFailure(); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      RandomProgram program(seed, kind);
      program.Start(Injected(static_cast<Mode>(1 + seed % 3)));
      program.Run(40);
      ExpectReport(program.Stop(), program.history());
      program.Run(10);
      test(program);
    }
  }

  // `always` also sees a snapshot from half way.
  static void Record(const Options& options, const Check& always, const Check& at_end = nullptr) {
    const bool is_bulky = options.memory_mb == 1;
    const auto usual = options.gpu == true ? RandomProgram::kLaunching : RandomProgram::kAnything;
    ForEachProgram(is_bulky ? RandomProgram::kBulky : usual, [&](RandomProgram& program) {
      program.Start(options);
      program.Run(is_bulky ? kBulkySteps : kSteps);
      always(Snapshot(), program.history());
      program.Run(is_bulky ? kBulkySteps : kSteps);
      const Profile profile = program.Stop();
      ASSERT_TRUE(profile.status().ok()) << profile.status().message();
      always(profile, program.history());
      if (at_end) at_end(profile, program.history());
    });
  }

  static void ExpectReport(const Profile& profile, const History& history) {
    EXPECT_TRUE(HasFigures(WholeReport(profile), ExpectedFigures(history), Everything));
  }

  static void ExpectWhole(const Profile& profile, const History& history) {
    EXPECT_FALSE(profile.incomplete());
    ExpectReport(profile, history);
  }

  static void ExpectWholeWithSpans(const Profile& profile, const History& history) {
    ExpectWhole(profile, history);
    ExpectSpans(profile, history);
    ExpectArguments(profile, history);
  }

  static void ExpectWhatWasKept(const Profile& profile, const History& whole) {
    const History kept = KeptIn(profile, whole);
    EXPECT_EQ(profile.dropped(), kept.dropped);
    EXPECT_GT(kept.calls.size(), 50U) << "the budget holds more than that";
    ExpectReport(profile, kept);
    ExpectSpans(profile, kept);
  }

  void ExpectReportsOf(const std::vector<std::string>& inputs, const History& history) {
    const auto expected = ExpectedFigures(history);
    for (const std::string& input : inputs) {
      EXPECT_TRUE(HasFigures(ReportOf("--per-thread " + input), expected, Everything)) << input;
    }
  }

  void ExpectExportsOf(const Profile& profile, const History& history) {
    ASSERT_TRUE(profile.Save(dir_ / "saved.stint").ok());
    MustRun(R"(set -e
      for ending in json json.gz pftrace csv folded; do stint export saved.stint -o out.$ending; done
      stint export saved.stint -o part.json --split 16KiB
      stint export part.split-*.json -o back.stint)");
    ExpectReportsOf({"saved.stint", "out.json", "out.json.gz", "part.split-*.json", "back.stint"},
                    history);
    if (!history.kernels.empty()) return;  // The other formats have tests of their own for these.
    ExpectPerfettoSlices(ReadFile(dir_ / "out.pftrace"), history);
    ExpectEventTable(ReadFile(dir_ / "out.csv"), history);
    ExpectFoldedStacks(ReadFile(dir_ / "out.folded"), history, profile.incomplete());
  }

  // A running ring's file has no totals of counters, and its end is its last sign of life.
  void ExpectRingFile(int memory_mb) {
    Options options = Injected(Mode::kRing);
    options.memory_mb = memory_mb;
    options.ring_file = dir_ / "live.ring";
    const bool wraps = memory_mb == 1;
    ForEachProgram(
        wraps ? RandomProgram::kBulky : RandomProgram::kAnything, [&](RandomProgram& program) {
          program.Start(options);
          program.Run(2 * (wraps ? kBulkySteps : kSteps));
          const Profile read = Profile::Load(*options.ring_file);
          History seen = wraps ? KeptIn(read, program.history()) : program.history();
          seen.end_ns = seen.start_ns + WholeReport(read)["recording"]["duration_ns"].integer;
          seen.counters.clear();
          seen.metrics.clear();
          EXPECT_LE(seen.end_ns, program.history().end_ns);
          EXPECT_EQ(seen.dropped != 0, wraps);
          ExpectReport(read, seen);
          ExpectSpans(read, seen);
          if (wraps) ExpectOnlyOldestLost(seen, program.history());

          program.Stop();
          (wraps ? ExpectWhatWasKept : ExpectWholeWithSpans)(Profile::Load(*options.ring_file),
                                                             program.history());
        });
  }
};

TEST_F(Model, TraceAndItsExports) {
  Record(
      Injected(Mode::kTrace), ExpectWholeWithSpans,
      [&](const Profile& profile, const History& history) { ExpectExportsOf(profile, history); });
}

TEST_F(Model, TraceStreamedToAStintFile) {
  Record(Injected(Mode::kTrace, dir_ / "live.stint"), ExpectWholeWithSpans);
}

TEST_F(Model, TraceStreamedToChromeJson) {
  Record(Injected(Mode::kTrace, dir_ / "live.json"), ExpectWhole,
         [&](const Profile& /*profile*/, const History& history) {
           ExpectReportsOf({"live.json"}, history);
         });
}

TEST_F(Model, Ring) { Record(Injected(Mode::kRing), ExpectWholeWithSpans); }

TEST_F(Model, RingFile) { ExpectRingFile(/*memory_mb=*/4); }

TEST_F(Model, SummaryAndItsFile) {
  Record(Injected(Mode::kSummary, dir_ / "live.stint"), ExpectWhole,
         [&](const Profile& /*profile*/, const History& history) {
           ExpectWhole(Profile::Load(dir_ / "live.stint"), history);
           ExpectFoldedStacks(MustRun("stint export live.stint -o - --format folded").out, history,
                              /*is_incomplete=*/false);
         });
}

TEST_F(Model, KernelsInEachModeAndTheirExports) {
  for (const Mode mode : {Mode::kTrace, Mode::kRing, Mode::kSummary}) {
    Options options = Injected(mode, dir_ / "live.stint");
    options.gpu = true;
    Record(options, ExpectWhole, [&](const Profile& profile, const History& history) {
      EXPECT_FALSE(history.kernels.empty());
      ExpectWhole(Profile::Load(dir_ / "live.stint"), history);
      if (mode == Mode::kTrace) ExpectExportsOf(profile, history);
    });
  }
}

TEST_F(Model, CountsOnTheRealClock) {
  const KeyFilter is_count = [](const std::string& key) {
    return !Contains(key, "_ns") && !Contains(key, "share") && !Contains(key, "measured_calls") &&
           !Contains(key, "page_faults");
  };
  for (const Mode mode : {Mode::kTrace, Mode::kRing, Mode::kSummary}) {
    Record(Real(mode), [&](const Profile& profile, const History& history) {
      EXPECT_TRUE(HasFigures(WholeReport(profile), ExpectedFigures(history), is_count));
      for (const Span& span : profile.Spans()) {
        ASSERT_TRUE(span.self_ns >= 0 && span.self_ns <= span.cpu_ns) << span.name;
        ASSERT_TRUE(span.parent == nullptr || span.parent->begin_ns <= span.begin_ns) << span.name;
      }
    });
  }
}

TEST_F(Model, TraceThatFillsUpAndItsExports) {
  Record(Tiny(Injected(Mode::kTrace)), ExpectWhatWasKept,
         [&](const Profile& profile, const History& history) {
           EXPECT_GT(profile.dropped(), 0U);
           EXPECT_TRUE(profile.incomplete());
           ExpectExportsOf(profile, KeptIn(profile, history));
         });
}

// Whether it drops any is up to the writer's pace.
TEST_F(Model, TraceStreamedThroughATinyBudget) {
  Record(Tiny(Injected(Mode::kTrace, dir_ / "live.stint")), ExpectWhatWasKept);
}

TEST_F(Model, RingThatWrapsAndItsExports) {
  Record(Tiny(Injected(Mode::kRing)), ExpectWhatWasKept,
         [&](const Profile& profile, const History& history) {
           const History kept = KeptIn(profile, history);
           EXPECT_GT(kept.dropped, 0U);
           ExpectOnlyOldestLost(kept, history);
           ExpectExportsOf(profile, kept);
         });
}

TEST_F(Model, RingFileThatWraps) { ExpectRingFile(/*memory_mb=*/1); }

// Threads and paths are folded, then names, and then percentiles get rough. No call is lost.
TEST_F(Model, SummaryThatRunsOutOfRoom) {
  Record(Tiny(Injected(Mode::kSummary)), [](const Profile& profile, const History& history) {
    const Json report = WholeReport(profile);
    const bool has_names = report["scopes"].Where("name", "(other)").empty() &&
                           report["unfinished"].Where("name", "(other)").empty();
    const bool is_rough = Contains(profile.Report(), "Percentiles may be off");
    EXPECT_TRUE(HasFigures(report, ExpectedFigures(history), [&](const std::string& key) {
      if (Contains(key, "threads|") || Contains(key, "tree|")) return false;
      if (Contains(key, "|share")) return false;  // It is not known how many threads were folded.
      if (is_rough && (Contains(key, "|p5") || Contains(key, "|p9"))) return false;
      return has_names || !(Contains(key, "scopes|") || Contains(key, "unfinished|"));
    }));
  });
}

}  // namespace
}  // namespace stint::test
