// Narrowing a report, and listing its slowest calls.

#include "analysis/narrowing/narrowing.h"

#include <fmt/core.h>

#include <cstdlib>
#include <random>

#include "analysis/narrowing/narrowed_summary.h"
#include "analysis/narrowing/slowest_calls.h"
#include "analysis/summary/span_list.h"
#include "base/error.h"
#include "render/report.h"
#include "support/process_test.h"
#include "support/script.h"

namespace stint::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Type = TracerEventType;

constexpr int64_t kTrainingStart = 5000;

// A recording that traces devices, and does not start at 0.
class DevicePlay final : public Source {
 public:
  explicit DevicePlay(std::function<void(Stage&, Sink&)> play) : play_(std::move(play)) {}

  void Replay(Sink& sink) const override {
    Stage stage(sink, {Mode::kTrace, 42, "host", "app", kTrainingStart, 0, 7, true});
    play_(stage, sink);
    stage.stream.Finish(stage.ending);
  }

 private:
  std::function<void(Stage&, Sink&)> play_;
};

OpRecord KernelOf(Stage& stage, const std::string& name, int64_t begin_ns, int64_t end_ns,
                  uint64_t correlation) {
  return {{DeviceOpKind::kKernel, 7, begin_ns, end_ns, correlation, 0, 0, {{1, 2, 3}, {4, 5, 6}}},
          &stage.SiteOf(name),
          &stage.SiteOf("0")};
}

// Three steps of 1000 ns, in each of which "conv" launches a kernel that runs during the next. The
// loader's events all come first, and it gets its name last.
DevicePlay Training(bool numbers_steps) {
  return DevicePlay([numbers_steps](Stage& stage, Sink& sink) {
    constexpr int64_t kT = kTrainingStart;
    Track* const main = stage.track;
    stage.track = &stage.stream.AddThread({2, 43, "thread 43"});
    stage.Call("load", kT + 100, kT + 200);
    stage.Call("load", kT + 900, kT + 1100);
    stage.Call("load", kT + 1200, kT + 1500);
    stage.stream.RenameThread(*stage.track, "loader");
    stage.track = main;
    stage.Begin("train", kT);
    for (int64_t step = 0; step < 3; ++step) {
      const int64_t at = kT + 1000 * step;
      const auto id = static_cast<uint64_t>(step + 1);
      const OpRecord kernel = KernelOf(stage, "gemm", at + 1100, at + 1200 + 10 * step, id);
      if (step == 1) sink.OnDeviceOp(kernel);
      const std::string name = numbers_steps ? fmt::format("ProfilerStep#{}", 551 + step) : "step";
      stage.Begin(stage.SiteOf(name, Type::ProfileStep), at);
      stage.Begin(stage.SiteOf("conv", Type::Operator), at + 100);
      stage.stream.AddArgument(main->open.back(), "batch", step);
      stage.Call("pad", at + 110, at + 150);
      stage.End(at + 500 + step);
      stage.End(at + 1000);
      sink.OnDeviceCall({{42, at + 200, at + 220, id}, &stage.SiteOf("launch", Type::CudaRuntime)});
      if (step != 1) sink.OnDeviceOp(kernel);
    }
    stage.End(kT + 3000);
    auto readings = std::make_shared<Readings>();
    readings->AddCounter("hits", 3);
    stage.ending.readings = readings;
  });
}

Summary NarrowedTo(const Source& source, const Narrowing& narrowing, Sink* listener = nullptr) {
  return SummarizeNarrowed({{&source, "the file"}}, narrowing, size_t{4} << 20, listener);
}

Json NarrowedJson(const Source& source, const Narrowing& narrowing) {
  return Json::Parse(RenderJson(NarrowedTo(source, narrowing), {}));
}

Narrowing WindowOf(int64_t from_ns, int64_t to_ns) {
  Narrowing narrowing;
  narrowing.from_ns = from_ns;
  narrowing.to_ns = to_ns;
  return narrowing;
}

Narrowing StepsOnly(std::string_view range) {
  Narrowing narrowing;
  narrowing.steps = ParseStepRange(range).value();
  return narrowing;
}

std::vector<std::string> NamesOfRows(const Json& rows) {
  std::vector<std::string> names;
  names.reserve(rows.items.size());
  for (const Json& row : rows.items) names.push_back(row["name"].text);
  return names;
}

TEST(Narrowing, PatternsMatchWholeNames) {
  EXPECT_TRUE(MatchesPatterns({"aten::*"}, {"aten::add"}));
  EXPECT_FALSE(MatchesPatterns({"add"}, {"aten::add"}));
  EXPECT_TRUE(MatchesPatterns({"x", "*a*d"}, {"aten::add"}));
  EXPECT_TRUE(MatchesPatterns({"a?b"}, {"a層b"}));
  EXPECT_TRUE(MatchesPatterns({"C:\\f[1](x)"}, {"C:\\f[1](x)"}));
  EXPECT_TRUE(MatchesPatterns({"!*wait*"}, {"run"}));
  EXPECT_FALSE(MatchesPatterns({"*", "!*wait*"}, {"io_wait"}));
  EXPECT_FALSE(MatchesPatterns({"*a*a*a*a*a*a*a*a*a*a*a*a*b"}, {std::string(4000, 'a')}));
}

TEST(Narrowing, NamesAndTypesChangeNoFigure) {
  const Json whole = NarrowedJson(Training(false), {});
  Narrowing by_name;
  by_name.names = {"con?"};
  Narrowing by_type;
  by_type.types = *ParseTypes("operator");
  for (const Narrowing& narrowing : {by_name, by_type}) {
    const Json part = NarrowedJson(Training(false), narrowing);
    EXPECT_THAT(NamesOfRows(part["scopes"]), ElementsAre("conv"));
    EXPECT_THAT(NamesOfRows(part["tree"]), ElementsAre("train", "step", "conv"));
    EXPECT_EQ(part["types"].items.size(), 1U);
    EXPECT_TRUE(part["device_ops"].items.empty());
    EXPECT_EQ(part["scopes"].Named("conv")["self_ns"].integer, 1203 - 3 * 40 - 3 * 20);
    for (const char* const table : {"scopes", "tree"}) {
      for (const Json& row : part[table].items) {
        for (const Json& figure : row.items) {
          const Json& before = whole[table].Named(row["name"].text)[figure.key];
          EXPECT_EQ(figure.number, before.number) << figure.key;
          EXPECT_EQ(figure.integer, before.integer) << figure.key;
        }
      }
    }
  }
  EXPECT_TRUE(NarrowedJson(Training(false), by_name)["counters"].items.empty());
  by_type.types = *ParseTypes("Kernel");
  EXPECT_THAT(NamesOfRows(NarrowedJson(Training(false), by_type)["device_ops"]),
              ElementsAre("gemm"));
}

TEST(Narrowing, AStepHasOtherThreadsWorkAndWhatItLaunched) {
  for (const bool is_numbered : {false, true}) {
    const Json report = NarrowedJson(Training(is_numbered), StepsOnly(is_numbered ? "552" : "2"));
    const Json& scopes = report["scopes"];
    EXPECT_THAT(NamesOfRows(scopes), ElementsAre(is_numbered ? "ProfilerStep#552" : "step", "conv",
                                                 "load", "pad", "launch"));
    EXPECT_EQ(scopes.Named("load")["sum_ns"].integer, 300);
    EXPECT_EQ(scopes.Named("conv")["sum_ns"].integer, 401);
    EXPECT_EQ(scopes.Named("conv")["gpu_ns"].integer, 110);
    EXPECT_EQ(report["device_ops"].Named("gemm")["sum_ns"].integer, 110);
    EXPECT_EQ(report["devices"].items.at(0)["busy_ns"].integer, 110);
    EXPECT_EQ(report["tree"].Named("train")["calls"].integer, 0);
    EXPECT_THAT(NamesOfRows(report["edge_calls"]), ElementsAre("train", "load"));
    EXPECT_EQ(report["edge_calls"].Named("load")["inside_ns"].integer, 100);
    EXPECT_EQ(report["edge_calls"].Named("load")["duration_ns"].integer, 200);
    EXPECT_FALSE(report["incomplete"].truth);
  }
}

TEST(Narrowing, StepsCountInOrderOfTimeOverThreads) {
  const Script script([](Stage& stage) {
    const Site& step = stage.SiteOf("step", Type::ProfileStep);
    stage.Call(step, 100, 102);
    stage.Begin(step, 300);
    stage.Call(step, 301, 302);  // Part of the step around it.
    stage.End(308);
    stage.track = &stage.stream.AddThread({2, 43, "other"});
    stage.Call(step, 0, 1);
    stage.Call(step, 200, 204);
  });
  for (const auto& [range, total_ns] :
       {std::pair("1", 1), {"2", 2}, {"2-3", 6}, {"3-", 12}, {"4-9", 8}, {"0-", 15}}) {
    EXPECT_EQ(NarrowedJson(script, StepsOnly(range))["scopes"].Named("step")["total_ns"].integer,
              total_ns)
        << range;
  }
  EXPECT_THROW(NarrowedTo(script, StepsOnly("5")), Failure);
  EXPECT_THROW(NarrowedTo(script, StepsOnly("0")), Failure);
}

TEST(Narrowing, EachProcessGoesByItsOwnStep) {
  const Script script([](Stage& stage) {
    for (const uint32_t pid : {7U, 8U}) {
      stage.stream.sink().OnProcess({pid, fmt::format("rank {}", pid)});
      stage.track = &stage.stream.AddThread({pid, pid, "main", pid});
      const int64_t lag = pid == 7 ? 0 : 100;
      stage.Call(stage.SiteOf("step", Type::ProfileStep), lag, lag + 100);
      stage.Call(stage.SiteOf("step", Type::ProfileStep), lag + 100, lag + 190);
    }
  });
  const Summary summary = NarrowedTo(script, StepsOnly("1"));
  EXPECT_EQ(Json::Parse(RenderJson(summary, {}))["scopes"].Named("step")["sum_ns"].integer, 200);
  ReportOptions options;
  options.per_thread = true;
  EXPECT_THAT(RenderText(summary, options),
              HasSubstr("Thread 8: main (system id 8) of rank 8 (pid 8)\n"));
}

TEST(Narrowing, AThreadGoesByItsLastNameOrANumberAndKeepsItsKernels) {
  Narrowing narrowing;
  for (const char* const pattern : {"load*", "2", "43", "!main"}) {
    narrowing.threads = {pattern};
    const Json report = NarrowedJson(Training(false), narrowing);
    EXPECT_THAT(NamesOfRows(report["scopes"]), ElementsAre("load")) << pattern;
    EXPECT_EQ(report["scopes"].Named("load")["calls"].integer, 3);
    EXPECT_TRUE(report["device_ops"].items.empty());
  }
  narrowing.threads = {"main"};
  EXPECT_EQ(NarrowedJson(Training(false), narrowing)["device_ops"].Named("gemm")["calls"].integer,
            3);
}

TEST(Narrowing, WorkWithoutALaunchGoesByItsOwnTime) {
  const DevicePlay play([](Stage& stage, Sink& sink) {
    stage.Call("work", kTrainingStart, kTrainingStart + 100);
    for (const int64_t at : {10, 60}) {
      const std::string name = fmt::format("orphan{}", at);
      const Site transient{name};
      OpRecord op = KernelOf(stage, "", kTrainingStart + at, kTrainingStart + at + 5, 9);
      op.site = &transient;
      sink.OnDeviceOp(op);
    }
  });
  const Summary summary = NarrowedTo(play, WindowOf(50, 100));
  EXPECT_THAT(NamesOfRows(Json::Parse(RenderJson(summary, {}))["device_ops"]),
              ElementsAre("orphan60"));
  EXPECT_THAT(RenderText(summary, {}), HasSubstr("Took 1 device operation with no known launch"));
}

TEST(Narrowing, AListenerHearsTheSelectedPointsAndMemory) {
  struct Listener final : Sink {
    void OnRecord(const Record& record) override { times.push_back(record.time_ns().value()); }
    std::vector<int64_t> times;
  } listener;
  const Script script([](Stage& stage) {
    Sink& sink = stage.stream.sink();
    stage.Call("f", 0, 100);
    for (const int64_t at : {10, 50, 90}) {
      sink.OnPoint({"hits", at, false, 1});
      sink.OnPoint({"misses", at + 1, false, 1});
      sink.OnMemory(*stage.track, {at + 2, "cpu", TracerMemEventType::Allocate, 0, 8, 8, 8});
    }
  });
  Narrowing narrowing = WindowOf(50, 90);
  narrowing.names = {"hits"};
  NarrowedTo(script, narrowing, &listener);
  EXPECT_THAT(listener.times, ElementsAre(50, 52));
}

// Two threads whose scopes nest, end out of order, detach and launch kernels.
DevicePlay RandomProgram(uint32_t seed) {
  return DevicePlay([seed](Stage& stage, Sink& sink) {
    std::mt19937 random(seed);
    const std::array<Track*, 2> tracks = {stage.track, &stage.stream.AddThread({2, 43, "other"})};
    std::vector<uint64_t> detached;
    for (uint64_t turn = 1; turn <= 300; ++turn) {
      Track& track = *tracks[random() % 2];
      const int64_t now = kTrainingStart + 10 * static_cast<int64_t>(turn);
      const Site& site = stage.SiteOf(std::string(1, static_cast<char>('a' + random() % 4)));
      const auto action = random() % 12;
      if (action < 4 || track.open.empty()) {
        stage.stream.Begin(track, site, now, turn);
      } else if (action < 7) {
        Stream::Run run(stage.stream, track);
        run.Leaf(site, now, now + 3);
        if (run.CanEnd()) run.End(now + 5);
        run.Flush();
      } else if (action == 7) {
        stage.stream.EndAt(track, random() % track.open.size(), now, Outcome::kFinished);
      } else if (action == 8) {
        stage.stream.Detach(track, track.open.size() - 1, now, detached.emplace_back(turn));
      } else if (action == 9 && !detached.empty()) {
        stage.stream.EndDetached(detached.back(), now, Outcome::kFinished);
        detached.pop_back();
      } else {
        const Site& launch = stage.SiteOf("launch", Type::CudaRuntime);
        sink.OnDeviceOp(KernelOf(stage, "gemm", now + 500, now + 507, turn));
        sink.OnDeviceCall({{track.thread.os_id, now + 1, now + 3, turn}, &launch});
      }
    }
  });
}

TEST(Narrowing, AWindowHasExactlyTheWholeCallsInIt) {
  using Figures = std::map<std::string, std::array<int64_t, 3>>;
  for (uint32_t seed = 0; seed < 40; ++seed) {
    const DevicePlay program = RandomProgram(seed);
    const Narrowing window = WindowOf(30 * seed, 1300 + 40 * seed);
    Figures expected;
    int64_t launched_ns = 0;
    for (const Span& span : ListSpans(program, size_t{1} << 20).host) {
      const int64_t begin_ns = span.begin_ns - kTrainingStart;
      if (span.unfinished || begin_ns < *window.from_ns || begin_ns + span.cpu_ns > *window.to_ns) {
        continue;
      }
      auto& [calls, sum_ns, self_ns] = expected[span.name];
      ++calls;
      sum_ns += span.cpu_ns;
      self_ns += span.self_ns;
      if (span.name == "launch") launched_ns += span.gpu_ns;
    }
    const Json report = NarrowedJson(program, window);
    Figures found;
    for (const Json& row : report["scopes"].items) {
      found[row["name"].text] = {row["calls"].integer, row["sum_ns"].integer,
                                 row["self_ns"].integer};
    }
    EXPECT_EQ(found, expected) << "seed " << seed;
    EXPECT_EQ(report["device_ops"].Named("gemm")["sum_ns"].integer, launched_ns) << "seed " << seed;
  }
}

TEST(Slowest, KeepsTheLongestOfManyAndBoundsTheirArguments) {
  const Script script([](Stage& stage) {
    for (int64_t i = 0; i < 30'000; ++i) stage.Call("f", 100'000 * i, 100'000 * i + i * 7 % 30'000);
    stage.Begin("g", 4'000'000'000);
    stage.stream.AddArgument(stage.track->open.back(), "huge", std::string(5000, 'h'));
    stage.stream.AddArgument(stage.track->open.back(), "small", true);
    stage.End(5'000'000'000);
    stage.Begin("open", 5'000'000'000);
    stage.ending.tally.end_ns = 9'000'000'000;
  });
  const Narrowing all;
  SlowestCalls slowest(SlowestCalls::kMaxCount, all);
  script.Replay(slowest);
  const std::vector<SlowCall> calls = slowest.Scopes();
  ASSERT_EQ(calls.size(), 10'000U);
  EXPECT_EQ(calls[0].args, (Arguments{{"small", true}}));
  EXPECT_EQ(calls[0].omitted_args, 1U);
  EXPECT_EQ(calls[1].duration_ns, 29'999);
  EXPECT_EQ(calls.back().duration_ns, 20'001);
}

TEST(ReportText, MarksFailedPassesAndCutsHugeNames) {
  const Summary summary = Summarized(Script([](Stage& stage) {
    stage.Call(stage.SiteOf("fold", Type::Pass), 0, 10);
    stage.Begin(stage.SiteOf("fold", Type::Pass), 10);
    stage.stream.AddArgument(stage.track->open.back(), "failed", true);
    stage.End(20);
    stage.Call(std::string(3000, 'n'), 20, 30);
  }));
  const std::string text = RenderText(summary, {});
  EXPECT_EQ(CountOf("\nfold (1 failed) ", text), 2U);
  for (const std::string& line : Lines(text)) EXPECT_LT(line.size(), 160U);
  EXPECT_EQ(Json::Parse(RenderJson(summary, {}))["passes"].Named("fold")["failed"].integer, 1);
}

TEST(ReportText, ClaimsNoModeOrPidForAnImportedTrace) {
  Summary summary = Summarized(Script([](Stage& stage) { stage.Call("f", 0, 10); }));
  summary.info = {};
  summary.info.is_imported = true;
  summary.info.rank = JobRank{3, 128};
  summary.tally.skipped_events = 5;
  EXPECT_EQ(Lines(RenderText(summary, {})).front(),
            "Stint: imported trace, rank 3, 10ns: 1 call on 1 thread");
  const Json report = Json::Parse(RenderJson(summary, {}));
  EXPECT_EQ(report["skipped_events"].integer, 5);
  EXPECT_EQ(report["recording"]["rank"].integer, 3);
  EXPECT_EQ(report["recording"]["world_size"].integer, 128);
}

class NarrowedCommand : public ProcessTest {
 protected:
  void SetUp() override {
    WriteFile(dir_ / "a.stint", Encode(Training(true)));
    WriteFile(dir_ / "summary.stint", Encode(Summarized(Training(true))));
  }
};

TEST_F(NarrowedCommand, SaysHowItIsNarrowedInEveryFormat) {
  const std::string command = "stint report --name conv --name 'l*' a.stint --from 1us --to 2.5us";
  const std::string text = MustRun(command).out;
  EXPECT_THAT(text, HasSubstr("\nNarrowed to name \"conv\", \"l*\"; the time from 1us to 2.5us.\n"
                              "No figure includes 2 calls that lay only partly in the window.\n"));
  EXPECT_THAT(text, ContainsRegex("\nconv +main +400ns +402ns\nload +loader +100ns +200ns\n"));
  const Json report = Json::Parse(MustRun(command + " --format json").out);
  EXPECT_EQ(report["narrowing"]["to_ns"].integer, 2500);
  EXPECT_EQ(report["narrowing"]["names"].items.at(1).text, "l*");
  const std::vector<std::string> csv =
      Lines(MustRun("stint report a.stint --step 551-552 --format csv --view kernels").out);
  EXPECT_THAT(csv, ElementsAre(HasSubstr(",narrowing,incomplete,dropped"),
                               ContainsRegex("^gemm,kernel,conv,2,210,.*,steps 551-552,false,0$")));
}

TEST_F(NarrowedCommand, ListsTheSlowestCalls) {
  const std::string command = "stint report a.stint --slowest 2 --type Operator,Kernel";
  const std::string text = MustRun(command).out;
  EXPECT_THAT(
      text,
      ContainsRegex(
          "\nconv +main +Operator +2.10us +402ns\n    batch=2; in train > ProfilerStep#553\n"
          "conv +main +Operator +1.10us +401ns\n    batch=1; in train > ProfilerStep#552\n\n"));
  EXPECT_THAT(text, ContainsRegex("\ngemm +0 +kernel +3.10us +120ns\n    stream=7, grid=1x2x3, "));
  const Json report = Json::Parse(MustRun(command + " --step 551 --format json").out);
  EXPECT_EQ(report["slowest"].Named("conv")["args"]["batch"].integer, 0);
  EXPECT_EQ(report["slowest_device_ops"].Named("gemm")["start_ns"].integer, 1100);
  EXPECT_THAT(MustRun(command + " --format csv").out,
              HasSubstr("\nconv,Operator,main,,a.stint,2100,402,\"{\"\"batch\"\": 2}\",0,"));
  EXPECT_THAT(MustRun("stint report a.stint --slowest 1 --name load").out,
              ContainsRegex("\nload +loader +UserDefined +1.20us +300ns\n$"));
}

TEST_F(NarrowedCommand, FindsAStepInAPipeAndInAChromeTrace) {
  const CallCounts expected = {
      {"ProfilerStep#552", 1}, {"conv", 1}, {"launch", 1}, {"load", 1}, {"pad", 1}};
  EXPECT_EQ(CallsIn("- --step 552 < <(cat a.stint)"), expected);
  EXPECT_EQ(CallsIn("- --step 552 < <(stint export a.stint -o - | gzip)"), expected);
}

// Its steps hold all its launches, so they must add up to the whole.
TEST_F(NarrowedCommand, SplitsPyTorchsKernelsAmongItsSteps) {
  const char* const traces = std::getenv("STINT_TEST_TRACES");  // NOLINT(concurrency-mt-unsafe)
  if (traces == nullptr) GTEST_SKIP() << "STINT_TEST_TRACES is not set";
  const std::string file = std::string(traces) + "/kineto_nccl_rank0.json.gz";
  const Json whole = ReportOf(file);
  int64_t kernels = 0;
  for (const char* const step : {"551", "552"}) {
    const Json part = ReportOf(file + " --step " + step);
    kernels += part["devices"].items.at(0)["kernel_count"].integer;
    const std::string name = std::string("ProfilerStep#") + step;
    for (const char* const figure : {"total_ns", "self_ns", "gpu_ns"}) {
      EXPECT_EQ(part["scopes"].Named(name)[figure].integer,
                whole["scopes"].Named(name)[figure].integer);
    }
  }
  EXPECT_EQ(kernels, whole["devices"].items.at(0)["kernel_count"].integer);
}

TEST_F(NarrowedCommand, NarrowsASummaryAsFarAsItCan) {
  EXPECT_EQ(CallsIn("summary.stint --name conv"), (CallCounts{{"conv", 3}}));
  const std::string text = MustRun("stint report summary.stint --thread loader").out;
  EXPECT_THAT(text, ContainsRegex("\nload +3 "));
  EXPECT_THAT(text, HasSubstr("Left out what a summary does not keep by thread"));
  EXPECT_THAT(text, Not(HasSubstr("gemm")));
}

TEST_F(NarrowedCommand, TakesTheLastStretchOfAFileOrAPipe) {
  const auto tables_of = [this](const std::string& arguments) {
    return MustRun("stint report " + arguments + " | grep -v '^Narrowed to'").out;
  };
  // The recording lasts 3us.
  EXPECT_EQ(tables_of("a.stint --last 1us"), tables_of("a.stint --from 2us"));
  EXPECT_EQ(tables_of("- --last 1us < a.stint"), tables_of("a.stint --from 2us"));
  EXPECT_NE(tables_of("a.stint --last 1us"), tables_of("a.stint --from 0"));
  EXPECT_EQ(tables_of("a.stint --last 1h"), tables_of("a.stint --from 0"));
  const Json report = ReportOf("a.stint --last 1us");
  EXPECT_EQ(report["narrowing"]["last_ns"].integer, 1000);
  EXPECT_EQ(report["notices"].items.at(0).text, "Narrowed to the last 1us.");
}

TEST_F(NarrowedCommand, ExportsTheCallsThatItWouldReport) {
  const auto figures_of = [this](const std::string& arguments) {
    return MustRun("for view in flat devices; do stint report " + arguments +
                   " --view $view --format csv | cut -d, -f1-8; done")
        .out;
  };
  for (const std::string part :
       {"--last 1us", "--last 1500ns", "--to 1500ns", "--step 552", "--thread loader"}) {
    for (const std::string file : {"part.stint", "part.json"}) {
      MustRun("stint export - -o " + file + " " + part + " < a.stint");
      EXPECT_EQ(figures_of(file), figures_of("a.stint " + part)) << file << part;
      EXPECT_NE(figures_of(file), figures_of("a.stint"));
      const Json report = ReportOf(file);
      EXPECT_FALSE(report["incomplete"].truth);
      EXPECT_THAT(report["notices"].items.at(0).text, HasSubstr("Narrowed to "));
    }
  }
  EXPECT_EQ(Run("stint export summary.stint -o none.json --last 1us").status, 2);
  EXPECT_NE(Run("ls none.json*").status, 0);
}

TEST_F(NarrowedCommand, ExportsNothingOfTheCallsBeforeTheWindow) {
  WriteFile(dir_ / "long.stint", Encode(Script([](Stage& stage) {
              stage.Begin("serve", 0);
              for (int64_t i = 0; i < 20'000; ++i) {
                stage.Begin("request", 100 * i + i % 7);
                if (i % 2 == 0) stage.stream.AddArgument(stage.track->open.back(), "id", i * i);
                stage.Call("parse", 100 * i + 10, 100 * i + 20);
                stage.End(100 * i + 50 + i % 11);
              }
              stage.ending.tally.end_ns = 2'000'000;
            })));
  MustRun("stint export long.stint -o part.stint --last 300ns");
  EXPECT_LT(ReadFile(dir_ / "part.stint").size(), 1000U);
  const Json report = ReportOf("part.stint");
  EXPECT_EQ(report["scopes"].Named("request")["calls"].integer, 3);
  EXPECT_EQ(report["unfinished"].Named("serve")["open_ns"].integer, 2'000'000);
  EXPECT_FALSE(report["incomplete"].truth);
}

TEST_F(NarrowedCommand, SaysWhyThereIsNoAnswer) {
  for (const auto& [arguments, why] : std::vector<std::pair<std::string, std::string>>{
           {"a.stint --name con", "nothing matches name \"con\". A pattern must match a whole"},
           {"a.stint --type Pass", "nothing matches type Pass"},
           {"a.stint --type Passes", "it must list some of Operator, "},
           {"a.stint --thread io", "a.stint has no such thread: it has \"loader\", \"main\""},
           {"a.stint --step 1", "a.stint has no step 1: it has steps 551-553"},
           {"a.stint --step 5-3", "it must be a number or a range"},
           {"a.stint --step 551 --from 2us", "has none of those steps in that window"},
           {"a.stint --from 1s", "a.stint ends after 3.00us, before the window begins"},
           {"a.stint --from 5", "it must be a time in ns, us"},
           {"a.stint --from 2us --to 1us", "the window is empty"},
           {"a.stint --last 0", "the window is empty"},
           {"a.stint --last 1us --from 1us", "excludes"},
           {"summary.stint --last 1us", "summary.stint holds only a summary"},
           {"a.stint --slowest 10001", "--slowest"},
           {"a.stint --slowest 3 --format html", "--slowest needs the format"},
           {"summary.stint --to 1us", "summary.stint holds only a summary"},
           {"summary.stint --step 551", "summary.stint holds only a summary"},
           {"summary.stint --slowest 3", "summary.stint holds only a summary"}}) {
    const Result result = Run("stint report " + arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, HasSubstr(why));
    EXPECT_EQ(result.out, "");
  }
}

TEST_F(NarrowedCommand, TakesTheStepThatTheSlowestCallShowsAndSharesOutItsTime) {
  WriteFile(dir_ / "steps.stint", Encode(Script([](Stage& stage) {
              for (int64_t i = 0; i < 5; ++i) {
                stage.Begin(stage.SiteOf("ProfilerStep", TracerEventType::ProfileStep), 1000 * i);
                stage.stream.AddArgument(stage.track->open.back(), "step", 100 + i);
                stage.Call("work", 1000 * i, 1000 * i + 100);
                stage.End(1000 * i + (i == 3 ? 800 : 200));
              }
            })));
  EXPECT_THAT(MustRun("stint report steps.stint --slowest 1").out, HasSubstr("step=103"));
  const Json step = ReportOf("steps.stint --step 103");
  EXPECT_EQ(step["scopes"].Named("ProfilerStep")["total_ns"].integer, 800);
  EXPECT_EQ(step["scopes"].Named("work")["share"].number, 0.125);
  EXPECT_THAT(Run("stint report steps.stint --step 4").err, HasSubstr("it has steps 100-104"));
  EXPECT_EQ(ReportOf("steps.stint --from 1us --to 2us")["no_scope"]["total_ns"].integer, 800);
  for (const std::string part : {"part.stint", "part.json"}) {
    MustRun("stint export steps.stint --step 103 -o " + part);
    EXPECT_EQ(ReportOf(part)["scopes"].Named("work")["share"].number, 0.125) << part;
    MustRun("stint export steps.stint --from 1050ns --to 3550ns -o " + part);
    EXPECT_EQ(ReportOf(part)["no_scope"]["total_ns"].integer, 2200) << part;
  }
}

TEST_F(NarrowedCommand, ADetachedCallsShareIsItsTimeOnItsThread) {
  WriteFile(dir_ / "async.stint", Encode(Script([](Stage& stage) {
              for (uint64_t key = 1; key <= 5; ++key) {
                const auto ns = static_cast<int64_t>(10 * key);
                stage.stream.Begin(*stage.track, stage.SiteOf("request"), ns, key);
                stage.Call("parse", ns + 1, ns + 3);
                stage.stream.Detach(*stage.track, 0, ns + 4, key);
              }
              for (uint64_t key = 1; key <= 5; ++key)
                stage.stream.EndDetached(key, 100, Outcome::kFinished);
              stage.Call("last", 100, 100);
            })));
  const Json report = ReportOf("async.stint");
  EXPECT_EQ(report["scopes"].Named("request")["total_ns"].integer, 350);
  EXPECT_EQ(report["scopes"].Named("request")["share"].number, 0.2);
  EXPECT_EQ(report["tree"].Named("request")["share"].number, 0.2);
  EXPECT_EQ(report["types"].items.at(0)["share"].number, 0.2);
  EXPECT_EQ(report["no_scope"]["share"].number, 0.8);
}

}  // namespace
}  // namespace stint::test
