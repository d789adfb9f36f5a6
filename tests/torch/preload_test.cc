// Whole programs: `stint run --torch`, and the example.

#include <string>

#include "support/process_test.h"

namespace stint::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

const std::string kRunTorch = "stint run --torch --format json ";

int64_t CallsOf(const Json& report, const std::string& name) {
  return report["scopes"].Named(name)["calls"].integer;
}

const Json& TypeRow(const Json& report, const std::string& type) {
  return *report["types"].Where("type", type).at(0);
}

// Warnings may come before it.
Json ReportIn(const std::string& text) {
  const size_t start = text.find('{');
  return Json::Parse(text.substr(start, text.rfind('}') + 1 - start));
}

using TorchExample = ProcessTest;

TEST_F(TorchExample, LearnsAndSplitsItsSteps) {
  const std::string out = MustRun("STINT_OUTPUT=train.stint train").out;
  EXPECT_THAT(out, HasSubstr("Of steps"));
  const Json report = ReportOf("train.stint");
  const int64_t steps = CallsOf(report, "step");
  EXPECT_EQ(steps, 20 * static_cast<int64_t>(CountOf("  loss ", out)));
  EXPECT_EQ(CallsOf(report, "aten::linear"), 3 * steps);
  EXPECT_EQ(CallsOf(report, "AddmmBackward0"), 3 * steps);

  const auto of_type = [&](const char* type) { return TypeRow(report, type)["total_ns"].integer; };
  const auto of_scope = [&](const char* name) {
    return report["scopes"].Named(name)["total_ns"].integer;
  };
  EXPECT_EQ(of_type("Dataloader"), of_scope("load"));
  EXPECT_EQ(of_type("Forward"), of_scope("forward"));
  EXPECT_EQ(of_type("Backward"), of_scope("backward"));
  EXPECT_EQ(of_type("Optimization"), of_scope("optimise"));
  EXPECT_EQ(of_type("ProfileStep"), of_type("Dataloader") + of_type("Forward") +
                                        of_type("Backward") + of_type("Optimization") +
                                        of_scope("aten::item") +
                                        report["scopes"].Named("step")["self_ns"].integer);
}

class TorchPreload : public ProcessTest {
 protected:
  void SetUp() override {
    if (std::string(STINT_LIBRARY_TYPE) != "SHARED_LIBRARY") GTEST_SKIP() << "Stint is static";
  }
};

TEST_F(TorchPreload, LoadsNothingMoreIntoOtherPrograms) {
  const Result result =
      Run("LD_PRELOAD=libm.so.6 " + kRunTorch + "-- sh -c 'cat /proc/self/maps; exit 3'");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.out, HasSubstr("libstint_preload.so"));
  EXPECT_THAT(result.out, HasSubstr("libm.so"));
  for (const char* library : {"libtorch", "libc10", "libstint.so", "libstdc++", "libglog"}) {
    EXPECT_THAT(result.out, Not(HasSubstr(library)));
  }
  EXPECT_THAT(result.err, HasSubstr("nothing was recorded: the program used no PyTorch"));
}

TEST_F(TorchPreload, SaysSoAndStandsAsideForALibtorchThatLacksAFunction) {
  const Result result = Run(kRunTorch + "-- other_libtorch_host");
  EXPECT_EQ(result.status, 7);
  EXPECT_EQ(CountOf("other_libtorch/libtorch_cpu.so has no _ZN2at17addGlobal", result.err), 1U)
      << result.err;
}

TEST_F(TorchPreload, SurvivesALibtorchThatFailsItsTest) {
  for (const auto& [variable, outcome] :
       {std::pair("ABORT=1", "crashed"), {"TRAP=1", "crashed"}, {"", "saw the wrong calls"}}) {
    const Result result =
        Run(kRunTorch + "-- env LD_LIBRARY_PATH=\"$(dirname '" STINT_UNRULY_LIBTORCH "')\" " +
            variable + " other_libtorch_host");
    EXPECT_EQ(result.status, 7);
    EXPECT_THAT(result.err, HasSubstr("no PyTorch operators"));
    EXPECT_THAT(result.err, HasSubstr(std::string("in a separate process, ") + outcome));
    EXPECT_THAT(dir_.Names(), ::testing::IsEmpty());
  }
}

TEST_F(TorchPreload, RefusesWhatItCannotPreload) {
  MustRun("mkdir -p 'a b/bin' 'a b/lib' && cp \"$(command -v stint)\" 'a b/bin'");
  Result result = Run("'a b/bin/stint' run --torch -- touch ran");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("--torch cannot work: this Stint was not built as shared"));

  MustRun("cp '" STINT_LIB_DIR "/libstint_preload.so' 'a b/lib'");
  result = Run("'a b/bin/stint' run --torch -- touch ran");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("no path with a space"));
  EXPECT_THAT(dir_.Names(), ::testing::ElementsAre("a b"));
}

TEST_F(TorchPreload, CountsOnceInAProgramThatLinksTheComponent) {
  MustRun(kRunTorch + "-o train.stint -- train");
  const Json report = ReportOf("train.stint");
  EXPECT_EQ(CallsOf(report, "aten::linear"), 3 * CallsOf(report, "step"));
}

class TorchPython : public TorchPreload {
 protected:
  void SetUp() override {
    TorchPreload::SetUp();
    const std::string finds_torch =
        " -c 'import importlib.util as u; exit(not u.find_spec(\"torch\"))'";
    if (Run(kPython + finds_torch).status != 0) GTEST_SKIP() << kPython << " has no torch";
  }

  static inline const std::string kPython = STINT_TORCH_PYTHON;
};

TEST_F(TorchPython, CountsEveryOperatorAsPyTorchsProfilerDoes) {
  const Result result =
      MustRun("STINT_OP_INFO=1 STINT_MEMORY_EVENTS=1 " + kRunTorch + "-o run.stint -- " + kPython +
              " '" STINT_SOURCE_DIR "/tests/torch/both_profilers.py'");
  const Json theirs = Json::Parse(result.out);
  CallCounts expected;
  for (const Json& count : theirs["calls"].items) expected[count.key] = count.integer;
  EXPECT_GT(expected.size(), 80U);
  EXPECT_EQ(expected["ConvolutionBackward0"], 3);
  CallCounts ours = CallsIn("run.stint");
  EXPECT_EQ(ours["Sequential.6"], 3);
  for (auto it = ours.begin(); it != ours.end();) {
    const bool is_only_ours = it->first == "ProfilerStep" || it->first.rfind("gc ", 0) == 0 ||
                              it->first.rfind("Sequential", 0) == 0;
    it = is_only_ours ? ours.erase(it) : std::next(it);
  }
  EXPECT_EQ(ours, expected);

  const Json report = ReportOf("run.stint");
  EXPECT_EQ(report["memory"].items.at(0)["allocations"].integer, theirs["allocations"].integer);
  EXPECT_EQ(report["memory"].items.at(0)["allocated_bytes"].integer,
            theirs["allocated_bytes"].integer);
  EXPECT_EQ((*report["shapes"].Where("op_type", "aten::linear").at(0))["input_shapes"].text,
            "[8, 36], [3, 36], [3]");
}

TEST_F(TorchPython, FollowsAScriptThroughAShellAndIntoItsWorkers) {
  const Result result = MustRun("STINT_MEMORY_EVENTS=1 " + kRunTorch + "-- sh -c \"" + kPython +
                                " '" STINT_SOURCE_DIR "/examples/train/train.py' 2; true\"");
  EXPECT_THAT(result.out, HasSubstr("epoch 2"));
  const Json report = ReportIn(result.err);
  constexpr int64_t kSteps = 3 * 1024 / 64;
  EXPECT_FALSE(report["incomplete"].truth);
  EXPECT_EQ(CallsOf(report, "aten::stack"), 2 * kSteps);  // Only the workers call it.
  EXPECT_EQ(CallsOf(report, "Optimizer.step#SGD.step"), kSteps);
  EXPECT_EQ(CallsOf(report, "ProfilerStep"), kSteps);
  EXPECT_EQ(CallsOf(report, "Sequential.2"), kSteps);
  EXPECT_EQ(TypeRow(report, "Optimization")["calls"].integer, 2 * kSteps);
  EXPECT_EQ(TypeRow(report, "Dataloader")["calls"].integer, kSteps + 3);
  const Json& memory = report["memory"].items.at(0);
  EXPECT_GT(memory["frees"].integer, kSteps);
  EXPECT_LE(memory["freed_bytes"].integer, memory["allocated_bytes"].integer);
}

TEST_F(TorchPython, IsNotEndedByAChildThatFailsToStart) {
  WriteFile(dir_ / "script.py",
            "import os, subprocess, torch\n"
            "try:\n"
            "    subprocess.run(['./missing'])\n"
            "except FileNotFoundError:\n"
            "    torch.ones(2).neg()\n"
            "os._exit(5)\n");
  const Result result = Run(kRunTorch + "-- " + kPython + " script.py");
  EXPECT_EQ(result.status, 5);
  const Json report = ReportIn(result.err);
  EXPECT_FALSE(report["incomplete"].truth);
  EXPECT_EQ(CallsOf(report, "aten::neg"), 1);
}

}  // namespace
}  // namespace stint::test
