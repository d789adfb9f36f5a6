// Thread states from the recorder to the report, with the clock and the kernel's counts scripted.

#include <optional>
#include <tuple>
#include <utility>

#include "record/states/thread_counters.h"
#include "record/states/watch_pace.h"
#include "stint/request.h"
#include "support/json.h"
#include "support/recording.h"
#include "support/shell.h"

namespace stint::test {
namespace {

using ::testing::HasSubstr;

constexpr int64_t kUs = 1000;
ThreadCounters scripted_counters;
int counter_reads = 0;
int64_t lost_in_next_read_us = 0;

void Compute(int64_t us, int64_t page_faults = 0) {
  At(InjectedNs() + us * kUs);
  if (scripted_counters.cpu_ns) *scripted_counters.cpu_ns += us * kUs;
  if (scripted_counters.usage) scripted_counters.usage->page_faults += page_faults;
}
void WaitForCore(int64_t us) {
  At(InjectedNs() + us * kUs);
  if (scripted_counters.run_queue_ns) *scripted_counters.run_queue_ns += us * kUs;
}
void Block(int64_t us) {
  At(InjectedNs() + us * kUs);
  if (scripted_counters.usage) ++scripted_counters.usage->waits;
}

using Split = std::tuple<int64_t, int64_t, int64_t, int64_t>;
// On the CPU, runnable and blocked in microseconds, and page faults. What is absent is -1.
template <typename Stats>
Split SplitOf(const Stats& stats) {
  return {stats.on_cpu_ns.value_or(-kUs) / kUs, stats.runnable_ns.value_or(-kUs) / kUs,
          stats.blocked_ns.value_or(-kUs) / kUs, stats.page_faults.value_or(-1)};
}
const Split kNotMeasured{-1, -1, -1, -1};

void PlayRequest(int64_t decode_us = 1000) {
  STINT_SCOPE("request");
  {
    STINT_SCOPE("decode");
    Compute(decode_us, /*page_faults=*/7);
    WaitForCore(500);
  }
  {
    STINT_SCOPE("look up");
    Block(3000);
    WaitForCore(200);
  }
  STINT_SCOPE("reply");
  Compute(50);
}

class Readings : public RecordingTest {
 protected:
  Readings() {
    scripted_counters = {0, 0, 0, ThreadCounters::Usage()};
    detail::InjectCounterSource([](const ThreadCounters& /*earlier*/) {
      ++counter_reads;
      scripted_counters.wall_ns = InjectedNs();
      const ThreadCounters counters = scripted_counters;
      WaitForCore(std::exchange(lost_in_next_read_us, 0));
      return counters;
    });
  }
  ~Readings() override { detail::InjectCounterSource(nullptr); }

  std::string Path(const std::string& name) const { return dir_.path() + "/" + name; }
  std::string Printed(const std::string& command) {
    const Result result = Shell(dir_, command);
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }
};

TEST(WatchPace, FollowsTheShortestRecentWait) {
  constexpr int64_t kMs = 1000 * kUs;
  WatchPace pace;
  EXPECT_EQ(pace.RestAfter(40 * kMs, 0), 10 * kMs);
  EXPECT_EQ(pace.RestAfter(2 * kMs, 5000 * kMs), kMs);
  EXPECT_EQ(pace.RestAfter(20 * kMs, 10'000 * kMs), kMs);
  EXPECT_EQ(pace.RestAfter(INT64_MAX, 20'000 * kMs), 5 * kMs);
  EXPECT_EQ(pace.RestAfter(INT64_MAX, 30'000 * kMs), INT64_MAX / 4);
}

TEST_F(Readings, SplitEachLongCall) {
  MustStart(Injected());
  PlayRequest();
  const Profile profile = Stop();
  EXPECT_EQ(SplitOf(Only(profile, "request")), Split(1050, 700, 3000, 7));
  EXPECT_EQ(SplitOf(Only(profile, "decode")), Split(1000, 500, 0, 7));
  EXPECT_EQ(SplitOf(Only(profile, "look up")), Split(0, 200, 3000, 0));
  EXPECT_EQ(SplitOf(Only(profile, "reply")), kNotMeasured);
  EXPECT_EQ(Only(profile, "request").wall_ns, 4750 * kUs);
  EXPECT_EQ(Only(profile, "request").cpu_ns, 4750 * kUs);
}

TEST_F(Readings, GiveACoreThatIsLostInOneToTheCodeThatRanBefore) {
  MustStart(Injected());
  {
    STINT_SCOPE("outer");
    {
      STINT_SCOPE("first");
      Compute(1000);
      lost_in_next_read_us = 4000;
    }
    Compute(300);
    lost_in_next_read_us = 100;
    STINT_SCOPE("second");
    Compute(500);
  }
  const Profile profile = Stop();
  EXPECT_EQ(SplitOf(Only(profile, "first")), Split(1000, 4000, 0, 0));
  EXPECT_EQ(SplitOf(Only(profile, "second")), Split(500, 0, 0, 0));
  EXPECT_EQ(Only(profile, "outer").self_ns, 400 * kUs);
}

TEST_F(Readings, TellAWokenWorkerWithoutACoreFromAQueue) {
  MustStart(Injected(Mode::kTrace, Path("run.stint")));
  for (int i = 0; i < 200; ++i) {
    const Request request("search");
    Block(10);
    if (i % 50 == 0) WaitForCore(3000);
    const WorkingOn work(request.id());
    STINT_SCOPE("parse");
    Compute(100);
  }
  Stop();
  const Json findings = Json::Parse(Printed("stint why run.stint --format json"))["findings"];
  ASSERT_EQ(findings.items.size(), 1U);
  EXPECT_EQ(findings.items[0]["cause"].text, "no_cpu");
  EXPECT_EQ(findings.items[0]["ns"].integer, 12'000 * kUs);
}

TEST_F(Readings, ReachTheFilesOfEveryMode) {
  for (const Mode mode : {Mode::kTrace, Mode::kRing, Mode::kSummary, Mode::kRingAndSummary}) {
    MustStart(Injected(mode, Path("run.stint")));
    PlayRequest();
    PlayRequest();
    EXPECT_EQ(SplitOf(Stop().Scope("request")), Split(2100, 1400, 6000, 14));
    const ScopeStats stored = Profile::Load(Path("run.stint")).Scope("request");
    EXPECT_EQ(SplitOf(stored), Split(2100, 1400, 6000, 14));
    EXPECT_EQ(stored.measured_calls, 2U);
    EXPECT_EQ(stored.measured_ns, stored.total_ns);
  }
}

TEST_F(Readings, AreInARingFileThatHasWrapped) {
  Options options = Injected(Mode::kRing);
  options.ring_file = Path("live.ring");
  options.memory_mb = 1;
  MustStart(options);
  {
    STINT_SCOPE("older than the ring");
    for (int i = 0; i < 10'000; ++i) PlayRequest();
  }
  const Json report = Json::Parse(Printed("stint report --format=json live.ring"));
  EXPECT_GT(report["overwritten"].integer, 0);
  EXPECT_FALSE(report["scopes"].Named("older than the ring").Has("on_cpu_ns"));
  const Json& row = report["scopes"].Named("look up");
  EXPECT_GE(row["measured_calls"].integer, row["calls"].integer - 1);
  EXPECT_EQ(row["blocked_ns"].integer, row["measured_calls"].integer * 3000 * kUs);
}

TEST_F(Readings, AreTakenOnceInEachPeriodHoweverManyScopesThereAre) {
  MustStart(Injected());
  {
    STINT_SCOPE("loop");
    counter_reads = 0;
    for (int i = 0; i < 1000; ++i) {
      STINT_SCOPE("short");
      Compute(10);
    }
  }
  EXPECT_EQ(counter_reads, 50);
  const Profile profile = Stop();
  EXPECT_EQ(SplitOf(profile.Scope("loop")), Split(10'000, 0, 0, 0));
  EXPECT_EQ(SplitOf(profile.Scope("short")), kNotMeasured);
  EXPECT_EQ(profile.Scope("short").total_ns, 10'000 * kUs);
}

TEST_F(Readings, BlameNoCallForTheWaitBeforeIt) {
  MustStart(Injected());
  for (const int64_t idle_us : {0, 5000, 120}) {
    Block(idle_us);
    STINT_SCOPE("work");
    Compute(1000);
  }
  EXPECT_EQ(SplitOf(Stop().Scope("work")), Split(3000, 0, 0, 0));
}

TEST_F(Readings, CountAsRunnableWhatAHypervisorOrAQuotaTook) {
  MustStart(Injected());
  {
    STINT_SCOPE("robbed");
    Compute(1000);
    At(InjectedNs() + 4000 * kUs);  // In neither the CPU's time nor the run queue's.
  }
  EXPECT_EQ(SplitOf(Stop().Scope("robbed")), Split(1000, 4000, 0, 0));
}

TEST_F(Readings, CountRecursionOnceAsTheTotalDoes) {
  MustStart(Injected());
  {
    STINT_SCOPE("walk");
    Compute(1000);
    STINT_SCOPE("walk");
    Block(2000);
  }
  const ScopeStats walk = Stop().Scope("walk");
  EXPECT_EQ(SplitOf(walk), Split(1000, 0, 2000, 0));
  EXPECT_EQ(walk.measured_ns, walk.total_ns);
}

TEST_F(Readings, LeaveOutACallThatLeftItsThread) {
  MustStart(Injected());
  RecordEvent away("away");
  Compute(1000);
  { STINT_SCOPE("inside"); }
  away.Detach();
  Compute(1000);
  away.End();
  EXPECT_EQ(SplitOf(Stop().Scope("away")), kNotMeasured);
}

TEST_F(Readings, AreNotTakenWhenTurnedOff) {
  Options options = Injected();
  options.thread_states = false;
  MustStart(options);
  counter_reads = 0;
  PlayRequest();
  EXPECT_EQ(counter_reads, 0);
  EXPECT_EQ(SplitOf(Stop().Scope("request")), kNotMeasured);
}

TEST_F(Readings, LeaveOutWhatTheSystemHidesAndSaySo) {
  const auto expect = [](const Split& split, const std::string& notice) {
    MustStart(Injected(Mode::kSummary));
    PlayRequest();
    const Profile profile = Stop();
    EXPECT_EQ(SplitOf(profile.Scope("request")), split);
    EXPECT_THAT(profile.Report(), HasSubstr(notice));
  };
  scripted_counters.usage.reset();
  expect({1050, 700, 3000, -1}, "Page faults were not counted");
  scripted_counters.usage = ThreadCounters::Usage();
  scripted_counters.run_queue_ns.reset();
  expect({1050, -1, -1, 7}, "Not all waits are split into runnable and blocked");
  scripted_counters.cpu_ns.reset();
  expect(kNotMeasured, "Time on the CPU was not measured");
}

TEST_F(Readings, AreInEachFormatOfReport) {
  MustStart(Injected(Mode::kTrace, Path("run.stint")));
  PlayRequest();
  Stop();
  EXPECT_EQ(Printed("stint report run.stint --view states --format csv --sort blocked --top 2"),
            "name,measured_calls,measured_ns,on_cpu_ns,runnable_ns,blocked_ns,page_faults,"
            "incomplete,dropped\n"
            "look up,1,3200000,0,200000,3000000,0,false,0\n"
            "request,1,4750000,1050000,700000,3000000,7,false,0\n");
  EXPECT_THAT(
      Printed("stint report run.stint"),
      ::testing::ContainsRegex("Long calls of +Calls +Time +On CPU +Runnable +Blocked +Page "
                               "faults\nrequest +1 +4.75ms +1.05ms +700us +3(.00)?ms +7\n"));
  const Json report = Json::Parse(Printed("stint report run.stint --format json"));
  EXPECT_EQ(report["scopes"].Named("decode")["on_cpu_ns"].integer, 1000 * kUs);
  EXPECT_EQ(report["tree"].Named("decode")["page_faults"].integer, 7);
  EXPECT_FALSE(report["scopes"].Named("reply").Has("on_cpu_ns"));
}

TEST_F(Readings, LetADiffCompareTimeOnTheCpu) {
  for (const int64_t decode_us : {1000, 2000}) {
    MustStart(Injected(Mode::kSummary, Path(std::to_string(decode_us) + ".stint")));
    PlayRequest(decode_us);
    Stop();
  }
  const Json diff =
      Json::Parse(Printed("stint diff 1000.stint 2000.stint --figure on_cpu --format json"));
  EXPECT_EQ(diff["scopes"].Named("request")["before"].number, 1050 * kUs);
  EXPECT_EQ(diff["scopes"].Named("request")["after"].number, 2050 * kUs);
  EXPECT_EQ(diff["scopes"].Named("look up")["after"].number, 0);

  const Result refused = Shell(
      dir_, "stint diff --figure on_cpu 1000.stint '" STINT_TEST_DATA "/version-1-events.stint'");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("has no time on the CPU to compare"));
}

}  // namespace
}  // namespace stint::test
