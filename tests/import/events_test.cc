// What each kind of event in another tool's trace comes to.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "import/imported.h"
#include "render/export.h"
#include "support/shell.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<int64_t> CallsSumAndSelf(const Json& report, const std::string& name) {
  const Json& row = report["scopes"].Named(name);
  return {row["calls"].integer, row["sum_ns"].integer, row["self_ns"].integer};
}

std::string TreeShape(const Json& report) {
  std::string shape;
  for (const Json& row : report["tree"].items) {
    shape += std::string(static_cast<size_t>(row["depth"].integer), '>') + row["name"].text + ' ';
  }
  return shape;
}

Json Reexported(const std::string& text) {
  StringOutput output;
  Export(*Imported(text), OutputFormat::kChromeJson, output, 0);
  return Json::Parse(output.text())["traceEvents"];
}

TEST(ImportEvents, TimesAreExactBeyondWhatADoubleHolds) {
  const Json report = ImportedReport(R"([
    {"ph":"X","name":"outer","ts":1800000000000000.001,"dur":0.9},
    {"ph":"B","name":"inner","ts":"1800000000000000.002"},
    {"ph":"E","ts":1.800000000000000301e15},
    {"ph":"X","name":"rounded","ts":1800000000000001,"dur":15E-4}])");
  EXPECT_THAT(CallsSumAndSelf(report, "outer"), ElementsAre(1, 900, 601));
  EXPECT_THAT(CallsSumAndSelf(report, "inner"), ElementsAre(1, 299, 299));
  EXPECT_THAT(CallsSumAndSelf(report, "rounded"), ElementsAre(1, 2, 2));
  EXPECT_EQ(report["recording"]["start_wall_ns"].integer, 1'800'000'000'000'000'001);
}

TEST(ImportEvents, SpansThatPartlyOverlapKeepTheirDurations) {
  const Json report = ImportedReport(R"([{"ph":"X","name":"b","ts":4,"dur":6},
                                         {"ph":"X","name":"a","ts":0,"dur":5}])");
  EXPECT_THAT(CallsSumAndSelf(report, "a"), ElementsAre(1, 5000, 4000));
  EXPECT_THAT(CallsSumAndSelf(report, "b"), ElementsAre(1, 6000, 6000));
  EXPECT_EQ(TreeShape(report), "b a ");
  EXPECT_THAT(FirstNotice(report), HasSubstr("Found 1 span partly overlapping"));
}

// A complete event on the one thread, with a comma.
std::string SpanText(const std::string& category, const std::string& name, int begin,
                     int duration) {
  return fmt::format(R"({{"ph":"X","cat":"{}","name":"{}","ts":{},"dur":{}}},)", category, name,
                     begin, duration);
}

TEST(ImportEvents, ASpanThatOverhangsALittleStaysAChild) {
  EXPECT_EQ(TreeShape(ImportedReport('[' + SpanText("", "outer", 0, 100) +
                                     SpanText("", "inner", 51, 50))),
            "outer >inner ");
}

TEST(ImportEvents, ABlockIsNoChildOfTheFrameThatEnteredIt) {
  const Json report = ImportedReport('[' + SpanText("python_function", "__enter__", 0, 1000) +
                                     SpanText("user_annotation", "block", 5, 1050));
  EXPECT_EQ(TreeShape(report), "block __enter__ ");
}

TEST(ImportEvents, StepsThatBeginAndEndInPythonFramesDoNotNest) {
  std::string text = '[' + SpanText("python_function", "main", 0, 70000);
  for (int step = 0; step < 60; ++step) {
    text +=
        SpanText("user_annotation", fmt::format("ProfilerStep#{}", step), 100 + 1000 * step, 990) +
        SpanText("python_function", "train", 300 + 1000 * step, 900) +
        SpanText("cpu_op", "aten::mm", 400 + 1000 * step, 300) +
        SpanText("python_function", "prof.step", 1080 + 1000 * step, 110);
  }
  const Json report = ImportedReport(text);
  EXPECT_EQ(TreeShape(report), "main >ProfilerStep#* >>train >>>aten::mm >>>prof.step ");
  EXPECT_EQ(report["tree"].Named("ProfilerStep#*")["calls"].integer, 60);
  EXPECT_THAT(CallsSumAndSelf(report, "aten::mm"), ElementsAre(60, 18'000'000, 18'000'000));
  int64_t self_ns = 0;
  for (const Json& row : report["scopes"].items) self_ns += row["self_ns"].integer;
  EXPECT_EQ(self_ns, 70'000'000);
}

TEST(ImportEvents, ACallIntoCThatNeverReturnedSwallowsNothing) {
  const std::string python = "python_function";
  const Json report = ImportedReport(
      '[' + SpanText(python, "main", 0, 1000) + SpanText(python, "<built-in method pop>", 5, 995) +
      SpanText(python, "f", 10, 300) + SpanText(python, "<built-in method get>", 20, 500) +
      SpanText(python, "<built-in method mm>", 30, 200) + SpanText(python, "g", 400, 50));
  EXPECT_EQ(TreeShape(report), "main >f >><built-in method mm> >g ");
  EXPECT_THAT(CallsSumAndSelf(report, "f"), ElementsAre(1, 300'000, 100'000));
  EXPECT_EQ(report["unfinished"].items.size(), 2U);
  EXPECT_THAT(FirstNotice(report), HasSubstr("Counted 2 calls from Python into C as unfinished"));
}

TEST(ImportEvents, ARuntimeCallThatEnclosesScopesIsTheirParent) {
  const Json report = ImportedReport(
      '[' + SpanText("user_annotation", "outer", 0, 2000) + SpanText("cpu_op", "inner", 200, 700) +
      SpanText("cuda_runtime", "leaf", 500, 100) + SpanText("cuda_runtime", "callback", 1500, 100) +
      SpanText("cpu_op", "hook", 1500, 10) + R"(
    {"ph":"X","cat":"cuda_runtime","name":"graph","ts":100,"dur":1000,"args":{"correlation":3}},
    {"ph":"X","cat":"kernel","name":"gemm","ts":150,"dur":40,"args":{"correlation":3}}])");
  EXPECT_THAT(CallsSumAndSelf(report, "outer"), ElementsAre(1, 2'000'000, 900'000));
  EXPECT_THAT(CallsSumAndSelf(report, "graph"), ElementsAre(1, 1'000'000, 300'000));
  EXPECT_THAT(CallsSumAndSelf(report, "inner"), ElementsAre(1, 700'000, 600'000));
  EXPECT_THAT(CallsSumAndSelf(report, "callback"), ElementsAre(1, 100'000, 90'000));
  EXPECT_THAT(CallsSumAndSelf(report, "(launch)"), ElementsAre(1, 0, 0));
  EXPECT_EQ(report["scopes"].Named("graph")["gpu_ns"].integer, 40'000);
  EXPECT_EQ(report["scopes"].Named("inner")["gpu_ns"].integer, 0);
}

TEST(ImportEvents, MergedRanksKeepTheirOwnDevicesAndLaunches) {
  std::string text = "[";
  for (const int rank : {1, 2}) {
    text += fmt::format(
        R"({{"ph":"X","name":"scope{0}","pid":"[R{0}] 50","ts":0,"dur":9}},)"
        R"({{"ph":"X","cat":"cuda_runtime","pid":"[R{0}] 50","ts":1,"dur":2,"args":{{"correlation":7}}}},)"
        R"({{"ph":"X","cat":"kernel","pid":"[R{0}] 0","ts":5,"dur":{0}0,"args":{{"device":0,"correlation":7}}}},)",
        rank);
  }
  const Json report = ImportedReport(text);
  EXPECT_EQ((*report["devices"].Where("device", "0 (pid [R1] 0)").at(0))["busy_ns"].integer, 10000);
  EXPECT_EQ((*report["devices"].Where("device", "0 (pid [R2] 0)").at(0))["busy_ns"].integer, 20000);
  EXPECT_EQ(report["scopes"].Named("scope1")["gpu_ns"].integer, 10000);
  EXPECT_EQ(report["scopes"].Named("scope2")["gpu_ns"].integer, 20000);
}

TEST(ImportEvents, AsyncSpansPairInTheirProcessAndFailingThatAcrossProcesses) {
  const Json report = ImportedReport(R"([
    {"ph":"b","name":"own","id":1,"pid":1,"ts":0},{"ph":"b","name":"own","id":1,"pid":2,"ts":1},
    {"ph":"e","name":"own","id":1,"pid":1,"ts":2},{"ph":"e","name":"own","id":1,"pid":2,"ts":9},
    {"ph":"S","name":"sent","id":2,"pid":2,"ts":0},{"ph":"F","name":"sent","id":2,"pid":1,"ts":40},
    {"ph":"b","name":"local","id2":{"local":3},"pid":1,"ts":0},
    {"ph":"e","name":"local","id2":{"local":3},"pid":2,"ts":5},
    {"ph":"b","name":"open","id":4,"ts":0},{"ph":"e","name":"stray","id":4,"ts":5}])");
  EXPECT_EQ(report["scopes"].Named("own")["max_ns"].integer, 8000);
  EXPECT_THAT(CallsSumAndSelf(report, "sent"), ElementsAre(1, 40000, 0));
  EXPECT_EQ(report["scopes"].items.size(), 2U);
  EXPECT_EQ(report["unfinished"].items.size(), 2U);
  EXPECT_EQ(report["dropped"].integer, 2);
}

TEST(ImportEvents, ClangsHeadersAreItsThreadsOwnWork) {
  const Json report = ImportedReport(R"([
    {"ph":"b","cat":"Source","name":"Source","id":0,"ts":20},{"ph":"e","cat":"Source","name":"Source","id":0,"ts":30},
    {"ph":"b","cat":"Source","name":"Source","id":0,"ts":10},{"ph":"e","cat":"Source","name":"Source","id":0,"ts":50},
    {"ph":"X","name":"ParseClass","ts":35,"dur":5},{"ph":"X","name":"Frontend","ts":0,"dur":100}])");
  EXPECT_THAT(CallsSumAndSelf(report, "Source"), ElementsAre(2, 50000, 35000));
  EXPECT_EQ(report["scopes"].Named("Source")["total_ns"].integer, 40000);
  EXPECT_THAT(CallsSumAndSelf(report, "Frontend"), ElementsAre(1, 100000, 60000));
}

TEST(ImportEvents, XlasTracesHaveStepsAndDeviceWork) {
  const Json report = ImportedReport(R"json([
    {"ph":"M","name":"process_name","pid":1,"args":{"name":"/device:GPU:0"}},
    {"ph":"M","name":"thread_name","pid":1,"tid":9,"args":{"name":"Stream #9(MemcpyH2D)"}},
    {"ph":"M","name":"thread_name","pid":1,"tid":99,"args":{"name":"XLA Modules"}},
    {"ph":"M","name":"process_name","pid":2,"args":{"name":"/device:TPU:0"}},
    {"ph":"M","name":"thread_name","pid":2,"tid":1,"args":{"name":"XLA Ops"}},
    {"ph":"M","name":"process_name","pid":7,"args":{"name":"/host:CPU"}},
    {"ph":"X","name":"train","pid":7,"ts":0,"dur":90,"args":{"step_num":"0"}},
    {"ph":"X","name":"fusion","pid":7,"ts":2,"dur":1,"args":{"correlation_id":"4"}},
    {"ph":"X","name":"fusion","pid":1,"tid":8,"ts":10,"dur":40,"args":{"correlation_id":"4","kernel_details":""}},
    {"ph":"X","name":"MemcpyH2D","pid":1,"tid":9,"ts":60,"dur":5,"args":{"memcpy_details":"size:64 dest:0"}},
    {"ph":"X","name":"jit_train","pid":1,"tid":99,"ts":5,"dur":80},
    {"ph":"X","name":"dot","pid":2,"tid":1,"ts":5,"dur":7},
    {"ph":"X","name":"while.1","pid":2,"tid":1,"ts":4,"dur":30,"args":{"hlo_category":"while"}},
    {"ph":"X","name":"copy-done","pid":2,"tid":1,"ts":20,"dur":2,"args":{"hlo_category":"copy-done"}},
    {"ph":"X","name":"$train.py:9 loss","pid":7,"ts":1,"dur":5},
    {"ph":"X","name":"request","pid":8,"ts":0,"dur":1,"args":{"correlation_id":"4"}}])json");
  EXPECT_EQ(report["scopes"].Named("train")["type"].text, "ProfileStep");
  EXPECT_EQ(report["scopes"].Named("train")["gpu_ns"].integer, 40000);
  EXPECT_EQ(report["scopes"].Named("request")["type"].text, "UserDefined");
  EXPECT_EQ(report["device_ops"].Named("MemcpyH2D")["bytes"].integer, 64);
  EXPECT_EQ((*report["devices"].Where("device", "0").at(0))["busy_ns"].integer, 45000);
  EXPECT_EQ((*report["devices"].Where("device", "TPU:0").at(0))["busy_ns"].integer, 9000);
  EXPECT_EQ(report["device_ops"].Named("copy-done")["kind"].text, "memcpy");
  EXPECT_EQ(report["scopes"].Named("$train.py:9 loss")["type"].text, "PythonOp");
}

TEST(ImportEvents, AStepWithoutANumberIsAStep) {
  const Json report = ImportedReport('[' + SpanText("user_annotation", "ProfilerStep", 0, 5));
  EXPECT_EQ(report["scopes"].Named("ProfilerStep")["type"].text, "ProfileStep");
}

TEST(ImportEvents, ALaunchIsExportedBeforeWorkThatBeginsWithIt) {
  const Json events = Reexported(R"([
    {"ph":"X","cat":"kernel","ts":1,"dur":1,"args":{"device":0}},
    {"ph":"X","cat":"kernel","ts":5,"dur":1,"args":{"correlation":3}},
    {"ph":"X","cat":"cuda_runtime","ts":5,"dur":1,"args":{"correlation":3}}])");
  const std::vector<const Json*> flow = events.Where("name", "ac2g");
  ASSERT_EQ(flow.size(), 2U);
  EXPECT_EQ((*flow[0])["ph"].text, "s");
}

TEST(ImportEvents, ThousandsOfOverlappingSpansAreAllCounted) {
  std::string text = "[";
  for (int i = 0; i < 5000; ++i) {
    text += R"({"ph":"X","name":"request","dur":10000,"ts":)" + std::to_string(i) + "},";
  }
  EXPECT_EQ(ImportedReport(text)["scopes"].Named("request")["sum_ns"].integer, 50'000'000'000);
}

TEST(ImportEvents, EqualTimesNestByWhatTheFileKnows) {
  EXPECT_EQ(TreeShape(ImportedReport(R"([
    {"ph":"X","cat":"cpu_op","name":"a","ts":0,"dur":5,"args":{"External id":8}},
    {"ph":"X","cat":"cpu_op","name":"b","ts":0,"dur":5,"args":{"External id":7}}])")),
            "b >a ");
  EXPECT_EQ(TreeShape(ImportedReport(R"([{"ph":"B","name":"z","ts":0},{"ph":"B","name":"a","ts":0},
    {"ph":"B","name":"last","ts":5},{"ph":"E","ts":5},{"ph":"E","ts":5},{"ph":"E","ts":5}])")),
            "z >a >>last ");
  EXPECT_EQ(TreeShape(ImportedReport(R"([{"ph":"X","name":"a","ts":0,"dur":5},
    {"ph":"X","name":"z","ts":0,"dur":5},{"ph":"X","name":"z","ts":5,"dur":50}])")),
            "z >a ");
}

TEST(ImportEvents, WhatLacksAnEndIsUnfinishedAndWhatLacksABeginIsDropped) {
  const Json report = ImportedReport(R"([{"ph":"E","ts":0},{"ph":"e","id":1,"ts":0},
    {"ph":"B","name":"open","ts":1},{"ph":"b","name":"waiting","id":2,"ts":2},
    {"ph":"X","name":"running","ts":3,"dur":-1},{"ph":"X","name":"backwards","ts":9,"dur":-5},
    {"ph":"X","name":"done","ts":4,"dur":6}])");
  EXPECT_EQ(report["scopes"].items.size(), 1U);
  EXPECT_EQ(report["unfinished"].items.size(), 3U);
  EXPECT_EQ(report["unfinished"].Named("open")["open_ns"].integer, 9000);
  EXPECT_EQ(report["dropped"].integer, 3);
  EXPECT_TRUE(report["incomplete"].truth);
}

TEST(ImportEvents, AnAsyncSpanThatEndsWithItsOuterOneIsNested) {
  const Json report = ImportedReport(R"([
    {"ph":"b","cat":"net","id":1,"name":"load","ts":0},
    {"ph":"b","cat":"net","id":1,"name":"load","ts":2},
    {"ph":"e","cat":"net","id":1,"name":"load","ts":10},
    {"ph":"e","cat":"net","id":1,"name":"load","ts":10}])");
  EXPECT_EQ(report["scopes"].Named("load")["sum_ns"].integer, 18000);
  EXPECT_EQ(report["scopes"].Named("load")["total_ns"].integer, 10000);
}

TEST(ImportEvents, AsyncSpansPairByCategoryAndIdAcrossThreads) {
  const Json report = ImportedReport(R"([
    {"ph":"b","cat":"net","id":"0x1","name":"load","tid":1,"ts":0},
    {"ph":"b","cat":"net","id":"0x2","name":"load","tid":1,"ts":1},
    {"ph":"b","cat":"net","id":"0x1","name":"load","tid":1,"ts":2},
    {"ph":"e","cat":"net","id":"0x1","name":"load","tid":2,"ts":4},
    {"ph":"e","cat":"net","id":"0x1","name":"load","tid":2,"ts":10},
    {"ph":"e","cat":"net","id":"0x2","name":"load","tid":2,"ts":31},
    {"ph":"S","cat":"old","id2":{"global":7},"name":"legacy","pid":1,"ts":0},
    {"ph":"F","cat":"old","id2":{"global":7},"name":"legacy","pid":2,"ts":3}])");
  const Json& load = report["scopes"].Named("load");
  EXPECT_THAT(CallsSumAndSelf(report, "load"), ElementsAre(3, 42000, 0));
  EXPECT_EQ(load["total_ns"].integer, 40000);
  EXPECT_EQ(load["max_ns"].integer, 30000);
  EXPECT_THAT(CallsSumAndSelf(report, "legacy"), ElementsAre(1, 3000, 0));
}

TEST(ImportEvents, ClangsTotalsGiveNoRowAndNoThread) {
  const Json report = ImportedReport(R"([
    {"ph":"X","tid":2,"name":"Total Parse","ts":0,"dur":7,"args":{"count":1,"avg ms":0}},
    {"ph":"X","tid":1,"name":"Total recall","ts":0,"dur":7}])");
  EXPECT_EQ(TreeShape(report), "Total recall ");
  EXPECT_EQ(report["threads"].items.size(), 1U);
  EXPECT_THAT(CallsSumAndSelf(report, "Total recall"), ElementsAre(1, 7000, 7000));
}

TEST(ImportEvents, CountersEndAtTheirLatestValueAndFractionsAreNotRounded) {
  const Json report = ImportedReport(R"([
    {"ph":"C","name":"pool","ts":5,"args":{"used":"9007199254740993","load":0.5}},
    {"ph":"C","name":"pool","ts":1,"args":{"used":1,"load":2}},
    {"ph":"C","name":"queue","pid":1,"ts":1,"args":{"value":3}},
    {"ph":"C","name":"queue","pid":2,"ts":1,"args":{"value":4e0}}])");
  EXPECT_EQ(report["counters"].Named("pool used")["value"].integer, 9007199254740993);
  EXPECT_EQ(report["counters"].Named("queue (pid 2)")["value"].integer, 4);
  EXPECT_EQ(report["metrics"].Named("pool load")["sum"].number, 2.5);
}

TEST(ImportEvents, NamesThreadsAndCountsWhatItSkips) {
  const Json report = ImportedReport(R"({"samples":[{}],"traceEvents":[
    {"ph":"i","name":"mark","pid":"9","tid":3,"ts":1},{"ph":"I","name":"mark","pid":9,"tid":"3","ts":1},
    {"ph":"M","name":"thread_name","pid":9,"tid":3,"args":{"name":"loader"}},
    {"ph":"M","name":"process_name","pid":9,"args":{"name":"browser"}},
    {"ph":"X","name":"x","pid":"Spans","tid":"Profiler","ts":0,"dur":1},
    {"ph":"O","ts":0},{"ph":"O"},{"ph":"C","ts":0,"args":{"a":"b"}},{}]})");
  EXPECT_EQ(report["recording"]["program"].text, "browser");
  EXPECT_EQ(report["threads"].Named("loader")["calls"].integer, 2);
  EXPECT_EQ(report["threads"].Named("Profiler")["calls"].integer, 1);
  EXPECT_THAT(report["notices"].items.at(0).text, HasSubstr("2 of phase O, 1 without a phase"));
  EXPECT_THAT(report["notices"].items.at(0).text, HasSubstr("samples are not read"));
  EXPECT_THAT(report["notices"].items.at(1).text, HasSubstr("Skipped 4 events"));
  EXPECT_FALSE(report["incomplete"].truth);
}

TEST(ImportEvents, ArgumentsAndFlowsReachAnExport) {
  const Json events = Reexported(R"([
    {"ph":"B","name":"post","pid":1,"ts":0,"args":{"n":18446744073709551615,"deep":{"a":[1 ,"x y"]}}},
    {"ph":"s","name":"task","cat":"ipc","id":5,"pid":1,"ts":1},
    {"ph":"E","pid":1,"ts":2,"args":{"ok":true,"text":"\ud800\u00e9\n"}},
    {"ph":"X","name":"run","pid":2,"ts":3,"dur":2},
    {"ph":"f","name":"task","cat":"ipc","id":"5","pid":2,"ts":4,"bp":"e"}])");
  const Json& args = events.Named("post")["args"];
  EXPECT_EQ(args["deep"].text, R"({"a": [1, "x y"]})");
  EXPECT_EQ(args["n"].number, 18446744073709551615.0);
  EXPECT_TRUE(args["ok"].truth);
  EXPECT_EQ(args["text"].text, "\uFFFD\u00e9\n");
  const std::vector<const Json*> flow = events.Where("name", "task");
  ASSERT_EQ(flow.size(), 2U);
  EXPECT_EQ((*flow[0])["id"].text, (*flow[1])["id"].text);
  EXPECT_EQ((*flow[0])["pid"].integer, 1);
  EXPECT_EQ((*flow[1])["pid"].integer, 2);
}

TEST(ImportEvents, KinetoOldAndNewAreAttributedAlike) {
  const std::string recent = R"([
    {"ph":"X","cat":"kernel","name":"gemm","pid":0,"tid":7,"ts":50,"dur":30,
     "args":{"device":0,"stream":7,"correlation":4}},
    {"ph":"X","cat":"gpu_memcpy","name":"copy","pid":0,"tid":7,"ts":90,"dur":5,
     "args":{"device":0,"stream":7,"correlation":5,"bytes":64}},
    {"ph":"X","cat":"kernel","name":"untimed","ts":0,"dur":0,"args":{"device":0}},
    {"ph":"X","cat":"cuda_runtime","name":"launch","pid":9,"tid":9,"ts":12,"dur":2,"args":{"correlation":4}},
    {"ph":"s","cat":"ac2g","name":"ac2g","id":4,"pid":9,"tid":9,"ts":12},
    {"ph":"X","cat":"cpu_op","name":"mm","pid":9,"tid":9,"ts":10,"dur":10,"args":{"Input Dims":[[2,3],[]]}},
    {"ph":"X","cat":"user_annotation","name":"ProfilerStep#3","pid":9,"tid":9,"ts":1,"dur":40}])";
  const std::string old = R"([
    {"ph":"X","cat":"Kernel","name":"gemm","pid":0,"tid":"stream 7","ts":50,"dur":30,"args":{"correlation":4}},
    {"ph":"X","cat":"Memcpy","name":"copy","pid":"0","tid":"stream 7","ts":90,"dur":5,
     "args":{"correlation":5,"bytes":64}},
    {"ph":"X","cat":"Kernel","name":"untimed","ts":0,"dur":0,"args":{"device":0}},
    {"ph":"X","cat":"Runtime","name":"launch","pid":9,"tid":"9","ts":12,"dur":2,"args":{"correlation":4}},
    {"ph":"s","cat":"async","name":"launch","id":4,"pid":9,"tid":9,"ts":12},
    {"ph":"X","cat":"Operator","name":"mm","pid":9,"tid":"9","ts":10,"dur":10,"args":{"Input dims":[[2, 3], []]}},
    {"ph":"X","cat":"Operator","name":"ProfilerStep#3","pid":9,"tid":9,"ts":1,"dur":40}])";
  EXPECT_EQ(WholeReportOf(*Imported(old)), WholeReportOf(*Imported(recent, false)));

  const Json report = ImportedReport(recent);
  EXPECT_EQ(report["scopes"].Named("ProfilerStep#3")["type"].text, "ProfileStep");
  EXPECT_EQ(report["scopes"].Named("ProfilerStep#3")["gpu_ns"].integer, 30000);
  EXPECT_THAT(CallsSumAndSelf(report, "mm"), ElementsAre(1, 10000, 8000));
  EXPECT_EQ(report["launches"].Named("gemm")["scope"].text, "mm");
  EXPECT_EQ(report["shapes"].items.at(0)["input_shapes"].text, "[2, 3], []");
  EXPECT_EQ(report["devices"].items.at(0)["idle_ns"].integer, 10000);
  EXPECT_EQ(report["device_records"]["unattributed"].integer, 1);
  EXPECT_EQ(report["device_records"]["invalid"].integer, 1);
}

TEST(ImportEvents, NumberedStepsShareOneTreeAndKeepTheirRows) {
  std::string text = "[";
  for (int step = 1; step <= 3; ++step) {
    text += fmt::format(R"({{"ph":"X","name":"ProfilerStep#{0}","ts":{0}00,"dur":{0}0}},)"
                        R"({{"ph":"X","name":"aten::mm","ts":{0}01,"dur":5}},)",
                        step);
  }
  const Json report = ImportedReport(text);
  EXPECT_THAT(CallsSumAndSelf(report, "ProfilerStep#2"), ElementsAre(1, 20000, 15000));
  EXPECT_EQ(report["scopes"].items.size(), 4U);
  EXPECT_EQ(report["scopes"].Named("aten::mm")["type"].text, "Operator");
  ASSERT_EQ(report["tree"].items.size(), 2U);
  EXPECT_EQ(report["tree"].Named("ProfilerStep#*")["self_ns"].integer, 45000);
  EXPECT_EQ(report["tree"].Named("aten::mm")["calls"].integer, 3);

  const Summary summary = Summarized(*Imported(text));
  EXPECT_THAT(RenderText(summary, {}), ::testing::ContainsRegex(R"(ProfilerStep#\* +3 +60.0us)"));
  EXPECT_EQ(WholeReportOf(Bytes(Encode(summary))), WholeReportOf(summary));
}

TEST(ImportEvents, ADiffComparesStepsWhateverTheirNumbers) {
  const TempDir dir;
  WriteFile(dir / "a.json", R"([{"ph":"X","name":"ProfilerStep#1","ts":0,"dur":100}])");
  WriteFile(dir / "b.json", R"([{"ph":"X","name":"ProfilerStep#7","ts":0,"dur":300}])");
  const Json diff = Json::Parse(Shell(dir, "stint diff a.json b.json --format json").out);
  ASSERT_EQ(diff["scopes"].items.size(), 1U);
  EXPECT_EQ(diff["scopes"].Named("ProfilerStep#*")["change"].number, 2.0);
}

TEST(ImportEvents, KinetosSpanForTheWholeTraceGivesNoRow) {
  const Json report = ImportedReport(R"json([
    {"ph":"X","cat":"Trace","name":"PyTorch Profiler (0)","ts":0,"dur":90,"args":{"Op count":0}},
    {"ph":"X","name":"work","tid":1,"ts":1,"dur":10}])json");
  EXPECT_EQ(TreeShape(report), "work ");
}

TEST(ImportEvents, AStrayEndClosesNothing) {
  const std::string start = R"([{"ph":"B","name":"a","ts":0},{"ph":"E","name":"other","ts":5})";
  for (const char* rest : {R"(,{"ph":"E","name":"a","ts":100})", R"(,{"ph":"E","ts":100})",
                           R"(,{"ph":"E","name":"a","ts":100},{"ph":"B","name":"b","ts":101})"}) {
    const Json report = ImportedReport(start + rest);
    EXPECT_THAT(CallsSumAndSelf(report, "a"), ElementsAre(1, 100000, 100000)) << rest;
    EXPECT_EQ(report["dropped"].integer, 1);
  }
  const Json unended = ImportedReport(start);
  EXPECT_TRUE(unended["scopes"].items.empty());
  EXPECT_EQ(unended["unfinished"].items.size(), 1U);
  EXPECT_EQ(unended["dropped"].integer, 1);
}

TEST(ImportEvents, EndsThatNeverHaveTheNameOfABeginCloseTheNewest) {
  const Json report = ImportedReport(R"([{"ph":"B","name":"a","ts":0},{"ph":"B","name":"b","ts":1},
    {"ph":"E","name":"end","ts":3},{"ph":"E","name":"end","ts":7}])");
  EXPECT_THAT(CallsSumAndSelf(report, "a"), ElementsAre(1, 7000, 5000));
  EXPECT_EQ(report["dropped"].integer, 0);
}

TEST(ImportEvents, UnsortedSpansThatTouchAreNotTakenToNest) {
  const Json report = ImportedReport(R"([
    {"ph":"B","name":"a","ts":10},{"ph":"E","name":"a","ts":30},
    {"ph":"B","name":"a","ts":0},{"ph":"E","name":"a","ts":10}])");
  EXPECT_EQ(report["scopes"].Named("a")["min_ns"].integer, 10000);
  EXPECT_EQ(report["scopes"].Named("a")["max_ns"].integer, 20000);
  EXPECT_EQ(report["tree"].items.size(), 1U);
}

TEST(ImportEvents, ACorrelationThatTwoProcessesUseCreditsNeither) {
  std::string text = "[";
  for (const auto& [pid, id] : {std::pair(1, 7), {2, 7}, {3, 8}}) {
    text += fmt::format(
        R"({{"ph":"X","name":"scope{0}","pid":{0},"ts":0,"dur":9}},)"
        R"({{"ph":"X","cat":"cuda_runtime","pid":{0},"ts":1,"dur":2,"args":{{"correlation":{1}}}}},)"
        R"({{"ph":"X","cat":"kernel","ts":5,"dur":10,"args":{{"device":{0},"correlation":{1}}}}},)",
        pid, id);
  }
  const Json report = ImportedReport(text);
  EXPECT_EQ(report["scopes"].Named("scope1")["gpu_ns"].integer, 0);
  EXPECT_EQ(report["scopes"].Named("scope2")["gpu_ns"].integer, 0);
  EXPECT_EQ(report["scopes"].Named("scope3")["gpu_ns"].integer, 10000);
  EXPECT_THAT(report["notices"].items.at(0).text, ::testing::HasSubstr("of 2 device operations"));
}

TEST(ImportEvents, AnotherToolsCategoryBecomesAnArgument) {
  const Json events = Reexported(R"([{"ph":"X","cat":"action","name":"link","ts":0,"dur":1}])");
  EXPECT_EQ(events.Named("link")["args"]["cat"].text, "action");
}

TEST(ImportEvents, AnotherToolsKernelCategoryIsNoGpu) {
  const Json report =
      ImportedReport(R"([{"ph":"X","cat":"kernel","name":"syscall","ts":0,"dur":1}])");
  EXPECT_EQ(report["scopes"].Named("syscall")["calls"].integer, 1);
}

TEST(ImportEvents, KinetosMemoryEventsGiveAPeak) {
  const Json report = ImportedReport(R"([
    {"ph":"i","name":"[memory]","ts":3,"args":{"Device Type":1,"Device Id":2,"Bytes":-512}},
    {"ph":"i","name":"[memory]","ts":1,"args":{"Device Type":1,"Device Id":2,"Bytes":512}},
    {"ph":"i","name":"[memory]","ts":2,"args":{"Device Type":1,"Device Id":2,"Bytes":100}}])");
  const Json& row = report["memory"].items.at(0);
  EXPECT_EQ(row["place"].text, "cuda:2");
  EXPECT_EQ(row["peak_bytes"].integer, 612);
  EXPECT_EQ(row["freed_bytes"].integer, 512);
}

TEST(ImportEvents, ALongNameIsCutAndMarked) {
  const std::unique_ptr<ImportedTrace> trace =
      Imported(R"([{"ph":"X","ts":0,"dur":1,"name":")" + std::string(1'000'000, 'n') + "\"}]");
  const std::string name =
      Json::Parse(WholeReportOf(Bytes(Encode(*trace))))["scopes"].items.at(0)["name"].text;
  EXPECT_EQ(name.size(), 16383U);
  EXPECT_THAT(name, ::testing::EndsWith("n...[cut]"));
}

}  // namespace
}  // namespace stint::test
