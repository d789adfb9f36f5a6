// The CUPTI tracer: what it reads, what it loses, and how it comes and goes.

#include <stint/device_timer.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdlib>

#include "cuda/fakes/fake_runtime.h"
#include "cuda/scripted.h"

namespace stint::test {
namespace {

namespace cupti = fake_cupti;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Tracer = Scripted;

int64_t Ns(const Json& microseconds) { return std::llround(microseconds.number * 1000); }

TEST_F(Tracer, ReadsEveryKindOfRecord) {
  MustStart(WithGpu(Injected(Mode::kTrace, dir_ / "run.stint")));
  At(100);

  {
    STINT_SCOPE("step");
    cupti::Launch(200, 300, 1);
    cupti::Kernel({"_Z4gemmIfEvPT_i", 1000, 1500, 1});
    cupti::Call(CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_ptsz_v7000, 300, 400, 2);
    cupti::Copy(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, 4000, 1500, 2500, 2, 8);
    cupti::Call(CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async, 400, 500, 3, 0,
                CUPTI_ACTIVITY_KIND_DRIVER);
    CUpti_ActivityMemset4 set{};
    set.kind = CUPTI_ACTIVITY_KIND_MEMSET;
    set.bytes = 64, set.start = 2500, set.end = 2600, set.correlationId = 3, set.contextId = 1;
    cupti::Emit(set);
    CUpti_ActivityMemcpyPtoP4 peer{};
    peer.kind = CUPTI_ACTIVITY_KIND_MEMCPY2;
    peer.bytes = 8, peer.start = 2600, peer.end = 2700, peer.deviceId = 1, peer.contextId = 2;
    cupti::Emit(peer);
    cupti::Call(CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020, 500, 3000, 4);
    cupti::Sync(2650, 2900, 4);
    At(3100);
  }
  const Profile profile = Stop();
  std::vector<std::string> seen;
  for (const DeviceSpan& span : profile.DeviceSpans()) {
    seen.push_back(span.name + " on " + span.device + " by " +
                   (span.launch != nullptr ? span.launch->name : "?"));
  }
  EXPECT_THAT(seen,
              ElementsAre("void gemm<float>(float*, int) on 0 by cudaLaunchKernel",
                          "Memcpy HtoD on 0 by cudaMemcpyAsync", "Memset on 0 by cuMemsetD8Async",
                          "Memcpy PtoP on 1 by ?", "Context Sync on 0 by cudaDeviceSynchronize"));
  const KernelShape& shape = profile.DeviceSpans().at(0).shape;
  EXPECT_THAT(shape.grid, ElementsAre(1, 2, 3));
  EXPECT_THAT(shape.block, ElementsAre(4, 5, 6));
  EXPECT_EQ(std::pair(shape.registers, shape.shared_bytes), std::pair(32U, 1536U));
  EXPECT_EQ(profile.Scope("step").gpu_ns, 500 + 1000 + 100);
  EXPECT_EQ(JsonOf(profile)["device_ops"].Named("Memcpy HtoD")["bytes_per_second"].integer,
            4'000'000'000);
  EXPECT_THAT(profile.Report(), HasSubstr("No scope is credited with 1 device operation (100ns)"));

  const Json timeline = TimelineOf(profile);
  EXPECT_EQ(timeline.Named("Memcpy HtoD")["args"]["memory bandwidth (GB/s)"].number, 4);
  EXPECT_EQ(timeline.Where("cat", "kernel").at(0)->operator[]("args")["grid"].items.at(2).integer,
            3);
}

TEST_F(Tracer, ANameIsReadAgainWhenItsAddressIsReused) {
  MustStart(WithGpu(Injected()));
  std::string name = "i";
  cupti::Kernel({name.c_str(), 100, 200});
  Snapshot();
  name[0] = 'f';
  cupti::Kernel({name.c_str(), 200, 300});
  cupti::Kernel({nullptr, 300, 400});
  const Profile profile = Stop();
  ASSERT_EQ(profile.DeviceSpans().size(), 3);
  EXPECT_EQ(profile.DeviceSpans()[0].name, "i");
  EXPECT_EQ(profile.DeviceSpans()[1].name, "f");
}

TEST_F(Tracer, ImpossibleTimesAreCounted) {
  At(100);
  MustStart(WithGpu(Injected()));
  cupti::Kernel({"k", 1000, 0});
  cupti::Kernel({"k", 1000, 1500});
  cupti::Kernel({"k", 0, 0});
  cupti::Kernel({"k", 500, 400});
  const Profile profile = Stop();
  ASSERT_EQ(profile.DeviceSpans().size(), 1);
  EXPECT_EQ(profile.DeviceOps().at(0).sum_ns, 500);
  EXPECT_EQ(JsonOf(profile)["device_records"]["invalid"].integer, 3);
  EXPECT_TRUE(profile.incomplete());
  // The origin is a millisecond before the start.
  EXPECT_EQ(Ns(TimelineOf(profile).Named("k")["ts"]), 1'000'000 + 900);
}

TEST_F(Tracer, ATimeFromAnotherClockIsInvalid) {
  At(1'000'000'000'000);
  MustStart(WithGpu(Injected()));
  cupti::Kernel({"no start", 0, 1'000'000'000'500});
  cupti::Kernel({"wall clock", 1'800'000'000'000'000'000, 1'800'000'000'000'000'100});
  EXPECT_EQ(JsonOf(Stop())["device_records"]["invalid"].integer, 2);
}

TEST_F(Tracer, TimesFollowAStepOfCuptisClock) {
  static std::atomic<int64_t> lead_ns;
  lead_ns = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  cupti::Install([] { return InjectedNs() + lead_ns; });
  MustStart(WithGpu(Injected()));
  cupti::Kernel({"before", cupti::Now() + 100, cupti::Now() + 200});
  Snapshot();
  lead_ns -= 3'600'000'000'000;
  cupti::Kernel({"after", cupti::Now() + 300, cupti::Now() + 400});
  const Profile profile = Stop();
  ASSERT_EQ(profile.DeviceSpans().size(), 2);
  EXPECT_EQ(profile.DeviceSpans()[0].begin_ns, 100);
  EXPECT_EQ(profile.DeviceSpans()[1].begin_ns, 300);
}

TEST_F(Tracer, TimesAreNanosecondsEvenIfAnotherToolHasGivenCuptiAClockInTicks) {
  cupti::Install([] { return 5'000'000'000'000 + 3 * InjectedNs(); });
  MustStart(WithGpu(Injected()));
  for (const int64_t begin_ns : {1'000'000, 7'000'000}) {
    STINT_SCOPE("step");
    At(begin_ns);
    const uint64_t start = cupti::Now();
    At(begin_ns + 250'000);
    cupti::Launch(start, start + 30, ++last_id_);
    cupti::Kernel({"k", start, cupti::Now(), last_id_});
  }
  const Profile profile = Stop();
  ASSERT_EQ(profile.DeviceSpans().size(), 2);
  EXPECT_EQ(profile.DeviceSpans()[1].begin_ns, 7'000'000);
  EXPECT_EQ(profile.Scope("step").gpu_ns, 2 * 250'000);
  EXPECT_EQ(profile.Scope("cudaLaunchKernel").total_ns, 2 * 10);
}

TEST_F(Tracer, AnEarlyDriftingClockLosesNothing) {
  constexpr int64_t kStart = 5'000'000;
  At(kStart);
  MustStart(WithGpu(Injected()));
  for (uint32_t i = 0; i < 50; ++i) {
    STINT_SCOPE("launcher " + std::to_string(i));
    const uint64_t at = kStart + 100 * i;
    cupti::Kernel({"k", at - 9000 - 7 * i, at - 8990 - 7 * i, i + 1});
    cupti::Launch(at + 10, at + 90, i + 1);
    At(static_cast<int64_t>(at) + 100);
  }
  const Profile profile = Stop();
  ASSERT_EQ(profile.DeviceSpans().size(), 50);
  for (size_t i = 0; i < 50; ++i) {
    EXPECT_EQ(ParentOf(*profile.DeviceSpans()[i].launch), "launcher " + std::to_string(i));
  }
  const Json timeline = TimelineOf(profile);
  for (const Json* kernel : timeline.Where("cat", "kernel")) EXPECT_GT((*kernel)["ts"].number, 0);
}

TEST_F(Tracer, OverlappingKernelsGetTracksOfTheirOwn) {
  MustStart(WithGpu(Injected()));
  cupti::Kernel({"later", 300'000, 400'000, 0, 7});
  cupti::Kernel({"A", 0, 100'000, 0, 7});
  cupti::Kernel({"B", 90'000, 200'000, 0, 7});
  cupti::Kernel({"elsewhere", 300'000, 400'000, 0, 8});
  const Profile profile = Stop();
  EXPECT_EQ(profile.Devices().at(0).busy_ns, 200'000 + 100'000);

  const Json timeline = TimelineOf(profile);
  const auto track_of = [&](const char* kernel) {
    for (const Json* name : timeline.Where("name", "thread_name")) {
      if ((*name)["tid"].integer == timeline.Named(kernel)["tid"].integer)
        return (*name)["args"]["name"].text;
    }
    return std::string();
  };
  EXPECT_EQ(track_of("A"), "stream 7");
  EXPECT_EQ(track_of("later"), "stream 7");
  EXPECT_EQ(track_of("B"), "stream 7 (2)");
  EXPECT_EQ(track_of("elsewhere"), "stream 8");
  EXPECT_EQ(Ns(timeline.Named("B")["dur"]), 110'000);
}

TEST_F(Tracer, AnArrowGoesFromEachLaunchToItsKernel) {
  MustStart(WithGpu(Injected(Mode::kTrace, dir_ / "live.json")));
  {
    STINT_SCOPE("step");
    LaunchKernel("k", 1000, 500);
  }
  EXPECT_EQ(Stop().Scope("step").gpu_ns, 500);
  const Json timeline = Json::Parse(ReadFile(dir_ / "live.json"))["traceEvents"];
  const auto spot = [](const Json& event) {
    return std::tuple(event["pid"].integer, event["tid"].integer, Ns(event["ts"]));
  };
  const Json& tail = *timeline.Where("ph", "s").at(0);
  const Json& head = *timeline.Where("ph", "f").at(0);
  EXPECT_EQ(tail["id"].integer, head["id"].integer);
  EXPECT_EQ(spot(tail), spot(timeline.Named("cudaLaunchKernel")));
  EXPECT_EQ(spot(head), spot(timeline.Named("k")));
  EXPECT_EQ(tail["tid"].integer, timeline.Named("step")["tid"].integer);
}

TEST_F(Tracer, ATinyBudgetHoldsAndEveryLossIsCounted) {
  for (const Mode mode : {Mode::kTrace, Mode::kRing, Mode::kSummary}) {
    Options options = WithGpu(Injected(mode));
    options.memory_mb = 1;
    MustStart(options);
    for (uint64_t i = 1; i <= 200'000; ++i) {
      if (i % 10'000 == 1) cupti::Set({false, i % 20'000 == 1, i % 20'000 == 1 ? 1000U : 0U});
      cupti::Kernel({"k", 10 * i, 10 * i + 5});
    }
    const Profile profile = Stop();
    const Json losses = JsonOf(profile)["device_records"];
    EXPECT_EQ(profile.Devices().at(0).kernel_count + losses["dropped"].integer +
                  losses["lost_by_tracers"].integer,
              200'000);
    EXPECT_GT(losses["lost_by_tracers"].integer, 0);
    EXPECT_EQ(losses["dropped"].integer == 0, mode == Mode::kSummary);
    EXPECT_LE(cupti::State().peak_buffer_bytes, (1 << 20) / 4);
    EXPECT_THAT(profile.Report(), HasSubstr("Incomplete: device tracers and timers lost"));
  }
}

TEST_F(Tracer, AnotherToolIsLeftAlone) {
  cupti::Set({/*is_held_by_another_tool=*/true});
  const FakeCuptiState before = cupti::State();
  ::testing::internal::CaptureStderr();
  for (int i = 0; i < 2; ++i) {
    MustStart(WithGpu(Injected()));
    Timed("host", 0, 10);
    EXPECT_EQ(Stop().Scope("host").total_ns, 10);
  }
  EXPECT_EQ(CountOf("no GPU data: another tool", ::testing::internal::GetCapturedStderr()), 1);
  EXPECT_EQ(cupti::State().calls_without_subscription, 0);
  EXPECT_EQ(cupti::State().finalizations, before.finalizations);
}

TEST_F(Tracer, AStopTurnsEverythingOffAndDoesNotFinalise) {
  const int finalizations = cupti::State().finalizations;
  for (int restart = 0; restart < 3; ++restart) {
    MustStart(WithGpu(Injected()));
    LaunchKernel("k", 1000, 500);
    EXPECT_EQ(Stop().Scope("cudaLaunchKernel").gpu_ns, 500);
    EXPECT_EQ(cupti::State().enabled_kinds, 0);
    EXPECT_FALSE(cupti::State().is_subscribed);
    cupti::ReturnFromACudaCall();
  }
  EXPECT_EQ(cupti::State().finalizations, finalizations);
}

TEST_F(Tracer, WhenAskedItFinalisesAsTheNextCallReturns) {
  setenv("STINT_CUPTI_FINALIZE", "1", 1);  // NOLINT(concurrency-mt-unsafe)
  for (int restart = 0; restart < 100; ++restart) {
    MustStart(WithGpu(Injected(Mode::kSummary)));
    cupti::Call(CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000, 10, 20, 1);
    cupti::Kernel({"replayed", 100, 200, 1, 7, /*graph_node=*/5});
    const int finalizations = cupti::State().finalizations;
    EXPECT_EQ(Stop().Scope("cudaGraphLaunch").gpu_ns, 100);
    EXPECT_EQ(cupti::State().enabled_kinds, 0);
    // Other threads may be inside CUDA, so it must wait for a call's end. A start may come first.
    EXPECT_EQ(cupti::State().finalizations, finalizations);
    if (restart % 2 == 0) continue;
    cupti::ReturnFromACudaCall(restart % 4 == 1 ? CUPTI_CB_DOMAIN_RUNTIME_API
                                                : CUPTI_CB_DOMAIN_DRIVER_API);
    EXPECT_EQ(cupti::State().finalizations, finalizations + 1);
    EXPECT_FALSE(cupti::State().is_subscribed);
  }
  unsetenv("STINT_CUPTI_FINALIZE");  // NOLINT(concurrency-mt-unsafe)
  EXPECT_EQ(cupti::State().calls_without_subscription, 0);
}

TEST_F(Tracer, AKernelThatNeverEndsDoesNotHangTheStop) {
  MustStart(WithGpu(Injected()));
  cupti::Set({false, /*has_running_work=*/true});
  cupti::Kernel({"done", 100, 200});
  cupti::Kernel({"running", 200, 0});
  const Json report = JsonOf(Stop());
  EXPECT_EQ(report["device_ops"].items.size(), 1);
  EXPECT_EQ(report["device_records"]["invalid"].integer, 1);
}

TEST_F(Tracer, AStopWaitsOnlyForWorkThatWasLaunchedBeforeIt) {
  MustStart(WithGpu(Injected()));
  cupti::BeginKernel({"before", 100, 200});
  // As if another thread always had a kernel running.
  FakeCuptiSettings settings;
  settings.before_flush = [stopper = gettid(), flushes = 0]() mutable {
    if (gettid() != stopper || ++flushes < 3) return;
    cupti::FinishKernels();
    cupti::BeginKernel({"after", 300, 400});
  };
  cupti::Set(settings);
  const Profile profile = Stop();
  ASSERT_EQ(profile.DeviceSpans().size(), 1);
  EXPECT_EQ(profile.DeviceSpans()[0].name, "before");
  EXPECT_FALSE(profile.incomplete());
}

TEST_F(Tracer, NothingIsTracedWhileAStopWaitsForTimers) {
  FakeStream stream(7);
  MustStart(WithGpu(Injected()));
  DeviceTimer timer("slow", stream.context());
  stream.queue.Enqueue([] {
    while (cupti::State().enabled_kinds != 0) std::this_thread::yield();
  });
  timer.End();
  const Profile profile = Stop();
  EXPECT_EQ(profile.DeviceOps().size(), 1);
  EXPECT_FALSE(profile.incomplete());
}

class TracerLoss : public Scripted {
 protected:
  void SetUp() override {
    Scripted::SetUp();
    MustStart(WithGpu(Injected()));
    ::testing::internal::CaptureStderr();
  }

  static Profile StopAndExpectOneWarning(const std::string& why) {
    Profile profile = Stop();
    const std::string log = ::testing::internal::GetCapturedStderr();
    EXPECT_EQ(CountOf("GPU data is incomplete", log), 1);
    EXPECT_THAT(log, HasSubstr(why));
    EXPECT_THAT(profile.Report(), HasSubstr("Incomplete: device tracers"));
    cupti::Set({});
    return profile;
  }

  void ExpectANewRecordingToBeWhole() {
    At(1'000'000);
    MustStart(WithGpu(Injected()));
    LaunchKernel("new", 1'001'000, 500);
    const Profile profile = Stop();
    ASSERT_EQ(profile.DeviceSpans().size(), 1);
    EXPECT_EQ(profile.DeviceSpans()[0].name, "new");
    EXPECT_FALSE(profile.incomplete());
  }
};

TEST_F(TracerLoss, AFatalErrorIsReportedAndCuptiIsThenLeftAlone) {
  LaunchKernel("kept", 1000, 500);
  cupti::FailFatally(CUPTI_ERROR_OUT_OF_MEMORY, "no room on the device");
  Snapshot();
  EXPECT_EQ(StopAndExpectOneWarning("CUPTI_ERROR_OUT_OF_MEMORY: no room on the device")
                .DeviceSpans()
                .size(),
            1);
  EXPECT_EQ(cupti::State().calls_without_subscription, 0);
  ExpectANewRecordingToBeWhole();
}

TEST_F(TracerLoss, AFailedFlushIsReported) {
  FakeCuptiSettings settings;
  settings.flush_result = CUPTI_ERROR_UNKNOWN;
  cupti::Set(settings);
  LaunchKernel("lost", 1000, 500);
  Snapshot();
  StopAndExpectOneWarning("cuptiActivityFlushAll gave CUPTI_ERROR_UNKNOWN");
  ExpectANewRecordingToBeWhole();
}

TEST_F(TracerLoss, ABufferThatMissesTheStopIsReportedAndItsLaterRecordsAreKept) {
  FakeCuptiSettings settings;
  settings.keeps_buffers = true;
  cupti::Set(settings);
  LaunchKernel("lost", 1000, 500);
  StopAndExpectOneWarning("did not give back 1 of its buffers");
  ExpectANewRecordingToBeWhole();
}

TEST_F(Tracer, CallsThatDoNoWorkAreNotRecorded) {
  for (const bool can_mute : {true, false}) {
    FakeCuptiSettings settings;
    settings.can_mute_calls = can_mute;
    cupti::Set(settings);
    MustStart(WithGpu(Injected()));
    const uint64_t records = cupti::State().records;
    // They include every call that a timer makes.
    for (const auto id : {CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020,
                          CUPTI_RUNTIME_TRACE_CBID_cudaSetDevice_v3020,
                          CUPTI_RUNTIME_TRACE_CBID_cudaGetLastError_v3020,
                          CUPTI_RUNTIME_TRACE_CBID_cudaPeekAtLastError_v3020,
                          CUPTI_RUNTIME_TRACE_CBID_cudaThreadExchangeStreamCaptureMode_v10010,
                          CUPTI_RUNTIME_TRACE_CBID_cudaStreamIsCapturing_ptsz_v10000,
                          CUPTI_RUNTIME_TRACE_CBID_cudaStreamGetId_v12000,
                          CUPTI_RUNTIME_TRACE_CBID_cudaEventCreateWithFlags_v3020,
                          CUPTI_RUNTIME_TRACE_CBID_cudaEventRecord_v3020,
                          CUPTI_RUNTIME_TRACE_CBID_cudaEventQuery_v3020,
                          CUPTI_RUNTIME_TRACE_CBID_cudaEventElapsedTime_v3020,
                          CUPTI_RUNTIME_TRACE_CBID_cudaEventDestroy_v3020,
                          CUPTI_RUNTIME_TRACE_CBID_cudaStreamQuery_v3020}) {
      cupti::Call(id, 10, 20, 1);
    }
    for (const auto id :
         {CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent, CUPTI_DRIVER_TRACE_CBID_cuKernelGetAttribute,
          CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxGetState}) {
      cupti::Call(id, 10, 20, 1, 0, CUPTI_ACTIVITY_KIND_DRIVER);
    }
    EXPECT_EQ(cupti::State().records - records, can_mute ? 0 : 16);
    cupti::Call(CUPTI_RUNTIME_TRACE_CBID_cudaMalloc_v3020, 30, 40, 2);
    const Profile profile = Stop();
    EXPECT_EQ(Calls(profile), 1);
    EXPECT_EQ(profile.Scope("cudaMalloc").calls, 1);
  }
}

TEST_F(Tracer, AQueryIsNoWaitWhicheverRecordComesFirst) {
  constexpr auto kEvent = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE;
  constexpr auto kStream = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE;
  MustStart(WithGpu(Injected()));
  for (uint32_t id = 10; id < 20'000; id += 2) {
    cupti::Call(CUPTI_RUNTIME_TRACE_CBID_cudaEventQuery_v3020, 10, 20, id);
    cupti::Sync(12, 18, id, kEvent);
    cupti::Sync(32, 38, id + 1, kStream);
    cupti::Call(CUPTI_RUNTIME_TRACE_CBID_cudaStreamQuery_v3020, 30, 40, id + 1);
  }
  cupti::Call(CUPTI_RUNTIME_TRACE_CBID_cudaEventSynchronize_v3020, 100, 200, 1);
  cupti::Sync(110, 190, 1, kEvent);
  cupti::Sync(310, 390, 2, kStream);
  Snapshot();
  cupti::Call(CUPTI_RUNTIME_TRACE_CBID_cudaStreamSynchronize_v3020, 300, 400, 2);
  const Profile profile = Stop();
  ASSERT_EQ(profile.DeviceSpans().size(), 2);
  EXPECT_EQ(profile.DeviceSpans()[0].launch->name, "cudaEventSynchronize");
  EXPECT_EQ(profile.DeviceSpans()[1].launch->name, "cudaStreamSynchronize");
}

TEST_F(Tracer, WorkOnBothSidesOfAResetIsKept) {
  MustStart(WithGpu(Injected()));
  LaunchKernel("k", 10'000, 500);
  cupti::DestroyContext(CUPTI_CB_DOMAIN_RUNTIME_API,
                        CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020);
  LaunchKernel("k", 20'000, 500);
  cupti::DestroyContext(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuCtxDestroy_v2);
  LaunchKernel("k", 30'000, 500);
  cupti::DestroyContext(CUPTI_CB_DOMAIN_DRIVER_API,
                        CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2);
  LaunchKernel("k", 40'000, 500);
  cupti::DestroyContext(CUPTI_CB_DOMAIN_DRIVER_API,
                        CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRelease_v2);
  LaunchKernel("k", 50'000, 500);
  EXPECT_EQ(Stop().Scope("cudaLaunchKernel").gpu_ns, 5 * 500);
}

TEST_F(Tracer, WithoutTheFlagCuptiIsNotTouched) {
  MustStart(Injected());
  EXPECT_EQ(cupti::State().enabled_kinds, 0);
}

}  // namespace
}  // namespace stint::test
