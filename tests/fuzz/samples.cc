#include "fuzz/samples.h"

#include "base/distribution.h"
#include "cli/input/opened_input.h"
#include "support/export_scripts.h"

namespace stint::fuzz {
namespace {

using test::Stage;

void PlayDeviceWork(Stage& stage) {
  Sink& sink = stage.stream.sink();
  stage.Begin(stage.SiteOf("step", TracerEventType::ProfileStep), 10);
  stage.Call("forward", 20, 200);
  stage.End(300);
  stage.Call(stage.SiteOf("step", TracerEventType::ProfileStep), 310, 950);
  sink.OnGraphNode({5, 42, 25});
  test::PlayLaunch(stage, 30, 40, 1);
  test::PlayKernel(stage, "gemm", 50, 400, 1);
  test::PlayLaunch(stage, 320, 330, 2);
  test::PlayKernel(stage, "ncclAllReduce", 350, 600, 2);
  sink.OnDeviceOp({{DeviceOpKind::kMemcpy, 8, 610, 700, 2, 5, 4096, {}},
                   &stage.SiteOf("Memcpy HtoD"),
                   &stage.SiteOf("npu:1"),
                   &stage.SiteOf("forward")});
  stage.ending.tally.end_ns = 1000;
}

void PlayOddEnds(Stage& stage) {
  Stream& stream = stage.stream;
  stream.sink().OnProcess({50, "other"});
  Track& worker = stream.AddThread({2, 43, "worker", 50});
  stage.Begin("a", 10);
  stage.Begin("b", 20);
  stage.Begin("a", 20);
  stream.EndAt(*stage.track, 1, 150, Outcome::kFinished);
  stream.Detach(*stage.track, 1, 160, 7);
  worker.adopter = &stage.SiteOf("job", TracerEventType::Pass, EventRole::kSpecial);
  stream.Begin(worker, stage.SiteOf("piece", TracerEventType::Pass), 170, 0);
  stream.sink().OnFlow(worker, {&stage.SiteOf("arrow"), 1, 170, FlowPoint::kStart});
  stream.sink().OnFlow(*stage.track, {&stage.SiteOf("arrow"), 1, 180, FlowPoint::kEnd});
  stream.End(worker, 200);
  stream.EndDetached(7, 300, Outcome::kFinished);
  stream.RenameThread(worker, "renamed");
  stream.EndThread(worker, 400);
  stage.ending.tally.end_ns = 1000;
  stage.ending.tally.dropped = 2;
  stage.ending.tally.alignment = {9, {0, 5}, {1000, 1006}, 1};
}

void PlayDetails(Stage& stage) {
  Stream& stream = stage.stream;
  stage.Begin(stage.SiteOf("mm", TracerEventType::Operator, EventRole::kInnerOp), 110);
  stream.AddArgument(stage.track->open.back(), "op_type", std::string("mm"));
  stream.AddArgument(stage.track->open.back(), "input_shapes", std::string("x[2,3]"));
  stream.AddArgument(stage.track->open.back(), "size", int64_t{-3});
  stream.AddArgument(stage.track->open.back(), "rate", 0.5);
  stream.AddArgument(stage.track->open.back(), "failed", true);
  stream.AddReading(*stage.track, {115, 5, {0, 1, 2, 0, 3}, {WaitKind::kLock, &stage.SiteOf("a")}});
  stream.AddSample(
      *stage.track,
      {112, {1, {{stage.track->open.back().site, false}}, {{&stage.SiteOf("ab app"), 16}}}});
  stream.sink().OnMemory(*stage.track, {120, "cpu", TracerMemEventType::Allocate, 16, 8, 8, 8});
  stream.sink().OnMemory(*stage.track, {130, "cpu", TracerMemEventType::Free, 16, 8, 0, 8});
  stage.End(200);
  stage.Begin("mark", 210);
  stream.MarkInstant(stage.track->open.back());
  stage.End(210);
  stream.sink().OnPoint({"hits", 220, false, 3});
  stream.sink().OnPoint({"size", 230, true, BitsOf(2.5)});
  auto readings = std::make_shared<Readings>();
  readings->AddCounter("hits", 3);
  readings->AddMetric(
      {"size", MetricUnit::kBytes, nullptr, 3, 1, 9.5, 2.5, 4.5, {}, {{2.5, 2}, {4.5, 1}}});
  stage.ending.readings = readings;
  stage.ending.tally.end_ns = 1000;
}

}  // namespace

std::vector<std::unique_ptr<Source>> SampleRecordings() {
  std::vector<std::unique_ptr<Source>> samples;
  samples.push_back(std::make_unique<test::GpuScript>(&PlayDeviceWork));
  samples.push_back(std::make_unique<test::Script>(&PlayOddEnds));
  samples.push_back(std::make_unique<test::Script>(&PlayDetails));
  return samples;
}

std::string StoredSample(const std::string& name) {
  OpenedInput input(STINT_TEST_DATA "/" + name, /*shows_progress=*/false);
  return std::string(input.bytes().Peek(std::string::npos));
}

}  // namespace stint::fuzz
