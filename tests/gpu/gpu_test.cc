// These use NVIDIA's real libraries. All but the last two need a GPU.

#include <cupti.h>
#include <stint/device_timer.h>
#include <stint/instruction.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "cuda/library_suite.h"
#include "device/conformance.h"
#include "gpu/kernels.h"
#include "support/errors.h"
#include "support/process_test.h"
#include "support/recording.h"
#include "support/sanitizers.h"

namespace stint::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CudaRig final : public Rig {
 public:
  static std::unique_ptr<Rig> Make() { return HasGpu() ? std::make_unique<CudaRig>() : nullptr; }

  CudaRig() {
    for (cudaStream_t& each : streams_)
      Check(cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking));
  }
  ~CudaRig() override {
    cudaDeviceSynchronize();
    for (cudaStream_t each : streams_) cudaStreamDestroy(each);
  }
  CudaRig(const CudaRig&) = delete;
  CudaRig& operator=(const CudaRig&) = delete;

  DeviceContext Context(int queue) override { return {{kCuda, 0}, streams_.at(queue)}; }

  void Enqueue(int queue, std::function<void()> work) override {
    using Work = std::function<void()>;
    const cudaHostFn_t run = [](void* data) {
      (*std::unique_ptr<Work>(static_cast<Work*>(data)))();
    };
    Check(cudaLaunchHostFunc(streams_.at(queue), run, new Work(std::move(work))));
  }

 private:
  std::array<cudaStream_t, 2> streams_{};
};

INSTANTIATE_TEST_SUITE_P(Cuda, Conformance, ::testing::Values(&CudaRig::Make));
INSTANTIATE_TEST_SUITE_P(Cuda, LibrarySuite, ::testing::Values(&CudaRig::Make));

class OnGpu : public ProcessTest {
 protected:
  void SetUp() override {
    if (!HasGpu()) GTEST_SKIP() << "there is no GPU";
    Check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    LaunchEmpty(stream_);
    LaunchSpin(1, stream_);
    Check(cudaDeviceSynchronize());
  }
  void TearDown() override { Stop(); }

  static void Trace(Mode mode = Mode::kTrace, int memory_mb = 64) {
    Options options = Real(mode, "", memory_mb);
    options.gpu = true;
    MustStart(options);
  }

  static Json JsonOf(const Profile& profile) {
    return Json::Parse(profile.Report({ReportFormat::kJson}));
  }

  cudaGraphExec_t CaptureGraph() {
    Check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    for (int node = 0; node < 5; ++node) {
      STINT_SCOPE(node < 3 ? "attn" : "mlp");
      const DeviceTimer timer("in a capture", context());
      LaunchEmpty(stream_);
    }
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    Check(cudaStreamEndCapture(stream_, &graph));
    Check(cudaGraphInstantiate(&executable, graph, 0));
    return executable;
  }

  DeviceContext context() const { return {{kCuda, 0}, stream_}; }

  cudaStream_t stream_ = nullptr;
};

TEST_F(OnGpu, AKernelHasItsNameShapeAndLauncher) {
  Trace();
  {
    STINT_SCOPE("step");
    LaunchSpin(20'000'000, stream_);
  }
  const Profile profile = Stop();  // While it runs.
  ASSERT_EQ(profile.DeviceSpans().size(), 1);
  const DeviceSpan& kernel = profile.DeviceSpans()[0];
  EXPECT_EQ(kernel.name, "stint::test::Spin(long)");
  EXPECT_THAT(kernel.shape.grid, ElementsAre(2, 3, 1));
  EXPECT_EQ(kernel.shape.shared_bytes, 256);
  EXPECT_EQ(profile.Scope("step").gpu_ns, kernel.end_ns - kernel.begin_ns);
  EXPECT_FALSE(profile.incomplete());
}

TEST_F(OnGpu, ATinyBudgetCountsEveryLoss) {
  Trace(Mode::kTrace, 1);
  for (int i = 0; i < 200'000; ++i) LaunchEmpty(stream_);
  const Profile profile = Stop();
  const Json losses = JsonOf(profile)["device_records"];
  const auto kept = static_cast<int64_t>(profile.DeviceSpans().size() + Calls(profile));
  EXPECT_GE(kept + losses["dropped"].integer + losses["lost_by_tracers"].integer +
                losses["invalid"].integer,
            400'000);
  EXPECT_THAT(profile.Report(), HasSubstr("Incomplete"));
}

TEST_F(OnGpu, LaunchesRightAfterTheStartAreJoined) {
  Trace();
  for (int i = 0; i < 50; ++i) {
    STINT_SCOPE("launcher " + std::to_string(i));
    LaunchEmpty(stream_);
  }
  const Profile profile = Stop();
  ASSERT_EQ(profile.DeviceSpans().size(), 50);
  for (size_t i = 0; i < 50; ++i) {
    ASSERT_NE(profile.DeviceSpans()[i].launch, nullptr);
    EXPECT_EQ(ParentOf(*profile.DeviceSpans()[i].launch), "launcher " + std::to_string(i));
  }
}

// Each case plants one reason for an idle device in twenty steps, and `stint why` must put it
// first.
class IdleOnGpu : public OnGpu {
 protected:
  template <typename Step>
  std::string TopFinding(Step step) {
    Options options = Real(Mode::kTrace, dir_ / "run.stint");
    options.gpu = true;
    MustStart(options);
    for (int i = 0; i < 20; ++i) {
      const RecordEvent scope("step", TracerEventType::ProfileStep);
      step();
    }
    Check(cudaStreamSynchronize(stream_));
    Stop();
    const Json why = Json::Parse(MustRun("stint why --format json run.stint").out);
    for (const Json& finding : why["findings"].items) {
      if (finding["subject"].text == "device 0")
        return finding["cause"].text + " in " + finding["where"].text;
    }
    return "none";
  }
};

TEST_F(IdleOnGpu, ASlowLoaderIsNamed) {
  const auto step = [this] {
    {
      const RecordEvent load("next", TracerEventType::Dataloader);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    LaunchSpin(5'000'000, stream_);
  };
  EXPECT_EQ(TopFinding(step), "host in next");
}

TEST_F(IdleOnGpu, ReadingAValueBackInTheLoopIsNamed) {
  void* on_device = nullptr;
  Check(cudaMalloc(&on_device, sizeof(float)));
  const auto step = [&] {
    LaunchSpin(20'000'000, stream_);
    {
      STINT_SCOPE("item");  // The calls that PyTorch's item() makes.
      float loss = 0;
      Check(cudaMemcpyAsync(&loss, on_device, sizeof(loss), cudaMemcpyDeviceToHost, stream_));
      Check(cudaStreamSynchronize(stream_));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
  };
  EXPECT_EQ(TopFinding(step), "sync in item");
  Check(cudaFree(on_device));
}

TEST_F(IdleOnGpu, TinyKernelsAreNamed) {
  const auto step = [this] {
    STINT_SCOPE("forward");
    for (int i = 0; i < 2000; ++i) LaunchEmpty(stream_);
  };
  EXPECT_EQ(TopFinding(step), "launch_bound in forward");
}

TEST_F(IdleOnGpu, ABusyDeviceGetsNoFinding) {
  EXPECT_EQ(TopFinding([this] { LaunchSpin(20'000'000, stream_); }), "none");
}

// One mode to a process: CUPTI before 13.1 Update 1 mixes up graphs' ids in later recordings.
class GraphsOnGpu : public OnGpu, public ::testing::WithParamInterface<Mode> {};
INSTANTIATE_TEST_SUITE_P(, GraphsOnGpu,
                         ::testing::Values(Mode::kTrace, Mode::kRing, Mode::kSummary));

TEST_P(GraphsOnGpu, KernelsGoToTheScopesTheyWereCapturedUnder) {
  Trace(GetParam());
  auto* const graph = CaptureGraph();
  for (int replay = 0; replay < 10; ++replay) {
    STINT_SCOPE("replay");
    Check(cudaGraphLaunch(graph, stream_));
  }
  const Profile profile = Stop();
  EXPECT_THAT(profile.Report(), ContainsRegex("Empty\\(\\) +attn +kernel +30 "));
  EXPECT_THAT(profile.Report(), ContainsRegex("Empty\\(\\) +mlp +kernel +20 "));
  EXPECT_THAT(profile.Report(), HasSubstr("Skipped 5 device timers"));
  EXPECT_EQ(profile.Scope("replay").gpu_ns, profile.Devices().at(0).kernel_total_ns);
}

TEST_F(OnGpu, AGraphFromAnEarlierRecordingIsStillTraced) {
  Trace();
  auto* const graph = CaptureGraph();
  Stop();
  Trace();
  for (int replay = 0; replay < 10; ++replay) Check(cudaGraphLaunch(graph, stream_));
  EXPECT_EQ(Stop().Devices().at(0).kernel_count, 50);
}

TEST_F(OnGpu, AnotherSubscriberIsLeftAlone) {
  int callbacks = 0;
  const CUpti_CallbackFunc count = [](void* data, CUpti_CallbackDomain /*domain*/,
                                      CUpti_CallbackId /*id*/,
                                      const void* /*call*/) { ++*static_cast<int*>(data); };
  CUpti_SubscriberHandle other = nullptr;
  ASSERT_EQ(cuptiSubscribe(&other, count, &callbacks), CUPTI_SUCCESS);
  cuptiEnableDomain(1, other, CUPTI_CB_DOMAIN_RUNTIME_API);
  ::testing::internal::CaptureStderr();
  Trace();
  { STINT_SCOPE("host"); }
  EXPECT_EQ(Stop().Scope("host").calls, 1);
  EXPECT_THAT(::testing::internal::GetCapturedStderr(), HasSubstr("another tool"));
  callbacks = 0;
  Check(cudaDeviceSynchronize());
  EXPECT_EQ(callbacks, 2);
  cuptiUnsubscribe(other);
}

// What Stint takes from CUPTI's documents, and a stand-in cannot show.
class ContractOnGpu : public OnGpu {
 protected:
  void RestartWithALiveGraph() {
    auto* const graph = CaptureGraph();
    for (int restart = 0; restart < 20; ++restart) {
      Trace(Mode::kSummary);
      Check(cudaGraphLaunch(graph, stream_));
      const std::vector<DeviceStats> devices = Stop().Devices();
      ASSERT_EQ(devices.size(), 1) << restart;
      EXPECT_EQ(devices[0].kernel_count, 5) << restart;
      Check(cudaStreamSynchronize(stream_));
    }
  }
};

TEST_F(ContractOnGpu, AStopWaitsOnlyForWorkThatWasLaunchedBeforeIt) {
  Trace();
  std::atomic<int64_t> launches{0};
  std::atomic<bool> is_done{false};
  std::thread launcher([&] {
    for (; !is_done; ++launches) LaunchSpin(100'000, stream_);
  });
  while (launches < 3000) std::this_thread::yield();
  const int64_t before = launches;
  const Profile profile = Stop();
  is_done = true;
  launcher.join();
  EXPECT_FALSE(profile.incomplete()) << profile.Report();
  EXPECT_GE(profile.Devices().at(0).kernel_count, before);
  EXPECT_LT(profile.Devices().at(0).kernel_count, before + 5000) << "two seconds would be 20,000";
}

TEST_F(ContractOnGpu, AStopBreaksNoCapture) {
  Trace();
  LaunchEmpty(stream_);
  Check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
  LaunchEmpty(stream_);
  std::thread([] { EXPECT_EQ(Stop().Devices().size(), 1); }).join();
  LaunchEmpty(stream_);
  cudaGraph_t graph = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(stream_, &graph), cudaSuccess);
}

TEST_F(ContractOnGpu, EveryRestartCapturesALiveGraph) { RestartWithALiveGraph(); }

TEST_F(ContractOnGpu, EveryRestartCapturesALiveGraphAfterFinalising) {
  setenv("STINT_CUPTI_FINALIZE", "1", 1);  // NOLINT(concurrency-mt-unsafe)
  RestartWithALiveGraph();
  unsetenv("STINT_CUPTI_FINALIZE");  // NOLINT(concurrency-mt-unsafe)
}

// As PyTorch's profiler does, once CUDA is in use.
TEST_F(ContractOnGpu, DurationsAreRightAfterAnotherToolHasGivenCuptiAClockInTicks) {
  const CUpti_TimestampCallbackFunc ticks = []() -> uint64_t {
    return 3 *
           std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  };
  ASSERT_EQ(cuptiActivityRegisterTimestampCallback(ticks), CUPTI_SUCCESS);
  Trace();
  {
    STINT_SCOPE("step");
    LaunchSpin(20'000'000, stream_);
    Check(cudaStreamSynchronize(stream_));
  }
  const Profile profile = Stop();
  EXPECT_NEAR(profile.Scope("step").gpu_ns, 20'000'000, 1'000'000);
  EXPECT_FALSE(profile.incomplete()) << profile.Report();
}

TEST_F(ContractOnGpu, QueriesAndTimersLeaveNoCallsAndNoWaits) {
  Trace();
  {
    const DeviceTimer timer("timed", context());
    LaunchSpin(5'000'000, stream_);
  }
  while (cudaStreamQuery(stream_) == cudaErrorNotReady) cudaGetLastError();
  LaunchSpin(5'000'000, stream_);
  Check(cudaStreamSynchronize(stream_));
  const Profile profile = Stop();
  const Json report = JsonOf(profile);
  for (const Json& row : report["scopes"].items) {
    EXPECT_THAT(row["name"].text,
                ::testing::Not(ContainsRegex("Query|Event|Error|GetDevice|Captur")));
  }
  const auto waits = report["device_ops"].Where("kind", "sync");
  ASSERT_EQ(waits.size(), 1) << profile.Report();
  EXPECT_EQ((*waits[0])["calls"].integer, 1);
}

class ProgramOnGpu : public ProcessTest {
 protected:
  void SetUp() override {
    if (!HasGpu()) GTEST_SKIP() << "there is no GPU";
  }

  // In all the files that the command leaves, which must be whole.
  int64_t CountOps(const std::string& command, const std::string& name) {
    EXPECT_THAT(MustRun("rm -f *; " + command).err, ::testing::Not(HasSubstr("GPU data")));
    int64_t count = 0;
    for (const std::string& file : dir_.Names()) {
      const Json report = ReportOf(file);
      EXPECT_FALSE(report["incomplete"].truth) << command;
      for (const Json* row : report["device_ops"].Where("name", name))
        count += (*row)["calls"].integer;
    }
    return count;
  }

  void ExpectKernels(const std::string& variables, const std::string& play, int64_t count) {
    for (const char* way : {" stint run -o run.stint -- unmodified_kernels ",
                            " STINT_GPU=1 STINT_OUTPUT=run.stint linked_kernels "}) {
      EXPECT_EQ(CountOps((variables + way).append(play), "stint::test::Empty()"), count) << way;
    }
  }
};

TEST_F(ProgramOnGpu, KernelsAreTracedFromTheFirstCallUntilTheExit) { ExpectKernels("", "", 10); }

TEST_F(ProgramOnGpu, AWorkerForkedBeforeCudaStartsIsTraced) { ExpectKernels("", "fork", 20); }

TEST_F(ProgramOnGpu, WorkOnBothSidesOfAResetIsKept) { ExpectKernels("", "reset", 20); }

TEST_F(ProgramOnGpu, CudaMayBeUsedBeforeMain) {
  ExpectKernels("EARLY_CUDA=1", "", 10);
  EXPECT_EQ(CountOps("EARLY_CUDA=1 stint run -o run.stint -- unmodified_kernels", "Memset"), 1);
}

TEST_F(ProgramOnGpu, AProgramThatUsesOnlyTheDriverIsTraced) {
  EXPECT_EQ(CountOps("stint run -o run.stint -- driver_kernels", "empty"), 10);
  EXPECT_EQ(CallsIn("run.stint")["cuLaunchKernel"], 10);
}

TEST_F(OnGpu, ATimerSpansItsWorkWithoutWaiting) {
  MustStart(Real());
  DeviceEvent done({kCuda, 0});
  {
    const DeviceTimer timer("timed", context());
    LaunchSpin(200'000'000, stream_);
  }
  done.Record(context());
  EXPECT_FALSE(done.Query());
  EXPECT_GE(Stop().DeviceOps().at(0).sum_ns, 199'000'000);
}

TEST_F(OnGpu, AForkedChildLeavesCuptiAlone) {
  Trace();
  LaunchEmpty(stream_);
  const pid_t child = fork();
  if (child == 0) {
    {
      STINT_SCOPE("child");
    }
    _exit(Stop().Scope("child").calls == 1 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(Stop().Devices().at(0).kernel_count, 1);
}

TEST_F(OnGpu, TheExampleIsTracedUntilItsExit) {
  MustRun("STINT_GPU=1 STINT_OUTPUT=run.stint two_streams");
  const Json report = ReportOf("run.stint");
  EXPECT_EQ(report["devices"].items.at(0)["kernel_count"].integer, 2 * (8 + 10));
  EXPECT_EQ(report["device_ops"].Named("Memcpy HtoD")["bytes"].integer, 8L << 24);
  EXPECT_EQ(report["device_ops"].Named("all replays")["calls"].integer, 1);
  EXPECT_EQ(report["launches"].Where("scope", "scale").at(0)->operator[]("calls").integer, 8 + 10);
  EXPECT_FALSE(report["incomplete"].truth);
}

TEST_F(OnGpu, TheTensorCompilerRunsThere) {
  if (!HasLibraryCall(kCuda, "cublas_gemm") || !HasLibraryCall(kCuda, "softmax"))
    GTEST_SKIP() << "it was built without cuBLAS or cuDNN";
  EXPECT_THAT(MustRun("STINT_GPU=1 STINT_OUTPUT=run.stint tensor_compiler").out,
              HasSubstr("On cuda, 0 outputs differ"));
  EXPECT_GT(ReportOf("run.stint")["scopes"].Named("hidden")["gpu_ns"].integer, 0);
}

TEST_F(OnGpu, StintRunTracesAnUnmodifiedProgram) {
  EXPECT_THAT(MustRun("stint run -- unmodified_kernels").err,
              ContainsRegex("Empty\\(\\) +range +kernel +10 "));
}

TEST_F(OnGpu, AnInstructionIsCreditedWithItsKernelsAndSyncRunWaitsForThem) {
  Instruction spin({kCuda, 0}, nullptr, "spin");
  const LoweredFunc launch = [](const Value* /*args*/, int /*count*/, void* stream) {
    LaunchSpin(50'000'000, static_cast<cudaStream_t>(stream));
  };
  spin.AddFunction("spin", launch, {}, {});
  spin.Finalize();
  Trace();
  SetSyncRun(true);
  spin.Run(nullptr, false, stream_);
  SetSyncRun(false);
  EXPECT_EQ(cudaStreamQuery(stream_), cudaSuccess);
  EXPECT_GE(Stop().Scope("spin").gpu_ns, 49'000'000);
}

using WithoutGpu = ProcessTest;

TEST_F(WithoutGpu, TheRealRuntimeGivesAClearErrorAndTimersAreCounted) {
  if (HasGpu()) GTEST_SKIP() << "there is a GPU here";
  EXPECT_THAT(
      [] {
        DeviceEvent({kCuda, 0});
      },
      Refuses(ErrorCode::kUnavailable, "no usable cuda device"));
  MustStart(Real());
  DeviceTimer("lost", {{kCuda, 0}}).End();
  EXPECT_THAT(Stop().Report(), HasSubstr("timers lost 1 record"));
  EXPECT_EQ(Run("STINT_GPU=1 STINT_OUTPUT=run.stint two_streams").status, 2);
  EXPECT_EQ(CallsIn("run.stint").at("two streams"), 1);
}

// A call gets as far as the device only if its library has every function that Stint uses.
TEST_F(WithoutGpu, TheRealLibrariesLoadAndThenThereIsNoDevice) {
  if (HasGpu()) GTEST_SKIP() << "there is a GPU here";
  if (kIsSanitized) GTEST_SKIP() << "NVIDIA's libraries are not built for sanitizers";
  EXPECT_EQ(DeviceCount(kCuda), 0);
  const Place gpu{kCuda, 0};
  const auto no_device = Refuses(ErrorCode::kUnavailable, "no usable cuda device");
  EXPECT_THAT([&] { Tensor(DataType::kFloat, {1}, gpu); }, no_device);
  std::array<float, 2> memory{};
  const ArgumentMap map = {{"x", Tensor::Borrow(memory.data(), DataType::kFloat, {1, 1}, gpu)},
                           {"y", Tensor::Borrow(&memory[1], DataType::kFloat, {1, 1}, gpu)}};
  for (const auto& [name, inputs] : {std::pair("mul", 2), {"softmax", 1}}) {
    if (!HasLibraryCall(kCuda, name)) GTEST_SKIP() << name << " was not built";
    Instruction instruction(gpu, nullptr, name);
    instruction.AddLibraryCall(name, Instruction::Names(inputs, "x"), {"y"});
    instruction.Finalize();
    EXPECT_THAT([&] { instruction.Run(&map); }, no_device);
  }
}

}  // namespace
}  // namespace stint::test
