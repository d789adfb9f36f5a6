#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "analysis/summary/call_tree.h"
#include "support/script.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;

// "  name calls total self"
std::vector<std::string> Describe(const RowList& list) {
  std::vector<std::string> lines;
  lines.reserve(list.rows.size());
  for (const Row& row : list.rows) {
    lines.push_back(std::string(2 * row.depth, ' ') + row.name + " " + std::to_string(row.calls) +
                    " " + std::to_string(row.total_ns) + " " + std::to_string(row.self_ns));
  }
  return lines;
}

TEST(Summary, CountsInnerCallsOfAScopeThatNeverFinished) {
  const Summary summary = Summarized(Script([](Stage& stage) {
    stage.Begin("f", 0);
    stage.Call("f", 10, 30);
  }));
  const CallTree tree(summary, nullptr, {});
  EXPECT_THAT(Describe(tree.FlatRows()), ElementsAre("f 1 20 20"));
  EXPECT_THAT(Describe(tree.TreeRows()), ElementsAre("f 0 0 0", "  f 1 20 20"));
}

TEST(Summary, SavesWhereASpecialScopeThatIsStillOpenAdopts) {
  const Summary summary = Summarized(Script([](Stage& stage) {
    stage.Begin("detached", 0);
    stage.stream.Detach(*stage.track, 0, 0, /*key=*/1);
    const Site& job = stage.SiteOf("job", TracerEventType::UserDefined, EventRole::kSpecial);
    stage.Begin(job, 10);
    stage.track = &stage.stream.AddThread({2, 43, "worker"});
    stage.track->adopter = &job;
    stage.Call("task", 20, 50);
  }));
  for (const Summary& each : {summary, Summarized(Bytes(Encode(summary)))}) {
    EXPECT_THAT(Describe(CallTree(each, nullptr, {}).TreeRows()),
                ElementsAre("job 0 0 0", "  task 1 30 30"));
  }
}

TEST(Summary, CountsOverlapsOnceForEachType) {
  const Summary summary = Summarized(Script([](Stage& stage) {
    stage.Begin(stage.SiteOf("outer", TracerEventType::Operator), 0);
    stage.Begin("between", 10);
    stage.Call(stage.SiteOf("inner", TracerEventType::Operator), 20, 50);
    stage.End(60);
    stage.End(100);
  }));
  EXPECT_THAT(Describe(CallTree(summary, nullptr, {}).TypeRows()),
              ElementsAre("Operator 2 100 80", "UserDefined 1 50 20"));
}

TEST(Summary, HidesOperatorDetailByRole) {
  const Summary summary = Summarized(Script([](Stage& stage) {
    constexpr auto kInner = TracerEventType::OperatorInner;
    stage.Begin(stage.SiteOf("conv", TracerEventType::Operator), 0);
    stage.Begin(stage.SiteOf("conv_1", kInner, EventRole::kUniqueOp), 10);
    stage.Begin(stage.SiteOf("compute", kInner, EventRole::kInnerOp), 20);
    stage.Call("copy", 30, 35);
    stage.End(60);
    stage.End(90);
    stage.End(100);
  }));
  const auto rows = [&summary](ReportDetail detail) {
    ReportOptions options;
    options.detail = detail;
    return Describe(CallTree(summary, nullptr, options).TreeRows());
  };
  EXPECT_THAT(rows(ReportDetail::kAll), ElementsAre("conv 1 100 20", "  conv_1 1 80 40",
                                                    "    compute 1 40 35", "      copy 1 5 5"));
  EXPECT_THAT(rows(ReportDetail::kInnerOps),
              ElementsAre("conv 1 100 60", "  compute 1 40 35", "    copy 1 5 5"));
  EXPECT_THAT(rows(ReportDetail::kNone), ElementsAre("conv 1 100 95", "  copy 1 5 5"));
}

TEST(Summary, SortsByEveryKey) {
  const auto row = [](const char* name, std::initializer_list<int64_t> durations, int64_t self_ns,
                      int64_t first_end_ns, std::array<int64_t, 3> gpu) {
    CallStats stats;
    for (const int64_t ns : durations) {
      stats.durations.Add(ns);
      stats.sum_ns += ns;
    }
    stats.self_ns = self_ns;
    stats.first_end_ns = first_end_ns;
    stats.gpu = {static_cast<int64_t>(durations.size()), gpu[0], gpu[0], gpu[0], gpu[1], gpu[2]};
    return Row(name, stats, Counting::kEveryCall);
  };
  const std::vector<Row> rows = {row("b", {50}, 9, 3, {40, 40, 40}),
                                 row("a", {1, 2, 60}, 5, 2, {45, 1, 43}),
                                 row("c", {20, 20, 30, 30}, 7, 1, {80, 10, 30})};
  const std::vector<std::pair<SortKey, std::string>> orders = {
      {SortKey::kTotal, "cab"},   {SortKey::kSelf, "bca"},     {SortKey::kCalls, "cab"},
      {SortKey::kMin, "bca"},     {SortKey::kMean, "bca"},     {SortKey::kMax, "abc"},
      {SortKey::kP50, "bca"},     {SortKey::kP90, "abc"},      {SortKey::kP99, "abc"},
      {SortKey::kCpuMin, "acb"},  {SortKey::kGpuTotal, "cab"}, {SortKey::kGpuMin, "acb"},
      {SortKey::kGpuMean, "bca"}, {SortKey::kGpuMax, "abc"},   {SortKey::kFirstEnd, "cab"},
      {SortKey::kName, "abc"}};
  for (const auto& [key, expected] : orders) {
    ReportOptions options;
    options.sort = key;
    std::string order;
    for (const Row& sorted : SortAndTrim(rows, options).rows) order += sorted.name;
    EXPECT_EQ(order, expected) << static_cast<int>(key);
  }
}

TEST(Summary, KeepsTotalsExactPastItsCaps) {
  const Summary summary = Summarize(Script([](Stage& stage) {
                                      for (int64_t i = 0; i < 20'000; ++i) {
                                        stage.Begin("name " + std::to_string(i), 10 * i);
                                        stage.Call("shared", 10 * i + 1, 10 * i + 4);
                                        stage.End(10 * i + 7);
                                      }
                                    }),
                                    size_t{256} << 10);
  const CallTree tree(summary, nullptr, {});
  EXPECT_EQ(tree.calls(), 40'000U);
  EXPECT_EQ(tree.covered_ns(), 140'000);
  EXPECT_GT(tree.folded_calls(), 30'000U);
  EXPECT_LT(summary.paths().size(), 1000U);
  const std::vector<std::string> rows = Describe(tree.FlatRows());
  EXPECT_THAT(rows.front(), ::testing::StartsWith("(other) "));
  EXPECT_EQ(rows[1], "shared 20000 60000 60000");
}

TEST(Summary, FoldsVeryDeepPathsByName) {
  constexpr int64_t kDepth = 100'000;
  const Summary summary = Summarized(Script([](Stage& stage) {
    for (int64_t i = 0; i < kDepth; ++i) stage.Begin("f", i);
    for (int64_t i = 0; i < kDepth; ++i) stage.End(kDepth + i);
  }));
  const CallTree tree(summary, nullptr, {});
  EXPECT_THAT(Describe(tree.FlatRows()), ElementsAre("f 100000 199999 199999"));
  EXPECT_EQ(tree.folded_calls(), kDepth - Summary::kMaxPathDepth);
}

TEST(Summary, SaturatesRatherThanWraps) {
  constexpr int64_t kLong = int64_t{1} << 62;
  const Summary summary = Summarized(Script([](Stage& stage) {
    for (int i = 0; i < 3; ++i) stage.Begin("f", 0);
    for (int i = 0; i < 3; ++i) stage.End(kLong);
  }));
  const Row row = CallTree(summary, nullptr, {}).FlatRows().rows.front();
  EXPECT_EQ(row.sum_ns, std::numeric_limits<int64_t>::max());
  EXPECT_EQ(row.total_ns, kLong);
}

}  // namespace
}  // namespace stint::test
