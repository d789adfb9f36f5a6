// A diff's tables of device time and of shapes.

#include <fmt/core.h>

#include "support/process_test.h"

namespace stint::test {
namespace {

class DeviceDiff : public ProcessTest {
 protected:
  // Twice over, it loads, multiplies for 4 ms on the device, and all-reduces. Times are in µs.
  void Write(const std::string& file, int load_us, int reduce_us, const std::string& dims) {
    std::string events;
    int id = 0;
    const auto add = [&](const char* category, const char* name, int tid, int ts, int dur,
                         const std::string& args) {
      events += fmt::format(
          R"({}{{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}})",
          events.empty() ? "[" : ",", category, name, tid == 1 ? 1 : 0, tid, ts, dur, args);
    };
    const auto launch = [&](const char* kernel, int call_us, int begin_us, int dur) {
      const std::string args = fmt::format(R"("correlation":{})", ++id);
      add("cuda_runtime", "cudaLaunchKernel", 1, call_us, 5, args);
      add("kernel", kernel, 7, begin_us, dur, args + R"(,"device":0,"stream":7)");
    };
    for (int us = 1000, round = 0; round < 2; ++round, us += 4000 + reduce_us) {
      add("user_annotation", "load", 1, us, load_us, "");
      us += load_us;
      add("cpu_op", "aten::mm", 1, us, 20, fmt::format(R"("Input Dims":{})", dims));
      launch("gemm", us, us, 4000);
      launch("ncclKernel_AllReduce", us + 30, us + 4000, reduce_us);
    }
    WriteFile(dir_ / file, events + "]");
  }

  static std::tuple<int64_t, int64_t, std::string> ChangeIn(const Json& diff,
                                                            const std::string& name,
                                                            const std::string& kind) {
    for (const Json* row : diff["device_time"].Where("name", name)) {
      if ((*row)["kind"].text != kind) continue;
      return {static_cast<int64_t>((*row)["before"].number) / 1000,
              static_cast<int64_t>((*row)["after"].number) / 1000, (*row)["verdict"].text};
    }
    return {};
  }
};

TEST_F(DeviceDiff, ComparesIdleTimeItsCausesExposedCommunicationAndShapes) {
  Write("a.json", 3000, 1000, "[[8,8]]");
  Write("b.json", 9000, 500, "[[8,9]]");
  const Json diff = Json::Parse(MustRun("stint diff a.json b.json --format json").out);
  EXPECT_EQ(ChangeIn(diff, "(all)", "idle"), std::tuple(3000, 9000, "higher"));
  EXPECT_EQ(ChangeIn(diff, "(all)", "host"), std::tuple(3000, 9000, "higher"));
  EXPECT_EQ(ChangeIn(diff, "load", "host"), std::tuple(3000, 9000, "higher"));
  EXPECT_EQ(ChangeIn(diff, "(all)", "communication"), std::tuple(2000, 1000, "lower"));
  const Json& added = *diff["shapes"].Where("verdict", "appeared").at(0);
  EXPECT_EQ(added["name"].text, "aten::mm");
  EXPECT_EQ(added["by"]["input_shapes"].text, "[8, 9]");
  EXPECT_EQ(added["after"].number, 40'000);
  EXPECT_EQ(diff["shapes"].Where("verdict", "vanished").size(), 1U);
  EXPECT_THAT(MustRun("stint diff a.json b.json").out,
              ::testing::ContainsRegex("\nload +host +3.00ms +9.00ms +\\+200.0% +higher\n"));
}

TEST_F(DeviceDiff, AHugeFactorIsWrittenOut) {
  Write("a.json", 50, 1000, "[[8,8]]");
  Write("b.json", 100'000, 1000, "[[8,8]]");
  EXPECT_THAT(MustRun("stint diff a.json b.json").out, ::testing::HasSubstr(" 2,000x "));
}

TEST_F(DeviceDiff, NoGateGoesByThem) {
  Write("a.json", 3000, 1000, "[[8,8]]");
  Write("b.json", 9000, 1000, "[[8,8]]");
  const Json diff = Json::Parse(
      MustRun("stint diff a.json b.json --format json --threshold 5% --name '(all)' --name gemm")
          .out);
  EXPECT_EQ(ChangeIn(diff, "(all)", "idle"), std::tuple(3000, 9000, "higher"));
  EXPECT_EQ(diff["gate"].text, "passed");
}

}  // namespace
}  // namespace stint::test
