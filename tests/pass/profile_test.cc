// The pass tree, used by hand.

#include <stint/record_event.h>

#include <optional>
#include <thread>

#include "pass_test.h"
#include "support/json.h"
#include "support/recording.h"
#include "support/shell.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

using PassTree = PassTest;
using PassCaps = PassTest;

void Leaf(const std::string& name, int64_t us) {
  PassProfile::EnterPass(name);
  Spend(us);
  PassProfile::ExitPass();
}

void TimeWorkedExample() {
  PassProfile::EnterPass("sequential");
  Spend(100);
  PassProfile::EnterPass("Fold");
  Leaf("Infer", 150);
  Spend(450);
  PassProfile::ExitPass();
  Leaf("Fuse", 300);
  PassProfile::ExitPass();
  Leaf("Lower", 250);
}

void TimeRepeats() {
  const ScopedPass all("all");
  for (const int64_t us : {100, 300}) {
    {
      const ScopedPass fold("Fold");
      Leaf(us == 100 ? "Infer" : "Check", 50);
      Leaf("Infer", 50);
      Spend(us);
    }
    Leaf("Fuse", 200);
  }
}

TEST_F(PassTree, RendersTheWorkedExample) {
  TimeWorkedExample();
  EXPECT_EQ(RenderPassProfiles(),
            "sequential: 1000us [100us] (80.00%; 80.00%)\n"
            "\tFold: 600us [450us] (48.00%; 60.00%)\n"
            "\t\tInfer: 150us [150us] (12.00%; 25.00%)\n"
            "\tFuse: 300us [300us] (24.00%; 30.00%)\n"
            "Lower: 250us [250us] (20.00%; 20.00%)\n");
}

TEST_F(PassTree, IsReadAsDataAndCleared) {
  TimeWorkedExample();
  EXPECT_THAT(PassProfile::Current()->Passes(),
              ElementsAre(FieldsAre("sequential", 0, 1'000'000, 100'000, 1, 0),
                          FieldsAre("Fold", 1, 600'000, 450'000, 1, 0),
                          FieldsAre("Infer", 2, 150'000, 150'000, 1, 0),
                          FieldsAre("Fuse", 1, 300'000, 300'000, 1, 0),
                          FieldsAre("Lower", 0, 250'000, 250'000, 1, 0)));
  PassProfile::Current()->Clear();
  Leaf("Again", 5);
  EXPECT_EQ(RenderPassProfiles(), "Again: 5us [5us] (100.00%; 100.00%)\n");
}

TEST_F(PassTree, RoundsAsPrintfDoes) {
  for (const int64_t ns : {1500, 2500, 2501, 73'499}) {
    const ScopedPass pass("p");
    testing::FakeClock::Advance(ns);
  }
  EXPECT_EQ(RenderPassProfiles(),
            "p: 2us [2us] (1.88%; 1.88%)\n"
            "p: 2us [2us] (3.12%; 3.12%)\n"
            "p: 3us [3us] (3.13%; 3.13%)\n"
            "p: 73us [73us] (91.87%; 91.87%)\n");
}

TEST_F(PassTree, MergesRepeats) {
  TimeRepeats();
  PassRenderOptions options;
  options.merge_repeats = true;
  EXPECT_EQ(RenderPassProfiles(options),
            "all: 1000us [0us] (100.00%; 100.00%)\n"
            "\tFold: 600us [400us] (60.00%; 60.00%) 2 runs\n"
            "\t\tInfer: 150us [150us] (15.00%; 25.00%) 3 runs\n"
            "\t\tCheck: 50us [50us] (5.00%; 8.33%)\n"
            "\tFuse: 400us [400us] (40.00%; 40.00%) 2 runs\n");
  EXPECT_THAT(PassProfile::Current()->MergedPasses().at(1),
              FieldsAre("Fold", 1, 600'000, 400'000, 2, 0));
}

TEST_F(PassTree, KeepsTheLongestUnderEachParentInTheirOrder) {
  TimeRepeats();
  PassRenderOptions options;
  options.top = 2;
  EXPECT_EQ(RenderPassProfiles(options),
            "all: 1000us [0us] (100.00%; 100.00%)\n"
            "\tFold: 200us [100us] (20.00%; 20.00%)\n"
            "\t\tInfer: 50us [50us] (5.00%; 25.00%)\n"
            "\t\tInfer: 50us [50us] (5.00%; 25.00%)\n"
            "\tFold: 400us [300us] (40.00%; 40.00%)\n"
            "\t\tCheck: 50us [50us] (5.00%; 12.50%)\n"
            "\t\tInfer: 50us [50us] (5.00%; 12.50%)\n"
            "\t(2 not shown: 400us)\n");
}

TEST_F(PassTree, LeavesOutWhatIsBelowAThreshold) {
  TimeWorkedExample();
  PassRenderOptions options;
  options.min_ns = 300'000;
  EXPECT_EQ(RenderPassProfiles(options),
            "sequential: 1000us [100us] (80.00%; 80.00%)\n"
            "\tFold: 600us [450us] (48.00%; 60.00%)\n"
            "\t\t(1 not shown: 150us)\n"
            "\tFuse: 300us [300us] (24.00%; 30.00%)\n"
            "(1 not shown: 250us)\n");
}

TEST_F(PassTree, WhenEmptyWarnsAndGivesNothing) {
  EXPECT_THAT(StderrOf([] { EXPECT_EQ(RenderPassProfiles(), ""); }), HasSubstr("no pass has been"));
}

TEST_F(PassTree, Fault_APassNamedRootIsOrdinary) {
  PassProfile::EnterPass("root");
  Leaf("root", 10);
  EXPECT_THAT([] { RenderPassProfiles(); }, Refuses(ErrorCode::kPreconditionNotMet, "\"root\""));
  PassProfile::ExitPass();
  EXPECT_EQ(RenderPassProfiles(),
            "root: 10us [0us] (100.00%; 100.00%)\n"
            "\troot: 10us [10us] (100.00%; 100.00%)\n");
}

TEST_F(PassTree, Fault_ZeroTotalsPrintNoNan) {
  {
    const ScopedPass outer("outer");
    Leaf("inner", 0);
  }
  EXPECT_EQ(RenderPassProfiles(),
            "outer: 0us [0us] (0.00%; 0.00%)\n"
            "\tinner: 0us [0us] (0.00%; 0.00%)\n");
}

TEST_F(PassTree, AnUnmatchedExitThrowsAndHarmsNothing) {
  EXPECT_THAT(&PassProfile::ExitPass, Refuses(ErrorCode::kPreconditionNotMet, "no pass is open"));
  Leaf("Fold", 10);
  EXPECT_THAT(&PassProfile::ExitPass, Refuses(ErrorCode::kPreconditionNotMet, "\"Fold\""));
  {
    const ScopedPass scoped("Fuse");
    EXPECT_THAT(&PassProfile::ExitPass, Refuses(ErrorCode::kPreconditionNotMet, "\"Fuse\""));
    Spend(30);
  }
  EXPECT_EQ(RenderPassProfiles(),
            "Fold: 10us [10us] (25.00%; 25.00%)\n"
            "Fuse: 30us [30us] (75.00%; 75.00%)\n");
}

TEST_F(PassTree, ReadingInsideAPassThrowsAndHarmsNothing) {
  PassProfile::EnterPass("Fold");
  const auto names_it = Refuses(ErrorCode::kPreconditionNotMet, "inside the pass \"Fold\"");
  EXPECT_THAT([] { RenderPassProfiles(); }, names_it);
  EXPECT_THAT([] { PassProfile::Current()->Passes(); }, names_it);
  EXPECT_THAT([] { PassProfile::Current()->Clear(); }, names_it);
  EXPECT_EQ(PassProfile::Current()->depth(), 1);
  Spend(7);
  PassProfile::ExitPass();
  EXPECT_EQ(RenderPassProfiles(), "Fold: 7us [7us] (100.00%; 100.00%)\n");
}

TEST_F(PassTree, AScopedPassClosesWhatWasLeftOpenInsideIt) {
  {
    const ScopedPass outer("outer");
    PassProfile::EnterPass("forgotten");
    Spend(10);
  }
  EXPECT_EQ(RenderPassProfiles(),
            "outer: 10us [0us] (100.00%; 100.00%)\n"
            "\tforgotten: 10us [10us] (100.00%; 100.00%) failed\n");
}

TEST_F(PassTree, APassInADestructorDuringAnExceptionHasNotFailed) {
  struct Cleaner {
    ~Cleaner() { const ScopedPass pass("cleanup"); }
  };
  const auto fail = [] {
    const Cleaner cleaner;
    throw std::runtime_error("bad");
  };
  EXPECT_THAT(fail, ThrowsText("bad"));
  EXPECT_THAT(PassProfile::Current()->Passes(), ElementsAre(FieldsAre("cleanup", 0, 0, 0, 1, 0)));
}

void Compile(bool throws) {
  const ScopedPass compile("compile");
  Spend(30'000);
  {
    const ScopedPass inlining("inline");
    Spend(40'000);
    const ScopedPass canon("canon");
    Spend(20'000);
    if (throws) throw std::runtime_error("canon");
  }
  Leaf("canon", 10'000);
}

TEST_F(PassTree, SelfTimesAndAThrowingPass) {
  EXPECT_THAT([] { Compile(true); }, ThrowsText("canon"));
  Compile(false);
  constexpr int64_t kMs = 1'000'000;
  EXPECT_THAT(PassProfile::Current()->Passes(),
              ElementsAre(FieldsAre("compile", 0, 90 * kMs, 30 * kMs, 1, 1),
                          FieldsAre("inline", 1, 60 * kMs, 40 * kMs, 1, 1),
                          FieldsAre("canon", 2, 20 * kMs, 20 * kMs, 1, 1),
                          FieldsAre("compile", 0, 100 * kMs, 30 * kMs, 1, 0),
                          FieldsAre("inline", 1, 60 * kMs, 40 * kMs, 1, 0),
                          FieldsAre("canon", 2, 20 * kMs, 20 * kMs, 1, 0),
                          FieldsAre("canon", 1, 10 * kMs, 10 * kMs, 1, 0)));
  PassRenderOptions options;
  options.merge_repeats = true;
  options.max_depth = 1;
  EXPECT_EQ(RenderPassProfiles(options),
            "compile: 190000us [60000us] (100.00%; 100.00%) 2 runs, 1 failed\n"
            "\t(3 not shown: 130000us, 1 failed)\n");
}

TEST_F(PassTree, InTheCommandsReport) {
  const TempDir dir;
  MustStart(Real(Mode::kTrace, dir / "run.stint"));
  Compile(false);
  ASSERT_TRUE(Stop().status().ok());
  const Json report = Json::Parse(Shell(dir, "stint report --format=json run.stint").out);
  std::vector<std::string> rows;
  for (const Json& row : report["passes"].items) {
    rows.push_back(std::string(static_cast<size_t>(row["depth"].integer), '>') + row["name"].text +
                   " " + std::to_string(row["self_ns"].integer));
  }
  EXPECT_THAT(rows, ElementsAre("compile 30000000", ">inline 40000000", ">>canon 20000000",
                                ">canon 10000000"));
}

TEST_F(PassTree, PassesMayStraddleARecording) {
  PassProfile::EnterPass("before");
  MustStart(Real());
  Leaf("inside", 10);
  PassProfile::ExitPass();
  PassProfile::EnterPass("after");
  const Profile profile = Stop();
  PassProfile::ExitPass();
  EXPECT_EQ(Only(profile, "inside").type, TracerEventType::Pass);
  EXPECT_EQ(Calls(profile), 1);
  EXPECT_EQ(profile.unfinished(), 1);
  EXPECT_EQ(PassProfile::Current()->Passes().size(), 3);
}

TEST_F(PassTree, OddNamesStayOnTheirLines) {
  std::string name = "a\n\tb\xFF";
  Leaf(name, 1);
  name.assign(10'000, 'x');
  Leaf(name, 1);
  { const ScopedPass null(nullptr); }
  const std::vector<std::string> lines = Lines(RenderPassProfiles());
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(lines[0], "a\\n\\tb\uFFFD: 1us [1us] (50.00%; 50.00%)");
  EXPECT_EQ(lines[1], std::string(4088, 'x') + "...[cut]: 1us [1us] (50.00%; 50.00%)");
  EXPECT_EQ(lines[2], "(null): 0us [0us] (0.00%; 0.00%)");
}

TEST_F(PassTree, EachThreadHasItsOwnUntilItsLastDestructor) {
  struct Late {
    ~Late() {
      Leaf("late", 1);
      *text = RenderPassProfiles();
    }
    std::string* text;
  };
  std::string text;
  const ScopedPass mine("mine");
  std::thread([&text] {
    thread_local const Late late{&text};
    Leaf("theirs", 1);
  }).join();
  EXPECT_EQ(text, "theirs: 1us [1us] (50.00%; 50.00%)\nlate: 1us [1us] (50.00%; 50.00%)\n");
}

TEST_F(PassTree, AMillionSiblings) {
  for (int i = 0; i < 1'000'000; ++i) Leaf(i % 2 == 0 ? "even" : "odd", 1);
  PassRenderOptions options;
  options.top = 1;
  EXPECT_EQ(RenderPassProfiles(options),
            "even: 1us [1us] (0.00%; 0.00%)\n(999999 not shown: 999999us)\n");
}

TEST_F(PassTree, AHundredThousandDeep) {
  constexpr int kDepth = 100'000;
  for (int i = 0; i < kDepth; ++i) PassProfile::EnterPass("deep");
  Spend(1);
  for (int i = 0; i < kDepth; ++i) PassProfile::ExitPass();
  PassRenderOptions options;
  options.max_depth = 2;
  options.merge_repeats = true;
  EXPECT_EQ(RenderPassProfiles(options),
            "deep: 1us [0us] (100.00%; 100.00%)\n"
            "\tdeep: 1us [0us] (100.00%; 100.00%)\n"
            "\t\t(1 not shown: 1us)\n");
  EXPECT_THAT(PassProfile::Current()->Passes().back(),
              FieldsAre("deep", kDepth - 1, 1000, 1000, 1, 0));
}

// Only the real clock takes the inline code.
TEST(PassTreeInline, AgreesWithTheRecordingAndTheClock) {
  PassProfile& tree = *PassProfile::Current();
  constexpr size_t kRuns = 6000;  // Several blocks of nodes, and tables of names.
  const auto name = [](size_t run) { return "pass " + std::to_string(run % 2000); };
  MustStart(Real());
  const int64_t begin_ns = NowNs();
  PassProfile::EnterPass("outer");
  const int64_t inside_ns = NowNs();
  for (size_t run = 0; run < kRuns; ++run) {
    const ScopedPass pass(name(run));
    Leaf("leaf", 0);
  }
  const int64_t least_ns = NowNs() - inside_ns;
  PassProfile::ExitPass();
  const int64_t most_ns = NowNs() - begin_ns;
  const Profile profile = Stop();

  const std::vector<PassTime> passes = tree.Passes();
  ASSERT_EQ(passes.size(), 1 + 2 * kRuns);
  ASSERT_EQ(profile.Spans().size(), passes.size());
  int64_t self_ns = 0;
  for (size_t i = 0; i < passes.size(); ++i) {
    ASSERT_EQ(passes[i].name, i == 0 ? "outer" : i % 2 == 0 ? "leaf" : name(i / 2));
    ASSERT_EQ(passes[i].depth, i == 0 ? 0 : 2 - i % 2);
    self_ns += passes[i].self_ns;
  }
  EXPECT_EQ(self_ns, passes[0].duration_ns);
  EXPECT_GE(passes[0].duration_ns, least_ns - least_ns / 100);
  EXPECT_LE(passes[0].duration_ns, most_ns + most_ns / 100);
  EXPECT_EQ(profile.Scope("leaf").calls, kRuns);
  EXPECT_EQ(ParentOf(*profile.Spans("leaf").back()), name(kRuns - 1));
  EXPECT_EQ(tree.Passes()[0].duration_ns, passes[0].duration_ns);
  tree.Clear();
}

TEST(PassTreeInline, APassKeepsItsClockWhenAnotherIsInjected) {
  std::optional<testing::FakeClock> clock(std::in_place, 5000);
  PassProfile::EnterPass("injected");
  Spend(3);
  clock.reset();
  PassProfile::ExitPass();
  EXPECT_EQ(RenderPassProfiles(), "injected: 3us [3us] (100.00%; 100.00%)\n");
  PassProfile::Current()->Clear();
}

TEST_F(PassCaps, PassesPastTheCapAreCountedAndShown) {
  {
    const ScopedPass outer("outer");
    for (size_t i = 1; i < PassProfile::kMaxPasses; ++i) Leaf("kept", 0);
    const ScopedPass dropped("dropped");
    Leaf("dropped too", 9);
    EXPECT_THAT([] { RenderPassProfiles(); },
                Refuses(ErrorCode::kPreconditionNotMet, "\"dropped\""));
  }
  PassRenderOptions options;
  options.merge_repeats = true;
  EXPECT_EQ(RenderPassProfiles(options),
            "outer: 9us [9us] (100.00%; 100.00%)\n"
            "\tkept: 0us [0us] (0.00%; 0.00%) 8388607 runs\n"
            "(incomplete: 2 dropped, for lack of room)\n");
  PassProfile::Current()->Clear();
  Leaf("fresh", 1);
  EXPECT_EQ(RenderPassProfiles(), "fresh: 1us [1us] (100.00%; 100.00%)\n");
}

TEST_F(PassCaps, PassesTooDeepAreCountedAndStillPair) {
  for (size_t i = 0; i < PassProfile::kMaxDepth + 2; ++i) PassProfile::EnterPass("deep");
  { const ScopedPass scoped("deeper"); }
  for (size_t i = 0; i < PassProfile::kMaxDepth + 2; ++i) PassProfile::ExitPass();
  Leaf("next", 1);
  EXPECT_EQ(PassProfile::Current()->dropped(), 3);
  const std::vector<PassTime> passes = PassProfile::Current()->Passes();
  EXPECT_EQ(passes.size(), PassProfile::kMaxDepth + 1);
  EXPECT_THAT(passes.back(), FieldsAre("next", 0, 1000, 1000, 1, 0));
  EXPECT_THAT(RenderPassProfiles(), EndsWith("(incomplete: 3 dropped, for lack of room)\n"));
}

TEST_F(PassCaps, NamesPastTheCapFoldTogether) {
  constexpr int kNames = 1 << 20;
  for (int i = 0; i < kNames + 5; ++i) Leaf(std::to_string(i), i < kNames ? 0 : 1);
  EXPECT_EQ(PassProfile::Current()->Passes().at(kNames - 1).name, std::to_string(kNames - 1));
  PassRenderOptions options;
  options.merge_repeats = true;
  options.min_ns = 1;
  EXPECT_EQ(RenderPassProfiles(options),
            "(other): 5us [5us] (100.00%; 100.00%) 5 runs\n"
            "(1048576 not shown: 0us)\n"
            "(incomplete: 5 named (other), for lack of room)\n");
}

}  // namespace
}  // namespace stint::test
