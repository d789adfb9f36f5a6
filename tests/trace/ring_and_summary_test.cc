// Each reader of a ring+summary recording takes the half that answers its question.

#include "trace/model/ring_and_summary.h"

#include "analysis/narrowing/narrowed_summary.h"
#include "analysis/summary/call_tree.h"
#include "analysis/summary/span_list.h"
#include "analysis/timeline/timelines.h"
#include "render/export.h"
#include "support/files.h"
#include "support/process_test.h"
#include "support/script.h"

namespace stint::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Call number n, of ten, takes 100 - n ns and launches a kernel. The ring has those from `first`.
Script Calls(int64_t first) {
  return Script([first](Stage& stage) {
    for (int64_t n = first; n < 10; ++n) {
      stage.Call("work", 1000 * n, 1000 * n + 100 - n);
      stage.stream.sink().OnRecord(
          OpRecord{{DeviceOpKind::kKernel, 7, 1000 * n, 1000 * n + 5, 0, 0, 0, {}},
                   &stage.SiteOf("gemm"),
                   &stage.SiteOf("0")});
    }
    stage.ending.tally.dropped = stage.ending.tally.overwritten = static_cast<uint64_t>(first);
    stage.ending.tally.end_ns = 10'000;
  });
}

uint64_t CallsOf(const Summary& summary) { return CallTree(summary, nullptr, {}).calls(); }

class RingAndSummaries : public ProcessTest {
 protected:
  void SetUp() override { ExportToFile(both_, dir_ / "run.stint", 0); }

  const Script events_ = Calls(7);
  const Summary statistics_ = Summarized(Calls(0));
  const RingAndSummary both_{events_, statistics_};
  const std::string bytes_ = Encode(both_);
};

TEST_F(RingAndSummaries, GiveStatisticsOfTheWholeRunAndSpansOfTheRing) {
  const Bytes file(bytes_);
  const RingAndSummary loaded(file, statistics_);
  for (const Source* source : std::vector<const Source*>{&both_, &file, &loaded}) {
    const Summary summary = Summarized(*source);
    EXPECT_EQ(summary.info.mode, Mode::kRingAndSummary);
    EXPECT_EQ(summary.recording_count, 1U);
    EXPECT_EQ(CallsOf(summary), 10U);
    EXPECT_EQ(summary.tally.dropped, 0U);
    EXPECT_EQ(ListSpans(*source, 0).host.size(), 3U);
    EXPECT_EQ(Encode(*source), bytes_);
  }
}

TEST_F(RingAndSummaries, AreReportedFromTheirStatistics) {
  for (const std::string arguments : {"run.stint", "- <run.stint", "run.stint --thread main"}) {
    const Json report = ReportOf(arguments);
    EXPECT_EQ(report["recording"]["mode"].text, "ring+summary");
    EXPECT_EQ(report["scopes"].Named("work")["calls"].integer, 10);
    EXPECT_EQ(report["dropped"].integer, 0);
  }
  EXPECT_THAT(MustRun("stint export run.stint -o - --format folded").out,
              HasSubstr("\nwork 955\n"));
  MustRun("stint export run.stint -o copy.stint");
  EXPECT_EQ(ReadFile(dir_ / "copy.stint"), bytes_);
}

TEST_F(RingAndSummaries, UseTheirEventsForWindowsSingleCallsAndTimelines) {
  const Json window = ReportOf("run.stint --from 8us");
  EXPECT_EQ(window["scopes"].Named("work")["calls"].integer, 2);
  EXPECT_EQ(window["dropped"].integer, 7);
  const std::string slowest = MustRun("stint report run.stint --slowest 1").out;
  EXPECT_THAT(slowest, HasSubstr("93ns"));
  EXPECT_THAT(slowest, Not(HasSubstr("100ns")));
  MustRun("stint export run.stint -o run.json");
  EXPECT_EQ(CallsIn("run.json"), (CallCounts{{"work", 3}}));
  EXPECT_EQ(ReportOf("run.json")["recording"]["mode"].text, "ring");
}

TEST_F(RingAndSummaries, GiveAPageItsTablesAndItsChartsInOnePass) {
  for (const std::vector<std::string>& threads : {std::vector<std::string>{}, {"main"}}) {
    Narrowing narrowing;
    narrowing.threads = threads;
    Timelines timelines;
    const Bytes file(bytes_);
    EXPECT_EQ(CallsOf(SummarizeNarrowed({{&file, "run"}}, narrowing, 1 << 20, &timelines)), 10U);
    // A kernel with no known launch is on no thread.
    ASSERT_EQ(timelines.timelines().size(), threads.empty() ? 1U : 0U);
    for (const Timeline& timeline : timelines.timelines()) EXPECT_EQ(timeline.first_ns, 7000);
  }
}

TEST_F(RingAndSummaries, KeepOneHalfWholeWhenTheOtherIsLost) {
  size_t events = 0;  // Each half has two blocks.
  for (int block = 0; block < 3; ++block) events = bytes_.find(file::kBlockMarker, events + 1);
  const auto of_events = [](const std::string& bytes) {
    SummaryBuilder builder(1 << 20, Half::kEvents);
    Bytes(bytes).Replay(builder);
    return builder.Take();
  };
  for (size_t size = events; size < bytes_.size(); ++size) {
    const Summary statistics = Summarized(Bytes(bytes_.substr(0, size)));
    ASSERT_EQ(CallsOf(statistics), 10U);
    ASSERT_FALSE(statistics.tally.incomplete()) << size;
    ASSERT_EQ(of_events(bytes_.substr(0, size)).tally.cut_short, 1U);
  }
  const std::string rest = bytes_.substr(0, file::kHeaderBytes) + bytes_.substr(events);
  EXPECT_EQ(CallsOf(of_events(rest)), 3U);
  EXPECT_FALSE(of_events(rest).tally.incomplete());
  EXPECT_EQ(CallsOf(Summarized(Bytes(rest))), 0U);
  EXPECT_TRUE(Summarized(Bytes(rest)).tally.incomplete());
}

}  // namespace
}  // namespace stint::test
