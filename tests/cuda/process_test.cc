// Whole programs, with NVTX's real injection and NVIDIA's real libraries.

#include "support/process_test.h"

#include <dlfcn.h>

#include "support/sanitizers.h"

namespace stint::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// The stand-in for CUPTI, in a process whose CUDA has not yet started.
const std::string kColdCuda =
    "export FAKE_CUDA=cold STINT_GPU=1 STINT_CUPTI_LIBRARY=" STINT_LIB_DIR "/libfake_cupti.so; ";

class NvtxOut : public ProcessTest {
 protected:
  std::string Heard(const std::string& command) {
    return MustRun("NVTX_INJECTION64_PATH=" STINT_LIB_DIR "/libnvtx_tool.so " + command).out;
  }
};

TEST_F(NvtxOut, EveryScopeIsARangeWhateverTheLevelAndMode) {
  const std::string all =
      "push outer;push fine;pop;push fine;pop;mark instant;push pushed;pop;pop;";
  EXPECT_EQ(Heard("STINT_OUTPUT=run.stint scopes levels"), "");
  EXPECT_EQ(Heard("STINT_NVTX=1 scopes levels"), all);
  EXPECT_EQ(Heard("scopes --stint_nvtx --stint_mode=summary levels"), all);
  EXPECT_EQ(Heard("scopes --stint_nvtx --stint_output=run.json levels"), all);
  const Json events = Json::Parse(ReadFile(dir_ / "run.json"))["traceEvents"];
  EXPECT_EQ(events.Where("cat", "UserDefined").size(), 2);
  EXPECT_EQ(events.Named("outer")["args"]["key"].integer, 1);
}

TEST_F(NvtxOut, EveryPushGetsOnePop) {
  EXPECT_EQ(Heard("scopes --stint_nvtx misuse"),
            "push a;push b;pop;pop;push b;push thrown;pop;pop;");
  EXPECT_EQ(Heard("scopes --stint_nvtx threads"),
            "push detached;pop;start detached;push moved;other end 42;other push never popped;"
            "other pop;pop;push next;pop;");
  for (const std::string mode : {"off", "ring"}) {
    EXPECT_EQ(Heard("scopes --stint_mode=" + mode + " flip"), "push again;pop;push seen;pop;");
  }
}

TEST_F(NvtxOut, ItWorksWithoutCupti) {
  const std::string no_cupti =
      "STINT_CUPTI_LIBRARY=./missing.so STINT_GPU=1 STINT_OUTPUT=run.stint ";
  EXPECT_THAT(Heard(no_cupti + "scopes --stint_nvtx misuse"), HasSubstr("push a;"));
  EXPECT_THAT(MustRun(no_cupti + "gpu_host launch").err,
              HasSubstr("no GPU data: STINT_CUPTI_LIBRARY"));
}

class StintRun : public ProcessTest {
 protected:
  Json ReportOfRun(const std::string& rest) {
    const std::string err = MustRun("stint run --format json " + rest).err;
    return Json::Parse(err.substr(err.find('{'), err.rfind('}') + 1 - err.find('{')));
  }
};

TEST_F(StintRun, ProfilesAnUnmodifiedProgram) {
  const Result result = Run("stint run -o run.json -- unmodified 3");
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.out, "0111-1\n");
  EXPECT_THAT(result.err, AllOf(ContainsRegex("outer +1 "), ContainsRegex("wide é世😀 +3 "),
                                ContainsRegex("across threads +1 "), ContainsRegex("mark +1 "),
                                HasSubstr("Ignored 1 PopEvent call")));
  EXPECT_THAT(dir_.Names(), ElementsAre("run.json"));
  const std::string timeline = ReadFile(dir_ / "run.json");
  EXPECT_EQ(Json::Parse(timeline)["traceEvents"].Named("lib:registered")["args"]["payload"].integer,
            -7);
  EXPECT_THAT(timeline, HasSubstr("named by NVTX"));
}

TEST_F(StintRun, TracesTheGpuFromTheDriversInjectionPoint) {
  const Json report = Json::Parse(MustRun(kColdCuda + "stint run -o run.stint -- unmodified gpu; "
                                                      "stint report --format json run.stint")
                                      .out);
  EXPECT_EQ(report["scopes"].Named("launcher")["gpu_ns"].integer, 1234);
  EXPECT_FALSE(report["incomplete"].truth);
}

TEST_F(StintRun, AddsUpAllOfAProgramsProcesses) {
  const Json report = ReportOfRun("-o run.stint -- sh -c 'unmodified; unmodified; host scope:own'");
  EXPECT_EQ(report["scopes"].Named("outer")["calls"].integer, 2);
  EXPECT_EQ(report["scopes"].Named("own")["calls"].integer, 1);
  EXPECT_EQ(dir_.Names().size(), 3);
}

TEST_F(StintRun, AScopeThatIsAlsoARangeCountsOnce) {
  if (std::string(STINT_LIBRARY_TYPE) != "SHARED_LIBRARY") GTEST_SKIP() << "two copies of Stint";
  EXPECT_EQ(ReportOfRun("-- scopes --stint_nvtx misuse")["scopes"].items.size(), 3);
}

TEST_F(StintRun, PassesSignalsOnAndEndsAsTheProgramDid) {
  const Result result =
      Run("mkfifo said; stint run -- unmodified wait >said & read -r <said; kill -TERM "
          "$!; wait $!");
  EXPECT_EQ(result.status, 128 + SIGTERM);
  EXPECT_THAT(result.err,
              AllOf(ContainsRegex("outer +1 "), ::testing::Not(HasSubstr("cut short"))));
  EXPECT_EQ(Run("stint run -- sh -c 'trap \"exit 9\" USR1; (kill -USR1 $PPID); for i in $(seq 99); "
                "do sleep 0.1; done'")
                .status,
            9);
  EXPECT_EQ(MustRun("echo in | stint run -- sh -c 'cat; echo \"$1\"' sh --help").out,
            "in\n--help\n");
}

TEST_F(StintRun, ASignalToTheWholeGroupArrivesOnce) {
  WriteFile(dir_ / "count.sh",
            "trap 'echo got' USR1; sleep 0.3\n"
            "(trap '' USR1; sleep 0.1; kill -USR1 0) & for i in 1 2 3 4 5 6 7 8; do (trap '' USR1; "
            "sleep 0.05) & wait $!; done");
  EXPECT_EQ(MustRun("setsid -w stint run -- bash count.sh").out, "got\n");
}

TEST_F(StintRun, NamesEachOutputByItsOwnRank) {
  MustRun("stint run -o 'rank%r.json' -- sh -c 'RANK=0 unmodified; RANK=1 unmodified'");
  MustRun("stint run -o all.txt --format csv -- sh -c 'unmodified; unmodified'");
  EXPECT_THAT(dir_.Names(), ElementsAre("all.txt", "rank0.json", "rank1.json"));
  EXPECT_THAT(ReadFile(dir_ / "all.txt"), HasSubstr("outer,UserDefined,ordinary,2,"));
}

TEST_F(StintRun, SaysWhatIsWrong) {
  const auto expect = [this](const std::string& command, int status, const std::string& words) {
    const Result result = Run(command);
    EXPECT_EQ(result.status, status) << command;
    EXPECT_THAT(result.err, HasSubstr(words));
  };
  expect("stint run -- ./missing", 127, "cannot run ./missing: No such file");
  expect("stint run -- /", 126, "cannot run /");
  expect("stint run true", 2, "then --, then a program");
  expect("stint run -o run.csv -- true", 2, "must end in");
  expect("stint run -o missing/run.json -- true", 2, "cannot write in");
  expect("STINT_MODE=fast stint run -- true", 2, "STINT_MODE cannot be \"fast\"");
  expect("stint run -- true", 0, "nothing was recorded");
  EXPECT_THAT(dir_.Names(), ElementsAre());
}

class GpuProcess : public ProcessTest {
 protected:
  // What `stint run` reports. Nothing may be missing or warned of.
  Json WholeReportOfRun(const std::string& rest, const std::string& variables = "") {
    const std::string err =
        MustRun(kColdCuda + variables + " stint run --format json -- " + rest).err;
    EXPECT_THAT(err, Not(HasSubstr("GPU data")));
    Json report = Json::Parse(err.substr(err.find('{')));
    EXPECT_FALSE(report["incomplete"].truth);
    return report;
  }

  // A CUDA 12 driver, and a folder on the library path in which libcupti.so.12 is `library`.
  static std::string WithCupti12(const std::string& library) {
    return "unset STINT_CUPTI_LIBRARY; mkdir system; ln -s " STINT_LIB_DIR "/" + library +
           " system/libcupti.so.12; export LD_LIBRARY_PATH=$PWD/system:$LD_LIBRARY_PATH; ";
  }
};

TEST_F(GpuProcess, AWorkerForkedBeforeCudaStartsIsTracedUnderStintRun) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork with threads";
  const Json report = WholeReportOfRun("unmodified gpu fork");
  EXPECT_EQ(report["device_ops"].Named("first act")["sum_ns"].integer, 500);
  EXPECT_EQ(report["scopes"].Named("launcher")["gpu_ns"].integer, 1234);
  EXPECT_EQ(report["scopes"].Named("parent")["calls"].integer, 1);
}

TEST_F(GpuProcess, AWorkerIsStillTracedAfterTheThreadThatForkedItHasEnded) {
  if (kIsSanitized) GTEST_SKIP() << "sanitizers lose track of a forked child's first thread";
  EXPECT_EQ(
      WholeReportOfRun("unmodified gpu outlive")["scopes"].Named("launcher")["gpu_ns"].integer,
      1234);
}

TEST_F(GpuProcess, WorkersForkedBeforeCudaStartsAreTracedAndSoIsTheirParent) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork with threads";
  EXPECT_EQ(MustRun(kColdCuda + "STINT_OUTPUT=run.stint gpu_host workers").err, "");
  std::vector<std::string> kernels;
  for (const std::string& file : dir_.Names()) {
    const Json report = ReportOf(file);
    EXPECT_FALSE(report["incomplete"].truth);
    for (const Json& row : report["device_ops"].items) kernels.push_back(row["name"].text);
  }
  EXPECT_THAT(kernels, ::testing::UnorderedElementsAre("cuda first", "scope first", "parent's"));
  EXPECT_EQ(dir_.Names().size(), 3) << "a child that does nothing leaves nothing";
  if (std::string(STINT_LIBRARY_TYPE) != "SHARED_LIBRARY") return;  // It would be there twice.
  EXPECT_EQ(WholeReportOfRun("gpu_host workers")["device_ops"].items.size(), 3);
}

TEST_F(GpuProcess, AChildForkedAfterCudaStartsLeavesCuptiAlone) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork with threads";
  if (std::string(STINT_LIBRARY_TYPE) != "SHARED_LIBRARY") GTEST_SKIP() << "Stint is static";
  const Json report = WholeReportOfRun("gpu_host late-fork");
  EXPECT_EQ(report["scopes"].Named("child")["calls"].integer, 1);
  EXPECT_EQ(report["device_ops"].Named("parent's")["calls"].integer, 1);
}

TEST_F(GpuProcess, AnotherDevicesTracerIsNotStartedAgainInAChild) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork with threads";
  EXPECT_EQ(MustRun(kColdCuda + "STINT_OUTPUT=run.stint gpu_host late-fork").out, "started;");
  EXPECT_EQ(dir_.Names().size(), 2);
}

TEST_F(GpuProcess, OnlyTheParentSaysThatThereIsNoTracer) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork with threads";
  const Result result = MustRun("STINT_GPU=1 STINT_OUTPUT=run.stint tracerless_fork");
  EXPECT_EQ(CountOf("no device tracer", result.err), 1);
  EXPECT_EQ(dir_.Names().size(), 2);
}

TEST_F(GpuProcess, AProgramThatUsesOnlyTheDriverIsTraced) {
  const Json report = WholeReportOfRun("unmodified gpu driver");
  EXPECT_EQ(report["scopes"].Named("cuLaunchKernel")["calls"].integer, 1);
  EXPECT_EQ(report["scopes"].Named("launcher")["gpu_ns"].integer, 1234);
}

TEST_F(GpuProcess, CallsBeforeMainAreTracedAndTracingEndsBeforeCudaDoes) {
  const Json report = WholeReportOfRun("unmodified gpu", "FAKE_CUDA=early");
  EXPECT_EQ(report["device_ops"].Named("before main")["sum_ns"].integer, 100);
  EXPECT_EQ(report["device_ops"].Named("kernel")["sum_ns"].integer, 1234);
}

TEST_F(GpuProcess, AFailureAsCudaStartsReachesTheReport) {
  EXPECT_THAT(
      MustRun(kColdCuda + "STINT_OUTPUT=run.stint gpu_host refused").err,
      HasSubstr("GPU data is incomplete: cuptiActivityEnable gave CUPTI_ERROR_NOT_COMPATIBLE"));
  EXPECT_TRUE(ReportOf("run.stint")["incomplete"].truth);
}

TEST_F(GpuProcess, PyTorchIsNamedAsTheLikelyHolderOfCupti) {
  EXPECT_THAT(MustRun(kColdCuda + "gpu_host held " STINT_LIB_DIR "/fake_torch/libtorch_cpu.so").err,
              HasSubstr("most likely PyTorch's profiler"));
  EXPECT_THAT(MustRun(kColdCuda + "gpu_host held").err, HasSubstr("such as Nsight"));
}

TEST_F(GpuProcess, ADriverForCuda12GetsCupti12) {
  const Result result = MustRun(WithCupti12("libfake_cupti.so") + "gpu_host cuda-12");
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(result.out, "1 kernel");
}

TEST_F(GpuProcess, PythonsOwnCuptiIsPreferredSoThatPyTorchCanStillBeImported) {
  const std::string import = " cuda-12 " STINT_LIB_DIR "/fake_torch/libtorch_cpu.so";
  MustRun(
      "mkdir -p env/bin env/lib/python3.12/site-packages/nvidia/cuda_cupti/lib\n"
      "cp $(type -P gpu_host) env/bin/python\n"
      "cp " STINT_LIB_DIR "/fake_torch/libcupti.so.12 env/lib/*/*/nvidia/cuda_cupti/lib");
  const Result result = Run(WithCupti12("old_cupti/libcupti.so.12") + "env/bin/python" + import +
                            " && echo imported; rm -r env/lib; env/bin/python" + import);
  EXPECT_THAT(result.out, HasSubstr("imported"));
  EXPECT_THAT(result.err, HasSubstr("undefined symbol")) << "without the packages it must fail";
}

using OldCupti = ProcessTest;

// 18 is what the libraries of CUDA 12.0 and 12.1 give.
TEST_F(OldCupti, IsNeverRefusedABuffer) {
  EXPECT_EQ(MustRun("STINT_CUPTI_FINALIZE=1 STINT_GPU=1 STINT_MEMORY_MB=1 STINT_MODE=off "
                    "STINT_OUTPUT=run.stint old_cupti 18")
                .out,
            "0 refusals, 0 finalizations, detached, within the budget");
  const Json report = ReportOf("run.stint");
  const Json& losses = report["device_records"];
  EXPECT_GT(losses["lost_by_tracers"].integer, 0);
  EXPECT_EQ(report["device_ops"].Named("k")["calls"].integer + losses["lost_by_tracers"].integer +
                losses["dropped"].integer + losses["invalid"].integer,
            200'000);
}

TEST_F(OldCupti, IsNotUsedIfItOrItsDriverIsUnfit) {
  for (const auto& [versions, why] : {std::pair("17", "this CUPTI is older than CUDA 12"),
                                      {"18 11080", "the driver is for CUDA 11"},
                                      {"18 0", "there is no NVIDIA driver"}}) {
    const std::string command = "STINT_GPU=1 STINT_MODE=off STINT_OUTPUT=run.stint old_cupti ";
    EXPECT_THAT(MustRun(command + versions).err, HasSubstr(why));
    EXPECT_TRUE(ReportOf("run.stint")["device_ops"].items.empty());
  }
}

class Driverless : public ProcessTest {
 protected:
  void SetUp() override {
    if (dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) GTEST_SKIP() << "there is a driver here";
  }
};

TEST_F(Driverless, TheRealCuptiSaysOnceWhyThereIsNoData) {
  const Result result =
      MustRun("STINT_GPU=1 STINT_MODE=ring scopes --stint_output=run.stint misuse");
  EXPECT_EQ(CountOf("no GPU data", result.err), 1) << result.err;
  EXPECT_THAT(result.err, HasSubstr("there is no NVIDIA driver"));
  EXPECT_EQ(CallsIn("run.stint").size(), 3);
  EXPECT_EQ(CountOf("no GPU data", MustRun("stint run -- unmodified").err), 1);
  EXPECT_THAT(MustRun("STINT_MODE=summary scopes misuse").err, Not(HasSubstr("no GPU data")));
}

}  // namespace
}  // namespace stint::test
