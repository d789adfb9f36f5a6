#include <stint/instruction.h>

#include <cfloat>
#include <cmath>
#include <limits>
#include <thread>

#include "instruction/slow_device.h"
#include "support/errors.h"
#include "support/process_test.h"

namespace stint::test {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

constexpr const char* kWorkedExample =
    "Instruction {\n"
    "  Function divide:\n"
    "    input: name=x, dtype=int32_t, shape={1, 2}, data=[0, 0], Zero\n"
    "    output: name=y, dtype=float, shape={2}, data=[1.50000000, inf], Inf\n"
    "}\n";

using AccuracyFlags = ProcessTest;

TEST_F(AccuracyFlags, Fault_EveryWordForTrueOrFalseIsNoFileName) {
  for (const std::string word : {"true", "1", "YES", "On", "t"}) {
    EXPECT_EQ(MustRun("divide --stint_self_check_accuracy=" + word).err, kWorkedExample) << word;
  }
  for (const std::string word : {"", "False", "0", "NO"}) {
    EXPECT_EQ(MustRun("STINT_SELF_CHECK_ACCURACY=" + word + " divide").err, "") << word;
  }
  EXPECT_THAT(dir_.Names(), ::testing::IsEmpty());
}

TEST_F(AccuracyFlags, AFileStartsAfreshAndABadOneFallsBackToStandardError) {
  WriteFile(dir_ / "check-3.txt", "an earlier run");
  EXPECT_EQ(MustRun("RANK=3 STINT_SELF_CHECK_ACCURACY=check-%r.txt divide").err, "");
  EXPECT_EQ(ReadFile(dir_ / "check-3.txt"), kWorkedExample);
  EXPECT_EQ(MustRun("STINT_SELF_CHECK_ACCURACY=/dev/stdout divide | cat").out, kWorkedExample);
  for (const std::string path : {"absent/check.txt", "/dev/full"}) {
    EXPECT_THAT(MustRun("divide --stint_self_check_accuracy=" + path).err,
                ::testing::AllOf(HasSubstr(path + ": No "), EndsWith(kWorkedExample)));
  }
}

TEST_F(AccuracyFlags, StopAtNanNamesTheInstructionAfterTheCheckHasPrinted) {
  const Result result = Run("STINT_STOP_AT_NAN=1 divide --stint_self_check_accuracy=1");
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.out,
            "instruction \"ratio\": function \"divide\" made an Inf that its inputs lacked, at "
            "element 1 of output [y]\n");
  EXPECT_EQ(result.err, kWorkedExample);
}

void DoNothing(const Value* /*args*/, int /*count*/, void* /*stream*/) {}

// Each test runs on the host, and on a device.
class Accuracy : public ::testing::TestWithParam<bool> {
 protected:
  Accuracy() {
    WriteFile(dir_ / "check", "");
    SetSelfCheckAccuracy(dir_ / "check");
  }
  ~Accuracy() override {
    SetSelfCheckAccuracy("");
    SetSelfCheckAccuracyNum(0);
    SetStopAtNan(false);
  }

  std::string TakeText() {
    std::string text = ReadFile(dir_ / "check");
    WriteFile(dir_ / "check", "");
    return text;
  }

  Instruction Idle(const std::string& function, Instruction::Names inputs,
                   Instruction::Names outputs) {
    Instruction instruction(place_, &scope_, "idle");
    instruction.AddFunction(function, &DoNothing, std::move(inputs), std::move(outputs));
    instruction.Finalize();
    return instruction;
  }

  // From "dtype" to the verdict.
  std::string LineOf(const Value& value) {
    scope_.Set("v", value);
    Idle("f", {"v"}, {}).Run();
    const std::string line = Lines(TakeText()).at(2);
    return line.substr(line.find("dtype"));
  }

  template <typename T>
  Tensor Row(const std::vector<T>& values) {
    return Tensor::From({static_cast<int64_t>(values.size())}, values, place_);
  }

  template <typename T>
  std::string VerdictOf(const std::vector<T>& values) {
    const std::string line = LineOf(Row(values));
    return line.substr(line.rfind(' ') + 1);
  }

  template <typename T>
  void ExpectInteger(const std::string& name) {
    using Limits = std::numeric_limits<T>;
    EXPECT_EQ(LineOf(Row<T>({Limits::min(), Limits::max()})),
              "dtype=" + name + ", shape={2}, data=[" + std::to_string(Limits::min()) + ", " +
                  std::to_string(Limits::max()) + "], OK");
    EXPECT_EQ(VerdictOf<T>({0, 0, 0}) + VerdictOf<T>({1, 1, 1}), "ZeroOne") << name;
    EXPECT_EQ(VerdictOf<T>({0, Limits::is_signed ? Limits::min() : Limits::max()}), "OK") << name;
  }

  // One odd element, on both sides of the scan's words and blocks.
  template <typename T>
  void ExpectVerdicts(T (*make)(float), T smallest, T largest) {
    for (const size_t at : {0, 1, 3, 255, 256, 1023, 1024, 2050}) {
      const auto with = [&](float rest, T odd, T last) {
        std::vector<T> values(2052, make(rest));
        values[at] = odd;
        values.back() = last;
        return VerdictOf(values) + " ";
      };
      EXPECT_EQ(with(0, make(-0.0F), make(0)) + with(1, make(1), make(1)) +
                    with(0, smallest, make(0)) + with(1, make(-1), make(1)) +
                    with(2, largest, make(2)) + with(2, make(-NAN), make(INFINITY)) +
                    with(0, make(-INFINITY), make(NAN)) + with(1, make(1), make(NAN)),
                "Zero One OK OK OK NaN Inf NaN ")
          << DataTypeName(DataTypeOf<T>()) << " at " << at;
    }
  }

  // Runs a function that sets y on its stream. Gives the kind and index that stopped it, or "".
  std::string StopOf(const std::vector<float>& x, const std::vector<float>& y,
                     bool in_place = false) {
    scope_.Set("x", Row(x));
    scope_.Set("y", Row(std::vector<float>(y.size(), -NAN)));  // Not the bits that get written.
    SlowDevice::Stream stream;
    const auto assign = [&](const Value* args, int /*count*/, void* /*stream*/) {
      stream.emplace_back([out = args[1].tensor(), &y] { out.CopyFrom(y); });
      if (!GetParam()) stream.back()();
    };
    Instruction instruction(place_, &scope_, "step");
    instruction.AddFunction("assign", assign, {"x"}, {in_place ? "x" : "y"});
    instruction.Finalize();
    try {
      instruction.Run(nullptr, false, &stream);
      return "";
    } catch (const NonFiniteError& error) {
      return (error.origin().is_nan ? "NaN " : "Inf ") + std::to_string(error.origin().index);
    }
  }

  TempDir dir_;
  const Place place_ = GetParam() ? SlowDevice::Get() : Place{};
  VariableScope scope_;
};

INSTANTIATE_TEST_SUITE_P(In, Accuracy, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "Device" : "Host"; });

TEST_P(Accuracy, EveryTypeIsPrinted) {
  EXPECT_EQ(LineOf(Row<float>({0.1F, -0.0F, 1e10F, 0.001F})),
            "dtype=float, shape={4}, data=[0.100000001, -0.00000000, 1.00000000e+10, "
            "0.00100000005], OK");
  EXPECT_EQ(LineOf(Row<double>({0.1, NAN})),
            "dtype=double, shape={2}, data=[0.10000000000000001, nan], NaN");
  EXPECT_EQ(LineOf(Row<Float16>({Float16::From(0.1F), Float16::From(-INFINITY)})),
            "dtype=float16, shape={2}, data=[0.099976, -inf], Inf");
  EXPECT_EQ(LineOf(Row<BFloat16>({BFloat16::From(0.1F)})),
            "dtype=bfloat16, shape={1}, data=[0.1001], OK");
  EXPECT_EQ(LineOf(Row<bool>({true, true})), "dtype=bool, shape={2}, data=[1, 1], One");
  ExpectInteger<int8_t>("int8_t");
  ExpectInteger<int16_t>("int16_t");
  ExpectInteger<int32_t>("int32_t");
  ExpectInteger<int64_t>("int64_t");
  ExpectInteger<uint8_t>("uint8_t");
  ExpectInteger<uint16_t>("uint16_t");
  ExpectInteger<uint32_t>("uint32_t");
  ExpectInteger<uint64_t>("uint64_t");
  EXPECT_EQ(LineOf(-7), "dtype=int32_t, shape={}, data=[-7], OK");
  EXPECT_EQ(LineOf(Value()), "dtype=void*, shape={}, data=[0x0], OK");
}

TEST_P(Accuracy, TheFirstNonFiniteElementDecides) {
  ExpectVerdicts<float>([](float value) { return value; }, 0x1p-149F, 0x1.fffffep127F);
  ExpectVerdicts<double>([](float value) { return double{value}; }, 0x1p-1074,
                         std::numeric_limits<double>::max());
  ExpectVerdicts<Float16>(&Float16::From, {1}, {0x7bff});
  ExpectVerdicts<BFloat16>(&BFloat16::From, {1}, {0x7f7f});
  EXPECT_EQ(VerdictOf<Float16>({{0x7c01}}) + VerdictOf<Float16>({{0xffff}, {0}}), "NaNNaN");
}

TEST_P(Accuracy, Fault_AnEmptyTensorIsNotZero) {
  EXPECT_EQ(LineOf(Tensor(DataType::kFloat, {2, 0}, place_)),
            "dtype=float, shape={2, 0}, data=[], OK");
}

TEST_P(Accuracy, ALongTensorShowsItsEnds) {
  std::vector<int> values = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  EXPECT_THAT(LineOf(Row(values)), HasSubstr("[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]"));
  values.push_back(11);
  EXPECT_THAT(LineOf(Row(values)), HasSubstr("[1, 2, 3, 4, 5, ... , 7, 8, 9, 10, 11]"));
  SetSelfCheckAccuracyNum(1);
  EXPECT_THAT(LineOf(Row(values)), HasSubstr("[1, ... , 11]"));
  for (const int all : {-1, INT32_MIN, INT32_MAX}) {
    SetSelfCheckAccuracyNum(all);
    EXPECT_THAT(LineOf(Row(values)), HasSubstr("[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]"));
  }
}

TEST_P(Accuracy, ArgumentsAreSortedAndRunsAddUp) {
  for (const char* const name : {"a", "b", "c", "d"}) scope_.Set(name, name[0] == 'c');
  Instruction instruction = Idle("first", {"d", "c"}, {"b", "a"});
  instruction.AddFunction("second", &DoNothing, {}, {});
  instruction.Finalize();
  instruction.Run();
  instruction.Run();
  const std::string once =
      "Instruction {\n"
      "  Function first:\n"
      "    input: name=c, dtype=bool, shape={}, data=[1], One\n"
      "    input: name=d, dtype=bool, shape={}, data=[0], Zero\n"
      "    output: name=a, dtype=bool, shape={}, data=[0], Zero\n"
      "    output: name=b, dtype=bool, shape={}, data=[0], Zero\n"
      "  Function second:\n"
      "}\n";
  EXPECT_EQ(TakeText(), once + once);
}

TEST_P(Accuracy, Fault_ADryRunIsNotCheckedAndNorIsALoneBufferFunction) {
  SetStopAtNan(true);
  scope_.Set("y", Row<float>({NAN}));
  Idle("f", {}, {"y"}).Run(nullptr, /*dryrun=*/true);
  Idle("malloc_buffer_instruction", {}, {"y"}).Run();
  Instruction release = Idle("free_buffer_instruction", {}, {"y"});
  release.Run();
  EXPECT_EQ(TakeText(), "");
  release.AddFunction("later", &DoNothing, {}, {});
  release.Finalize();
  release.Run();
  EXPECT_THAT(TakeText(), EndsWith("data=[nan], NaN\n  Function later:\n}\n"));
}

TEST_P(Accuracy, ItWaitsForTheStream) {
  EXPECT_EQ(StopOf({0}, {2}), "");
  EXPECT_THAT(TakeText(), HasSubstr("name=y, dtype=float, shape={1}, data=[2.00000000], OK"));
}

TEST_P(Accuracy, ItStopsOnlyAtWhatTheInputsLacked) {
  SetSelfCheckAccuracy("");
  SetStopAtNan(true);
  EXPECT_EQ(StopOf({1, 2}, {3, 4}), "");
  EXPECT_EQ(StopOf({1, 2}, {3, NAN}), "NaN 1");
  EXPECT_EQ(StopOf({1, 2}, {INFINITY, NAN}), "Inf 0");
  EXPECT_EQ(StopOf({NAN, 2}, {3, NAN}), "");
  EXPECT_EQ(StopOf({-INFINITY, 2}, {3, INFINITY}), "");
  EXPECT_EQ(StopOf({INFINITY, 2}, {INFINITY, NAN}), "NaN 1");
  EXPECT_EQ(StopOf({INFINITY, NAN}, {INFINITY, NAN}), "");
  EXPECT_EQ(StopOf({1, 2}, {3, NAN}, /*in_place=*/true), "NaN 1");

  std::vector<float> large((1 << 20) + 700, -INFINITY);
  large.back() = NAN;
  EXPECT_EQ(StopOf({INFINITY}, large), "NaN " + std::to_string(large.size() - 1));
  EXPECT_LE(SlowDevice::largest_copy, 4 << 20);
}

TEST_P(Accuracy, ItStopsOnlyAtWhatTheFunctionWrote) {
  SetSelfCheckAccuracy("");
  SetStopAtNan(true);
  const auto stop = [this](const std::vector<float>& old, const std::vector<float>& written,
                           const std::string& name = "f") -> std::string {
    const ArgumentMap map = {{"y", Row(old)}};
    Instruction instruction(place_, nullptr, "write");
    instruction.AddFunction(name, [&](auto... /*args*/) { map.at("y").tensor().CopyFrom(written); },
                            {}, {"y"});
    instruction.AddFunction("idle", &DoNothing, {}, {"y"});
    instruction.Finalize();
    try {
      instruction.Run(&map);
    } catch (const NonFiniteError& error) {
      return (error.origin().is_nan ? "NaN " : "Inf ") + std::to_string(error.origin().index);
    }
    return "";
  };
  EXPECT_EQ(stop({0, NAN, INFINITY}, {1, NAN, INFINITY}), "NaN 1");
  EXPECT_EQ(stop({NAN, 0}, {1, NAN}), "NaN 1");
  EXPECT_EQ(stop({NAN, NAN}, {1, 2}), "");
  EXPECT_EQ(stop({NAN, 0}, {-NAN, 0}), "NaN 0");
  EXPECT_EQ(stop({0, NAN}, {0, INFINITY}), "Inf 1");
  EXPECT_EQ(stop({0, INFINITY}, {0, INFINITY}), "Inf 1");
  EXPECT_EQ(stop({-INFINITY, NAN}, {-INFINITY, NAN}), "Inf 0");
  EXPECT_EQ(stop({INFINITY, -INFINITY}, {FLT_MAX, -FLT_MAX}), "");
  EXPECT_EQ(stop({0}, {NAN}, "malloc_buffer_instruction"), "");
  EXPECT_EQ(stop({0}, {NAN}, "free_buffer_instruction"), "");

  const std::vector<float> large((1 << 20) + 700, NAN);
  std::vector<float> changed(large.size(), 1);
  changed.back() = INFINITY;
  EXPECT_EQ(stop(large, changed), "Inf " + std::to_string(large.size() - 1));
}

TEST_P(Accuracy, OldNansAndInfsThatNothingWritesKeepTheirBitsAndStopNothing) {
  SetSelfCheckAccuracy("");
  SetStopAtNan(true);
  const std::vector<Float16> halves = {{0x7c01}, {0xfe00}, {0x7c00}, {0xfc00}, {0x3c00}};
  const Tensor half = Row(halves);
  scope_.Set("a", half);
  scope_.Set("also a", half);
  scope_.Set("b", Row<double>({NAN, 1}));
  scope_.Set("number", NAN);
  Idle("f", {}, {"a", "also a", "b", "number"}).Run();
  const std::vector<Float16> after = half.ToVector<Float16>();
  for (size_t i = 0; i < halves.size(); ++i) EXPECT_EQ(after[i].bits, halves[i].bits) << i;
}

TEST_P(Accuracy, ThreadsPrintWholeFramesWhileTheOptionsChange) {
  constexpr size_t kRuns = 50;
  scope_.Set("n", 1);
  const auto work = [this] {
    Instruction instruction = Idle("f", {"n"}, {});
    for (size_t run = 0; run < kRuns; ++run) {
      SetStopAtNan(run % 2 == 0);
      instruction.Run();
    }
  };
  std::thread other(work);
  work();
  other.join();
  EXPECT_EQ(CountOf("Instruction {\n  Function f:\n"
                    "    input: name=n, dtype=int32_t, shape={}, data=[1], One\n}\n",
                    TakeText()),
            2 * kRuns);
}

TEST(AccuracyOfLibraryCalls, OneThatOverwritesIsCaughtEveryTime) {
  struct WriteNan final : LibraryCall {
    void Check(const Value* /*args*/) override {}
    void Run(const Value* args, void* /*stream*/) override { *args[0].data<float>() = NAN; }
    bool OverwritesOutputs() const override { return true; }
  };
  if (!HasLibraryCall(kCpu, "write_nan")) {
    RegisterLibraryCall(kCpu, "write_nan", [](const LibraryCallSpec& /*spec*/) {
      return std::make_unique<WriteNan>();
    });
  }
  const ArgumentMap map = {{"y", Tensor(DataType::kFloat, {1})}};
  Instruction instruction({}, nullptr, "again");
  instruction.AddLibraryCall("write_nan", {}, {"y"});
  instruction.Finalize();
  SetStopAtNan(true);
  for (int run = 0; run < 2; ++run) EXPECT_THROW(instruction.Run(&map), NonFiniteError);
  SetStopAtNan(false);
}

TEST(AccuracyOfUnknownDevices, IsSkippedWithOneWarning) {
  int calls = 0;
  Instruction instruction({"tpu", 0}, nullptr, "far");
  instruction.AddFunction("f", [&calls](auto... /*args*/) { ++calls; }, {}, {});
  instruction.Finalize();
  SetSyncRun(true);
  ::testing::internal::CaptureStderr();
  instruction.Run();
  instruction.Run();
  EXPECT_EQ(CountOf("no memory for device type \"tpu\"", ::testing::internal::GetCapturedStderr()),
            1);
  SetSyncRun(false);
  EXPECT_EQ(calls, 2);
}

}  // namespace
}  // namespace stint::test
