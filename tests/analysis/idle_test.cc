// Scripted training loops, each with a planted reason for an idle device.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/why/diagnose.h"
#include "render/report.h"
#include "render/why/why_report.h"
#include "support/json.h"
#include "support/script.h"

namespace stint::test::idle {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;
using Type = TracerEventType;

constexpr int64_t kUs = 1000;

// A host with one device. Times are in microseconds. A launch takes 4, and its work can begin
// after 6.
class Trainer {
 public:
  explicit Trainer(Stage& stage)
      : stage_(stage), other_(&stage.stream.AddThread({2, 43, "second"})) {}

  void Pass(int64_t us) { now_ += us; }
  template <typename Body>
  void In(const std::string& name, Type type, Body body) {
    stage_.Begin(stage_.SiteOf(name, type), now_ * kUs);
    body();
    stage_.End(now_ * kUs);
  }
  template <typename Body>
  void In(const std::string& name, Body body) {
    In(name, Type::UserDefined, body);
  }
  void Spend(const std::string& name, int64_t us, Type type = Type::UserDefined) {
    In(name, type, [&] { Pass(us); });
  }
  template <typename Body>
  void OnSecondThread(Body body) {
    std::swap(stage_.track, other_);
    body();
    std::swap(stage_.track, other_);
  }

  void Launch(int64_t work_us, const std::string& name = "gemm", int64_t held_us = 0) {
    const int64_t begin = std::max(now_ + 6 + held_us, free_);
    Call("cudaLaunchKernel", 4, ++id_);
    Work(DeviceOpKind::kKernel, name, begin, work_us);
  }
  // It returns 2 after the device has finished.
  void Synchronize() { Call("cudaStreamSynchronize", std::max(now_, free_) + 2 - now_, 0); }
  void CopyFromPageable(int64_t staging_us) {
    Call("cudaMemcpyAsync", staging_us, ++id_);
    Work(DeviceOpKind::kMemcpy, "Memcpy HtoD (Pageable -> Device)", now_, 10);
  }
  void Copy(const std::string& from, int64_t us) {
    const int64_t begin = std::max(now_ + 6, free_);
    Call("cudaMemcpyAsync", 4, ++id_);
    Work(DeviceOpKind::kMemcpy, "Memcpy HtoD (" + from + " -> Device)", begin, us);
  }
  void Call(const std::string& name, int64_t us, uint64_t id = 0) {
    stage_.stream.sink().OnDeviceCall(
        {{stage_.track->thread.os_id, now_ * kUs, (now_ + us) * kUs, id},
         &stage_.SiteOf(name, Type::CudaRuntime)});
    Pass(us);
  }

 private:
  void Work(DeviceOpKind kind, const std::string& name, int64_t begin, int64_t us) {
    free_ = begin + us;
    stage_.stream.sink().OnDeviceOp({{kind, 7, begin * kUs, free_ * kUs, id_, 0, 0, {}},
                                     &stage_.SiteOf(name),
                                     &stage_.SiteOf("0")});
  }

  Stage& stage_;
  Track* other_;
  int64_t now_ = 0;
  int64_t free_ = 0;
  uint64_t id_ = 0;
};

class DeviceScript final : public Source {
 public:
  explicit DeviceScript(std::function<void(Stage&)> play) : play_(std::move(play)) {}

  void Replay(Sink& sink) const override {
    Stage stage(sink, {Mode::kTrace, 42, "host", "app", 0, 0, 7, /*traces_devices=*/true});
    play_(stage);
    stage.stream.Finish(stage.ending);
  }

 private:
  std::function<void(Stage&)> play_;
};

// Its steps are numbered from 1.
DeviceScript Training(int steps, const std::function<void(Trainer&, int step)>& body) {
  return DeviceScript([=](Stage& stage) {
    Trainer t(stage);
    for (int step = 1; step <= steps; ++step)
      t.In("step", Type::ProfileStep, [&] { body(t, step); });
  });
}

void LoadAndTrain(Trainer& t, int /*step*/) {
  t.In("next", Type::Dataloader, [&] {
    t.Spend("read", 1000);
    t.Spend("decode", 2000);
  });
  t.In("forward", [&] { t.Launch(1000); });
  t.Synchronize();
}

Json ReportOn(const Source& source) { return Json::Parse(RenderJson(Summarized(source), {})); }

std::string Why(const Source& source) {
  return DiagnosisAsText(Diagnose({{&source, "a.stint"}}, {}), {{"stint", "report", "a.stint"}});
}

// Each as "subject | cause | where | detail | microseconds".
std::vector<std::string> Findings(const Source& source) {
  const Json json = Json::Parse(DiagnosisAsJson(Diagnose({{&source, "a"}}, {}), {{"stint"}}));
  std::vector<std::string> lines;
  for (const Json& each : json["findings"].items) {
    std::string& line = lines.emplace_back();
    for (const char* key : {"subject", "cause", "where", "detail"}) line += each[key].text + " | ";
    line += std::to_string(each["ns"].integer / kUs);
  }
  return lines;
}

TEST(IdleDevices, ASlowLoaderIsNamedWithItsCostExamplesAndAdvice) {
  EXPECT_EQ(Why(Training(4, LoadAndTrain)),
            R"(device 0: idle for 69.3% of 4 steps (13.0ms). Of those 9.02ms:
 100%  2.25ms a step, 69.1% of it: the host was in "next", mostly in "decode"
       longest: 3.00ms at 4.01ms, 3.00ms at 8.02ms, 3.00ms at 12.0ms
       see: stint report a.stint --tree --from 4007us --to 7009us
       what usually helps: make that code faster, or run it ahead on another thread, as a prefetching loader does

Only devices and steps were looked at. For the slow calls of any scope, use --name.
)");
}

TEST(IdleDevices, AGapIsTheHostsUntilTheLaunchBegins) {
  const Json device = ReportOn(Training(4, LoadAndTrain))["devices"].items.at(0);
  EXPECT_EQ(device["idle_host_ns"].integer, 3 * 3002 * kUs);
  EXPECT_EQ(device["idle_queued_ns"].integer, 3 * 6 * kUs);
  EXPECT_EQ(device["idle_unknown_ns"].integer, 0);
}

TEST(IdleDevices, OneGapIsSharedAmongTheScopesThatTheHostWasIn) {
  EXPECT_THAT(
      Findings(Training(3,
                        [](Trainer& t, int) {
                          t.Launch(2);
                          t.Pass(4);
                          t.In("optimizer",
                               [&] { t.In("allocate", [&] { t.Call("cudaMalloc", 5000); }); });
                          t.Pass(3000);
                          t.Spend("log", 500);
                        })),
      ElementsAre(
          R"(device 0 | host | allocate | inside "optimizer", mostly in "cudaMalloc" | 10000)",
          "device 0 | host | step | mostly in code that has no scope of its own | 6000",
          "device 0 | host | log |  | 1000"));
}

void ReadLoss(Trainer& t) {
  t.In("log", [&] {
    t.In("aten::item", Type::Operator,
         [&] { t.In("aten::_local_scalar_dense", Type::Operator, [&] { t.Synchronize(); }); });
  });
}

TEST(IdleDevices, AWaitIsBlamedForTheHostWorkThatItExposes) {
  EXPECT_THAT(
      Findings(Training(4,
                        [](Trainer& t, int) {
                          t.Launch(5000);
                          ReadLoss(t);
                          t.Spend("prepare", 800);
                        })),
      ElementsAre(
          R"(device 0 | sync | aten::item | inside "log", mostly in "cudaStreamSynchronize", then in "prepare" | 2424)"));
}

TEST(IdleDevices, AWaitIsNotBlamedForLongerHostWorkOrForALoader) {
  const auto after_wait = [](const std::string& name, int64_t us) {
    return Findings(Training(4, [=](Trainer& t, int) {
      t.Launch(5000);
      ReadLoss(t);
      t.Spend(name, us);
    }));
  };
  const std::string prepare =
      R"(device 0 | host | prepare | after waiting for the device in "aten::item" | )";
  EXPECT_THAT(after_wait("prepare", 6000), ElementsAre(prepare + "18000"));
  EXPECT_THAT(after_wait("prepare", 3000), ElementsAre(prepare + "9000"));
  EXPECT_THAT(after_wait("load batch", 800), ElementsAre("device 0 | host | load batch |  | 2400"));
}

TEST(IdleDevices, AWaitIsBlamedForALongGapThatNoScopeFills) {
  EXPECT_THAT(
      Findings(Training(4,
                        [](Trainer& t, int) {
                          t.Launch(5000);
                          ReadLoss(t);
                          t.Pass(3000);
                        })),
      ElementsAre(
          R"(device 0 | sync | aten::item | inside "log", mostly in "cudaStreamSynchronize", )"
          "then in code that has no scope of its own | 9024"));
}

TEST(IdleDevices, AWaitIsBlamedOnlyForTheGapThatDirectlyFollowsIt) {
  const DeviceScript script = Training(4, [](Trainer& t, int) {
    t.In("cell", [&] {
      for (int i = 0; i < 200; ++i, t.Pass(16)) t.Launch(2);
    });
    t.Launch(12'000);
    t.Synchronize();
  });
  EXPECT_THAT(Findings(script), ElementsAre("device 0 | launch_bound | cell |  | 14328"));
}

TEST(IdleDevices, TimeSpentOnlyCopyingIsAFinding) {
  const auto copying = [](const std::string& from) {
    return Training(4, [from](Trainer& t, int) {
      t.In("upload", [&] { t.Copy(from, 3000); });
      t.Launch(1000);
      t.Synchronize();
    });
  };
  EXPECT_THAT(Findings(copying("Pageable")),
              ElementsAre("device 0 | sync | upload | only copying pageable memory | 12000"));
  EXPECT_THAT(Findings(Bytes(Encode(Summarized(copying("Pinned"))))),
              ElementsAre("device 0 | dependency | upload | only copying | 12000"));
  EXPECT_THAT(Why(copying("Pinned")), HasSubstr("and only copying for 74.9%."));
}

TEST(IdleDevices, TheExamplesOfWorkThatWasQueuedStartAtItsLaunch) {
  const auto queued = [](const std::string& kernel, int64_t held_us) {
    return Why(Training(1, [=](Trainer& t, int) {
      t.Launch(5000);
      t.Pass(96);
      t.In("queue", [&] { t.Launch(600, kernel, held_us); });
      t.Synchronize();
    }));
  };
  const std::string example =
      "longest: 600us launched at 100us\n"
      "       see: stint report a.stint --tree --from 99us --to 701us\n";
  EXPECT_THAT(queued("ncclDevKernel_AllReduce", 0), HasSubstr(example));
  EXPECT_THAT(queued("gemm", 5500), HasSubstr(example));
}

TEST(IdleDevices, AHostThatRunsAheadIsSaidToAndWorkFromBeforeItsStepsIsLeftOut) {
  const DeviceScript script([](Stage& stage) {
    Trainer t(stage);
    t.Launch(9000, "ncclDevKernel_AllReduce");
    for (int step = 0; step < 4; ++step) {
      t.In("step", Type::ProfileStep, [&] {
        t.Launch(2000);
        t.Pass(96);
      });
    }
  });
  const std::string lead =
      "The host runs ahead: on average it launches a step in 100us, and the device takes 2.00ms to "
      "run one.\n";
  EXPECT_THAT(Why(script), StartsWith("device 0: busy for 100.0% of 4 steps (8.00ms). " + lead));
  ReportOptions wide;
  wide.width = 200;
  EXPECT_THAT(RenderText(Summarized(script), wide),
              HasSubstr("A typical step takes 100us on the host.\n" + lead));
}

TEST(IdleDevices, StagingACopyFromPageableMemoryIsAWait) {
  EXPECT_THAT(Findings(Training(4,
                                [](Trainer& t, int) {
                                  t.In("to device", [&] { t.CopyFromPageable(700); });
                                  t.Launch(1000);
                                  t.Pass(1006);
                                })),
              ElementsAre(R"(device 0 | sync | to device | mostly in "cudaMemcpyAsync" | 2100)"));
}

TEST(IdleDevices, TinyKernelsAreBlamedOnTheScopeAroundTheirOperators) {
  EXPECT_THAT(Findings(Training(4,
                                [](Trainer& t, int) {
                                  t.In("forward", [&] {
                                    for (int i = 0; i < 50; ++i, t.Pass(16))
                                      t.In("aten::add", Type::Operator, [&] { t.Launch(2); });
                                  });
                                })),
              ElementsAre(R"(device 0 | launch_bound | forward | mostly in "aten::add" | 3582)"));
}

TEST(IdleDevices, WorkThatBeginsLongAfterItsLaunchWasKeptWaiting) {
  EXPECT_THAT(Findings(Training(4,
                                [](Trainer& t, int) {
                                  t.In("stage 2", [&] { t.Launch(1000, "gemm", 500); });
                                  t.Synchronize();
                                })),
              ElementsAre("device 0 | dependency | stage 2 |  | 1506"));
}

TEST(IdleDevices, CommunicationThatNothingHidesIsAFindingOnABusyDevice) {
  const DeviceScript script = Training(4, [](Trainer& t, int) {
    t.Launch(1000);
    t.In("reduce", [&] { t.Launch(600, "ncclDevKernel_AllReduce"); });
    t.Pass(1592);
  });
  EXPECT_THAT(Findings(script), ElementsAre("device 0 | communication | reduce |  | 2400"));
  EXPECT_EQ(ReportOn(script)["devices"].items.at(0)["comm_exposed_ns"].integer, 2400 * kUs);
}

TEST(IdleDevices, IdleTimeBeforeAnUnrecordedLaunchIsBlamedOnNobody) {
  const DeviceScript script([](Stage& stage) {
    for (const int64_t begin_ns : {0, 3000}) {
      stage.stream.sink().OnDeviceOp(
          {{DeviceOpKind::kKernel, 0, begin_ns, begin_ns + 1000, 0, 0, 0, {}},
           &stage.SiteOf("op"),
           &stage.SiteOf("0")});
    }
  });
  EXPECT_THAT(Findings(script), IsEmpty());
  EXPECT_THAT(Why(script), HasSubstr("before work whose launch was not recorded (2.00us)"));
}

TEST(IdleDevices, ABusyDeviceGetsNoFindingButItsWorkIsNamed) {
  const DeviceScript script = Training(20, [](Trainer& t, int) {
    t.Launch(3000);
    t.Launch(1000, "softmax");
    t.Synchronize();
  });
  EXPECT_THAT(Findings(script), IsEmpty());
  EXPECT_THAT(Why(script), StartsWith("device 0: busy for 99.8% of 20 steps (80.2ms).\n"
                                      "Its costliest work: gemm (75.0%), softmax (25.0%).\n"));
}

DeviceScript WithWarmUpAndASlowStep(int steps, int slow_step) {
  return Training(steps, [slow_step](Trainer& t, int step) {
    t.Launch(10);
    if (step == 1) t.Spend("compile", 900'000);
    LoadAndTrain(t, step);
    if (step == slow_step) t.Spend("save", 2000);
  });
}

TEST(IdleDevices, WarmUpIsToldApartAndASlowStepIsExplained) {
  const DeviceScript script = WithWarmUpAndASlowStep(8, 5);
  EXPECT_THAT(
      Findings(script),
      ElementsAre(
          R"(device 0 | host | next | mostly in "decode" | 20916)",
          R"(device 0 | host | save | after waiting for the device in "cudaStreamSynchronize" | 2000)",
          "step 5 | host | save |  | 2000"));
  EXPECT_THAT(Why(script), HasSubstr("Warm-up is left out: 904ms up to the end of step 1, of which "
                                     "the device was idle for 903ms, 900ms of it in \"compile\"."));
  EXPECT_THAT(Why(script), HasSubstr("step 5: it took 6.01ms, and a typical one 4.01ms."));
}

TEST(IdleDevices, TheStubOfAStepAtTheEndMakesNoWarmUpOfTheOneBefore) {
  const DeviceScript script([](Stage& stage) {
    Trainer t(stage);
    t.In("ProfilerStep#1", Type::ProfileStep, [&] {
      t.Launch(10);
      t.Spend("load", 9000);
      t.Launch(10);
    });
    t.In("ProfilerStep#2", Type::ProfileStep, [&] { t.Spend("stop", 50); });
  });
  EXPECT_THAT(Why(script),
              ::testing::AllOf(HasSubstr(" of 1 step ("), ::testing::Not(HasSubstr("Warm-up"))));
}

TEST(IdleDevices, AStepThatIsSlowOnTheDeviceHasItsScopeAndKernelNamedEvenIfTheHostDoesNotWait) {
  for (const bool waits : {true, false}) {
    const DeviceScript script([waits](Stage& stage) {
      Trainer t(stage);
      for (int step = 1; step <= 5; ++step) {
        t.In("ProfilerStep#" + std::to_string(step), Type::ProfileStep, [&] {
          t.In("mlp", [&] { t.Launch(8000); });
          t.In("attention", [&] {
            t.In("aten::mm", Type::Operator, [&] { t.Launch(step == 3 ? 9000 : 4000, "flash"); });
          });
          if (waits) t.Synchronize();
        });
      }
    });
    EXPECT_THAT(
        Findings(script),
        ElementsAre(R"(step 3 | compute | attention | on the device, mostly in "flash" | 5000)"));
    EXPECT_EQ(ReportOn(script)["steps"].items.at(2)["mark"].text, "slow");
    EXPECT_THAT(Why(script), HasSubstr(waits ? "step 3: it took 17.0ms"
                                             : "step 3: its work on the device took 17.0ms"));
  }
}

TEST(IdleDevices, ALongRunInLittleMemoryKeepsItsTotalsAndCountsTheStepsThatItLeavesOut) {
  const Summary summary = Summarize(WithWarmUpAndASlowStep(3000, 2990), size_t{1} << 20);
  const Json report = Json::Parse(RenderJson(summary, {}));
  EXPECT_EQ(report["devices"].items.at(0)["idle_unknown_ns"].integer, 0);
  EXPECT_LT(report["steps"].items.size(), 300U);
  EXPECT_EQ(report["steps"].items.back()["step"].integer, 3000);
  const Bytes file(Encode(summary));
  EXPECT_THAT(Why(file), HasSubstr("of 2,999 steps"));
  EXPECT_THAT(Findings(file),
              ElementsAre(R"(device 0 | host | next | mostly in "decode" | 8961012)",
                          "step 2990 | host | save |  | 2000"));
}

TEST(IdleDevices, AStoredSummaryGivesTheSameReport) {
  const DeviceScript script = WithWarmUpAndASlowStep(8, 5);
  const Bytes file(Encode(Summarized(script)));
  ReportOptions steps;
  steps.view = ReportView::kSteps;
  EXPECT_EQ(RenderCsv(Summarized(file), steps), RenderCsv(Summarized(script), steps));
  EXPECT_EQ(Findings(file), Findings(script));
  EXPECT_THAT(Why(file), Not(HasSubstr("--from")));
}

TEST(IdleDevices, TheThreePartsAreExactWhateverOrderRecordsComeIn) {
  constexpr int64_t kOps = 20'000;
  std::mt19937 random(1);
  const auto below = [&random](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  std::vector<DeviceOp> ops;
  std::vector<std::optional<int64_t>> launches;
  std::vector<std::pair<int64_t, size_t>> arrivals;  // Of each operation, and of its call.
  for (int64_t i = 0; i < kOps; ++i) {
    const int64_t begin_ns = 1000 + 10 * i + below(40);
    ops.push_back(
        {DeviceOpKind::kKernel, 0, begin_ns, begin_ns + 1 + below(12), ops.size() + 1, 0, 0, {}});
    launches.push_back(i % 7 == 0 ? std::nullopt : std::optional(begin_ns + 3 - below(30)));
    arrivals.emplace_back(i + below(200), 2 * i);
    if (launches.back()) arrivals.emplace_back(i + below(200), 2 * i + 1);
  }
  std::sort(arrivals.begin(), arrivals.end());
  const DeviceScript script([&](Stage& stage) {
    for (const auto& [turn, index] : arrivals) {
      const int64_t launch_ns = launches[index / 2].value_or(0);
      Sink& sink = stage.stream.sink();
      index % 2 == 0 ? sink.OnDeviceOp({ops[index / 2], &stage.SiteOf("op"), &stage.SiteOf("0")})
                     : sink.OnDeviceCall({{42, launch_ns, launch_ns + 2, index / 2 + 1},
                                          &stage.SiteOf("launch", Type::CudaRuntime)});
    }
  });

  // Each nanosecond is judged by the work that begins next.
  std::vector<bool> busy(1100 + 10 * kOps);
  std::map<int64_t, std::optional<int64_t>> first_launch_at;
  for (size_t i = 0; i < ops.size(); ++i) {
    std::fill(busy.begin() + ops[i].begin_ns, busy.begin() + ops[i].end_ns, true);
    std::optional<int64_t>& first = first_launch_at[ops[i].begin_ns];
    if (launches[i] && (!first || launches[i] < first)) first = launches[i];
  }
  std::map<std::string, int64_t> wanted;
  for (int64_t ns = first_launch_at.begin()->first; ns < first_launch_at.rbegin()->first; ++ns) {
    if (busy[ns]) continue;
    const std::optional<int64_t> launch = first_launch_at.upper_bound(ns)->second;
    ++wanted[!launch ? "idle_unknown_ns" : ns < *launch ? "idle_host_ns" : "idle_queued_ns"];
    ++wanted["idle_ns"];
  }
  const Json report = Json::Parse(RenderJson(Summarize(script, size_t{1} << 20), {}));
  ASSERT_EQ(wanted.size(), 4U);
  for (const auto& [key, ns] : wanted)
    EXPECT_EQ(report["devices"].items.at(0)[key].integer, ns) << key;
}

// Its own thread launches 100 of work, a prefetcher 7, and autograd 300.
void TrainWithAutograd(Trainer& t, const std::string& around_backward) {
  t.Spend("data_load", 50);
  t.In("## forward ##", [&] {
    t.Launch(100);
    t.OnSecondThread([&] { t.In("prefetch", [&] { t.Launch(7, "copy"); }); });
  });
  t.In(around_backward, [&] {
    t.Pass(10);
    t.OnSecondThread([&] {
      t.In("autograd::engine::evaluate_function: MmBackward0", Type::Backward,
           [&] { t.Launch(300); });
    });
    t.Pass(10);
  });
  t.In("Optimizer.step#SGD.step", Type::Optimization, [&] { t.Synchronize(); });
}

TEST(StepTables, AStepOwnsWhatOtherThreadsLaunchAndSoDoesTheScopeThatWaitsForAutograd) {
  for (const std::string waiter : {"## backward ##", "loss and gradients"}) {
    const Json report =
        ReportOn(Training(2, [&](Trainer& t, int) { TrainWithAutograd(t, waiter); }));
    const auto gpu_us = [&report](const std::string& name) {
      return report["scopes"].Named(name)["gpu_ns"].integer / kUs;
    };
    EXPECT_EQ(gpu_us("step"), 814);
    EXPECT_EQ(gpu_us(waiter), 600);
    EXPECT_EQ(gpu_us("## forward ##"), 200);
    EXPECT_EQ((*report["types"].Where("type", "UserDefined").at(0))["gpu_ns"].integer, 814 * kUs);
    EXPECT_EQ(report["steps"].items.at(1)["gpu_ns"].integer, 407 * kUs);
    // With no scope for it on the step's thread, the backward pass is as long as autograd's scopes.
    EXPECT_EQ(report["steps"].items.at(1)["backward_ns"].integer,
              (waiter == "## backward ##" ? 24 : 4) * kUs);
  }
}

TEST(StepTables, ABackwardScopeOwnsAutogradsWorkEvenWithoutSteps) {
  const Json report = ReportOn(DeviceScript([](Stage& stage) {
    Trainer t(stage);
    TrainWithAutograd(t, "backward");
  }));
  EXPECT_EQ(report["scopes"].Named("backward")["gpu_ns"].integer, 300 * kUs);
  EXPECT_THAT(report["steps"].items, IsEmpty());
}

TEST(StepTables, HaveARowForEachStepInTextAndCsv) {
  const Summary summary =
      Summarized(Training(2, [](Trainer& t, int) { TrainWithAutograd(t, "## backward ##"); }));
  ReportOptions options;
  options.view = ReportView::kSteps;
  EXPECT_THAT(
      RenderText(summary, options),
      HasSubstr(
          "Step  Start   Time  Loader  Forward  Backward  Optimiser    GPU   Busy    Idle\n"
          "1       0ns  465us  50.0us   8.00us    24.0us      383us  407us  407us  58.0us\n"
          "2     465us  465us  50.0us   8.00us    24.0us      383us  407us  407us  58.0us\n"));
  EXPECT_THAT(RenderCsv(summary, options),
              StartsWith("step,start_ns,ns,loader_ns,forward_ns,backward_ns,optimizer_ns,gpu_ns,"
                         "busy_ns,idle_ns,comm_exposed_ns,mark"));
  EXPECT_THAT(RenderCsv(summary, options),
              HasSubstr("\n2,465000,465000,50000,8000,24000,383000,407000,407000,58000,0,"));
}

TEST(StepTables, MarkOddStepsAndLeaveOutPartsThatNoScopeMarks) {
  const Json report = ReportOn(WithWarmUpAndASlowStep(6, 4));
  std::vector<std::string> marks;
  for (const Json& step : report["steps"].items) {
    marks.push_back(step.Has("mark") ? step["mark"].text : "");
    EXPECT_FALSE(step.Has("backward_ns"));
  }
  EXPECT_THAT(marks, ElementsAre("warm-up", "", "", "slow", "", ""));
}

TEST(DeviceOverviews, OpenTheDefaultReportWhichLeavesOutMereWrappers) {
  const Summary summary = Summarized(Training(4, [](Trainer& t, int step) {
    t.In("wrapper", [&] { t.In("inner wrapper", [&] { LoadAndTrain(t, step); }); });
  }));
  const std::string text = RenderText(summary, {});
  EXPECT_THAT(text, HasSubstr(R"(

A typical step takes 4.01ms: loader 3.00ms, forward 4.00us.
Device 0 worked for 30.7% of the time, and was idle for 69.3%.
The largest loss, 69.1% of the time: the host was in "next", inside "inner wrapper", mostly in "decode". `stint why` tells more.

Step )"));
  EXPECT_THAT(text, HasSubstr("\ndecode "));
  EXPECT_THAT(text, Not(HasSubstr("\nwrapper ")));
  ReportOptions flat;
  flat.view = ReportView::kFlat;
  EXPECT_THAT(RenderText(summary, flat), HasSubstr("\nwrapper "));
}

}  // namespace
}  // namespace stint::test::idle
