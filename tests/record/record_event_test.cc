// The annotations, one by one.

#include <array>
#include <cerrno>
#include <optional>
#include <vector>

#include "support/json.h"
#include "support/recording.h"

namespace stint::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::Pair;
using Annotations = RecordingTest;

static_assert(!std::is_copy_constructible_v<RecordEvent> &&
              !std::is_copy_assignable_v<RecordEvent>);
static_assert(std::is_nothrow_move_constructible_v<RecordEvent>);
static_assert(static_cast<int>(TracerEventType::UserDefined) == 7);
static_assert(static_cast<int>(TracerEventType::StaticKernelLaunch) == 16);
static_assert(static_cast<int>(TracerEventType::Instruction) == 19);

Json ReportOf(const Profile& profile) {
  ReportOptions options;
  options.format = ReportFormat::kJson;
  options.per_thread = true;
  return Json::Parse(profile.Report(options));
}

TEST_F(Annotations, TakeEveryKindOfName) {
  MustStart(Real());
  std::array<char, 16> buffer{};
  for (int round = 0; round < 3; ++round) {  // The first round interns, and the rest are inline.
    const RecordEvent literal("literal");
    const RecordEvent string(std::string("a string of more than thirty-two bytes"));
    const RecordEvent view(std::string_view("viewed").substr(0, 4));
    const RecordEvent lazy([text = std::string("lazy")]() mutable { return std::move(text); });
    for (const char letter : {'a', 'b'}) {
      buffer[0] = letter;
      const RecordEvent reused(buffer.data());
      buffer[0] = '!';
    }
  }
  const Profile profile = Stop();
  for (const char* name :
       {"literal", "a string of more than thirty-two bytes", "view", "lazy", "a", "b"}) {
    EXPECT_EQ(profile.Scope(name).calls, 3U) << name;
  }
  EXPECT_EQ(Calls(profile), 18U);
}

TEST_F(Annotations, EvaluateNothingWhileOff) {
  int evaluations = 0;
  const auto text = [&evaluations] {
    ++evaluations;
    return "text";
  };
  const auto annotate = [&] {
    const RecordEvent scope(text, text);
    STINT_SCOPE(text(), {{"key", text()}});
    RecordInstantEvent(text);
    PushEvent(text);
    PopEvent();
  };
  annotate();
  EXPECT_EQ(evaluations, 0);
  EXPECT_FALSE(RecordEvent::IsEnabled());
  MustStart(Injected());
  annotate();
  EXPECT_EQ(evaluations, 6);
}

TEST_F(Annotations, KeepTypeRoleAndTypedArguments) {
  MustStart(Injected());
  {
    const RecordEvent with_attr("op", "stride=2", TracerEventType::OperatorInner, 1,
                                EventRole::kInnerOp);
    const RecordEvent typed(
        "typed", {{"b", true}, {"d", 0.5F}, {"i", -3}, {"n", size_t{4}}, {"s", std::string("x")}});
    typed.AddArgs({{"i", -4}, {"u", ~uint64_t{0}}});
    with_attr.AddArgs(std::vector<Arg>{{"outer", 1}});
  }
  const Profile profile = Stop();
  const Span& op = Only(profile, "op");
  EXPECT_EQ(op.type, TracerEventType::OperatorInner);
  EXPECT_EQ(op.role, EventRole::kInnerOp);
  EXPECT_THAT(op.args, ElementsAre(Pair("attr", ArgValue(std::string("stride=2"))),
                                   Pair("outer", ArgValue(int64_t{1}))));
  EXPECT_THAT(
      Only(profile, "typed").args,
      ElementsAre(Pair("b", ArgValue(true)), Pair("d", ArgValue(0.5)),
                  Pair("i", ArgValue(int64_t{-4})), Pair("n", ArgValue(int64_t{4})),
                  Pair("s", ArgValue(std::string("x"))), Pair("u", ArgValue(~uint64_t{0}))));
  EXPECT_EQ(Only(profile, "typed").gpu_ns, 0);
}

TEST_F(Annotations, CountArgumentsThatCannotBeKept) {
  MustStart(Injected());
  {
    RecordEvent scope("scope");
    for (int i = 0; i < 300; ++i) scope.AddArgs({{std::to_string(i), i}});
    scope.Detach();
    scope.AddArgs({{"late", 1}});
  }
  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "scope").args.size(), 256U);
  EXPECT_EQ(ReportOf(profile)["dropped_details"].integer, 45);
  EXPECT_TRUE(profile.incomplete());
}

TEST_F(Annotations, ObeyTheLevel) {
  Options options = Injected();
  options.level = 2;
  MustStart(options);
  for (const int level : {0, 1, 2, 3}) {
    EXPECT_EQ(RecordEvent::IsEnabled(level), level <= 2);
    STINT_SCOPE("scope", TracerEventType::UserDefined, level);
    RecordInstantEvent("instant", TracerEventType::UserDefined, level);
    PushEvent("pushed", TracerEventType::UserDefined, level);
    PopEvent();
  }
  const Profile profile = Stop();
  for (const char* name : {"scope", "instant", "pushed"}) EXPECT_EQ(profile.Scope(name).calls, 3U);
  EXPECT_FALSE(profile.incomplete());
}

TEST_F(Annotations, MoveWithoutEndingTwice) {
  MustStart(Injected());
  std::optional<RecordEvent> first("first");
  RecordEvent moved = std::move(*first);
  At(10);
  first.reset();
  At(20);
  moved = RecordEvent("second");
  At(25);
  moved.End();
  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "first").cpu_ns, 20);
  EXPECT_EQ(Only(profile, "second").cpu_ns, 5);
}

TEST_F(Annotations, InstantsTakeNoTimeEvenOnTheRealClock) {
  MustStart(Real());
  {
    STINT_SCOPE("outer");
    RecordInstantEvent("mark", {{"why", "because"}});
  }
  const Profile profile = Stop();
  EXPECT_TRUE(Only(profile, "mark").instant);
  EXPECT_EQ(Only(profile, "mark").cpu_ns, 0);
  EXPECT_EQ(ParentOf(Only(profile, "mark")), "outer");
  EXPECT_EQ(Only(profile, "outer").self_ns, Only(profile, "outer").cpu_ns);
}

TEST_F(Annotations, PushesAndPopsPairUpAcrossAStart) {
  PushEvent("before");
  MustStart(Injected());
  PushEvent("kept");
  PushEvent("too detailed", TracerEventType::UserDefined, 9);
  At(5);
  PopEvent();
  At(8);
  PopEvent();
  PopEvent();
  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "kept").cpu_ns, 8);
  EXPECT_EQ(Calls(profile), 1U);
  EXPECT_EQ(ReportOf(profile)["stray_pops"].integer, 0);
}

TEST_F(Annotations, GroupOperatorsByInputShape) {
  for (const Mode mode : {Mode::kTrace, Mode::kSummary}) {
    At(0);
    MustStart(Injected(mode));
    const auto multiply = [](const std::vector<int64_t>& dims, int64_t ns) {
      STINT_SCOPE("mul_1", TracerEventType::Operator);
      STINT_SCOPE("infer shape", TracerEventType::OperatorInner);
      RecordOpInfoSupplement("mul", {{"x", dims}, {"y", {3}}}, {{"fused", true}});
      At(InjectedNs() + ns);
    };
    multiply({9}, 1000);
    EnableOpInfoRecorder();
    multiply({2, 3}, 10);
    multiply({2, 3}, 20);
    multiply({}, 5);
    RecordOpInfoSupplement("alone", {});
    DisableOpInfoRecorder();
    multiply({9}, 1000);

    const Profile profile = Stop();
    const Json report = ReportOf(profile);
    ASSERT_EQ(report["shapes"].items.size(), 3U);
    EXPECT_EQ(report["shapes"].items[0]["input_shapes"].text, "x: [2, 3], y: [3]");
    EXPECT_EQ(report["shapes"].items[0]["total_ns"].integer, 30);
    EXPECT_EQ(report["shapes"].items[1]["input_shapes"].text, "x: [], y: [3]");
    EXPECT_THAT(profile.Report(), ContainsRegex(R"(mul +x: \[2, 3\], y: \[3\] +2 +30ns)"));
    if (mode == Mode::kTrace) {
      EXPECT_EQ(profile.Spans("mul_1")[1]->args.at("fused"), ArgValue(true));
    }
  }
}

TEST_F(Annotations, AnOperatorKeepsItsOwnDetails) {
  Options options = Injected();
  options.op_info = true;
  MustStart(options);
  const auto run = [](const char* type, int level, const std::function<void()>& inside) {
    STINT_SCOPE(type, TracerEventType::Operator, level);
    RecordOpInfoSupplement(type, {{"x", {1}}});
    inside();
  };
  run("while", 1, [&] { run("while", 1, [&] { run("too detailed", 2, [] { At(100); }); }); });
  {
    STINT_SCOPE("undescribed", TracerEventType::Operator);
    RecordOpInfoSupplement("too detailed", {}, {}, /*level=*/2);
  }
  const Json shapes = ReportOf(Stop())["shapes"];
  ASSERT_EQ(shapes.items.size(), 1U);
  EXPECT_EQ(shapes.items[0]["op_type"].text, "while");
  EXPECT_EQ(shapes.items[0]["calls"].integer, 2);
  EXPECT_EQ(shapes.items[0]["sum_ns"].integer, 200);
}

TEST_F(Annotations, ShapesThatVaryLeaveRoomForPaths) {
  Options options = Real(Mode::kSummary, "", 4);
  options.op_info = true;
  MustStart(options);
  PushEvent("root");
  for (int64_t i = 0; i < 20'000; ++i) {
    STINT_SCOPE("op", TracerEventType::Operator);
    RecordOpInfoSupplement("op", {{"x", {i}}});
  }
  { STINT_SCOPE("late"); }
  PopEvent();
  const Json report = ReportOf(Stop());
  EXPECT_EQ(report["tree"].items.size(), 3U);
  EXPECT_THAT(report["notices"].items.at(0).text, ::testing::HasSubstr("under the shapes (other)"));
}

TEST_F(Annotations, TrackMemoryForEachPlaceOverAllThreads) {
  MustStart(Injected(Mode::kTrace, dir_ / "memory.stint"));
  RecordMemEvent(nullptr, "cpu", 999);
  EnableMemoryRecorder();
  RecordMemEvent(nullptr, "cpu", 1024);
  std::thread([] { RecordMemEvent(nullptr, "cpu", 512); }).join();
  RecordMemEvent(nullptr, "cpu", 1024, TracerMemEventType::Free);
  RecordMemEvent(nullptr, "cpu", 100);
  RecordMemEvent(nullptr, "gpu:0", 1 << 20, TracerMemEventType::ReservedAllocate);
  DisableMemoryRecorder();

  const std::string text = Stop().Report();
  EXPECT_THAT(text, ContainsRegex("cpu +allocated +3 +1.60KiB +1 +1.00KiB +612B +1.50KiB"));
  EXPECT_THAT(text, ContainsRegex("gpu:0 +reserved +1 +1.00MiB +0 +0B +1.00MiB +1.00MiB"));
}

TEST_F(Annotations, ASpecialScopeAdoptsOnlyWhatBeginsWhileItIsOpen) {
  for (const Mode mode : {Mode::kRing, Mode::kSummary}) {
    Helper worker;
    MustStart(Real(mode));
    const auto work = [&worker](const char* name) { worker.Do([name] { STINT_SCOPE(name); }); };
    for (int round = 0; round < 2; ++round) {
      work("outside");
      STINT_SCOPE("run", TracerEventType::UserDefined, 1, EventRole::kSpecial);
      work("inside");
    }
    const Json report = ReportOf(Stop());
    EXPECT_EQ(report["tree"].Named("inside")["depth"].integer, 1);
    EXPECT_EQ(report["tree"].Named("inside")["calls"].integer, 2);
    EXPECT_EQ(report["tree"].Named("outside")["depth"].integer, 0);
    EXPECT_EQ(report["threads"].items[0]["tree"].Named("inside")["depth"].integer, 0);
  }
}

TEST_F(Annotations, NameThreadsAtAnyTime) {
  Helper idle;
  MustStart(Real());
  idle.Do([] { STINT_SCOPE("renamed later"); });
  idle.Do([] { SetThreadName("new name"); });
  std::thread([] {
    STINT_SCOPE("named by the system");
    pthread_setname_np(pthread_self(), "system name");
  }).join();
  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "renamed later").thread, "new name");
  EXPECT_EQ(Only(profile, "named by the system").thread, "system name");
}

TEST_F(Annotations, LeaveErrnoAlone) {
  MustStart(Real(Mode::kSummary, "", 1));
  errno = EDOM;
  for (int i = 0; i < 200'000; ++i) STINT_SCOPE("scope");
  EXPECT_EQ(errno, EDOM);
}

}  // namespace
}  // namespace stint::test
