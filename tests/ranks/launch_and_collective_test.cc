// One rank's launch delays, queue depths and collectives.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "import/imported.h"
#include "render/chrome/chrome_writer.h"

namespace stint::test {
namespace {

struct ScriptedKernel {
  std::string name;
  uint64_t stream;
  int64_t begin_ns;
  int64_t end_ns;
  int64_t call_ns = -1;  // When its launch began, if that is known. A launch takes 10 ns.
};

Script KernelScript(const std::vector<ScriptedKernel>& kernels) {
  return Script([kernels](Stage& stage) {
    uint64_t correlation = 0;
    for (const ScriptedKernel& kernel : kernels) {
      OpRecord op;
      op.stream = kernel.stream;
      op.begin_ns = kernel.begin_ns;
      op.end_ns = kernel.end_ns;
      op.correlation = ++correlation;
      op.site = &stage.SiteOf(kernel.name);
      op.device = &stage.SiteOf("0");
      stage.stream.sink().OnDeviceOp(op);
      if (kernel.call_ns < 0) continue;
      stage.stream.sink().OnDeviceCall({{42, kernel.call_ns, kernel.call_ns + 10, correlation},
                                        &stage.SiteOf("launch", TracerEventType::CudaRuntime)});
    }
  });
}

Json ReportOfKernels(const std::vector<ScriptedKernel>& kernels) {
  return Json::Parse(WholeReportOf(KernelScript(kernels)));
}

// A kernel of one millisecond.
std::string KinetoKernel(int at_ms, const std::string& args) {
  return fmt::format(R"({{"ph":"X","cat":"kernel","name":"ncclDevKernel_Generic","pid":0,"tid":7,)"
                     R"("ts":{},"dur":1000,"args":{{"device":0,"stream":7,{}}}}})",
                     at_ms * 1000, args);
}

std::string KinetoCollective(int at_ms, const std::string& name, int64_t in, int64_t out,
                             const std::string& type) {
  return KinetoKernel(
      at_ms, fmt::format(R"("Collective name":"{}","In msg nelems":{},"Out msg nelems":{},)"
                         R"("dtype":"{}","Group size":4,"Process Group Name":"3",)"
                         R"("Process Group Description":"tp","Process Group Ranks":"[0, 1, 2, 3]")",
                         name, in, out, type));
}

std::string TraceOfCollectives() {
  return fmt::format("[{},{},{},{},{},{}]", KinetoCollective(1, "allreduce", 1000, 1000, "Float"),
                     KinetoCollective(2, "_allgather_base", 1000, 4000, "BFloat16"),
                     KinetoCollective(3, "_reduce_scatter_base", 4000, 1000, "Long"),
                     KinetoCollective(4, "all_to_allv", 1000, 9000, "Float8_e4m3fn"),
                     KinetoCollective(5, "broadcast", 1000, 1000, "Half"),
                     KinetoCollective(6, "send", 1000, 1000, "NewType"));
}

TEST(Queues, ADelayRunsFromTheLaunchsReturnAndADepthCountsWhatHadNotBegun) {
  std::vector<ScriptedKernel> kernels = {{"a", 7, 5, 100, 0},      // Begins before the return.
                                         {"a", 7, 100, 110, 20},   // Depth 1.
                                         {"a", 7, 110, 120, 40},   // 2.
                                         {"a", 7, 120, 130, 60},   // 3.
                                         {"a", 7, 130, 140, 110},  // 2, as two have begun.
                                         {"a", 7, 500, 510},       // Its launch is unknown.
                                         {"b", 9, 95, 99, 80}};
  for (int order = 0; order < 2; ++order) {
    const Json queues = ReportOfKernels(kernels)["queues"];
    ASSERT_EQ(queues.items.size(), 2U);
    const Json& busy = queues.items[0];
    EXPECT_EQ(busy["stream"].integer, 7);
    EXPECT_EQ(busy["launches"].integer, 5);
    EXPECT_EQ(busy["delay_mean_ns"].integer, (0 + 70 + 60 + 50 + 10) / 5);
    EXPECT_EQ(busy["delay_p50_ns"].integer, 50);
    EXPECT_EQ(busy["delay_max_ns"].integer, 70);
    EXPECT_EQ(busy["depth_mean"].number, 1.8);
    EXPECT_EQ(busy["depth_max"].integer, 3);
    EXPECT_EQ(queues.items[1]["delay_max_ns"].integer, 5);
    EXPECT_EQ(queues.items[1]["depth_max"].integer, 1);
    std::reverse(kernels.begin(), kernels.end());
  }
}

TEST(Collectives, ExposedTimeGoesToTheFirstToBeginAndAddsUpToTheDevices) {
  const Json report = ReportOfKernels({{"gemm", 1, 150, 170},
                                       {"ncclAllGather", 3, 80, 200},
                                       {"gemm", 1, 0, 30},
                                       {"ncclAllReduce", 2, 20, 100},
                                       {"gemm", 1, 50, 60},
                                       {"ncclBroadcast", 4, 85, 90}});
  const Json& rows = report["collectives"];
  EXPECT_EQ(rows.Named("ncclAllReduce")["exposed_ns"].integer, 60);
  EXPECT_EQ(rows.Named("ncclAllGather")["exposed_ns"].integer, 80);
  EXPECT_EQ(rows.Named("ncclAllGather")["sum_ns"].integer, 120);
  EXPECT_EQ(rows.Named("ncclBroadcast")["exposed_ns"].integer, 0);
  EXPECT_FALSE(rows.Named("ncclAllGather").Has("bytes"));
  const Json& device = report["devices"].items.at(0);
  EXPECT_EQ(device["comm_busy_ns"].integer - device["comm_compute_overlap_ns"].integer, 140);
}

TEST(Collectives, StayExactOverMoreKernelsThanAreHeld) {
  std::vector<ScriptedKernel> kernels;
  for (int64_t ns = 1000; ns <= 3'000'000; ns += 1000) {
    kernels.push_back({"gemm", 1, ns + 300, ns + 900, ns - 900});
    kernels.push_back({"ncclAllReduce", 2, ns, ns + 500, ns - 50});
  }
  const Json report = Json::Parse(RenderJson(Summarize(KernelScript(kernels), 1 << 20), {}));
  EXPECT_EQ(report["collectives"].Named("ncclAllReduce")["exposed_ns"].integer, 3000 * 300);
  EXPECT_EQ(report["queues"].items.at(0)["depth_max"].integer, 2);
  EXPECT_EQ(report["queues"].items.at(1)["delay_mean_ns"].integer, 40);
}

TEST(Collectives, HaveTheSizesAndBandwidthsThatNcclsBenchmarksGive) {
  const Json rows = ImportedReport(TraceOfCollectives())["collectives"];
  for (const auto& [name, bytes, on_bus] : {std::tuple("allreduce", 4000, 6000),
                                            {"_allgather_base", 8000, 6000},
                                            {"_reduce_scatter_base", 32000, 24000},
                                            {"all_to_allv", 1000, 750},
                                            {"broadcast", 2000, 2000}}) {
    const Json& row = rows.Named(name);
    EXPECT_EQ(row["group"].text, "3 tp [0, 1, 2, 3]");
    EXPECT_EQ(row["group_size"].integer, 4);
    EXPECT_EQ(row["bytes"].integer, bytes) << name;
    EXPECT_EQ(row["bytes_per_second"].integer, bytes * 1000) << name;
    EXPECT_EQ(row["bus_bytes_per_second"].integer, on_bus * 1000) << name;
  }
  EXPECT_FALSE(rows.Named("send").Has("bytes_per_second"));
}

TEST(Collectives, AnImpossibleSizeIsUnknown) {
  const Json rows =
      ImportedReport(fmt::format("[{},{}]", KinetoCollective(1, "allreduce", INT64_MAX, 0, "Float"),
                                 KinetoCollective(2, "all_to_all", -5, 0, "Float")))["collectives"];
  EXPECT_FALSE(rows.Named("allreduce").Has("bytes"));
  EXPECT_FALSE(rows.Named("all_to_all").Has("bytes"));
}

TEST(Collectives, AnOlderTraceHasThemOnTheScopeAroundTheLaunch) {
  const auto launch = [](int at_ms, const char* name) {
    return fmt::format(
        R"({{"ph":"X","cat":"user_annotation","name":"{0}","pid":1,"tid":1,"ts":{1}000,"dur":50,)"
        R"("args":{{"Input Dims":[[10, 30]],"Input type":["c10::Half"]}}}},)"
        R"({{"ph":"X","cat":"cuda_runtime","name":"launch","pid":1,"tid":1,"ts":{1}010,"dur":5,)"
        R"("args":{{"correlation":{1}}}}},{2})",
        name, at_ms, KinetoKernel(at_ms + 1, fmt::format(R"("correlation":{})", at_ms)));
  };
  const Json rows = ImportedReport(fmt::format("[{},{},{}]", launch(1, "nccl:all_reduce"),
                                               launch(2, "nccl:_all_gather_base"),
                                               launch(3, "mine")))["collectives"];
  EXPECT_EQ(rows.Named("all_reduce")["bytes"].integer, 600);
  EXPECT_FALSE(rows.Named("all_reduce").Has("bus_bytes_per_second"));
  EXPECT_FALSE(rows.Named("_all_gather_base").Has("bytes"));
  EXPECT_EQ(rows.Named("ncclDevKernel_Generic")["calls"].integer, 1);
}

TEST(Collectives, SurviveAFileASummaryAndAnExport) {
  const auto tables = [](const Source& source) {
    ReportOptions options{ReportFormat::kCsv, ReportView::kCollectives};
    const std::string collectives = RenderCsv(Summarized(source), options);
    options.view = ReportView::kQueues;
    return collectives + RenderCsv(Summarized(source), options);
  };
  const auto trace = Imported(TraceOfCollectives());
  EXPECT_THAT(tables(*trace),
              ::testing::HasSubstr("\nallreduce,\"3 tp [0, 1, 2, 3]\",4,4000,1,4000000,6000000,"));
  EXPECT_EQ(tables(Bytes(Encode(*trace))), tables(*trace));
  EXPECT_EQ(tables(Bytes(Encode(Summarized(*trace)))), tables(*trace));
  StringOutput json;
  ChromeWriter writer(json);
  trace->Replay(writer);
  EXPECT_EQ(tables(*Imported(json.text())), tables(*trace));

  const Script launches = KernelScript({{"a", 7, 100, 110, 20}, {"a", 7, 110, 120, 40}});
  EXPECT_THAT(tables(launches), ::testing::HasSubstr("\n0,7,2,65,70,70,70,1.5,2,"));
  EXPECT_EQ(tables(Bytes(Encode(Summarized(launches)))), tables(launches));
}

TEST(Collectives, PastTheCapLoseTheirSizesAndThenTheirNamesButNoCall) {
  QueueAndCollectiveTotals rows(/*summary_bytes=*/0);
  for (int64_t i = 0; i < 200; ++i) {
    const Collective collective{i < 100 ? "all_to_allv" : std::to_string(i), "", 2, i};
    rows.collective(rows.CollectiveFor(collective)).totals.sum_ns += 1;
  }
  const std::vector<const CollectiveTotals*> kept = rows.Collectives();
  ASSERT_EQ(kept.size(), 33U);
  EXPECT_EQ(kept[0]->collective.name, "(other)");
  EXPECT_EQ(kept[0]->totals.sum_ns, 93);
  EXPECT_EQ(kept[1]->collective.name, "all_to_allv");
  EXPECT_EQ(kept[1]->totals.sum_ns, 76);
}

}  // namespace
}  // namespace stint::test
