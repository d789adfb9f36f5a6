#include <gflags/gflags.h>
#include <stint/request.h>
#include <stint/testing/fake_clock.h>
#include <stint/testing/scope_matchers.h>

#include <atomic>
#include <cstring>
#include <sstream>
#include <type_traits>
#include <vector>

#include "production/production_test.h"

namespace stint::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

static_assert(sizeof(RequestId) == 8 && std::is_trivially_copyable_v<RequestId>);
static_assert(!std::is_copy_constructible_v<Request> &&
              std::is_nothrow_move_constructible_v<Request>);

class Requests : public ProductionTest {
 protected:
  // Each row as "PATH calls total self".
  static std::vector<std::string> TreeIn(const Json& report) {
    std::vector<std::string> rows;
    std::vector<std::string> path;
    for (const Json& row : report["tree"].items) {
      path.resize(static_cast<size_t>(row["depth"].integer));
      path.push_back((path.empty() ? "" : path.back() + "/") + row["name"].text);
      std::ostringstream text;
      text << path.back() << ' ' << row["calls"].integer << ' ' << row["total_ns"].integer << ' '
           << row["self_ns"].integer;
      rows.push_back(text.str());
    }
    return rows;
  }
  static std::vector<std::string> TreeOfAll(const Profile& profile) {
    return TreeIn(Json::Parse(profile.Report({ReportFormat::kJson})));
  }

  // The helper works from `from_ns` to `to_ns`, all but the first 10 ns in a scope.
  template <typename Ids>
  void Work(const Ids& ids, const std::string& scope, int64_t from_ns, int64_t to_ns) {
    helper_.Do([&] {
      At(from_ns);
      const WorkingOn work(ids);
      Timed(scope, from_ns + 10, to_ns);
    });
  }

  // The helper records first, so its records are read before the request's begin.
  void ServeOne() {
    helper_.Do([] { Timed("warm up", 0, 5); });
    At(100);
    Request request("search", {{"tenant", "t7"}});
    Work(request.id(), "parse", 130, 200);
    At(250);
    {
      const WorkingOn work(request.id());
      Timed("reply", 250, 300);
    }
    At(305);
  }
  static auto IsTreeOfOne() {
    return UnorderedElementsAre("search 1 205 10", "search/(queued) 1 85 0", "search/parse 1 60 60",
                                "search/reply 1 50 50", "warm up 1 5 5");
  }

  Helper helper_;
};

TEST_F(Requests, ScopesAppearUnderTheRequestInEveryModeAndInItsFile) {
  for (const Mode mode : {Mode::kTrace, Mode::kRing, Mode::kSummary, Mode::kRingAndSummary}) {
    SCOPED_TRACE(static_cast<int>(mode));
    At(0);
    MustStart(Injected(mode, dir_ / "run.stint"));
    ServeOne();
    const Profile profile = Stop();
    EXPECT_THAT(TreeOfAll(profile), IsTreeOfOne());
    EXPECT_THAT(TreeIn(ReportOf("run.stint")), IsTreeOfOne());
    EXPECT_EQ(profile.Scope("search").calls, 1U);
    EXPECT_EQ(profile.Scope("working on search").calls, 0U);
    EXPECT_FALSE(profile.incomplete());
  }
}

TEST_F(Requests, MatchersSeeTheNestingAndLateArguments) {
  using namespace ::stint::testing;
  MustStart(Injected());
  Request first("search", {{"tenant", "a"}});
  Request second("search", {{"tenant", "b"}});
  Work(second.id(), "parse", 10, 30);
  helper_.Do([&] {
    second.AddArgs({{"status", 200}});
    second.End();
  });
  first.End();
  const Profile profile = Stop();
  EXPECT_THAT(profile, HasScope("parse", AllOf(ChildOf("search"), Inside("search"))));
  EXPECT_THAT(profile, ScopeCalls("search", 2));
  const Span& request = *Only(profile, "parse").parent;
  EXPECT_THAT(request, AllOf(WithArg("tenant", "b"), WithArg("status", 200),
                             WithArg("stint_queued_ns", 10)));
  EXPECT_EQ(request.self_ns, 10);
  EXPECT_EQ(profile.Spans().size(), 3U);
}

TEST_F(Requests, ItIsNotQueueingWhileAnyThreadWorksOnIt) {
  MustStart(Injected(Mode::kSummary));
  Request request("fan out");
  At(10);
  WorkingOn work(request.id());
  Work(request.id(), "shard", 20, 50);
  At(70);
  work.End();
  Work(request.id(), "merge", 100, 120);
  request.End();
  EXPECT_EQ(Stop().Scope("(queued)").total_ns, 40);
}

TEST_F(Requests, ABatchCountsOnceAndNoneOfItsRequestsIsQueueing) {
  MustStart(Injected());
  std::vector<Request> requests(500);
  std::vector<RequestId> ids = {RequestId()};
  for (Request& request : requests) ids.push_back((request = Request("infer")).id());
  ids.push_back(ids[1]);
  Work(ids, "forward", 30, 100);
  requests.clear();
  const Profile profile = Stop();
  EXPECT_THAT(TreeOfAll(profile), ElementsAre("infer 500 50000 10", "infer/(queued) 500 15000 0",
                                              "infer/forward 1 60 60"));
  EXPECT_EQ(ParentOf(Only(profile, "forward")), "infer");

  ASSERT_TRUE(profile.Save(dir_ / "batch.json").ok());
  const Json trace = Json::Parse(ReadFile(dir_ / "batch.json"));
  EXPECT_EQ(trace["traceEvents"].Where("ph", "f").size(), 500U);
}

TEST_F(Requests, WorkRepeatsTheArgumentsThatFitAndThatABatchShares) {
  MustStart(Injected());
  Request first("infer", {{"model", "m"}, {"body", std::string(300, 'x')}, {"tenant", "a"}});
  const Request second("infer", {{"tenant", "b"}, {"model", "m"}});
  first.AddArgs({{"tenant", 7}, {"rate", 0.5}, {"is_new", true}});
  Work(first.id(), "alone", 0, 10);
  Work(std::vector{first.id(), second.id()}, "together", 10, 20);
  ASSERT_TRUE(Stop().Save(dir_ / "out.json").ok());
  const Json trace = Json::Parse(ReadFile(dir_ / "out.json"));
  const std::vector<const Json*> work = trace["traceEvents"].Where("name", "working on infer");
  ASSERT_EQ(work.size(), 2U);
  const Json& alone = (*work[0])["args"];
  EXPECT_EQ(alone["model"].text, "m");
  EXPECT_EQ(alone["tenant"].integer, 7);
  EXPECT_EQ(alone["rate"].number, 0.5);
  EXPECT_TRUE(alone["is_new"].truth);
  EXPECT_FALSE(alone.Has("body"));
  EXPECT_EQ((*work[1])["args"]["model"].text, "m");
  EXPECT_FALSE((*work[1])["args"].Has("tenant"));
}

TEST_F(Requests, AKeyIsLookedUpOnTheRequestLast) {
  for (const Mode mode : {Mode::kSummary, Mode::kTrace}) {
    At(0);
    Options options = Injected(mode, dir_ / "run.stint");
    options.by = "tenant";
    MustStart(options);
    Request first("search", {{"tenant", "a"}});
    Request second("search", {{"tenant", "b"}});
    Work(first.id(), "parse", 0, 30);
    Work(second.id(), "parse", 30, 100);
    {
      STINT_SCOPE("loop", {{"tenant", "pool"}});
      const WorkingOn work(first.id());
      Timed("flush", 100, 105);
    }
    second.AddArgs({{"status", 500}});
    first.End();
    second.End();
    std::vector<std::string> rows;
    for (const ScopeStats& row : Stop().Scopes())
      rows.push_back(row.name + " " + row.by.at("tenant") + " " + std::to_string(row.self_ns));
    EXPECT_THAT(rows, ::testing::IsSupersetOf({"search a 10", "search b 10", "parse a 20",
                                               "parse b 60", "flush pool 5"}));
  }
  EXPECT_THAT(
      TreeIn(ReportOf("run.stint --where status=500")),
      UnorderedElementsAre("search 1 105 10", "search/parse 1 60 60", "search/(queued) 1 35 0"));
}

TEST_F(Requests, WorkNeverTakesTheValuesOfEarlierWorkFromAScopeThatOutlivedIt) {
  for (const Mode mode : {Mode::kSummary, Mode::kTrace}) {
    At(0);
    Options options = Injected(mode, dir_ / "run.stint");
    options.by = "tenant";
    MustStart(options);
    {
      const Request first("search", {{"tenant", "a"}});
      const Request second("search", {{"tenant", "b"}});
      WorkingOn work(first.id());
      STINT_SCOPE("outlives");
      work.End();
      Work(second.id(), "parse", 0, 30);
    }
    std::vector<std::string> rows;
    for (const ScopeStats& row : Stop().Scopes())
      rows.push_back(row.name + " " + row.by.at("tenant"));
    EXPECT_THAT(rows, ::testing::IsSupersetOf({"outlives a", "parse b"}));
  }
}

TEST_F(Requests, AnIdThatNamesNoOpenRequestLeavesScopesWhereTheyAre) {
  const Request unrecorded("unrecorded");
  EXPECT_EQ(unrecorded.id(), RequestId());
  MustStart(Injected());
  Request earlier("earlier");
  Stop();

  MustStart(Injected());
  const RequestId ended = Request("ended").id();
  Request heir("heir");  // It takes the ended one's place.
  RequestId noise;
  std::memset(static_cast<void*>(&noise), 0xAB, sizeof noise);
  int64_t now_ns = 0;
  for (const RequestId id : {unrecorded.id(), earlier.id(), ended, noise}) {
    Work(id, "stray", now_ns, now_ns + 20);
    now_ns += 20;
  }
  earlier.AddArgs({{"late", true}});
  earlier.End();
  heir.End();
  EXPECT_THAT(TreeOfAll(Stop()), ElementsAre("heir 1 80 0", "heir/(queued) 1 80 0", "stray 4 40 40",
                                             "ended 1 0 0", "ended/(queued) 1 0 0"));
}

TEST_F(Requests, OneMayBeginInsideWorkOnAnotherOrOnOneOfItsName) {
  MustStart(Injected());
  Request page("page");
  WorkingOn work(page.id());
  Request call("call");
  Request frame("page");
  work.End();
  Work(call.id(), "send", 0, 20);
  Work(frame.id(), "draw", 20, 50);
  for (Request* request : {&call, &frame, &page}) request->End();
  const Profile profile = Stop();
  EXPECT_THAT(TreeOfAll(profile),
              AllOf(Contains("page/call/send 1 10 10"), Contains("page/draw 1 20 20")));
  EXPECT_EQ(ParentOf(*Only(profile, "send").parent), "page");
  EXPECT_EQ(ParentOf(*Only(profile, "draw").parent), "page");
}

TEST_F(Requests, WorkKeepsARowOfItsOwnUntilARequestOfItsNameHasFinished) {
  MustStart(Injected(Mode::kSummary));
  const Request request("search");
  Work(request.id(), "parse", 0, 30);
  EXPECT_THAT(TreeOfAll(Stop()),
              ElementsAre("working on search 1 30 10", "working on search/parse 1 20 20"));
}

TEST_F(Requests, ALongNameIsCutAlikeForTheRequestAndTheWork) {
  MustStart(Injected());
  Request request(std::string(1000, 'n'));
  Work(request.id(), "parse", 0, 30);
  request.End();
  EXPECT_THAT(TreeOfAll(Stop()), Contains(std::string(120, 'n') + "...[cut]/parse 1 20 20"));
}

TEST_F(Requests, OneOutlivesItsBeginInARing) {
  Options options = Injected(Mode::kRing);
  options.memory_mb = 1;
  MustStart(options);
  Request request("search", {{"tenant", "t7"}});
  for (int count = 0; count < 200'000; ++count) STINT_SCOPE("filler");
  Work(request.id(), "parse", 100, 130);
  request.End();
  const Profile profile = Stop();
  EXPECT_GT(profile.dropped(), 0U);
  EXPECT_THAT(TreeOfAll(profile),
              AllOf(Contains("search/parse 1 20 20"), Contains("search/(queued) 1 100 0")));
  EXPECT_EQ(Only(profile, "parse").parent->args.at("tenant"), ArgValue(std::string("t7")));
}

TEST_F(Requests, OneGoesOnAcrossAChangeOfMode) {
  const auto set = [](const char* flag, const std::string& value) {
    ASSERT_NE(gflags::SetCommandLineOption(flag, value.c_str()), "");
  };
  detail::InjectClock(&InjectedNs);
  set("stint_output", dir_ / "before.stint");
  set("stint_mode", "trace");
  Request request("search");
  At(20);
  WorkingOn work(request.id());
  set("stint_output", dir_ / "after.stint");
  set("stint_mode", "summary");
  Timed("parse", 20, 50);
  work.End();
  Work(request.id(), "reply", 60, 100);
  request.End();
  set("stint_mode", "off");
  set("stint_output", "");
  detail::InjectClock(nullptr);
  EXPECT_THAT(TreeIn(ReportOf("after.stint")),
              UnorderedElementsAre("search 1 100 10", "search/(queued) 1 30 0",
                                   "search/parse 1 30 30", "search/reply 1 30 30"));
}

TEST_F(Requests, PastTheMostThatMayBeOpenOneHasNoIdAndIsCounted) {
  Options options = Injected(Mode::kSummary);
  options.memory_mb = 16;
  MustStart(options);
  std::vector<Request> open(16384);
  for (Request& request : open) request = Request("open");
  EXPECT_NE(open.back().id(), RequestId());
  EXPECT_FALSE(Snapshot().incomplete());
  EXPECT_EQ(Request("extra").id(), RequestId());
  open.pop_back();
  EXPECT_NE(Request("extra").id(), RequestId());
  EXPECT_TRUE(Stop().incomplete());
}

TEST_F(Requests, ATriggerCountsTheTimeInQueues) {
  Options options = Injected(Mode::kRing);
  options.trigger = "search:200ns";
  options.dump_output = dir_ / "r.stint";
  MustStart(options);
  ServeOne();
  Stop();
  const Profile dump = Profile::Load(dir_ / "r.dump-000001.stint");
  EXPECT_THAT(Only(dump, "search").args, Contains(Key("stint_culprit")));
}

TEST_F(Requests, AChromeTraceHasTheArrowsAndIsReadBackTheSame) {
  MustStart(Injected(Mode::kTrace, dir_ / "run.json"));
  ServeOne();
  Stop();
  const Json trace = Json::Parse(ReadFile(dir_ / "run.json"));
  const Json& events = trace["traceEvents"];
  const Json& mark = events.Named("begin search");
  const std::vector<const Json*> work = events.Where("name", "working on search");
  ASSERT_EQ(work.size(), 2U);
  const bool is_helper_first = (*work[0])["tid"].integer != mark["tid"].integer;
  for (const auto& [phase, slice] : {std::pair("s", &mark),
                                     {"t", work[is_helper_first ? 0 : 1]},
                                     {"f", work[is_helper_first ? 1 : 0]}}) {
    ASSERT_EQ(events.Where("ph", phase).size(), 1U) << phase;
    const Json& point = *events.Where("ph", phase)[0];
    EXPECT_EQ(point["id"].text, (*events.Where("ph", "s")[0])["id"].text);
    EXPECT_EQ(point["tid"].integer, (*slice)["tid"].integer);
    EXPECT_EQ(point["ts"].number, (*slice)["ts"].number);
  }
  EXPECT_THAT(TreeIn(ReportOf("run.json")), IsTreeOfOne());
}

TEST_F(Requests, ThreadsMayRaceToWorkOnRequestsThatAreEnding) {
  MustStart(Real(Mode::kSummary));
  constexpr uint64_t kEach = 2000;
  std::atomic<RequestId> latest{RequestId()};
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&latest] {
      for (uint64_t count = 0; count < kEach; ++count) {
        const Request request("job", {{"count", count}});
        const WorkingOn work({request.id(), latest.exchange(request.id())});
        STINT_SCOPE("step");
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(TreeOfAll(Stop()),
              UnorderedElementsAre(HasSubstr("job 8000 "), HasSubstr("job/step 8000 "),
                                   HasSubstr("job/(queued) 8000 ")));
}

TEST_F(Requests, TheExampleHasEveryScopeOfItsWorkersUnderItsRequests) {
  MustRun("server --seconds=0.2 --reload_ms=0 --stint_output=run.stint");
  EXPECT_THAT(TreeIn(ReportOf("run.stint")),
              AllOf(Contains(HasSubstr("request/render/row ")),
                    Contains(HasSubstr("request/(queued) ")), Not(Contains(HasSubstr("working")))));
}

}  // namespace
}  // namespace stint::test
