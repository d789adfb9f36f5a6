// For tests that script CUPTI's records beside real scopes, on the injected clock.
#pragma once

#include "cuda/fakes/fake_cupti.h"
#include "support/json.h"
#include "support/recording.h"

namespace stint::test {

class Scripted : public RecordingTest {
 protected:
  void SetUp() override {
    At(0);
    fake_cupti::Install(&InjectedNs);
    fake_cupti::Set({});
  }

  void TearDown() override {
    fake_cupti::Set({});
    RecordingTest::TearDown();
  }

  static Options WithGpu(Options options) {
    options.gpu = true;
    return options;
  }

  static Json JsonOf(const Profile& profile) {
    return Json::Parse(profile.Report({ReportFormat::kJson}));
  }

  Json TimelineOf(const Profile& profile) {
    EXPECT_TRUE(profile.Save(dir_ / "timeline.json").ok());
    return Json::Parse(ReadFile(dir_ / "timeline.json"))["traceEvents"];
  }

  // A launch over [at_ns, at_ns + 2000], after which the clock stands, and its kernel.
  void LaunchKernel(const char* name, int64_t at_ns, int64_t duration_ns) {
    fake_cupti::Launch(at_ns, at_ns + 2000, ++last_id_);
    At(at_ns + 2000);
    device_ns_ = std::max(device_ns_, at_ns + 5000) + duration_ns;
    fake_cupti::Kernel({name, static_cast<uint64_t>(device_ns_ - duration_ns),
                        static_cast<uint64_t>(device_ns_), last_id_});
  }

  uint32_t last_id_ = 0;
  int64_t device_ns_ = 0;
};

}  // namespace stint::test
