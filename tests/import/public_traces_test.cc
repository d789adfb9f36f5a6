// Real traces from other tools, against totals that an independent script worked out.

#include <cstdlib>
#include <filesystem>

#include "support/process_test.h"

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
    for (const Json& figure : device.items) {
      if (figure.key == "device") continue;
      EXPECT_EQ(figure.integer,
                expected_["gpu"]["devices"][device["device"].text][figure.key].integer)
          << figure.key;
    }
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
