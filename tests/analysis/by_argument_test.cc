// --by and --where, and the source lines of rows.

#include <fmt/format.h>

#include <random>

#include "analysis/narrowing/argument_index.h"
#include "analysis/narrowing/narrowed_summary.h"
#include "analysis/narrowing/slowest_calls.h"
#include "analysis/summary/call_tree.h"
#include "base/error.h"
#include "render/report.h"
#include "render/slowest/slowest_report.h"
#include "support/process_test.h"
#include "support/script.h"
#include "trace/model/argument_text.h"
#include "trace/model/ring_and_summary.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

void Give(Stage& stage, const std::string& key, ArgValue value) {
  stage.stream.AddArgument(stage.track->open.back(), key, std::move(value));
}

// A recording with something other than a plain trace's description.
class DescribedScript final : public Source {
 public:
  DescribedScript(bool traces_devices, std::vector<std::string> by,
                  std::function<void(Stage&)> play)
      : play_(std::move(play)) {
    info_.traces_devices = traces_devices;
    info_.by = std::move(by);
  }

  void Replay(Sink& sink) const override {
    Stage stage(sink, info_);
    play_(stage);
    stage.stream.Finish(stage.ending);
  }

 private:
  RecordingInfo info_{Mode::kTrace, 42, "host", "app"};
  std::function<void(Stage&)> play_;
};

// Each request has its tenant from the start, and its status only at the end.
void ServeThree(Stage& stage, int64_t scale = 1) {
  const auto serve = [&stage](int64_t at, int64_t query_ns, const char* tenant, int64_t status) {
    stage.Begin("request", at);
    Give(stage, "tenant", std::string(tenant));
    stage.Call("query", at + 10, at + 10 + query_ns);
    Give(stage, "status", status);
    stage.End(at + 20 + query_ns);
  };
  stage.Begin("serve", 0);
  serve(100, 30, "a", 200);
  serve(200, 40, "a", 500);
  serve(300, 500 * scale, "b", 200);
  stage.Call("query", 9000, 9005);
  stage.End(10'000);
}

const Script kThreeRequests([](Stage& stage) { ServeThree(stage); });

Narrowing Asking(std::vector<std::string> by, decltype(Narrowing::where) where = {}) {
  Narrowing asked;
  asked.by = std::move(by);
  asked.where = std::move(where);
  return asked;
}

Summary Answer(const Source& source, const Narrowing& asked, Sink* listener = nullptr) {
  return SummarizeNarrowed({{&source, "the file"}}, asked, kGrowsWithTheJob, listener);
}

// "query [tenant=a] 2 70" for each row, with its calls and one figure.
std::vector<std::string> RowTexts(const Summary& summary, int64_t Row::*figure = &Row::total_ns,
                                  bool is_tree = false) {
  ReportOptions options;
  options.sort = SortKey::kName;
  const CallTree tree(summary, nullptr, options);
  std::vector<std::string> texts;
  for (const Row& row : (is_tree ? tree.TreeRows() : tree.FlatRows()).rows) {
    texts.push_back(fmt::format("{}{} {} {}", std::string(row.depth, '.'),
                                NameWithLabels(row.name, row.by), row.calls, row.*figure));
  }
  return texts;
}

Bytes ExportOf(const Source& source, const Narrowing& asked) {
  StringOutput output;
  FileWriter writer(output);
  ReplayNarrowed({&source, "the file"}, asked, kGrowsWithTheJob, writer);
  return Bytes(output.text());
}

TEST(ByArgument, ScopesInheritValuesThatComeEvenAfterTheyEnd) {
  const Bytes file(Encode(kThreeRequests));
  EXPECT_THAT(
      RowTexts(Answer(file, Asking({"status"}))),
      ElementsAre("query 1 5", "query [status=200] 2 530", "query [status=500] 1 40",
                  "request [status=200] 2 570", "request [status=500] 1 60", "serve 1 10000"));
  EXPECT_THAT(RowTexts(Answer(file, Asking({"tenant"})), &Row::self_ns, /*is_tree=*/true),
              ElementsAre("serve 1 9365", ".query 1 5", ".request [tenant=a] 2 40",
                          "..query [tenant=a] 2 70", ".request [tenant=b] 1 20",
                          "..query [tenant=b] 1 500"));
}

TEST(ByArgument, WhereKeepsMatchingCallsUnderTheScopesAroundThem) {
  const Narrowing asked = Asking({"status"}, {{"tenant", {"a"}}});
  const Summary summary = Answer(kThreeRequests, asked);
  EXPECT_THAT(RowTexts(summary, &Row::total_ns, /*is_tree=*/true),
              ElementsAre("serve 0 0", ".request [status=200] 1 50", "..query [status=200] 1 30",
                          ".request [status=500] 1 60", "..query [status=500] 1 40"));
  EXPECT_FALSE(summary.tally.incomplete());
  EXPECT_THAT(
      RowTexts(Answer(kThreeRequests, Asking({}, {{"tenant", {"a", "b"}}, {"status", {"!2*"}}}))),
      ElementsAre("query 1 40", "request 1 60"));
}

TEST(ByArgument, AnExportHasNothingOfOtherValues) {
  const Bytes part = ExportOf(kThreeRequests, Asking({}, {{"tenant", {"b"}}}));
  EXPECT_THAT(RowTexts(Answer(part, Asking({"tenant"}))),
              ElementsAre("query [tenant=b] 1 500", "request [tenant=b] 1 520"));
  EXPECT_FALSE(Summarized(part).tally.incomplete());
  EXPECT_THROW(Answer(part, Asking({}, {{"tenant", {"a"}}})), Failure);
}

TEST(ByArgument, ARowIncludesCallsOfItsNameWithOtherValuesAndItsOwnOnlyOnce) {
  const auto include = [](Stage& stage) {
    int64_t now = 0;
    for (const char* header : {"a.h", "b.h", "a.h"}) {
      stage.Begin("Source", now += 10);
      Give(stage, "detail", std::string(header));
    }
    for (int open = 0; open < 3; ++open) stage.End(now += 10);
  };
  const Summary split = Summarized(DescribedScript(false, {"detail"}, include));
  const Script events(include);
  for (const Source* source : std::initializer_list<const Source*>{&events, &split}) {
    EXPECT_THAT(RowTexts(Answer(*source, Asking({"detail"}))),
                ElementsAre("Source [detail=a.h] 2 50", "Source [detail=b.h] 1 30"));
    EXPECT_THAT(RowTexts(Answer(*source, Asking({}, {{"detail", {"b.h"}}}))),
                ElementsAre("Source 1 30"));
    EXPECT_THAT(RowTexts(Answer(*source, {})), ElementsAre("Source 3 50"));
  }
}

// Scopes nest, end out of order, detach and stay open at random, on two threads.
struct RandomCalls {
  struct Call {
    std::string name;
    size_t parent;  // Itself if it has none.
    std::string own;
    int64_t begin_ns;
    int64_t end_ns = -1;
  };

  void Play(Stage& stage) {
    std::mt19937 random(seed);
    calls.clear();
    const std::array tracks = {stage.track, &stage.stream.AddThread({2, 43, "other"})};
    std::vector<uint64_t> detached;
    for (int64_t now = 1; now < 400; ++now) {
      Track& track = *tracks[random() % 2];
      const size_t depth = track.open.size();
      const size_t position = depth == 0 ? 0 : random() % 4 == 0 ? random() % depth : depth - 1;
      const size_t index = depth == 0 ? 0 : track.open[position].key - 1;
      const auto action = random() % 12;
      if (depth == 0 || action < 4) {
        const std::string name = fmt::format("n{}", random() % 3);
        calls.push_back({name, depth == 0 ? calls.size() : track.open.back().key - 1, "", now});
        const Site transient{name};
        stage.stream.Begin(track, random() % 8 == 0 ? transient : stage.SiteOf(name), now,
                           calls.size());
      } else if (action < 6) {
        calls[index].own = fmt::format("v{}", random() % 3);
        stage.stream.AddArgument(track.open[position], "k", calls[index].own);
      } else if (action < 10) {
        calls[index].end_ns = now;
        stage.stream.EndAt(track, position, now, Outcome::kFinished);
      } else if (action == 10) {
        stage.stream.Detach(track, position, now, detached.emplace_back(index + 1));
      } else if (!detached.empty()) {
        calls[detached.back() - 1].end_ns = now;
        stage.stream.EndDetached(detached.back(), now, Outcome::kFinished);
        detached.pop_back();
      }
    }
  }

  // The rows of `--by k`, with their sums, for the value or for all.
  std::vector<std::string> Expected(const std::string& only, int64_t from_ns, int64_t to_ns) const {
    std::map<std::pair<std::string, Labels>, std::pair<int, int64_t>> rows;
    for (const Call& call : calls) {
      const Call* holder = &call;
      while (holder->own.empty() && holder != &calls[holder->parent])
        holder = &calls[holder->parent];
      if (call.begin_ns < from_ns || call.end_ns < 0 || call.end_ns > to_ns) continue;
      if (!only.empty() && holder->own != only) continue;
      auto& [count, sum_ns] =
          rows[{call.name, holder->own.empty() ? Labels() : Labels{{"k", holder->own}}}];
      ++count;
      sum_ns += call.end_ns - call.begin_ns;
    }
    std::vector<std::string> texts;
    texts.reserve(rows.size());
    for (const auto& [key, row] : rows)
      texts.push_back(
          fmt::format("{} {} {}", NameWithLabels(key.first, key.second), row.first, row.second));
    return texts;
  }

  unsigned seed;
  std::vector<Call> calls = {};
};

TEST(ByArgument, RandomProgramsGiveTheRowsThatTheirCallsAddUpTo) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    RandomCalls program{seed};
    const Script script([&program](Stage& stage) { program.Play(stage); });
    // A file also gives plain ends as edges, and in batches.
    const Bytes file(Encode(script));
    for (const Source* source : std::initializer_list<const Source*>{&script, &file}) {
      EXPECT_EQ(RowTexts(Answer(*source, Asking({"k"})), &Row::sum_ns),
                program.Expected("", 0, 400));
      Narrowing asked = Asking({"k"}, {{"k", {"v1"}}});
      EXPECT_EQ(RowTexts(Answer(*source, asked), &Row::sum_ns), program.Expected("v1", 0, 400));
      EXPECT_EQ(RowTexts(Answer(ExportOf(*source, asked), Asking({"k"})), &Row::sum_ns),
                program.Expected("v1", 0, 400));
      asked.from_ns = 100;
      asked.to_ns = 300;
      SlowestCalls slowest(3, asked);
      EXPECT_EQ(RowTexts(Answer(*source, asked, &slowest), &Row::sum_ns),
                program.Expected("v1", 100, 300));
      for (const SlowCall& call : slowest.Scopes()) EXPECT_EQ(call.by.at("k"), "v1");
    }
  }
}

void LaunchForTwoTenants(Stage& stage) {
  for (const int64_t id : {1, 2}) {
    const int64_t at = 1000 * id;
    stage.Begin("request", at);
    stage.Call("conv", at + 100, at + 500);
    Give(stage, "tenant", id);
    stage.End(at + 600);
    const auto correlation = static_cast<uint64_t>(id);
    Sink& sink = stage.stream.sink();
    sink.OnDeviceCall({{42, at + 200, at + 220, correlation},
                       &stage.SiteOf("launch", TracerEventType::CudaRuntime)});
    sink.OnDeviceOp(
        {{DeviceOpKind::kKernel, 7, at + 700, at + 700 + 50 * id, correlation, 0, 0, {}},
         &stage.SiteOf("gemm"),
         &stage.SiteOf("0")});
  }
}

TEST(ByArgument, GpuTimeGoesToTheValueThatLaunchedIt) {
  const DescribedScript script(true, {}, &LaunchForTwoTenants);
  EXPECT_THAT(RowTexts(Answer(script, Asking({"tenant"})), &Row::gpu_ns),
              ElementsAre("conv [tenant=1] 1 50", "conv [tenant=2] 1 100", "launch [tenant=1] 1 50",
                          "launch [tenant=2] 1 100", "request [tenant=1] 1 50",
                          "request [tenant=2] 1 100"));
  const Summary second = Answer(script, Asking({}, {{"tenant", {"2"}}}));
  EXPECT_THAT(RowTexts(second, &Row::gpu_ns),
              ElementsAre("conv 1 100", "launch 1 100", "request 1 100"));
  EXPECT_EQ(second.devices().at("0").kernel_total_ns, 100);
  // Folded as they come, the scopes that ended before the value was given are without it.
  EXPECT_THAT(
      RowTexts(Summarized(DescribedScript(true, {"tenant"}, &LaunchForTwoTenants)), &Row::gpu_ns),
      ElementsAre("conv 2 150", "launch 2 150", "request [tenant=1] 1 50",
                  "request [tenant=2] 1 100"));
}

TEST(ByArgument, WhatCannotBeAnsweredIsRefusedWithTheReason) {
  EXPECT_THAT([] { Answer(kThreeRequests, Asking({"tenent"})); },
              ThrowsMessage<Failure>(HasSubstr(
                  R"(no scope has the argument "tenent". Their keys include "status", "tenant")")));
  EXPECT_THAT(
      [] {
        Answer(kThreeRequests, Asking({}, {{"tenant", {"c"}}}));
      },
      ThrowsMessage<Failure>(HasSubstr(R"(nothing matches tenant = "c")")));
  EXPECT_THAT([] { Answer(Summarized(kThreeRequests), Asking({"tenant"})); },
              ThrowsMessage<Failure>(
                  HasSubstr("not split by any argument. Record it with --stint_by=tenant")));
  const Narrowing by_both = Asking({"tenant", "status"});
  const Sink& reader = SummaryBuilder(0);
  EXPECT_NO_THROW(ArgumentIndex(by_both, kThreeRequests, reader, 3));
  EXPECT_THAT([&] { ArgumentIndex(by_both, kThreeRequests, reader, 2); },
              ThrowsMessage<Failure>(
                  HasSubstr("--by tenant,status gives a recording over 2 different values")));
}

TEST(ByArgument, ASplitSummaryIsReportedByAnyOfItsKeysOrByNone) {
  const Summary split = Summarized(
      DescribedScript(false, {"status", "tenant"}, [](Stage& stage) { ServeThree(stage); }));
  const Bytes file(Encode(split));
  EXPECT_EQ(RowTexts(Summarized(file)), RowTexts(split));
  EXPECT_EQ(RowTexts(Answer(file, Asking({"tenant"}))),
            RowTexts(Answer(kThreeRequests, Asking({"tenant"}))));
  const Summary whole = Answer(file, {});
  EXPECT_EQ(RowTexts(whole, &Row::self_ns, true),
            RowTexts(Answer(kThreeRequests, {}), &Row::self_ns, true));
  EXPECT_THAT(whole.narrowed.notices,
              ElementsAre("These statistics can be split with --by status,tenant."));
}

TEST(ByArgument, ARingAnswersWhereTheStatisticsLackTheKey) {
  const Summary statistics =
      Summarized(DescribedScript(false, {"tenant"}, [](Stage& stage) { ServeThree(stage, 2); }));
  const Bytes file(Encode(RingAndSummary(kThreeRequests, statistics)));
  EXPECT_THAT(RowTexts(Answer(file, Asking({"tenant"}))),
              ::testing::Contains("query [tenant=b] 1 1000"));
  const Summary by_status = Answer(file, Asking({"status"}));
  EXPECT_THAT(RowTexts(by_status), ::testing::Contains("query [status=200] 2 530"));
  EXPECT_THAT(by_status.narrowed.notices, ElementsAre(HasSubstr("the ring's events alone")));
}

TEST(ByArgument, ValuesFoldPastTheLimitOrTheBudgetAndNoCallIsLost) {
  const DescribedScript script(false, {"id", "tenant"}, [](Stage& stage) {
    for (int64_t id = 0; id < 1100; ++id) {
      stage.Begin("request", 10 * id);
      Give(stage, "id", id);
      Give(stage, "tenant", std::string("a"));
      stage.Call("query", 10 * id + 1, 10 * id + 2);
      stage.End(10 * id + 5);
    }
    stage.Call("last", 20'000, 20'001);
  });
  const Summary roomy = Summarized(script);
  EXPECT_THAT(RowTexts(roomy), ::testing::Contains("query [id=(other)] [tenant=a] 100 100"));
  EXPECT_THAT(RenderHeading(roomy, {}), HasSubstr("Counted 200 calls under the value (other)"));
  constexpr size_t kTightBytes = size_t{256} << 10;
  const Summary tight = Summarize(script, kTightBytes);
  EXPECT_LT(tight.bytes(), kTightBytes);
  EXPECT_THAT(RowTexts(Answer(tight, {})),
              ElementsAre("last 1 1", "query 1100 1100", "request 1100 5500"));
}

void ServeManyIds(Stage& stage) {
  for (int64_t id = 0; id < 1100; ++id) {
    stage.Begin("request", 10 * id);
    Give(stage, "id", id);
    stage.End(10 * id + 5);
  }
}

TEST(ByArgument, WhereSaysHowManyCallsItCannotJudge) {
  const Bytes file(Encode(Summarized(DescribedScript(false, {"id"}, &ServeManyIds))));
  const Summary some = Answer(file, Asking({}, {{"id", {"10*"}}}));
  EXPECT_THAT(RowTexts(some), ElementsAre("request 11 55"));
  EXPECT_THAT(some.narrowed.notices, ElementsAre(HasSubstr("only (other) for 100 calls")));
  EXPECT_THAT(
      [&file] {
        Answer(file, Asking({}, {{"id", {"1050"}}}));
      },
      ThrowsMessage<Failure>(HasSubstr("only (other) for 100 calls")));
  EXPECT_THAT(RenderHeading(Answer(file, Asking({"id"})), {}),
              HasSubstr("Counted 100 calls under the value (other)"));
}

TEST(ByArgument, ARingAnswersForValuesThatWereFolded) {
  const Summary statistics = Summarized(DescribedScript(false, {"id"}, &ServeManyIds));
  const Bytes file(Encode(RingAndSummary(Script(&ServeManyIds), statistics)));
  EXPECT_THAT(RowTexts(Answer(file, Asking({}, {{"id", {"10*"}}}))),
              ElementsAre("request 111 555"));
  EXPECT_THAT(Answer(file, Asking({}, {{"id", {"1050"}}})).narrowed.notices,
              ElementsAre(HasSubstr("the ring's events alone")));
  // The statistics are of the whole run, so they answer for a value that they kept.
  EXPECT_THAT(Answer(file, Asking({}, {{"id", {"5"}}})).narrowed.notices,
              ElementsAre(HasSubstr("only (other)")));
}

TEST(ByArgument, AValueThatReadsOtherIsNotSaidToBeFolded) {
  const auto play = [](Stage& stage) {
    stage.Begin("request", 0);
    Give(stage, "k", std::string("(other)"));
    stage.End(5);
  };
  const Script events(play);
  const Bytes statistics(Encode(Summarized(DescribedScript(false, {"k"}, play))));
  for (const Source* source : std::initializer_list<const Source*>{&events, &statistics}) {
    const Summary summary = Answer(*source, Asking({"k"}, {{"k", {"(*"}}}));
    EXPECT_THAT(RowTexts(summary), ElementsAre("request [k=(other)] 1 5"));
    EXPECT_THAT(RenderHeading(summary, {}), Not(HasSubstr("(other)")));
  }
}

// The status comes at the end, between two children, inside a child, or after a detach.
void ServeWithLateStatus(Stage& stage) {
  stage.Begin("serve", 0);
  for (int64_t status = 1; status <= 4; ++status) {
    const int64_t at = 1000 * status;
    stage.Begin("request", at);
    stage.Call("query", at + 10, at + 100);
    if (status == 2) Give(stage, "status", status);
    stage.Begin("reply", at + 110);
    stage.Call("encode", at + 120, at + 130);
    if (status == 3) stage.stream.AddArgument(stage.track->open[1], "status", status);
    stage.Call("send", at + 140, at + 150);
    stage.End(at + 190);
    if (status == 1) Give(stage, "status", status);
    if (status != 4) stage.End(at + 200);
  }
  stage.stream.Detach(*stage.track, 1, 4200, 99);
  stage.stream.AddLateArgument(99, {1, "status", int64_t{4}});
  stage.stream.EndDetached(99, 4900, Outcome::kFinished);
  stage.End(5000);
}

TEST(ByArgument, ARowThatALateArgumentSplitsHasTheShareOfItsChildren) {
  const Script events(&ServeWithLateStatus);
  const Bytes statistics(
      Encode(Summarized(DescribedScript(false, {"status"}, &ServeWithLateStatus))));
  for (const Source* source : std::initializer_list<const Source*>{&events, &statistics}) {
    const Summary split = Answer(*source, Asking({"status"}));
    EXPECT_THAT(RowTexts(split, &Row::held_ns), ::testing::Contains("serve 1 5000"));
    for (const std::string status : {"1", "2", "3", "4"}) {
      const std::string row = "request [status=" + status + "] 1 200";
      EXPECT_THAT(RowTexts(split, &Row::held_ns), ::testing::Contains(row));
      EXPECT_THAT(RowTexts(split, &Row::held_ns, /*is_tree=*/true), ::testing::Contains('.' + row));
      EXPECT_THAT(RowTexts(Answer(*source, Asking({}, {{"status", {status}}})), &Row::held_ns),
                  ::testing::Contains("request 1 200"));
    }
    EXPECT_THAT(RowTexts(Answer(*source, {}), &Row::held_ns), ::testing::Contains("request 4 800"));
  }
}

TEST(ByArgument, TheSlowestCallsShowTheScopesAroundThem) {
  Narrowing asked = Asking({"status"});
  asked.names = {"query"};
  SlowestCalls slowest(1, asked);
  const Summary summary = Answer(Bytes(Encode(kThreeRequests)), asked, &slowest);
  ReportOptions options;
  EXPECT_THAT(RenderSlowest(summary, slowest, {"file"}, options),
              HasSubstr("Slowest call  status  Thread         Type  Start   Took\n"
                        "query         200     main    UserDefined  310ns  500ns\n"
                        "    in serve > request (tenant=b, status=200)\n"));
  options.format = ReportFormat::kJson;
  const Json call =
      Json::Parse(RenderSlowest(summary, slowest, {"file"}, options))["slowest"].items.at(0);
  EXPECT_EQ(call["by"]["status"].text, "200");
  EXPECT_EQ(call["around"].items.at(1).text, "request");
  EXPECT_EQ(call["inherited_args"]["tenant"].text, "b");
}

TEST(ByArgument, UnfinishedScopesShowTheirArgumentsAndTheirNesting) {
  const Summary summary = Summarized(Script([](Stage& stage) {
    stage.Begin("upload", 0);
    stage.stream.Detach(*stage.track, 0, 0, 1);
    stage.Begin("request", 1);
    Give(stage, "id", int64_t{7});
    stage.Begin("query", 2);
  }));
  for (const Summary& each : {summary, Summarized(Bytes(Encode(summary)))}) {
    EXPECT_THAT(RenderText(each, {}), HasSubstr("upload            main         2ns\n"
                                                "request           main         1ns\n"
                                                "    id=7\n"
                                                "  query           main         0ns\n"));
    EXPECT_EQ(
        Json::Parse(RenderJson(each, {}))["unfinished"].Named("request")["args"]["id"].integer, 7);
  }
}

// "parse" is written on six lines, and calls itself from one to another.
const Script kLinesOfOneName([](Stage& stage) {
  std::array<Site, 6> sites;
  for (uint32_t i = 0; i < sites.size(); ++i) {
    sites[i] = Site::FromKind("parse", 0, 100 + i);
    sites[i].file = "parser.cc";
    sites[i].line = 60 - 10 * i;
    stage.Call(sites[i], 10 * i, 10 * i + 5);
  }
  stage.Begin(sites[0], 100);
  stage.Call(sites[1], 110, 120);
  stage.End(130);
  stage.Call("unplaced", 140, 141);
});

TEST(Locations, LinesThatShareANameShareARowAndAPath) {
  const Summary summary = Summarized(kLinesOfOneName);
  EXPECT_THAT(RowTexts(summary), ElementsAre("parse 8 60", "unplaced 1 1"));
  EXPECT_THAT(RowTexts(summary, &Row::total_ns, true),
              ElementsAre("parse 7 60", ".parse 1 10", "unplaced 1 1"));
  ReportOptions options;
  options.locations = true;
  for (const Summary& each : {summary, Summarized(Bytes(Encode(summary)))}) {
    EXPECT_THAT(RenderText(each, options),
                HasSubstr("  parser.cc:10, parser.cc:20, parser.cc:30, parser.cc:40\n"));
    EXPECT_THAT(RenderText(each, {}), Not(HasSubstr("parser.cc")));
    const Json report = Json::Parse(RenderJson(each, {}));
    EXPECT_EQ(report["tree"].items.at(1)["locations"].items.at(0).text, "parser.cc:50");
    EXPECT_FALSE(report["scopes"].Named("unplaced").Has("locations"));
  }
}

using ByArgumentCommand = ProcessTest;

TEST_F(ByArgumentCommand, ReportsAndDiffsEachValue) {
  WriteFile(dir_ / "old.stint", Encode(kThreeRequests));
  WriteFile(dir_ / "new.stint", Encode(Script([](Stage& stage) { ServeThree(stage, 10); })));
  EXPECT_THAT(MustRun("stint report - --name query --by tenant --sort p999 <old.stint").out,
              HasSubstr("Scope  tenant  Calls  Total   Self  Share    Min   Mean    p50    p90    "
                        "p99  p99.9    Max\n"
                        "query  b           1  500ns  500ns   5.0%  500ns  500ns  500ns  500ns  "
                        "500ns  500ns  500ns\n"));
  const Json piped =
      Json::Parse(MustRun("cat old.stint | stint report - --where tenant=a --format json").out);
  EXPECT_EQ(piped["scopes"].Named("query")["p999_ns"].integer, 40);
  EXPECT_EQ(piped["narrowing"]["where"]["tenant"].items.at(0).text, "a");
  const Json diff = Json::Parse(
      MustRun("stint diff old.stint new.stint --name query --by tenant --format json").out);
  ASSERT_EQ(diff["scopes"].items.size(), 3U);
  EXPECT_EQ(diff["scopes"].items[0]["by"]["tenant"].text, "b");
  EXPECT_EQ(diff["scopes"].items[0]["change"].number, 9);
  const Json tail = Json::Parse(
      MustRun("stint diff old.stint new.stint --name query --figure p999 --format json").out);
  EXPECT_NEAR(tail["scopes"].items.at(0)["change"].number, 9, 0.2);
  MustRun("stint export old.stint --where tenant=a -o part.json");
  EXPECT_EQ(CallsIn("part.json"), (CallCounts{{"query", 2}, {"request", 2}}));
  EXPECT_THAT(Run("stint report old.stint --where tenant").err, HasSubstr("KEY=VALUE"));
  EXPECT_THAT(Run("stint report old.stint --by a,,b").err, HasSubstr("different keys"));
}

TEST_F(ByArgumentCommand, AddsUpEachValueOverRanks) {
  for (const char* name : {"job.rank0.stint", "job.rank1.stint"})
    WriteFile(dir_ / name, Encode(kThreeRequests));
  const Json job = ReportOf(". --name query --by tenant");
  EXPECT_TRUE(job.Has("job"));
  EXPECT_EQ(job["scopes"].items.at(0)["by"]["tenant"].text, "b");
  EXPECT_EQ(job["scopes"].items.at(0)["total_ns"].integer, 1000);
}

TEST_F(ByArgumentCommand, KeysAndValuesStayTextInEveryFormat) {
  const std::string value = "=1,\"</script>\x1b[2J";
  WriteFile(dir_ / "odd.stint", Encode(Script([&value](Stage& stage) {
              stage.Begin("request", 0);
              Give(stage, "k\"\a", value);
              stage.End(5);
            })));
  const std::string report = "stint report odd.stint --by 'k\"\a' --format ";
  EXPECT_EQ(Json::Parse(MustRun(report + "json").out)["scopes"].items.at(0)["by"]["k\"\a"].text,
            value);
  EXPECT_THAT(MustRun(report + "csv").out,
              ::testing::AllOf(HasSubstr(R"(name,"by_k""\x07",type)"),
                               HasSubstr(R"(request,"'=1,""</script>\x1b[2J",)")));
  for (const char* format : {"text", "text --slowest 1", "html"}) {
    const std::string out = MustRun(report + format).out;
    EXPECT_EQ(out.find_first_of("\a\x1b"), std::string::npos) << format;
    EXPECT_THAT(out, HasSubstr("[2J"));
  }
  EXPECT_THAT(MustRun(report + "html").out, Not(HasSubstr("\"</script>")));
}

}  // namespace
}  // namespace stint::test
