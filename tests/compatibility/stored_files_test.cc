// Each entry of tests/data must give the report that is stored for it in tests/data/reports.

#include <filesystem>

#include "support/process_test.h"

namespace stint::test {
namespace {

using StoredFiles = ProcessTest;

// A scope that was open where a ring had wrapped was given self time that the file cannot show.
bool WasUnfounded(const std::string& place) {
  const std::string file = "version-1-wrapped.ring.gz/";
  return place == file + "threads/0/covered_ns" || place == file + "types/0/self_ns" ||
         place == file + "tree/1/self_ns" || place == file + "scopes/0/self_ns";
}

// A later report may have more keys, and reword its sentences. The stored shares left out the time
// in no scope, which was wrong.
void ExpectAllOf(const Json& stored, const Json& now, const std::string& file) {
  std::vector<std::tuple<const Json*, const Json*, std::string>> left = {{&stored, &now, file}};
  while (!left.empty()) {
    const auto [old_value, value, place] = left.back();
    left.pop_back();
    if (WasUnfounded(place)) {
      EXPECT_EQ(value->integer, old_value->integer - 10) << place;
      continue;
    }
    EXPECT_EQ(std::tie(value->text, value->integer, value->number, value->truth),
              std::tie(old_value->text, old_value->integer, old_value->number, old_value->truth))
        << place;
    const bool is_array = old_value->items.empty() || old_value->items[0].key.empty();
    if (is_array) {
      ASSERT_EQ(value->items.size(), old_value->items.size()) << place;
    }
    for (size_t i = 0; i < old_value->items.size(); ++i) {
      const Json& item = old_value->items[i];
      if (item.key == "notices" || item.key == "notes" || item.key == "share") continue;
      left.emplace_back(&item, is_array ? &value->items[i] : &(*value)[item.key],
                        place + '/' + (is_array ? std::to_string(i) : item.key));
    }
  }
}

TEST_F(StoredFiles, GiveTheReportsThatTheyGaveWhenTheyWereWritten) {
  const std::filesystem::path data = STINT_TEST_DATA;
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(data)) {
    const std::string name = entry.path().filename();
    if (name == "reports") continue;
    ExpectAllOf(Json::Parse(ReadFile(data / "reports" / (name + ".json"))),
                ReportOf("'" + entry.path().string() + "'"), name);
    ++count;
  }
  EXPECT_GE(count, 18);
}

TEST_F(StoredFiles, KeepTheirClockOffsetsAndFlows) {
  EXPECT_THAT(MustRun("stint merge '" STINT_TEST_DATA "/version-1-job' -o job.json").err,
              ::testing::HasSubstr("Aligned by measured offsets"));
  const std::string json =
      MustRun("stint export '" STINT_TEST_DATA "/version-1-imported.stint' -o - --format json").out;
  EXPECT_EQ(CountOf(R"("ph":"s")", json), 1U);
  EXPECT_EQ(CountOf(R"("ph":"f")", json), 1U);
}

}  // namespace
}  // namespace stint::test
