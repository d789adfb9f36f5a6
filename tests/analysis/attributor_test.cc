#include <gtest/gtest.h>

#include "render/report.h"
#include "support/json.h"
#include "support/script.h"

namespace stint::test {
namespace {

// A scope from 100 to 200, and one runtime call whose operation takes 7.
Json ReportOfOneCall(int64_t begin_ns, int64_t end_ns, DeviceOpKind kind) {
  SummaryBuilder builder(size_t{1} << 20);
  Stage stage(builder, {Mode::kTrace, 42, "host", "app", 0, 0, 7, /*traces_devices=*/true});
  stage.Call("scope", 100, 200);
  Sink& sink = stage.stream.sink();
  sink.OnDeviceCall(
      {{42, begin_ns, end_ns, 1}, &stage.SiteOf("call", TracerEventType::CudaRuntime)});
  sink.OnDeviceOp({{kind, 0, 300, 307, 1, 0, 0, {}}, &stage.SiteOf("op"), &stage.SiteOf("0")});
  stage.stream.Finish(stage.ending);
  return Json::Parse(RenderJson(builder.Take(), {}));
}

TEST(Attributors, PlaceACallByItsMiddle) {
  const auto gpu_ns = [](int64_t begin_ns) {
    return ReportOfOneCall(begin_ns, begin_ns + 20, DeviceOpKind::kKernel)["scopes"]
        .Named("scope")["gpu_ns"]
        .integer;
  };
  EXPECT_EQ(gpu_ns(85), 0);
  EXPECT_EQ(gpu_ns(95), 7);
  EXPECT_EQ(gpu_ns(185), 7);
  EXPECT_EQ(gpu_ns(195), 0);
}

TEST(Attributors, CreditAWaitToNobody) {
  const Json report = ReportOfOneCall(110, 120, DeviceOpKind::kSync);
  EXPECT_EQ(report["scopes"].Named("scope")["gpu_ns"].integer, 0);
  EXPECT_EQ(report["scopes"].Named("call")["gpu_ns"].integer, 0);
}

TEST(Attributors, AnOuterCallTakesTheTimeOfInnerOnesOfItsNameThatNeverFinish) {
  for (const size_t inner_calls : {1, 2}) {
    SummaryBuilder builder(size_t{1} << 20);
    Stage stage(builder, {Mode::kTrace, 42, "host", "app", 0, 0, 7, /*traces_devices=*/true});
    const auto launch = [&stage](int64_t ns, uint64_t id, int64_t gpu_ns) {
      stage.Call(stage.SiteOf("tick", TracerEventType::Operator), ns + 5, ns + 6);
      Sink& sink = stage.stream.sink();
      sink.OnDeviceCall(
          {{42, ns, ns + 2, id}, &stage.SiteOf("call", TracerEventType::CudaRuntime)});
      sink.OnDeviceOp({{DeviceOpKind::kKernel, 0, 900, 900 + gpu_ns, id, 0, 0, {}},
                       &stage.SiteOf("op"),
                       &stage.SiteOf("0")});
    };
    stage.Begin("layer", 100);
    stage.Begin("layer", 110);
    launch(120, 1, 1);
    stage.End(130);
    for (size_t i = 0; i < inner_calls; ++i) stage.Begin("layer", 140);
    launch(150, 2, 20);
    stage.stream.EndAt(*stage.track, 0, 200, Outcome::kFinished);
    stage.stream.Finish(stage.ending);
    const Json report = Json::Parse(RenderJson(builder.Take(), {}));
    EXPECT_EQ(report["scopes"].Named("layer")["gpu_ns"].integer, 21);
    EXPECT_EQ((*report["types"].Where("type", "UserDefined").at(0))["gpu_ns"].integer, 21);
  }
}

}  // namespace
}  // namespace stint::test
