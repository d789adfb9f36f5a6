// Device records, counters and metrics in .stint files.

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "analysis/summary/span_list.h"
#include "base/distribution.h"
#include "render/export.h"
#include "render/report.h"
#include "support/files.h"
#include "support/json.h"
#include "support/sanitizers.h"
#include "support/script.h"
#include "trace/file/block_reader.h"
#include "trace/file/block_writer.h"

namespace stint::test {
namespace {

class DeviceScript final : public Source {
 public:
  void Replay(Sink& sink) const override {
    Stage stage(
        sink, {Mode::kTrace, 42, "host", "app", 0, 0, /*process_key=*/7, /*traces_devices=*/true});
    stage.Call("capture", 0, 50);
    stage.Call("step", 100, 1000);
    const Site& device = stage.SiteOf("0");
    sink.OnGraphNode({9, 42, 20});
    OpRecord kernel{{DeviceOpKind::kKernel, 7, 300, 700, 1, 9, 0, {{1, 2, 3}, {4, 5, 6}, 32, 64}},
                    &stage.SiteOf("gemm"),
                    &device,
                    &stage.SiteOf("capture")};
    sink.OnDeviceOp(kernel);
    sink.OnDeviceCall({{42, 200, 250, 1}, &stage.SiteOf("launch", TracerEventType::CudaRuntime)});
    sink.OnDeviceOp({{DeviceOpKind::kMemcpy, DeviceOp::kNoStream, 800, 900, 2, 0, 4096, {}},
                     &stage.SiteOf("copy"),
                     &device});
    sink.OnPoint({"hits", 500, false, 3});
    sink.OnPoint({"size", 500, true, BitsOf(2.5)});

    auto readings = std::make_shared<Readings>();
    readings->AddCounter("hits", -7);
    readings->AddMetric(
        {"size", MetricUnit::kBytes, nullptr, 3, 1, 9.5, 2.5, 4.5, {}, {{2.5, 2}, {4.5, 1}}});
    stage.ending.readings = readings;
    stage.ending.tally.tracer_dropped = 5;
    stage.stream.Finish(stage.ending);
  }
};

std::string ReportOf(const Source& source) { return RenderJson(Summarized(source), {}); }

std::string TimelineOf(const Source& source) {
  StringOutput output;
  Export(source, OutputFormat::kChromeJson, output, 0);
  return output.text();
}

TEST(DeviceFile, OpensVersionOne) {
  const Bytes events(ReadFile(STINT_TEST_DATA "/version-1-devices.stint"));
  EXPECT_EQ(ReportOf(events), ReportOf(DeviceScript()));
  EXPECT_EQ(TimelineOf(events), TimelineOf(DeviceScript()));

  const Json report =
      Json::Parse(ReportOf(Bytes(ReadFile(STINT_TEST_DATA "/version-1-devices-summary.stint"))));
  EXPECT_EQ(report["scopes"].Named("step")["gpu_ns"].integer, 400);
  EXPECT_EQ(report["launches"].Named("gemm")["scope"].text, "capture");
  EXPECT_EQ(report["launches"].Named("copy")["bytes"].integer, 4096);
  EXPECT_EQ(report["devices"].items.at(0)["idle_ns"].integer, 100);
  EXPECT_EQ(report["device_records"]["lost_by_tracers"].integer, 5);
  EXPECT_EQ(report["counters"].Named("hits")["value"].integer, -7);
  EXPECT_EQ(report["metrics"].Named("size")["p90"].number, 4.5);
}

// The content of a file's last block.
std::string LastBlockOf(const std::string& bytes) {
  Bytes::Input input(bytes);
  BlockReader blocks(input, "the file");
  std::string content;
  while (const auto block = blocks.Next()) content = *block;
  return content;
}

// The checksums are made afresh, so the damage reaches the decoder and every sink.
TEST(DeviceFile, GarbledContentGivesAnErrorOrValidOutput) {
  std::mt19937 random(3);
  const std::array<std::string, 2> contents = {LastBlockOf(Encode(DeviceScript())),
                                               LastBlockOf(Encode(Summarized(DeviceScript())))};
  size_t opened = 0;
  constexpr size_t kRounds = kIsSanitized ? 500 : 2000;
  for (size_t round = 0; round < kRounds; ++round) {
    std::string content = contents[round % 2];
    for (int i = 0; i < 2; ++i) content[random() % content.size()] = static_cast<char>(random());
    StringOutput output;
    BlockWriter blocks(output);
    blocks.WriteFileHeader();
    blocks.WriteBlock(content, "", "");
    try {
      const Bytes file(output.text());
      const Summary summary = Summarize(file, 1 << 20);
      Json::Parse(RenderJson(summary, {}));
      RenderText(summary, {});
      ListSpans(file, 0);
      ++opened;
      Json::Parse(TimelineOf(file));
    } catch (const Failure&) {
      // Its header is beyond reading, or it is a summary and has no timeline.
    }
  }
  EXPECT_GT(opened, kRounds / 2);
}

}  // namespace
}  // namespace stint::test
