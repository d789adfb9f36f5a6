#include "render/report.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/text/text.h"
#include "render/text/short_name.h"
#include "support/files.h"
#include "support/json.h"
#include "support/script.h"

namespace stint::test {
namespace {

using ::testing::HasSubstr;

constexpr int64_t kMs = 1'000'000;

void MulAndAdd(Stage& stage) {
  stage.Call("mul", 0, 4 * kMs);
  stage.Call("add", 4 * kMs, 6 * kMs);
  stage.Call("mul", 6 * kMs, 8 * kMs);
}

std::string Render(const Source& source, ReportFormat format,
                   ReportView view = ReportView::kOverview) {
  ReportOptions options;
  options.format = format;
  options.view = view;
  return RenderReport(Summarized(source), options);
}

TEST(Report, AsText) {
  EXPECT_EQ(
      Render(Script(MulAndAdd), ReportFormat::kText),
      "Stint: app (pid 42), trace mode, 8.00ms: 3 calls on 1 thread\n"
      "\n"
      "Scope  Calls   Total    Self  Share     Min    Mean     p50     p90     p99     Max\n"
      "mul        2  6.00ms  6.00ms  75.0%  2.00ms  3.00ms  4.00ms  4.00ms  4.00ms  4.00ms\n"
      "add        1  2.00ms  2.00ms  25.0%  2.00ms  2.00ms  2.00ms  2.00ms  2.00ms  2.00ms\n");
}

TEST(Report, AsCsv) {
  EXPECT_EQ(Render(Script(MulAndAdd), ReportFormat::kCsv),
            "name,type,role,calls,total_ns,sum_ns,self_ns,gpu_ns,min_ns,mean_ns,max_ns,p50_ns,"
            "p90_ns,p99_ns,share,incomplete,dropped\n"
            "mul,UserDefined,ordinary,2,6000000,6000000,6000000,0,2000000,3000000,4000000,4000000,"
            "4000000,4000000,0.750000,false,0\n"
            "add,UserDefined,ordinary,1,2000000,2000000,2000000,0,2000000,2000000,2000000,2000000,"
            "2000000,2000000,0.250000,false,0\n");
}

TEST(Report, AsJsonWithEveryPromisedKey) {
  const Json report = Json::Parse(Render(Script(MulAndAdd), ReportFormat::kJson));
  EXPECT_EQ(report["schema_version"].integer, 1);
  EXPECT_FALSE(report["incomplete"].truth);
  EXPECT_EQ(report["dropped"].integer, 0);
  for (const char* key : {"device_ops", "devices", "counters", "metrics", "unfinished"}) {
    EXPECT_TRUE(report[key].items.empty()) << key;
  }
  const std::vector<std::pair<const char*, int64_t>> figures = {
      {"calls", 2},        {"total_ns", 6 * kMs}, {"sum_ns", 6 * kMs}, {"self_ns", 6 * kMs},
      {"gpu_ns", 0},       {"min_ns", 2 * kMs},   {"max_ns", 4 * kMs}, {"p50_ns", 4 * kMs},
      {"p90_ns", 4 * kMs}, {"p99_ns", 4 * kMs}};
  for (const auto& [key, value] : figures)
    EXPECT_EQ(report["scopes"].Named("mul")[key].integer, value) << key;
}

TEST(Report, EveryFormatSaysThatItIsIncomplete) {
  const Script script([](Stage& stage) { stage.ending.tally.dropped = 1200; });
  EXPECT_THAT(Render(script, ReportFormat::kText), HasSubstr("Incomplete: dropped 1,200 scopes"));
  EXPECT_TRUE(Json::Parse(Render(script, ReportFormat::kJson))["incomplete"].truth);
  for (const ReportView view : {ReportView::kFlat, ReportView::kTree, ReportView::kTypes,
                                ReportView::kShapes, ReportView::kMemory}) {
    const std::vector<std::string> lines = Lines(Render(script, ReportFormat::kCsv, view));
    ASSERT_EQ(lines.size(), 2U);
    EXPECT_THAT(lines[1], ::testing::EndsWith(",true,1200"));
    EXPECT_EQ(CountOf(",", lines[1]), CountOf(",", lines[0]));
  }
}

TEST(Report, OnlyLossesBeyondWhatARingOverwroteMakeItIncomplete) {
  for (const uint64_t lost : {0U, 3U}) {
    const Script script([lost](Stage& stage) {
      stage.Call("work", 900, 1000);
      stage.ending.tally.dropped = 50 + lost;
      stage.ending.tally.overwritten = 50;
      stage.ending.tally.overwritten_ns = 900;
    });
    const std::string text = Render(script, ReportFormat::kText);
    EXPECT_THAT(text, HasSubstr("covers the last 100ns in full, from 900ns after the start."));
    EXPECT_THAT(text, HasSubstr("The ring has overwritten 50 scopes."));
    EXPECT_EQ(CountOf("Incomplete: dropped 3 scopes", text), lost == 0 ? 0U : 1U);
    const Json report = Json::Parse(Render(script, ReportFormat::kJson));
    EXPECT_EQ(report["incomplete"].truth, lost != 0);
    EXPECT_EQ(report["dropped"].integer, 50 + lost);
    EXPECT_EQ(report["overwritten"].integer, 50);
  }
}

TEST(Report, EveryFormatSaysThatAPassFailed) {
  const Script script([](Stage& stage) {
    stage.Begin(stage.SiteOf("fold", TracerEventType::Pass), 0);
    stage.stream.AddArgument(stage.track->open.back(), "failed", true);
    stage.End(20);
    stage.Call("other", 20, 30);
  });
  EXPECT_THAT(Render(script, ReportFormat::kText), HasSubstr("fold (1 failed)"));
  const Json report = Json::Parse(Render(script, ReportFormat::kJson));
  EXPECT_EQ(report["scopes"].Named("fold")["failed"].integer, 1);
  using ::testing::EndsWith;
  EXPECT_THAT(Lines(Render(script, ReportFormat::kCsv)),
              ::testing::ElementsAre(EndsWith(",share,failed,incomplete,dropped"),
                                     EndsWith(",1,false,0"), EndsWith(",,false,0")));
}

TEST(Report, FitsAnyTerminalAndStaysAligned) {
  const Summary summary = Summarized(Script([](Stage& stage) {
    for (int64_t depth = 0; depth < 30; ++depth)
      stage.Begin("層" + std::string(depth * 5, 'x'), depth);
    for (int64_t depth = 0; depth < 30; ++depth) stage.End(depth * kMs + 30);
    stage.ending.tally.dropped = 5;
  }));
  for (const size_t width : {40U, 60U, 80U, 120U}) {
    ReportOptions options;
    options.view = ReportView::kTree;
    options.width = width;
    size_t rows_of_full_width = 0;
    for (const std::string& line : Lines(RenderText(summary, options))) {
      EXPECT_LE(DisplayWidth(line), width) << line;
      if (DisplayWidth(line) == width && line.find("層") != std::string::npos) ++rows_of_full_width;
    }
    EXPECT_EQ(rows_of_full_width, 30U) << width;
  }
}

TEST(Report, ShowsEachTypeAsAShareOfTheSteps) {
  const Script script([](Stage& stage) {
    stage.Call("set up", 0, 100);
    stage.Begin(stage.SiteOf("step", TracerEventType::ProfileStep), 100);
    stage.Call(stage.SiteOf("forward", TracerEventType::Forward), 100, 140);
    stage.End(200);
  });
  EXPECT_THAT(Render(script, ReportFormat::kText, ReportView::kTypes),
              ::testing::ContainsRegex("Forward +1 +40ns +40ns +20.0% +40.0%"));
}

TEST(Report, SaysHowManyRowsItLeftOut) {
  ReportOptions options;
  options.top = 1;
  const std::string text = RenderText(Summarized(Script(MulAndAdd)), options);
  EXPECT_THAT(text, HasSubstr("(1 more row not shown)"));
  EXPECT_THAT(text, ::testing::Not(HasSubstr("add")));
}

TEST(Report, SharesAreOfTheRecordingAndTheRestIsARow) {
  const Script script([](Stage& stage) {
    stage.Call("load", 100, 470);
    stage.Call("train", 690, 1000);
  });
  for (const ReportView view : {ReportView::kFlat, ReportView::kTree}) {
    EXPECT_THAT(
        Render(script, ReportFormat::kText, view),
        ::testing::EndsWith(
            "\nload            1  370ns  370ns  37.0%  370ns  370ns  370ns  370ns  370ns  370ns\n"
            "train           1  310ns  310ns  31.0%  310ns  310ns  310ns  310ns  310ns  310ns\n"
            "(no scope)      -  320ns  320ns  32.0%      -      -      -      -      -      -\n"));
  }
  const Json report = Json::Parse(Render(script, ReportFormat::kJson));
  EXPECT_EQ(report["scopes"].items.size(), 2U);
  EXPECT_EQ(report["no_scope"]["total_ns"].integer, 320);
  EXPECT_EQ(report["no_scope"]["share"].number, 0.32);
}

TEST(Report, EachThreadCountsForTheTimeOfItsOwnRecording) {
  SummaryBuilder builder(size_t{1} << 20);
  Script([](Stage& stage) {
    stage.Call("work", 50, 100);
    stage.track = &stage.stream.AddThread({2, 43, "helper"});
    stage.Call("work", 0, 10);
    stage.track = &stage.stream.AddThread({3, 44, "only marks"});
    stage.Call("mark", 5, 5);
  }).Replay(builder);
  Script([](Stage& stage) { stage.Call("work", 760, 800); }).Replay(builder);
  const Json report = Json::Parse(RenderJson(builder.Take(), {}));
  EXPECT_EQ(report["scopes"].Named("work")["share"].number, 0.1);
  EXPECT_EQ(report["no_scope"]["total_ns"].integer, 900);
}

TEST(Report, SharesOfARingAreOfWhatItKept) {
  const Script script([](Stage& stage) {
    stage.Call("work", 975, 1000);
    stage.ending.tally.overwritten_ns = 900;
  });
  EXPECT_EQ(
      Json::Parse(Render(script, ReportFormat::kJson))["scopes"].Named("work")["share"].number,
      0.25);
}

TEST(Report, OfStepsCountsOnlyWhatLiesInAStep) {
  const Script script([](Stage& stage) {
    const auto call = [&stage](TracerEventType type, int64_t begin_ns, int64_t end_ns) {
      stage.Begin(stage.SiteOf("call", type), begin_ns);
      stage.End(end_ns);
    };
    call(TracerEventType::Dataloader, 0, 300);
    call(TracerEventType::Operator, 300, 600);
    stage.Begin(stage.SiteOf("ProfilerStep#1", TracerEventType::ProfileStep), 600);
    call(TracerEventType::Operator, 600, 650);
    stage.End(800);
    stage.track = &stage.stream.AddThread({2, 43, "helper"});
    call(TracerEventType::Operator, 0, 1000);
  });
  const std::string text = Render(script, ReportFormat::kText, ReportView::kTypes);
  EXPECT_THAT(text, ::testing::ContainsRegex("\nOperator .* 67.5% +25.0% "));
  EXPECT_THAT(text, ::testing::ContainsRegex("\nDataloader .* 15.0% +- "));
  EXPECT_THAT(text, ::testing::ContainsRegex("\nProfileStep .* 10.0% +100.0% "));
}

TEST(Report, DifferentNamesAreNeverShortenedAlike) {
  const auto shown = [](const std::vector<std::string>& names) {
    std::vector<NameToFit> column;
    column.reserve(names.size());
    for (const std::string& name : names) column.push_back({name, 24});
    return DistinctShortNames(column);
  };
  const std::string add = "void at::elementwise_kernel<4, at::AddFunctor<float>>(int)";
  const std::string mul = "void at::elementwise_kernel<4, at::MulFunctor<float>>(int)";
  EXPECT_THAT(shown({add, add}), ::testing::Each("elementwise_kernel<4,..."));
  EXPECT_THAT(shown({add, mul, add, "short"}),
              ::testing::ElementsAre("elementwise...AddFunctor", "elementwise...MulFunctor",
                                     "elementwise...AddFunctor", "short"));
  EXPECT_THAT(shown({"sm80_xmma_gemm_tile64_stage3_execute_kernel",
                     "sm80_xmma_gemm_tile128_stage3_execute_kernel"}),
              ::testing::ElementsAre("sm80_xmma_gemm_...tile64", "sm80_xmma_gemm...tile128"));
  EXPECT_THAT(shown({"void split_embedding_bwd_dense_kernel_by_cta<float>(int)",
                     "void split_embedding_bwd_sparse_kernel_by_cta<float>(int)",
                     "void split_embedding_fwd_dense_kernel_by_warp<float>(int)",
                     "void split_embedding_fwd_sparse_kernel_by_warp<float>(int)"}),
              ::testing::ElementsAre("split_embe...bwd...dense", "split_emb...bwd...sparse",
                                     "split_embe...fwd...dense", "split_emb...fwd...sparse"));
  EXPECT_THAT(
      shown({"void layer_norm_kernel<true>(int)", "void layer_norm_kernel<true>(int, int)",
             "void layer_norm_kernel<t, 1>(int)", "void layer_norm_kernel<t, 1>(int, int)"}),
      ::testing::ElementsAre("layer_norm_kernel<t...#1", "layer_norm_kernel<t...#2",
                             "layer_norm_kernel<t...#3", "layer_norm_kernel<t...#4"));
  EXPECT_THAT(shown({"void layer_norm_kernel<true, false>(int)",
                     "void layer_norm_kernel<true, false>(long int)",
                     "void layer_norm_kernel<true, false>(int, int)"}),
              ::testing::ElementsAre("layer_norm_kernel<t...#1", "layer_norm_kernel...long",
                                     "layer_norm_kernel<t...#2"));
}

TEST(Report, TimeInAnOpenScopeIsNotSaidToBeInNone) {
  const Script script([](Stage& stage) {
    stage.Begin("main", 0);
    stage.Call("work", 60, 100);
  });
  EXPECT_THAT(Render(script, ReportFormat::kText),
              ::testing::ContainsRegex("\n\\(no whole call\\) +- +60ns +60ns +60.0%"));
}

TEST(Report, TheRowThatOnlyTellsOfLossesHasIntegers) {
  const Script script([](Stage& stage) { stage.ending.tally.dropped = 2; });
  EXPECT_EQ(Lines(Render(script, ReportFormat::kCsv, ReportView::kTree)).at(1),
            ",,,0,0,0,0,0,0,0,0,0,0,0,0,,true,2");
}

TEST(Report, AFunctionKeepsItsOwnNameLongest) {
  const std::string kernel =
      "void at::native::(anonymous namespace)::split_kernel<c10::Half, 4>(float*, long)";
  EXPECT_EQ(ShortName(kernel, 80), kernel);
  EXPECT_EQ(ShortName(kernel, 60), "at::native::split_kernel<c10::Half, 4>(float*, long)");
  EXPECT_EQ(ShortName(kernel, 45), "at::native::split_kernel<c10::Half, 4>(flo...");
  EXPECT_EQ(ShortName(kernel, 24), "split_kernel<Half, 4>...");
  EXPECT_EQ(ShortName(kernel, 12), "split_kernel");
  EXPECT_EQ(ShortName(kernel, 9), "spl...nel");
  EXPECT_EQ(ShortName("std::enable_if<!(false), void>::type gemvx::kernel<int, 7>(Params)", 18),
            "kernel<int, 7>(...");
  EXPECT_EQ(ShortName("engine/model.py(12): forward", 17), "engine/...forward");
  EXPECT_EQ(ShortName("Fold<Constants> (2 failed)", 23), "Fold<Const...(2 failed)");
  ReportOptions options;
  options.width = 60;
  const Script script([&kernel](Stage& stage) { stage.Call(kernel, 0, 5); });
  EXPECT_THAT(RenderText(Summarized(script), options), HasSubstr("\nsplit_kernel<Half"));
}

TEST(Report, TheCommandsStatisticsFoldNothingAndRefuseAtTheirLimit) {
  Summary summary(kGrowsWithTheJob);
  const std::string name(size_t{1} << 20, 'x');
  const uint32_t heavy = summary.SiteFor({name, TracerEventType::UserDefined});
  const auto add_paths = [&](int first, int last) {
    for (int i = first; i < last; ++i) {
      const uint32_t caller = summary.PathFor(
          Summary::kRootPath, summary.SiteFor({std::to_string(i), TracerEventType::UserDefined}));
      const uint32_t path = summary.PathFor(caller, heavy);
      ASSERT_EQ(summary.paths()[path].parent, caller);
    }
  };
  add_paths(0, 800);  // Each counts for five copies of its name.
  EXPECT_THAT([&] { add_paths(800, 830); },
              ::testing::ThrowsMessage<Failure>(HasSubstr("would take over 4.00GiB")));
}

}  // namespace
}  // namespace stint::test
