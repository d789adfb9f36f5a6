#include <fmt/format.h>

#include <functional>
#include <random>

#include "analysis/why/slow_calls.h"
#include "render/why/why_report.h"
#include "support/process_test.h"
#include "support/script.h"
#include "trace/model/request.h"
#include "trace/model/ring_and_summary.h"

namespace stint::test::why {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Plays one thread's calls one after another. Times are in microseconds.
class Actor {
 public:
  explicit Actor(Stage& own_stage) : stage(own_stage) {}

  void In(const Site& site, const Arguments& args, const std::function<void()>& body) {
    stage.Begin(site, now_ns);
    for (const auto& [key, value] : args)
      stage.stream.AddArgument(stage.track->open.back(), key, value);
    body();
    stage.End(now_ns);
  }
  void In(const std::string& name, const Arguments& args, const std::function<void()>& body) {
    In(stage.SiteOf(name), args, body);
  }
  void Call(const std::string& name, int64_t us, const Arguments& args = {}) {
    In(name, args, [&] { Pass(us); });
  }
  void Pass(int64_t us) { now_ns += us * 1000; }

  // A call that ends with a reading of the thread's state since the last one.
  void Measured(const std::string& name, int64_t us, const StateTimes& times = {},
                const Wait& wait = {}) {
    In(name, {}, [&] {
      Pass(us);
      stage.stream.AddReading(*stage.track,
                              {now_ns, now_ns - std::exchange(read_ns_, now_ns), times, wait});
    });
  }
  void Waits(const std::string& name, int64_t us, int64_t blocked_us, const Wait& wait) {
    StateTimes times;
    times.blocked_ns = blocked_us * 1000;
    Measured(name, us, times, wait);
  }

  void BeginRequest(int64_t number, std::optional<int64_t> stretches, Arguments args = {}) {
    stage.Begin(stage.SiteOf("search", TracerEventType::Request), now_ns);
    args.emplace_back(kRequestKey, number);
    if (stretches) args.emplace_back(kStretchesKey, *stretches);
    for (const auto& [key, value] : args)
      stage.stream.AddArgument(stage.track->open.back(), key, value);
    stage.stream.Detach(*stage.track, stage.track->open.size() - 1, now_ns, KeyOf(number));
  }
  void EndRequest(int64_t number) {
    stage.stream.EndDetached(KeyOf(number), now_ns, Outcome::kFinished);
  }
  void WorkOn(const Arguments& numbers, const std::function<void()>& body) {
    In(stage.SiteOf("working on search", TracerEventType::Request, kWorkRole), numbers, body);
  }
  void WorkOn(int64_t number, const std::function<void()>& body) {
    WorkOn({{std::string(kRequestKey), number}}, body);
  }

  Stage& stage;
  int64_t now_ns = 0;

 private:
  static uint64_t KeyOf(int64_t number) { return static_cast<uint64_t>(number) + 1; }

  int64_t read_ns_ = 0;
};

using Turn = std::function<void(Actor&, int64_t)>;

Script Turns(int64_t count, const Turn& turn) {
  return Script([count, turn](Stage& stage) {
    Actor actor(stage);
    for (int64_t i = 0; i < count; ++i) turn(actor, i);
  });
}

// 1,000 calls of "request", which have these bodies.
Script Calls(const Turn& body) {
  return Turns(1000, [body](Actor& a, int64_t i) { a.In("request", {}, [&] { body(a, i); }); });
}

Diagnosis Explain(const Source& source, const std::optional<std::string>& name = std::nullopt) {
  return ExplainSlowCalls({{&source, "the recording"}}, name);
}

// A line for each finding, as the JSON has it.
std::vector<std::string> Findings(const Source& source,
                                  const std::optional<std::string>& name = std::nullopt) {
  const Json json = Json::Parse(DiagnosisAsJson(Explain(source, name), {{"stint"}}));
  std::vector<std::string> lines;
  for (const Json& finding : json["findings"].items) {
    lines.push_back(fmt::format("{}: {}{} in {} [{}] {}us", finding["subject"].text,
                                finding["cause"].text, finding["measured"].truth ? "" : "?",
                                finding["where"].text, finding["detail"].text,
                                finding["ns"].integer / 1000));
  }
  return lines;
}

ArgValue Text(const std::string& text) { return text; }

Script TwoCauses() {
  return Turns(1000, [](Actor& a, int64_t i) {
    const bool is_t7 = i % 100 == 7;
    a.In("request", {{"id", i}, {"tenant", Text(is_t7 ? "t7" : fmt::format("t{}", i % 3))}}, [&] {
      a.Measured("decode", is_t7 ? 2300 : 300);
      const int64_t wait = i % 100 == 50 ? 6000 : 0;
      a.Waits("look up", 200 + wait, wait, {WaitKind::kLock, &a.stage.SiteOf("reload index")});
    });
  });
}

TEST(Why, SaysInPlainSentencesWhatAccountsForTheTail) {
  EXPECT_EQ(DiagnosisAsText(Explain(TwoCauses()), {{"stint", "report", "a.stint"}}),
            "request: the slowest 2.0% take 4.50ms, and a typical one 500us. Of the difference:\n"
            "  75%  waiting for a lock in \"look up\", held in \"reload index\"\n"
            "       such as this call of 6.50ms: stint report a.stint --tree --thread 1 "
            "--from 26999us --to 33501us\n"
            "  25%  computing in \"decode\", only where tenant=t7\n"
            "       such as this call of 2.50ms: stint report a.stint --tree --thread 1 "
            "--from 3499us --to 6001us\n");
}

TEST(Why, GivesTheSameInJson) {
  const Json json = Json::Parse(DiagnosisAsJson(Explain(TwoCauses()), {{"stint"}}));
  EXPECT_EQ(json["schema_version"].integer, 1);
  EXPECT_THAT(Findings(TwoCauses()),
              ElementsAre("request: lock in look up [held in \"reload index\"] 60000us",
                          "request: argument in decode [tenant=t7] 20000us"));
  EXPECT_EQ(json["findings"].items[0]["share"].number, 0.75);
  EXPECT_EQ(json["findings"].items[1]["how"].text, "compute");
  const Json& subject = json["subjects"].Named("request");
  EXPECT_EQ(subject["slow_calls"].integer, 20);
  EXPECT_EQ(subject["ns"].integer, 80'000'000);
  EXPECT_EQ(subject["unexplained_ns"].integer, 0);
}

TEST(Why, NamesEachKindOfWait) {
  for (const auto& [kind, cause] : {std::pair(WaitKind::kIo, "io"),
                                    {WaitKind::kSleep, "sleep"},
                                    {WaitKind::kLock, "lock"},
                                    {WaitKind::kPageFault, "page_faults"},
                                    {WaitKind::kGil, "gil"},
                                    {WaitKind::kCondition, "blocked"},
                                    {WaitKind::kUnseen, "blocked"}}) {
    const Script script = Calls([kind = kind](Actor& a, int64_t i) {
      const int64_t wait = i % 50 == 0 ? 3000 : 0;
      a.In("outer", {}, [&] { a.Waits("fetch", 300 + wait, wait, {kind}); });
    });
    EXPECT_THAT(Findings(script),
                ElementsAre(fmt::format("request: {} in fetch [] 60000us", cause)));
  }
}

TEST(Why, WaitsThatNothingSawAreTakenForTheKindThatWasSeen) {
  const Script script = Calls([](Actor& a, int64_t i) {
    const int64_t wait = i % 50 == 0 ? 1000 : 0;
    a.Waits("fetch", 300 + wait, wait, {i % 100 == 0 ? WaitKind::kIo : WaitKind::kUnseen});
  });
  EXPECT_THAT(Findings(script), ElementsAre("request: io in fetch [] 20000us"));
}

TEST(Why, ALostCoreIsOneFindingWhereverItFell) {
  const auto script = [](int64_t StateTimes::*figure) {
    return Calls([figure](Actor& a, int64_t i) {
      for (const auto& [name, turn] : {std::pair("parse", 100), {"render", 50}}) {
        StateTimes times;
        times.*figure = i % turn == turn / 10 ? 2'000'000 : 0;
        a.Measured(name, 300 + times.*figure / 1000, times);
      }
    });
  };
  EXPECT_THAT(Findings(script(&StateTimes::runnable_ns)),
              ElementsAre("request: no_cpu in render [] 60000us"));
  EXPECT_THAT(Findings(script(&StateTimes::unsplit_ns)),
              ElementsAre("request: blocked? in render [] 40000us",
                          "request: blocked? in parse [] 20000us"));
}

TEST(Why, PageFaultsAreBlamedOnlyIfThereAreEnoughOfThem) {
  const auto script = [](int64_t faults) {
    return Calls([faults](Actor& a, int64_t i) {
      StateTimes times;
      times.page_faults = i % 50 == 0 ? faults : 2;
      a.Measured("grow", i % 50 == 0 ? 2300 : 300, times);
    });
  };
  EXPECT_THAT(Findings(script(1000)),
              ElementsAre("request: page_faults in grow [1000 faults instead of 2] 40000us"));
  EXPECT_THAT(Findings(script(102)),
              ElementsAre("request: compute in grow [] 30000us",
                          "request: page_faults in grow [102 faults instead of 2] 10000us"));
  EXPECT_THAT(Findings(script(6)), ElementsAre("request: compute in grow [] 39600us"));
}

TEST(Why, SamplesNameTheFunctionThatRanLongerAndNotTheUsualOne) {
  const Script script = Calls([](Actor& a, int64_t i) {
    a.In("decode", {}, [&] {
      const Site& module = a.stage.SiteOf("00ff /lib/libapp.so");
      const CallPath path = {{&a.stage.SiteOf("request"), false},
                             {&a.stage.SiteOf("decode"), false}};
      const auto run = [&](int64_t us, uint64_t address) {
        a.Pass(us);
        a.stage.stream.AddSample(*a.stage.track,
                                 {a.now_ns, {us * 1000, path, {{&module, address}}}});
        a.stage.stream.AddReading(*a.stage.track, {a.now_ns, us * 1000, {}, {}});
      };
      run(3000, 0x10);
      if (i % 25 == 0) run(2500, 0x20);
    });
  });
  EXPECT_THAT(Findings(script),
              ElementsAre("request: compute in decode [mostly in libapp.so+0x20] 100000us"));
}

TEST(Why, WithoutThreadStatesItClaimsNeitherComputingNorAWait) {
  const Script script =
      Calls([](Actor& a, int64_t i) { a.Call("fetch", i % 50 == 0 ? 5100 : 100); });
  EXPECT_THAT(Findings(script), ElementsAre("request: compute? in fetch [] 100000us"));
  const std::string text = DiagnosisAsText(Explain(script), {{"stint"}});
  EXPECT_THAT(text, HasSubstr("100%  computing or waiting in \"fetch\"\n"));
  EXPECT_THAT(text, HasSubstr("cannot be told from waiting without thread states"));
}

TEST(Why, MoreCallsAreBlamedOnTheOutermostScopeThatRepeats) {
  const Script script = Calls([](Actor& a, int64_t i) {
    a.In("load", {}, [&] {
      for (int64_t row = 0; row < (i % 50 == 0 ? 2002 : 2); ++row) {
        a.In("query", {{"row", row}}, [&] {
          a.Call("plan", 1);
          a.Call("run", 3);
        });
      }
    });
  });
  EXPECT_THAT(Findings(script),
              ElementsAre("request: more_calls in query [2002 calls instead of 2] 160000us"));
}

TEST(Why, CallsThatAreBothMoreAndLongerAreSplit) {
  const Script script = Calls([](Actor& a, int64_t i) {
    const bool is_slow = i % 50 == 0;
    for (int row = 0; row < (is_slow ? 11 : 1); ++row) a.Call("query", is_slow ? 300 : 100);
  });
  EXPECT_THAT(Findings(script),
              ElementsAre("request: compute? in query [] 44000us",
                          "request: more_calls in query [11 calls instead of 1] 20000us"));
}

TEST(Why, FindsASizeThatGoesWithTimeOnAScopeInside) {
  const Script script = Calls([](Actor& a, int64_t i) {
    const int64_t bytes = i % 50 == 3 ? 4000 + i : 100;
    a.Call("copy", bytes, {{"bytes", bytes}, {"offset", i * 7919 % 1000}});
  });
  EXPECT_THAT(Findings(script), ElementsAre("request: argument? in copy [bytes>=4003] 87560us"));
}

TEST(Why, TellsTwoSlowValuesOfAKeyOnAScopeAroundFromTheRest) {
  const Script script = Turns(1000, [](Actor& a, int64_t i) {
    const int64_t turn = i % 100;
    const std::string tenant = turn == 1 ? "a" : turn == 2 ? "b" : "c";
    a.In("connection", {{"tenant", tenant}}, [&] {
      a.In("request", {}, [&] {
        a.Call("parse", turn == 1 ? 2100 : 100);
        a.Call("render", turn == 1 ? 3100 : turn == 2 ? 4100 : turn == 3 ? 2100 : 100);
      });
    });
  });
  EXPECT_THAT(Findings(script, "request"),
              ElementsAre("request: argument? in render [tenant=a] 50000us",
                          "request: argument? in render [tenant=b] 40000us",
                          "request: compute? in render [] 20000us"));
}

TEST(Why, ALockThatFewOfTheWritesWaitForIsStillTheCause) {
  const Script script = Turns(1000, [](Actor& a, int64_t i) {
    a.In("request", {{"op", Text(i % 5 == 0 ? "write" : "read")}}, [&] {
      const int64_t wait = i % 50 == 0 ? 3000 : 0;
      a.Waits("store", 300 + wait, wait, {WaitKind::kLock});
    });
  });
  EXPECT_THAT(Findings(script),
              ElementsAre("request: lock in store [only where op=write] 60000us"));
}

TEST(Why, ArgumentsThatMeanNothingAreNoCause) {
  for (const bool is_burst : {false, true}) {
    for (uint32_t seed = 0; seed < 5; ++seed) {
      const Script script([=](Stage& stage) {
        Actor a(stage);
        std::mt19937 random(seed);
        for (int64_t i = 0; i < 500; ++i) {
          Arguments args = {{"id", i}, {"second", i / 10}, {"trace", fmt::format("x{}", i)}};
          for (const uint32_t values : {2U, 5U, 20U, 200U, 1U << 30})
            args.emplace_back(fmt::format("of {}", values),
                              static_cast<int64_t>(random() % values));
          a.Call("work", (is_burst ? i >= 490 : i % 50 == 0) ? 5100 : 100, args);
        }
      });
      EXPECT_THAT(Findings(script), ElementsAre("work: compute? in work [] 50000us"));
    }
  }
}

TEST(Why, CallsThatOneStallHeldUpAreOnePieceOfEvidence) {
  const Script script = Turns(100, [](Actor& a, int64_t round) {
    for (int64_t i = 0; i < 10; ++i)
      a.BeginRequest(round * 10 + i, 0, {{"client", Text(fmt::format("c{}", round))}});
    a.Pass(round == 40 ? 9100 : 100);
    for (int64_t i = 0; i < 10; ++i) a.EndRequest(round * 10 + i);
  });
  EXPECT_THAT(Findings(script), ElementsAre("search: queued in search [] 90000us"));
}

TEST(Why, FindsNothingInJitterOrInAFewInterrupts) {
  const Script script = Calls([](Actor& a, int64_t i) {
    a.Call("parse", i % 20 == 0 ? 4 : 1);
    a.Call("work", 70 + i * 37 % 61 + (i % 200 == 0 ? 150 : 0));
  });
  EXPECT_EQ(DiagnosisAsText(Explain(script), {{}}), "No slow calls stand out from noise.\n");
  EXPECT_THAT(DiagnosisAsText(Explain(script, "request"), {{}}),
              HasSubstr(" 100%  not explained: nothing stands out from noise\n"));
  EXPECT_EQ(DiagnosisAsText(Explain(Calls([](Actor& a, int64_t) { a.Pass(5); }), "req*"), {{}}),
            "request: none of its 1,000 calls is much slower than a typical one, which takes "
            "5.00us.\n");
}

TEST(Why, LooksInsideALoopThatEvensOutTheTailAndAtUnrelatedScopes) {
  const Script script = Turns(20, [](Actor& a, int64_t round) {
    a.In("batch", {}, [&] {
      for (int i = 0; i < 50; ++i)
        a.In("request", {}, [&] { a.Call("read", i == 9 ? 5100 : 100); });
    });
    a.Call("flush", round == 5 ? 30'100 : 100);
  });
  EXPECT_THAT(Findings(script), ElementsAre("request: compute? in read [] 100000us",
                                            "flush: compute? in flush [] 30000us"));
}

TEST(Why, ASampleOfManyCallsKeepsTheOneHugeStall) {
  const Script script = Turns(50'000, [](Actor& a, int64_t i) {
    a.In("request", {}, [&] {
      a.Call("often", i % 16 == 0 ? 1010 : 10);
      if (i == 33'333) a.Call("once", 1'000'000);
    });
  });
  const Diagnosis diagnosis = Explain(script);
  ASSERT_EQ(diagnosis.explanations.size(), 1U);
  const std::vector<Finding>& findings = diagnosis.explanations[0].findings;
  ASSERT_EQ(findings.size(), 2U);
  EXPECT_NEAR(static_cast<double>(findings[0].ns), 3125e6, 3125e6 * 0.05);  // An estimate.
  EXPECT_EQ(findings[1].where, "once");
  EXPECT_EQ(findings[1].ns, 1'000'000'000);
}

TEST(Why, ACallThatNeverEndedIsTheSlowestOfAll) {
  const Script script([](Stage& stage) {
    Actor a(stage);
    for (int i = 0; i < 100; ++i) a.In("request", {}, [&] { a.Call("read", 100); });
    stage.Begin("request", a.now_ns);
    stage.Begin("read", a.now_ns);
    stage.ending.tally.end_ns = a.now_ns + 2'000'100'000;
  });
  EXPECT_THAT(Findings(script), ElementsAre("request: compute? in read [] 2000000us"));
  EXPECT_THAT(DiagnosisAsText(Explain(script), {{"stint"}}),
              HasSubstr("still open after 2.00s: stint --tree --thread 1 --from 9999us\n"));
}

TEST(Why, QueueingIsPutBeforeTheScopeThatTookTheRequestUp) {
  const Script script = Turns(1000, [](Actor& a, int64_t i) {
    a.Call("idle", i % 10 == 0 ? 90'000 : 10);
    a.BeginRequest(i, 2);
    a.Pass(20);
    a.WorkOn(i, [&] { a.Call("parse", i % 100 == 1 ? 2100 : 100); });
    a.Pass(i % 100 == 2 ? 3020 : 20);
    a.WorkOn(i, [&] {
      a.In("reply", {}, [&] { a.Call("encode", 50); });
      a.Call("log", 10);
    });
    a.EndRequest(i);
  });
  EXPECT_THAT(Findings(script), ElementsAre("search: queued in reply [] 30000us",
                                            "search: compute? in parse [] 20000us"));
  EXPECT_THAT(Findings(script, "idle"), ElementsAre("idle: compute? in idle [] 8999000us"));
}

TEST(Why, QueueingNamesWhatKeptTheWorker) {
  const Script script = Turns(250, [](Actor& a, int64_t i) {
    a.Call("idle", 50'000);
    for (int64_t k = 0; k < 4; ++k) a.BeginRequest(4 * i + k + 1, 1);
    if (i % 50 == 0) {
      a.In("chores", {}, [&] {
        a.Call("flush log", 9000);
        a.Call("rotate", 1000);
      });
    }
    for (int64_t k = 0; k < 4; ++k) a.WorkOn(4 * i + k + 1, [&] { a.Call("parse", 300); });
    for (int64_t k = 0; k < 4; ++k) a.EndRequest(4 * i + k + 1);
  });
  const Finding first = Explain(script).explanations.at(0).findings.at(0);
  EXPECT_EQ(SentenceOf(first, "search"),
            "queued before \"parse\", while the worker was in \"flush log\"");
}

TEST(Why, AWorkersWaitForItsQueueKeptNobody) {
  for (const auto& [kind, detail] : {std::pair(WaitKind::kCondition, ""),
                                     {WaitKind::kUnseen, ""},
                                     {WaitKind::kIo, "while the worker was in \"wait\""}}) {
    const Script script = Turns(500, [kind = kind](Actor& a, int64_t i) {
      a.BeginRequest(i + 1, 1);
      if (i % 50 == 0) a.Waits("wait", 9000, 9000, {kind});
      a.WorkOn(i + 1, [&] { a.Measured("parse", 300); });
      a.EndRequest(i + 1);
    });
    EXPECT_THAT(Findings(script),
                ElementsAre(fmt::format("search: queued in parse [{}] 90000us", detail)));
  }
}

TEST(Why, ACauseThatHitsManyCallsIsToldBelowTheTail) {
  const Script script = Calls([](Actor& a, int64_t i) {
    a.Call("db", i % 20 < 3 ? 5100 : 100);
    a.Call("log", i % 100 == 10 || i % 500 == 11 ? 20'100 : 100);
  });
  EXPECT_THAT(Findings(script), ElementsAre("request: compute? in log [] 240000us",
                                            "request: compute? in db [] 750000us"));
  EXPECT_THAT(DiagnosisAsText(Explain(script), {{"stint"}}),
              HasSubstr("request, without its 12 slowest calls: the slowest 15.2% take 5.20ms, and "
                        "a typical one 200us."));
  const Json json = Json::Parse(DiagnosisAsJson(Explain(script), {{"stint"}}));
  EXPECT_FALSE(json["findings"].items.at(0).Has("without_slowest"));
  EXPECT_EQ(json["findings"].items.at(1)["without_slowest"].integer, 12);
}

TEST(Why, NeitherAWideSpreadNorASlowerMachineIsASecondTail) {
  for (const Turn& body : {Turn([](Actor& a, int64_t i) { a.Call("work", int64_t{100} << i % 7); }),
                           Turn([](Actor& a, int64_t i) {
                             a.Call("work", i % 100 == 0 ? 900 : i < 300 ? 200 : 100);
                           })}) {
    for (const Explanation& each : Explain(Calls(body)).explanations)
      EXPECT_EQ(each.tail->slower_calls, 0U);
  }
}

TEST(Why, NamesTheSubjectsThatItHasNoRoomFor) {
  const Script script = Turns(1000, [](Actor& a, int64_t i) {
    for (int64_t k = 0; k < 7; ++k)
      a.Call(fmt::format("job {}", k), i % 50 == k ? 9000 - 500 * k : 100);
  });
  const Diagnosis diagnosis = Explain(script);
  EXPECT_EQ(diagnosis.explanations.size(), 5U);
  EXPECT_EQ(diagnosis.notices.at(0),
            "There are also findings for \"job 5\", \"job 6\". See them with --name.");
}

TEST(Why, AWokenWorkerThatHasNoCoreIsNotAQueue) {
  const Script script = Turns(1000, [](Actor& a, int64_t i) {
    a.BeginRequest(i, 1);
    a.Pass(i % 50 == 0 ? 4020 : 20);
    if (i % 50 == 0) {
      StateTimes times;
      times.runnable_ns = 3'000'000;
      a.stage.stream.AddReading(*a.stage.track, {a.now_ns, 4'020'000, times, {}});
    }
    a.WorkOn(i, [&] { a.Call("parse", 100); });
    a.EndRequest(i);
  });
  EXPECT_THAT(Findings(script),
              ElementsAre("search: no_cpu in parse [before it began, as its worker woke] 60000us",
                          "search: queued in parse [] 20000us"));
}

TEST(Why, EachMemberOfABatchWaitsForAllOfIt) {
  const Script script = Turns(500, [](Actor& a, int64_t i) {
    a.BeginRequest(2 * i, 1);
    a.BeginRequest(2 * i + 1, 1);
    a.WorkOn({{std::string(kBatchKey), fmt::format("{},{}", 2 * i, 2 * i + 1)}},
             [&] { a.Call("infer", i % 50 == 0 ? 3100 : 100); });
    a.EndRequest(2 * i);
    a.EndRequest(2 * i + 1);
  });
  EXPECT_THAT(Findings(script), ElementsAre("search: compute? in infer [] 60000us"));
}

TEST(Why, AThreadThatWaitsForAnothersWorkOnTheRequestIsNotBlamed) {
  const Script script([](Stage& stage) {
    Actor a(stage);
    Track* other = &stage.stream.AddThread({2, 43, "worker"});
    for (int64_t i = 0; i < 500; ++i) {
      a.BeginRequest(i, 2);
      a.WorkOn(i, [&] {
        a.In("wait", {}, [&] {
          a.Pass(10);
          std::swap(stage.track, other);
          a.WorkOn(i, [&] { a.Call("scan", i % 50 == 0 ? 3100 : 100); });
          std::swap(stage.track, other);
        });
      });
      a.EndRequest(i);
    }
  });
  EXPECT_THAT(Findings(script), ElementsAre("search: compute? in scan [] 30000us"));
}

TEST(Why, ABlockedThreadIsNotBlamedThoughItsWorkOnTheRequestBeganLast) {
  const Script script([](Stage& stage) {
    Actor a(stage);
    Track* other = &stage.stream.AddThread({2, 43, "parent"});
    for (int64_t i = 0; i < 500; ++i) {
      const int64_t us = i % 50 == 0 ? 3300 : 300;
      a.BeginRequest(i, 2);
      a.WorkOn(i, [&] {
        a.In("child", {}, [&] {
          a.Pass(10);
          std::swap(stage.track, other);
          a.WorkOn(i, [&] { a.Waits("gather", us, us, {WaitKind::kCondition}); });
          std::swap(stage.track, other);
        });
      });
      a.EndRequest(i);
    }
  });
  EXPECT_THAT(Findings(script), ElementsAre("search: compute? in child [] 30000us"));
}

TEST(Why, RequestsThatNobodyHasTakenUpByTheEndAreQueued) {
  const Script script = Turns(1003, [](Actor& a, int64_t i) {
    a.BeginRequest(i + 1, i < 1000 ? std::optional<int64_t>(1) : std::nullopt);
    if (i == 1002) a.Call("stuck", 10'100);
    if (i >= 1000) return;
    a.WorkOn(i + 1, [&] { a.Call("parse", 100); });
    a.EndRequest(i + 1);
  });
  const Explanation search = Explain(script).explanations.at(0);
  ASSERT_EQ(search.findings.size(), 1U);
  EXPECT_EQ(search.findings[0].cause, Cause::kQueued);
  EXPECT_EQ(search.unexplained_ns(), 0);
  EXPECT_THAT(DiagnosisAsText(Explain(script), {{"stint", "report"}}),
              HasSubstr("--tree --where stint_request=100"));
}

TEST(Why, ScopesThatEndOutOfOrderOrDetachedKeepTheirTime) {
  const Script script = Turns(500, [](Actor& a, int64_t i) {
    Stream& stream = a.stage.stream;
    a.In("request", {}, [&] {
      a.stage.Begin("first", a.now_ns);
      a.stage.Begin("second", a.now_ns);
      stream.EndAt(*a.stage.track, 1, a.now_ns, Outcome::kFinished);
      a.Pass(i % 50 == 0 ? 3100 : 100);
      a.stage.End(a.now_ns);
    });
    a.stage.Begin("upload", a.now_ns);
    stream.AddArgument(a.stage.track->open.back(), "far", i % 50 == 1);
    stream.Detach(*a.stage.track, 0, a.now_ns, 1);
    a.Pass(i % 50 == 1 ? 2100 : 100);
    stream.EndDetached(1, a.now_ns, Outcome::kFinished);
  });
  EXPECT_THAT(Findings(script), ElementsAre("request: compute? in second [] 30000us",
                                            "upload: argument? in upload [far=true] 20000us"));
}

TEST(Why, GivesAScopesLineIfItHasOnlyOne) {
  const auto location = [](uint32_t other_line) {
    Site usual{"read", TracerEventType::UserDefined, EventRole::kOrdinary, 1};
    usual.file = "src/server.cc";
    usual.line = 88;
    Site other = usual;
    other.index = 2;
    other.line = other_line;
    const Script script = Turns(100, [&](Actor& a, int64_t i) {
      a.In(i == 5 ? other : usual, {}, [&] { a.Pass(i == 0 ? 50'000 : 100); });
    });
    return DiagnosisAsText(Explain(script), {{}});
  };
  EXPECT_THAT(location(88), HasSubstr("in \"read\" (server.cc:88)\n"));
  EXPECT_THAT(location(90), HasSubstr("in \"read\"\n"));
}

TEST(Why, NamesAndPathsStayText) {
  const Script script =
      Turns(100, [](Actor& a, int64_t i) { a.Call("a\033[2J", i == 0 ? 50'000 : 100); });
  const std::string text = DiagnosisAsText(Explain(script), {{"it's $(x)", "a\nb"}});
  EXPECT_THAT(text, HasSubstr("a\\x1b[2J: the slowest 1 of 100 takes 50.0ms"));
  EXPECT_THAT(text, HasSubstr(R"('it'\''s $(x)' $'a\x0ab' --tree)"));
}

using WhyCommand = ProcessTest;

TEST_F(WhyCommand, EachFindingsCommandShowsItsCallAndNoOther) {
  WriteFile(dir_ / "it's a.stint", Encode(TwoCauses()));
  const Json json = Json::Parse(MustRun("stint why *.stint --format json").out);
  ASSERT_EQ(json["findings"].items.size(), 2U);
  for (const Json& finding : json["findings"].items) {
    const Json shown =
        Json::Parse(MustRun(finding["example"]["command"].text + " --format json").out);
    const Json& request = shown["scopes"].Named("request");
    EXPECT_EQ(request["calls"].integer, 1);
    EXPECT_EQ(request["total_ns"].integer, finding["example"]["duration_ns"].integer);
  }
}

TEST_F(WhyCommand, ReadsPipesImportsAndSeveralFiles) {
  WriteFile(dir_ / "a.stint", Encode(TwoCauses()));
  EXPECT_THAT(MustRun("cat a.stint | stint why -").out, HasSubstr("75%  waiting for a lock"));
  EXPECT_THAT(MustRun("stint export a.stint -o a.json && stint why a.json").out,
              HasSubstr("25%  computing or waiting in \"decode\", only where tenant=t7"));
  WriteFile(dir_ / "calm.stint", Encode(Calls([](Actor& a, int64_t) {
              a.Measured("decode", 300);
              a.Measured("look up", 200);
            })));
  const std::string both = MustRun("stint why calm.stint a.stint").out;
  EXPECT_THAT(both, HasSubstr("the slowest 1.0% take 4.50ms"));
  EXPECT_THAT(both, HasSubstr("stint report a.stint --tree"));
}

TEST_F(WhyCommand, ReadsADeadRingAndTheEventsOfARingWithASummary) {
  MustRun("gzip -dc '" STINT_TEST_DATA "/version-1.ring.gz' >a.ring");
  EXPECT_THAT(
      Json::Parse(MustRun("stint why a.ring --name '*' --format json").out)["subjects"].items,
      ::testing::Not(IsEmpty()));
  WriteFile(dir_ / "a.stint", Encode(RingAndSummary(TwoCauses(), Summarized(TwoCauses()))));
  EXPECT_THAT(MustRun("stint why a.stint").out, HasSubstr("the slowest 2.0% take 4.50ms"));
}

TEST_F(WhyCommand, RefusesASummaryAndAnUnknownName) {
  WriteFile(dir_ / "sum.stint", Encode(Summarized(TwoCauses())));
  WriteFile(dir_ / "a.stint", Encode(TwoCauses()));
  for (const auto& [words, refusal] :
       {std::pair("a.stint sum.stint", "sum.stint holds only a summary"),
        {"a.stint --name reqest", "no scope or request is named \"reqest\""},
        {"a.stint --format csv", "be one of text, json"}}) {
    const Result result = Run(std::string("stint why ") + words);
    EXPECT_EQ(result.status, 2) << words;
    EXPECT_THAT(result.err, HasSubstr(refusal));
  }
}

}  // namespace
}  // namespace stint::test::why
