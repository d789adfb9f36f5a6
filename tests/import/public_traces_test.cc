// Real traces from other tools, against totals that an independent script worked out.

#include <cstdlib>
#include <filesystem>

#include "base/text/text.h"
#include "support/process_test.h"
#include "trace/model/device_record.h"

namespace stint::test {
namespace {

class PublicTrace : public ProcessTest, public ::testing::WithParamInterface<std::string> {
 protected:
  using Totals = std::map<std::string, std::pair<int64_t, int64_t>>;

  void SetUp() override {
    const char* const folder = secure_getenv("STINT_TEST_TRACES");
    if (folder == nullptr) GTEST_SKIP() << "STINT_TEST_TRACES names no folder of public traces";
    path_ = std::string(folder) + "/" + GetParam() + ".json";
    if (!std::filesystem::exists(path_)) path_ += ".gz";
    expected_ = Json::Parse(ReadFile(std::string(folder) + "/expected/" + GetParam() + ".json"));
  }

  static void Add(Totals& totals, const std::string& name, int64_t calls, int64_t ns) {
    totals[name].first += calls;
    totals[name].second += ns;
  }

  std::string path_;
  Json expected_;
};

TEST_P(PublicTrace, GivesItsExpectedValues) {
  const Json report = ReportOf(path_);
  Totals wanted;
  for (const char* list : {"names", "async_names"}) {
    for (const Json& row : expected_[list].items) {
      // These only cover the other events again.
      if (row.key.rfind("Total ", 0) == 0 || row.key == "PyTorch Profiler (0)" ||
          row.key == "__cupti_profiler__ (-1)") {
        continue;
      }
      Add(wanted, row.key, row["calls"].integer, row["total_ns"].integer);
    }
  }
  Totals found;
  int64_t instants = 0;
  for (const char* list : {"scopes", "device_ops"}) {
    for (const Json& row : report[list].items) {
      if (wanted.count(row["name"].text) == 0 && row["sum_ns"].integer == 0) {
        instants += row["calls"].integer;
      } else {
        Add(found, row["name"].text, row["calls"].integer, row["sum_ns"].integer);
      }
    }
  }
  EXPECT_EQ(found, wanted);
  EXPECT_EQ(instants, expected_["phases"].Has("i") ? expected_["phases"]["i"].integer : 0);

  int64_t open = 0;
  for (const Json& anomaly : expected_["anomalies"].items) open += anomaly.integer;
  EXPECT_EQ(report["unfinished"].items.size(), open);
  EXPECT_FALSE(report["incomplete"].truth);
  EXPECT_EQ(report["device_records"]["unattributed"].integer, 0);
  ASSERT_EQ(report["devices"].items.size(),
            expected_.Has("gpu") ? expected_["gpu"]["devices"].items.size() : 0);
  for (const Json& device : report["devices"].items) {
    for (const auto& [key, figure] : kDeviceFigures) {
      const Json& wanted_device = expected_["gpu"]["devices"][device["device"].text];
      if (StartsWith(key, "idle_") && key != "idle_ns") continue;  // The next test has these.
      EXPECT_EQ(device[std::string(key)].integer, wanted_device[std::string(key)].integer) << key;
    }
  }
}

TEST_P(PublicTrace, GivesTheIdleTimeAndStepsThatAScriptWorksOut) {
  const Json report = ReportOf(path_);
  const Json wanted = Json::Parse(
      StartsWith(GetParam(), "kineto")
          ? MustRun("python3 '" STINT_TEST_DATA "/../import/idle_reference.py' " + path_).out
          : R"({"devices": {}, "steps": {}})");
  ASSERT_EQ(report["devices"].items.size(), wanted["devices"].items.size());
  for (const Json& device : report["devices"].items) {
    for (const Json& figure : wanted["devices"][device["device"].text].items)
      EXPECT_EQ(device[figure.key].integer, figure.integer) << figure.key;
    EXPECT_EQ(device["idle_host_ns"].integer + device["idle_queued_ns"].integer +
                  device["idle_unknown_ns"].integer,
              device["idle_ns"].integer);
  }
  if (report["devices"].items.empty()) return;  // The script lists only a device's steps.
  ASSERT_EQ(report["steps"].items.size(), wanted["steps"].items.size());
  for (const Json& step : report["steps"].items) {
    const std::string number = std::to_string(step["step"].integer);
    for (const Json& figure : wanted["steps"][number].items)
      EXPECT_EQ(step[figure.key].integer, figure.integer) << number << ' ' << figure.key;
    EXPECT_EQ(report["scopes"].Named("ProfilerStep#" + number)["gpu_ns"].integer,
              step["gpu_ns"].integer);
  }
}

TEST_P(PublicTrace, ReadsTheSameAfterAnExport) {
  const std::string report = MustRun("stint report --format=json " + path_).out;
  for (const std::string copy : {"copy.json", "copy.stint"}) {
    MustRun("stint export " + path_ + " -o " + copy);
    // A plain report of JSON spares itself the memory that arguments take.
    const std::string without_arguments = R"( | sed -E '/"open_ns"/s/, "args": \{[^}]*\}//')";
    EXPECT_EQ(MustRun("stint report --format=json " + copy + without_arguments).out, report)
        << copy;
  }
}

INSTANTIATE_TEST_SUITE_P(, PublicTrace,
                         ::testing::Values("chrome_unclosed_slices", "clang19_windows",
                                           "kineto_a100_alexnet", "kineto_amd_mi250",
                                           "kineto_cupti_counters", "kineto_nccl_rank0",
                                           "kineto_nccl_rank1", "speedscope_unterminated"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace stint::test
