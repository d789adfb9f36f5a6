// ring+summary, and changes of the mode or the output while the program runs.

#include "production/change_test.h"

#include <fcntl.h>
#include <gflags/gflags.h>
#include <pthread.h>
#include <stint/metrics.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <list>

#include "support/sanitizers.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

INSTANTIATE_TEST_SUITE_P(, ChangeOfMode, ::testing::Combine(kModes, kModes));

TEST_F(Changes, TheEarlierJsonKeepsAnOpenScopeAsAParentAndNotAsACall) {
  Record("trace", "a.json");
  RecordEvent outer("outer", {{"tenant", "a"}});
  Timed("child", 1, 2);
  RecordEvent job("job", {{"tenant", "b"}});
  Timed("child", 3, 4);
  job.Detach();
  Record("trace", "b.json");
  job.End();
  outer.End();
  Set("mode", "off");
  EXPECT_EQ(MustRun("stint report a.json --by tenant --format csv | cut -d, -f1-2 | sort").out,
            "child,a\nchild,b\nname,by_tenant\n");
  const std::string report = MustRun("stint report a.json").out;
  EXPECT_THAT(report, HasSubstr("2 open scopes went on into the next recording"));
  EXPECT_THAT(report, Not(::testing::ContainsRegex("nfinished|ropped")));
}

TEST_P(ChangeOfMode, AnOpenScopeIsOneCallWhereItEndsWithItsWholeTime) {
  const auto [first_mode, second_mode] = GetParam();
  Record(first_mode, "a.stint");
  At(10);
  const int line = __LINE__ + 1;
  RecordEvent outer("outer");
  Timed("early", 20, 50);
  RecordEvent request("request");
  At(55);
  request.Detach();
  RecordEvent moved("moved");
  std::optional<RecordEvent> orphan;
  std::thread([&orphan] { orphan.emplace("orphan"); }).join();
  At(100);
  Record(second_mode, "b.stint");
  At(110);
  std::thread([&moved] { moved.End(); }).join();
  Timed("late", 120, 160);
  At(200);
  request.End();
  orphan.reset();
  outer.End();
  Set("mode", "off");

  ASSERT_THAT(dir_.Names(), ElementsAre("a.stint", "b.stint"));
  const Profile first = Loaded("a.stint");
  EXPECT_EQ(first.Scope("early").total_ns, 30);
  EXPECT_EQ(Accounted(first), 1U);
  EXPECT_FALSE(first.incomplete());
  EXPECT_THAT(first.Report(), HasSubstr("4 open scopes went on into the next recording"));

  const Profile second = Loaded("b.stint");
  EXPECT_EQ(Accounted(second), 5U);
  EXPECT_FALSE(second.incomplete());
  const auto times = [&second](const char* name) {
    return std::pair(second.Scope(name).total_ns, second.Scope(name).self_ns);
  };
  EXPECT_THAT(times("outer"), Pair(190, 190 - 30 - 5 - 55 - 40));
  EXPECT_THAT(times("request"), Pair(150, 5));
  EXPECT_THAT(times("moved"), Pair(55, 55));
  EXPECT_THAT(times("orphan"), Pair(145, 0));
  EXPECT_THAT(second.Report({ReportFormat::kText, ReportView::kTree}), HasSubstr("\n  late "));
  EXPECT_EQ(ReportOf("b.stint")["recording"]["mode"].text, second_mode);
  EXPECT_EQ(ReportOf("b.stint")["recording"]["duration_ns"].integer, 100);
  ReportOptions with_lines;
  with_lines.locations = true;
  EXPECT_THAT(Loaded("b.stint").Report(with_lines),
              HasSubstr("change_test.cc:" + std::to_string(line)));
}

TEST_P(ChangeOfMode, RingsThatWrapOnEitherSideCountEachScopeOnce) {
  const auto [first_mode, second_mode] = GetParam();
  Set("memory_mb", "1");
  Record(first_mode, "a.stint");
  RecordEvent outer("outer");
  for (int i = 0; i < 100'001; ++i) Timed("early", i, i + 1);
  Record(second_mode, "b.stint");
  Snapshot();  // It waits for the first to be written.
  for (int i = 200'000; i < 300'003; ++i) Timed("late", i, i + 1);
  outer.End();
  Set("mode", "off");
  EXPECT_EQ(Accounted(Loaded("a.stint")), 100'001U);
  EXPECT_EQ(Loaded("a.stint").Scope("late").calls, 0U);
  EXPECT_EQ(Accounted(Loaded("b.stint")), 100'004U);
  EXPECT_EQ(Loaded("b.stint").Scope("early").calls, 0U);
  EXPECT_EQ(Loaded("b.stint").Scope("outer").total_ns, 300'003);
}

// Returns how many bytes of its thread's stack the work took.
size_t StackTakenBy(const std::function<void()>& work) {
  constexpr char kUntouched = 0x5a;
  struct Call {
    const std::function<void()>& work;
    const char* top;
  } call{work, nullptr};
  std::vector<char> stack(1 << 20, kUntouched);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack.data(), stack.size());
  const auto life = [](void* shared) -> void* {
    static_cast<Call*>(shared)->top = static_cast<const char*>(__builtin_frame_address(0));
    static_cast<Call*>(shared)->work();
    return nullptr;
  };
  pthread_t thread{};
  pthread_create(&thread, &attributes, life, &call);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  const auto is_touched = [](char byte) { return byte != kUntouched; };
  return static_cast<size_t>(call.top - &*std::find_if(stack.begin(), stack.end(), is_touched));
}

TEST_F(Changes, TheyFitASmallStackWithRoomToSpare) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers make frames larger";
  const auto flags = [this] {
    Record("summary", "a.stint");
    Timed("scope", 0, 1);
    Record("ring", "b.stint");
    Set("memory_mb", "8");
    Set("memory_mb", "9");
  };
  const auto code = [] { MustStart(Injected()); };
  // The first call of each function goes through the loader, which saves all the CPU's registers.
  flags();
  code();
  Stop();
  EXPECT_LT(StackTakenBy(flags), 20U << 10);
  EXPECT_LT(StackTakenBy(code), 20U << 10);
  Stop();
}

TEST_F(Changes, AThreadIsOneThreadInAllItsRecordings) {
  Record("trace", "a.stint");
  Timed("scope", 0, 30);
  std::thread([] { Timed("other", 30, 40); }).join();
  At(100);
  Record("summary", "b.stint");
  Timed("scope", 100, 150);
  Set("mode", "off");
  for (const char* files : {"a.stint b.stint", "b.stint a.stint"}) {
    const Json report = ReportOf(std::string("--per-thread ") + files);
    const Json& threads = report["threads"];
    ASSERT_EQ(threads.items.size(), 2U) << files;
    EXPECT_EQ(threads.items[0]["calls"].integer, 2);
    EXPECT_EQ(threads.items[0]["scopes"].Named("scope")["total_ns"].integer, 80);
  }
}

TEST_F(Changes, AWindowFromTheStartHasTheScopesThatWereCarriedOver) {
  Record("trace", "a.stint");
  RecordEvent outer("outer");
  At(100);
  Record("trace", "b.stint");
  Timed("inner", 120, 150);
  At(200);
  outer.End();
  Set("mode", "off");
  for (const char* window : {"--from 0s", "--last 100ns", "--last 150ns", "--last 1h", "--to 1h"}) {
    EXPECT_THAT(CallsIn(std::string("b.stint ") + window),
                ElementsAre(Pair("inner", 1), Pair("outer", 1)))
        << window;
  }
  EXPECT_THAT(CallsIn("b.stint --from 1ns"), ElementsAre(Pair("inner", 1)));
  EXPECT_THAT(CallsIn("b.stint --last 99ns"), ElementsAre(Pair("inner", 1)));
}

TEST_F(Changes, AScopeKeepsItsArgumentsThroughManyRecordings) {
  Record("trace", "0.stint");
  At(5);
  RecordEvent outer("outer", {{"id", 7}});
  for (int i = 1; i <= 4; ++i) {
    Timed("inner", 100 * i, 100 * i + 30);
    Set("output", dir_ / (std::to_string(i) + (i == 4 ? ".json" : ".stint")));
    Set("mode", i % 2 == 0 ? "trace" : "ring");
  }
  Timed("inner", 500, 530);
  At(1005);
  outer.End();
  Set("mode", "off");
  const Json trace = Json::Parse(ReadFile(dir_ / "4.json"));
  const Json& events = trace["traceEvents"];
  EXPECT_EQ(events.Named("outer")["args"]["id"].integer, 7);
  EXPECT_GE(events.Named("outer")["ts"].number, 0);  // Viewers drop what lies before that.
  EXPECT_EQ(ReportOf("4.json")["scopes"].Named("outer")["self_ns"].integer, 1000 - 5 * 30);
}

TEST_F(Changes, AScopeThatNeverEndsIsUnfinishedOnlyInTheLast) {
  Record("summary", "a.stint");
  const RecordEvent stuck("stuck");
  Timed("work", 0, 10);
  Record("ring", "b.stint");
  At(70);
  Set("mode", "off");
  EXPECT_EQ(Loaded("a.stint").unfinished(), 0U);
  EXPECT_EQ(ReportOf("b.stint")["unfinished"].Named("stuck")["open_ns"].integer, 70);
}

TEST_F(Changes, TheRingFileAndTriggersGoOnThroughAChange) {
  Set("ring_file", dir_ / "ring");
  Set("trigger", "request:100ns");
  Set("dump_output", dir_ / "d.stint");
  Record("ring", "a.stint");
  RecordEvent request("request");
  request.Detach();
  Timed("before", 0, 10);
  Set("mode", "summary");
  Timed("after", 20, 30);
  EXPECT_THAT(CallsIn("ring"), ElementsAre(Pair("after", 1), Pair("before", 1)));
  At(101);
  request.End();
  ASSERT_TRUE(Appears("d.dump-000001.stint"));
  EXPECT_EQ(Calls(Loaded("d.dump-000001.stint")), 3U);
  EXPECT_EQ(Calls(Stop()), 2U);
}

// A pipe that nobody reads is as slow as output can get.
TEST_F(Changes, TheCallerDoesNotWaitForTheOutput) {
  MustRun(WithAwait(
      "mkfifo stuck; exec 3<>stuck; (timeout 1 cat /dev/zero >&3 || true)\n"
      "STINT_MODE=ring host scope:a set:stint_mode=summary scope:b set:stint_mode=ring scope:c "
      "'run:touch went_on' sleep:600000 2>&3 &\n"
      "await ls went_on"));
}

TEST_F(Changes, AnEndThatIsLostAfterOneCostsNoScopeThatItHandedOver) {
  // The collector falls behind, since it cannot print the first recording to a full pipe.
  std::array<int, 2> pipe_ends{};
  ASSERT_EQ(pipe(pipe_ends.data()), 0);
  std::string filling(static_cast<size_t>(fcntl(pipe_ends[1], F_GETPIPE_SZ)), 'x');
  ASSERT_GT(write(pipe_ends[1], filling.data(), filling.size()), 0);
  const int own_stderr = dup(STDERR_FILENO);
  dup2(pipe_ends[1], STDERR_FILENO);
  Set("memory_mb", "1");
  Set("mode", "summary");
  Timed("first", 0, 1);
  Record("trace", "a.stint");

  RecordEvent kept("kept");
  kept.Detach();
  std::list<RecordEvent> lost;
  for (int i = 0; i < 10; ++i) lost.emplace_back("lost").Detach();
  Set("output", dir_ / "b.stint");
  At(5);
  kept.End();
  for (int i = 0; i < 200'000; ++i) Timed("flood", 5, 5);
  lost.clear();
  EXPECT_GT(read(pipe_ends[0], filling.data(), filling.size()), 0);
  Set("mode", "off");
  dup2(own_stderr, STDERR_FILENO);
  for (const int descriptor : {own_stderr, pipe_ends[0], pipe_ends[1]}) close(descriptor);

  EXPECT_EQ(Loaded("a.stint").dropped(), 0U);
  EXPECT_EQ(Loaded("b.stint").Scope("kept").sum_ns, 4);
  EXPECT_LT(Loaded("b.stint").Scope("lost").calls, 10U);
  EXPECT_EQ(Accounted(Loaded("b.stint")), 200'011U);
}

TEST_F(Changes, AThousandUnderFourBusyThreadsPutEveryScopeInExactlyOneRecording) {
  constexpr int kChanges = kIsSanitized ? 100 : 1000;
  detail::InjectClock(nullptr);
  Record("summary", "0.stint");
  std::atomic<bool> is_done{false};
  std::atomic<uint64_t> produced{0};
  std::list<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      STINT_SCOPE("thread");
      for (++produced; !is_done; produced += 103) {
        STINT_SCOPE("round", {{"number", 1}});
        RecordEvent detached("detached");
        detached.Detach();
        for (int leaf = 0; leaf < 100; ++leaf) STINT_SCOPE("leaf");
        RecordInstantEvent("instant");
        if (produced % 16 == 0) std::this_thread::yield();
      }
    });
  }
  const std::array<const char*, 5> modes = {"ring", "trace", "ring+summary", "summary", "trace"};
  for (size_t change = 1; change <= kChanges; ++change) {
    change % 2 == 0 ? Set("mode", modes[change / 2 % modes.size()])
                    : Set("output", dir_ / (std::to_string(change) + ".stint"));
    if (change % 8 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  is_done = true;
  for (std::thread& thread : threads) thread.join();
  Set("mode", "off");

  uint64_t accounted = 0;
  for (const std::string& name : dir_.Names()) {
    const Profile profile = Loaded(name);
    ASSERT_EQ(profile.unfinished(), 0U) << name;
    accounted += Accounted(profile);
  }
  EXPECT_EQ(accounted, produced);
}

using RingAndSummary = ProductionTest;

TEST_F(RingAndSummary, HasExactStatisticsOfTheWholeRunAndTheLatestEvents) {
  Options options = Injected(Mode::kRingAndSummary, dir_ / "run.stint");
  options.memory_mb = 1;
  options.ring_file = dir_ / "ring";
  options.trigger = "request:1us";
  options.dump_output = dir_ / "d.stint";
  MustStart(options);
  Timed("request", 0, 900);
  for (int64_t i = 1; i <= 200'000; ++i) Timed("request", 1000 * i, 1000 * i + 10);
  Timed("request", 300'000'000, 300'002'000);
  EXPECT_EQ(MetricsArena::Get()->GetScope("request").value().count, 200'002U);
  EXPECT_EQ(Accounted(Profile::Load(dir_ / "ring")), 200'002U);
  ASSERT_TRUE(Dump(dir_ / "now.stint").ok());
  const Profile snapshot = Snapshot();
  const Profile stopped = Stop();

  for (const Profile& profile :
       {snapshot, stopped, Profile::Load(dir_ / "now.stint"), Profile::Load(dir_ / "run.stint")}) {
    EXPECT_EQ(profile.Scope("request").calls, 200'002U);
    EXPECT_EQ(profile.Scope("request").total_ns, 900 + 200'000 * 10 + 2000);
    EXPECT_EQ(profile.dropped(), 0U);
    EXPECT_FALSE(profile.incomplete());
    EXPECT_GT(profile.Spans().size(), 20'000U);
    EXPECT_LT(profile.Spans().size(), 50'000U);
    EXPECT_EQ(profile.Spans().back().begin_ns, 300'000'000);
  }
  EXPECT_EQ(ReportOf("run.stint")["recording"]["mode"].text, "ring+summary");
  EXPECT_THAT(Profile::Load(dir_ / "d.dump-000001.stint").Report(), HasSubstr("took 2.00us"));
}

TEST_F(RingAndSummary, DropsNothingUnderLoadWhileItIsDumped) {
  constexpr uint64_t kScopes = kIsSanitized ? 200'000 : 2'000'000;
  MustStart(Real(Mode::kRingAndSummary, "", 24));
  std::list<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([] {
      for (uint64_t count = 0; count < kScopes; ++count) STINT_SCOPE("scope");
    });
  }
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(Dump(dir_ / "now.stint").ok());
  for (std::thread& thread : threads) thread.join();
  const Profile profile = Stop();
  EXPECT_EQ(profile.Scope("scope").calls, 4 * kScopes);
  EXPECT_THAT(profile.Report(), Not(HasSubstr("Incomplete")));
}

TEST_F(RingAndSummary, AKilledProcessLeavesItsStatistics) {
  Run("STINT_MODE=ring+summary STINT_OUTPUT=a.stint host many:5 sleep:1500 kill");
  EXPECT_THAT(CallsIn("a.stint.partial"), ElementsAre(Pair("many", 5)));
}

}  // namespace
}  // namespace stint::test
