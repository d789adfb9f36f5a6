#include <atomic>

#include "production/production_test.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Trigger : public ProductionTest {
 protected:
  Options Watching(const std::string& triggers, const std::string& interval = "10s") {
    Options options = Injected(Mode::kRing);
    options.trigger = triggers;
    options.dump_output = dir_ / "r.stint";
    options.dump_interval = interval;
    SetThreadName("main");
    return options;
  }

  static std::string Name(int number) { return "r.dump-00000" + std::to_string(number) + ".stint"; }

  Profile Dumped(int number) {
    EXPECT_TRUE(Appears(Name(number)));
    return Profile::Load(dir_ / Name(number));
  }

  // The begin of each scope that is marked.
  static std::vector<int64_t> Culprits(const Profile& profile) {
    std::vector<int64_t> begins;
    for (const Span& span : profile.Spans()) {
      if (span.args.count("stint_culprit") != 0) begins.push_back(span.begin_ns);
    }
    return begins;
  }
};

TEST_F(Trigger, TheDumpHasWhatLedUpToTheSlowScopeAndMarksIt) {
  MustStart(Watching("request:100ns"));
  Timed("request", 0, 100);
  Timed("unwatched", 100, 900);
  At(1000);
  RecordEvent slow("request", {{"id", 2}});
  Timed("query", 1010, 1100);
  At(1101);
  slow.End();
  Timed("request", 1200, 1210);
  const Profile whole = Stop();

  EXPECT_THAT(dir_.Names(), ElementsAre(Name(1)));
  EXPECT_EQ(ModeOf(Name(1)), 0600);
  const Profile dump = Dumped(1);
  EXPECT_THAT(Culprits(dump), ElementsAre(1000));
  EXPECT_EQ(Only(dump, "query").parent->args.at("id"), ArgValue(int64_t{2}));
  EXPECT_EQ(dump.Scope("unwatched").calls, 1U);
  EXPECT_THAT(MustRun("stint report " + Name(1)).out,
              HasSubstr("Saved by a trigger: \"request\" on thread \"main\" took 101ns, over its "
                        "limit of 100ns, with id=2."));
  EXPECT_THAT(MustRun("stint export -o - " + Name(1)).out, HasSubstr("\"stint_culprit\":true"));
  EXPECT_THAT(Culprits(whole), IsEmpty());
}

TEST_F(Trigger, TheMessageHasTheScopesAroundAndTheirArguments) {
  MustStart(Watching("query:100ns"));
  RecordEvent request("request", {{"tenant", "t7"}});
  Timed("query", 0, 101);
  request.End();
  Stop();
  EXPECT_THAT(Dumped(1).Report(), HasSubstr("over its limit of 100ns, in request (tenant=t7)."));
}

TEST_F(Trigger, ScopesWithinTheirLimitLeaveNothing) {
  MustStart(Watching("a:100ns,b:1us"));
  Timed("a", 0, 100);
  Timed("b", 100, 1100);
  const RecordEvent open("b");
  At(2100);
  Stop();
  EXPECT_THAT(dir_.Names(), IsEmpty());
}

TEST_F(Trigger, AHangIsDumpedOnceWhileItLastsThoughTheRingHasLostItsBegin) {
  Options options = Watching("request:1ms", "0s");
  options.memory_mb = 1;
  MustStart(options);
  At(5);
  RecordEvent hung("request");
  for (int i = 0; i < 200'000; ++i) Timed("spin", 10 + i, 11 + i);
  At(3'000'005);
  const Profile dump = Dumped(1);
  EXPECT_THAT(Culprits(dump), ElementsAre(5));
  EXPECT_TRUE(Only(dump, "request").unfinished);
  EXPECT_THAT(dump.Report(), HasSubstr("was still open after 3.00ms, over its limit of 1.00ms"));
  hung.End();
  Stop();
  EXPECT_THAT(dir_.Names(), ElementsAre(Name(1)));
}

TEST_F(Trigger, DumpsAreSpacedOutAndTheNextSaysHowManyScopesGotNone) {
  MustStart(Watching("slow:10ns", "1ms"));
  Timed("slow", 0, 20);
  Dumped(1);
  Timed("slow", 100, 130);
  Timed("slow", 200, 230);
  Timed("slow", 1'000'000, 1'000'099);
  Stop();
  EXPECT_THAT(dir_.Names(), ElementsAre(Name(1), Name(2)));
  EXPECT_THAT(Culprits(Dumped(2)), ElementsAre(1'000'000));
  EXPECT_THAT(Dumped(2).Report(), HasSubstr("2 other scopes ran over since the dump before"));
}

TEST_F(Trigger, AHangThatComesTooSoonAfterADumpWaitsItsTurn) {
  MustStart(Watching("slow:10ns", "1ms"));
  Timed("slow", 0, 20);
  Dumped(1);
  const RecordEvent hung("slow");
  At(500);
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  EXPECT_THAT(dir_.Names(), ElementsAre(Name(1)));
  At(1'000'020);
  EXPECT_THAT(Culprits(Dumped(2)), ElementsAre(20));
}

TEST_F(Trigger, OnlyTheLatestDumpsAreKeptAcrossRecordings) {
  WriteFile(dir_ / "r.7.stint", "not a dump");
  for (int run = 0; run < 5; ++run) {
    Options options = Watching("slow:10ns");
    options.dump_files = 2;
    At(0);
    MustStart(options);
    Timed("slow", 0, 20);
    Stop();
  }
  EXPECT_THAT(dir_.Names(), ElementsAre("r.7.stint", Name(4), Name(5)));
}

TEST_F(Trigger, AScopeIsJudgedByItsTrueTimeHoweverItEnds) {
  using Ending = std::function<void(RecordEvent&, int64_t)>;
  const auto elsewhere = [](RecordEvent& scope, int64_t end_ns) {
    At(end_ns);
    std::thread([&scope] { scope.End(); }).join();
  };
  const std::vector<Ending> endings = {elsewhere,
                                       [&](RecordEvent& scope, int64_t end_ns) {
                                         scope.Detach();
                                         elsewhere(scope, end_ns);
                                       },
                                       [](RecordEvent& scope, int64_t end_ns) {
                                         const RecordEvent newer("newer");
                                         At(end_ns);
                                         scope.End();
                                       }};
  int dumps = 0;
  for (const Ending& end : endings) {
    for (const int64_t duration_ns : {100, 101}) {
      At(7);
      MustStart(Watching("scope:100ns"));
      RecordEvent scope("scope");
      end(scope, 7 + duration_ns);
      At(5000);
      Stop();
      dumps += duration_ns > 100 ? 1 : 0;
      ASSERT_EQ(dir_.Names().size(), static_cast<size_t>(dumps)) << duration_ns;
    }
    EXPECT_THAT(Culprits(Dumped(dumps)), ElementsAre(7));
    EXPECT_THAT(Dumped(dumps).Report(), HasSubstr("took 101ns"));
  }
}

TEST_F(Trigger, ANameThatFindsTheTableFullIsWatchedToo) {
  Options options = Watching("latecomer:10ns");
  options.memory_mb = 1;
  MustStart(options);
  for (int i = 0; i < 2000; ++i) Timed("name " + std::to_string(i), 0, 0);
  Timed("latecomer", 10, 20);
  Timed("latecomer", 30, 41);
  Stop();
  EXPECT_THAT(Culprits(Dumped(1)), ElementsAre(30));
}

TEST_F(Trigger, ACallSetsAndClearsOneWhileTheRingRuns) {
  const std::string name = "aten::mm, 2x\\";
  MustStart(Watching("", "0s"));
  Timed(name, 0, 500);
  At(600);
  ASSERT_TRUE(SetTrigger(name, std::chrono::nanoseconds(50)).ok());
  Timed(name, 600, 651);
  EXPECT_THAT(Culprits(Dumped(1)), ElementsAre(600));
  ClearTrigger(name);
  Timed(name, 700, 900);
  Stop();
  EXPECT_THAT(dir_.Names(), ElementsAre(Name(1)));
  EXPECT_THAT(SetTrigger("a", std::chrono::seconds(-1)).message(), HasSubstr("negative"));
}

TEST_F(Trigger, BadValuesAreRefusedByName) {
  for (const char* text :
       {"request", "request:20", "request:-1ms", ":1s", "a:1s,", "a:1e3ms", "a:9999999999h"}) {
    EXPECT_THAT(Start(Watching(text)).message(), HasSubstr("Options::trigger cannot be")) << text;
  }
  EXPECT_TRUE(Start(Watching("a:1.5s, b c:.5 ms")).ok());
}

TEST_F(Trigger, AFolderThatIsMissingGetsAWarningAndTheHostGoesOn) {
  EXPECT_THAT(
      MustRun("host --stint_trigger=a:1ms --stint_dump_output=no/r.stint push:a sleep:5 pop").err,
      HasSubstr("a trigger could not save the ring: cannot create"));
}

TEST_F(Trigger, WhatCannotBeDumpedIsSaidInTimeAndAtTheEnd) {
  EXPECT_THAT(MustRun("STINT_TRIGGER=a:1s STINT_DUMP_OUTPUT=no/r.stint host").err,
              HasSubstr("triggers will not be able to save the ring"));
  EXPECT_THAT(
      MustRun("STINT_DUMP_INTERVAL=1h STINT_TRIGGER=a:1ms host push:a sleep:2 pop "
              "'run:until [ -e ring.dump-000001.stint ]; do sleep 0.01; done' push:a sleep:2 pop")
          .err,
      HasSubstr("1 slow scope came too soon after the last dump"));
}

TEST_F(Trigger, WorksUnderStintRun) {
  EXPECT_THAT(
      MustRun("STINT_TRIGGER=a:1ms STINT_ROTATE_MB=1 stint run -- host push:a sleep:2 pop").err,
      HasSubstr("stint run ignores STINT_ROTATE_MB"));
  EXPECT_THAT(dir_.Names(), ElementsAre("ring.dump-000001.stint"));
}

TEST_F(Trigger, TheExampleCatchesItsSlowRequest) {
  MustRun(
      WithAwait("server --seconds=600 --workers=1 --slow_every=500 --stint_trigger=request:45ms &\n"
                "await ls ring.dump-000001.stint"));
  EXPECT_EQ(Culprits(Profile::Load(dir_ / "ring.dump-000001.stint")).size(), 1U);
}

// A 16 MiB ring is partly borrowed and partly copied.
TEST_F(Trigger, ADumpUnderLoadIsWholeAndLeavesTheCountsRight) {
  MustStart(Real(Mode::kRing, "", 16));
  std::atomic<bool> is_done{false};
  std::atomic<uint64_t> produced{0};
  std::thread writer([&] {
    for (uint64_t count = 0; !is_done; produced = ++count)
      STINT_SCOPE(count % 2 == 0 ? "even" : "odd");
  });
  ASSERT_TRUE(Eventually([&produced] { return produced > 1'300'000; }));
  const uint64_t before = produced;
  ASSERT_TRUE(Dump(dir_ / "now.stint").ok());
  is_done = true;
  writer.join();
  const Profile dump = Profile::Load(dir_ / "now.stint");
  EXPECT_EQ(ModeOf("now.stint"), 0600);
  EXPECT_GE(Accounted(dump), before);
  EXPECT_GT(Calls(dump), 500'000U);
  EXPECT_NEAR(static_cast<double>(dump.Scope("even").calls),
              static_cast<double>(dump.Scope("odd").calls), 1);
  EXPECT_EQ(Accounted(Stop()), produced);
  EXPECT_THAT(Dump(dir_ / "late.stint").message(), HasSubstr("no recording is running"));
}

}  // namespace
}  // namespace stint::test
