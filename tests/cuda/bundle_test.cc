// The GPU bundle's own logic, with stand-ins for its programs and for PyTorch.

#include "support/process_test.h"
#include "support/sanitizers.h"

namespace stint::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Bundle : public ProcessTest {
 protected:
  // `cases` is the body of a shell's `case` on a test's name. Python is a stand-in that skips.
  void Pack(const std::string& list, const std::string& cases,
            const std::string& bench = "exit 0") {
    MustRun("mkdir bin; cp " STINT_TESTS_DIR "/gpu/run-bundle.sh run");
    WriteFile(dir_ / "bin/gpu_tests",
              "#!/bin/bash\n[[ $1 == --gtest_list_tests ]] && exec printf '" + list +
                  "'\ncase ${1#*=} in " + cases + " esac\n");
    WriteFile(dir_ / "bin/gpu_bench", "#!/bin/bash\n" + bench);
    WriteFile(dir_ / "bin/python3", "#!/bin/bash\necho no torch; exit 77");
    MustRun("chmod +x run bin/*");
  }

  Result RunBundle(const std::string& seconds = "") {
    return Run("PYTHONUNBUFFERED= PATH=$PWD/bin:$PATH OUT=$PWD/out ./run " + seconds);
  }
};

TEST_F(Bundle, RunsTheMostTellingFirstAndWritesItsResultsAsItGoes) {
  Pack(
      R"(Cuda/Conformance.\n  Last/0  # x\nOnGpu.\n  Later\n  AKernelHasIt\nContractOnGpu.\n  Early\n)",
      "OnGpu.Later) cp $OUT/summary.txt so-far;; *) echo ran $1;;", "echo 12 ns");
  const Result result = RunBundle();
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_THAT(
      result.out,
      ContainsRegex(
          "passed +OnGpu.AKernelHasIt.*ContractOnGpu.Early.*"
          "skipped +PyTorch.Kernels[^\n]*no torch.*skipped +PyTorch.Wheel.*Triton.*Benchmarks.*12 "
          "ns.*OnGpu.Later.*Last/0.*5 passed, 4 skipped"));
  EXPECT_EQ(ReadFile(dir_ / "out/summary.txt"), result.out);
  EXPECT_THAT(ReadFile(dir_ / "so-far"), AllOf(HasSubstr("Early"), Not(HasSubstr("Last"))));
  EXPECT_THAT(ReadFile(dir_ / "out/Cuda_Conformance.Last_0.log"), HasSubstr("ran"));
}

TEST_F(Bundle, FailsIfEveryTestIsSkipped) {
  Pack(R"(OnGpu.\n  A\n)", R"(*) printf 'a.cc:1: Skipped\nno GPU\n[  SKIPPED ] A\n';;)");
  const Result result = RunBundle();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, ContainsRegex("skipped +OnGpu.A[^\n]*no GPU.*No test passed"));
}

TEST_F(Bundle, FailsIfItsTestsCannotBeListed) {
  Pack("", "");
  MustRun("rm bin/gpu_tests");
  EXPECT_EQ(RunBundle().status, 1);
  EXPECT_THAT(ReadFile(dir_ / "out/summary.txt"), HasSubstr("No test passed"));
}

TEST_F(Bundle, ACrashHidesNoOtherCase) {
  Pack(R"(OnGpu.\n  A\n  B\n)", "OnGpu.A) echo last words; kill -ABRT $$;;");
  const Result result = RunBundle();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, ContainsRegex("FAILED +OnGpu.A.*last words.*passed +OnGpu.B"));
}

TEST_F(Bundle, APythonCaseThatIsKilledKeepsWhatItPrinted) {
  if (Run("command -v python3").status != 0) GTEST_SKIP() << "there is no Python";
  Pack(R"(OnGpu.\n  A\n)", "");
  MustRun("rm bin/python3; mkdir python");
  WriteFile(dir_ / "python/pytorch_peer.py", "import os; print('34 ns'); os.kill(os.getpid(), 9)");
  EXPECT_THAT(RunBundle().out, ContainsRegex("FAILED +PyTorch.Kernels[^\n]*\n +34 ns"));
}

TEST_F(Bundle, FailsIfATargetIsMissed) {
  Pack(R"(OnGpu.\n  A\n)", "", "exit 3");
  const Result result = RunBundle();
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, HasSubstr("MISSED   Benchmarks"));
}

TEST_F(Bundle, EndsAtItsDeadlineAndSaysWhatItLeftOut) {
  Pack(R"(ContractOnGpu.\n  Quick\n  Hangs\n  Never\n)", "*Hangs) trap '' TERM; sleep 1000;;");
  const Result result = RunBundle("7");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(
      result.out,
      ContainsRegex("passed +ContractOnGpu.Quick.*FAILED +ContractOnGpu.Hangs[^\n]*out of time.*"
                    "UNRUN +ContractOnGpu.Never.*6 not run"));
}

// The real command traces the real scripts. Only PyTorch, Triton and CUPTI are stand-ins.
class PyTorchPeer : public ProcessTest {
 protected:
  void SetUp() override {
    if (kIsSanitized) GTEST_SKIP() << "Python cannot load a sanitized library";
    if (Run("command -v python3").status != 0) GTEST_SKIP() << "there is no Python";
  }

  Result Compare(const std::string& what, const std::string& variables = "",
                 const std::string& stint = "$(type -P stint)") {
    return Run("export FAKE_CUDA=cold STINT_GPU=1 STINT_CUPTI_LIBRARY=" STINT_LIB_DIR
               "/libfake_cupti.so\n"
               "export PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=" STINT_TESTS_DIR
               "/cuda/fakes/python\n" +
               variables + " python3 " STINT_TESTS_DIR "/../benchmarks/gpu/pytorch_peer.py " +
               stint + " " + what);
  }
};

TEST_F(PyTorchPeer, PassesWhenKernelsAgree) {
  for (const auto& [what, row] : {std::pair("train", "100 +100 +500000 +500000 +gemm"),
                                  {"triton", "100 +100 +700000 +700000 +add_one"}}) {
    const Result result = Compare(what);
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_THAT(result.out, ContainsRegex(row));
  }
}

TEST_F(PyTorchPeer, FailsWhenCountsOrDurationsDiffer) {
  for (const auto& [skew, fault] : {std::pair("count", "the counts differ for step"),
                                    {"time", "the durations differ for gemm"}}) {
    const Result result = Compare("train", std::string("FAKE_TORCH_SKEW=") + skew);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.out, HasSubstr(fault));
  }
}

TEST_F(PyTorchPeer, MeasuresLaunchesWhileTracingAndAfterTheStop) {
  const Result result = Compare("launch", "STINT_MEMORY_MB=256");
  EXPECT_THAT(result.status, ::testing::AnyOf(0, 3)) << result.out << result.err;
  EXPECT_THAT(result.out, ContainsRegex("Stint adds.*Cheaper than torch.profiler.*After the stop"));
}

// The stand-in has no operators to follow, so kernels agree but lie under none of the scopes.
TEST_F(PyTorchPeer, FailsWhenTheWheelCreditsNoModuleAndSkipsWithoutAWheel) {
  if (std::string(STINT_LIBRARY_TYPE) != "SHARED_LIBRARY") GTEST_SKIP() << "Stint is static";
  EXPECT_EQ(Compare("wheel", "", "stint.whl").status, 77);
  MustRun(
      "mkdir -p stint/bin; printf '#!/bin/sh\\nexec %s \"$@\"' $(type -P stint) >stint/bin/stint\n"
      "python3 -m zipfile -c stint.whl stint");
  const Result result = Compare("wheel", "", "stint.whl");
  EXPECT_EQ(result.status, 1) << result.err;
  EXPECT_THAT(result.out, ContainsRegex("100 +100 +500000 +500000 +gemm"));
  EXPECT_THAT(result.out, HasSubstr("the scope Sequential.0 has no GPU time"));
}

TEST_F(PyTorchPeer, SkipsWithoutPyTorch) {
  WriteFile(dir_ / "torch.py", "raise ImportError");
  EXPECT_EQ(Compare("train", "PYTHONPATH=$PWD").status, 77);
}

}  // namespace
}  // namespace stint::test
