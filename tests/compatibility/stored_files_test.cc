// Each entry of tests/data must give the report that is stored for it in tests/data/reports.

#include <algorithm>
#include <filesystem>
#include <set>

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

// The recording's time on its threads that had self time. The job's two ranks differ in length.
int64_t TimeOnThreads(const Json& stored, const std::string& file) {
  if (file == "version-1-job") return 291'531'545 + 291'549'933;
  if (file == "version-1-wrapped.ring.gz") return 8950;  // What it kept.
  const Json& recording = stored["recording"];
  const int64_t kept_ns =
      recording[recording.Has("covered_ns") ? "covered_ns" : "duration_ns"].integer;
  int64_t sum_ns = 0;
  for (const Json& thread : stored["threads"].items) {
    sum_ns += thread["covered_ns"].integer == 0 ? 0 : kept_ns;
  }
  return sum_ns;
}

// In these files, calls are detached or began before a ring's start. Only three rows there hold
// their thread for longer than their self time.
int64_t TimeHeldBy(const Json& row, const std::string& file) {
  static const std::set<std::string> kFiles = {"version-1-events.json",    "version-1-events.stint",
                                               "version-1-summary.stint",  "version-1.ring.gz",
                                               "version-1-imported.stint", "version-2-events.stint",
                                               "version-2-wrapped.ring.gz"};
  static const std::set<std::string> kParents = {"run", "ProfileStep", "first"};
  if (file == "version-1-wrapped.ring.gz") return std::min<int64_t>(row["total_ns"].integer, 8950);
  const bool is_whole = kFiles.count(file) == 0 || kParents.count(row.items.at(0).text) != 0;
  return row[is_whole ? "total_ns" : "self_ns"].integer;
}

// Shares that left out the time in no scope were wrong, so they are worked out anew.
void ExpectShares(const Json& stored, const Json& now, const std::string& file) {
  const auto whole_ns = static_cast<double>(TimeOnThreads(stored, file));
  for (const char* table : {"scopes", "tree", "passes", "types", "shapes"}) {
    for (const Json& row : now[table].items) {
      EXPECT_NEAR(row["share"].number, static_cast<double>(TimeHeldBy(row, file)) / whole_ns, 1e-6)
          << file << ' ' << table << ' ' << row.items.at(0).text;
    }
  }
}

// A later report may have more keys, and reword its sentences.
void ExpectAllOf(const Json& stored, const Json& now, const std::string& file) {
  const bool has_right_shares = stored.Has("no_scope");
  if (!has_right_shares) ExpectShares(stored, now, file);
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
      if (item.key == "notices" || item.key == "notes" ||
          (item.key == "share" && !has_right_shares))
        continue;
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
    const Json stored = Json::Parse(ReadFile(data / "reports" / (name + ".json")));
    const Json now = ReportOf("'" + entry.path().string() + "'");
    ExpectAllOf(stored, now, name);
    ++count;
  }
  EXPECT_GE(count, 26);
}

TEST_F(StoredFiles, KeepTheTextsOfTheirValues) {
  EXPECT_THAT(
      MustRun("stint export '" STINT_TEST_DATA "/version-2-values.stint' -o - --format json").out,
      ::testing::HasSubstr(R"("args":{"id":0,"tenant":"globex",)"));
  EXPECT_THAT(
      MustRun("stint export '" STINT_TEST_DATA "/version-2-texts.stint' -o - --format json").out,
      ::testing::HasSubstr(R"("args":{"id":39,"tenant":"globex"})"));
}

TEST_F(StoredFiles, KeepWhatTheirDevicesWaitedFor) {
  const Json why = Json::Parse(
      MustRun("stint why '" STINT_TEST_DATA "/version-2-steps-summary.stint' --format json").out);
  const Json& first = why["findings"].items.at(0);
  EXPECT_EQ(std::tie(first["cause"].text, first["where"].text, first["ns"].integer),
            std::tuple("host", "next_batch", 56'727'480));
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
