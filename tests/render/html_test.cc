// The figures behind the HTML report. The tests in browser/ try the page itself.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

#include "analysis/moments/moment_list.h"
#include "analysis/timeline/histogram_bars.h"
#include "analysis/timeline/timelines.h"
#include "base/distribution.h"
#include "render/html/html_page.h"
#include "support/process_test.h"
#include "support/script.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

void PlayOp(Stage& stage, int64_t begin_ns, int64_t end_ns, const std::string& device = "0",
            DeviceOpKind kind = DeviceOpKind::kKernel) {
  stage.stream.sink().OnDeviceOp(
      {{kind, 7, begin_ns, end_ns, 0, 0, 0, {}}, &stage.SiteOf("op"), &stage.SiteOf(device)});
}

using BusyByBucket = std::map<int64_t, int64_t>;

BusyByBucket ExactBusyTimes(const BusyTrack& track) {
  BusyByBucket busy;
  for (const auto& [index, bucket] : track.times().buckets()) {
    EXPECT_EQ(bucket.least_ns, bucket.most_ns) << index;
    busy[index] = bucket.least_ns;
  }
  return busy;
}

TEST(Timelines, BusyTimeIsTheUnionOfWorkInEachBucket) {
  Timelines timelines;
  Script([](Stage& stage) {
    PlayOp(stage, 500'000, 500'100, "0", DeviceOpKind::kMemcpy);
    PlayOp(stage, 900, 2100);
    PlayOp(stage, 0, 1000);
    PlayOp(stage, -24, -4);
    PlayOp(stage, 0, 9'000'000, "0", DeviceOpKind::kSync);
    PlayOp(stage, 10, 30, "1");
  }).Replay(timelines);

  const Timeline& timeline = timelines.timelines().at(0);
  EXPECT_EQ(timeline.shift, 10);
  EXPECT_EQ(ExactBusyTimes(timeline.devices.at("0")),
            (BusyByBucket{{-1, 20}, {0, 1024}, {1, 1024}, {2, 52}, {488, 100}}));
  EXPECT_EQ(ExactBusyTimes(timeline.devices.at("1")), (BusyByBucket{{0, 20}}));
}

TEST(Timelines, BusyTimeIsExactOrBoundedInAnyOrder) {
  std::mt19937 random(7);
  std::vector<std::pair<int64_t, int64_t>> ops;
  std::vector<bool> is_busy(1 << 17);
  for (int i = 0; i < 4000; ++i) {
    const auto begin_ns = static_cast<int64_t>(random() % 100'000);
    ops.emplace_back(begin_ns, begin_ns + 1 + random() % (i % 500 == 0 ? 2000 : 20));
    std::fill(is_busy.begin() + begin_ns, is_busy.begin() + ops.back().second, true);
  }
  BusyByBucket truth;
  for (int64_t ns = 0; ns < 1 << 17; ++ns) {
    if (is_busy[ns]) ++truth[ns >> 8];
  }
  const auto track_of = [&ops](size_t max_held) {
    BusyTrack track;
    for (const auto& [begin_ns, end_ns] : ops) track.Add(begin_ns, end_ns, max_held);
    track.Finish();
    return track;
  };

  EXPECT_EQ(ExactBusyTimes(track_of(8192)), truth);
  const BusyTrack cramped = track_of(64);
  ASSERT_EQ(cramped.times().buckets().size(), truth.size());
  int64_t doubt_ns = 0;
  for (const auto& [index, bucket] : cramped.times().buckets()) {
    EXPECT_LE(bucket.least_ns, truth[index]);
    EXPECT_GE(bucket.most_ns, truth[index]);
    doubt_ns += bucket.most_ns - bucket.least_ns;
  }
  EXPECT_GT(doubt_ns, 0);
  std::sort(ops.begin(), ops.end());
  EXPECT_EQ(ExactBusyTimes(track_of(64)), truth);
}

TEST(Timelines, SurviveTimesAtTheEndsOfTheRange) {
  Timelines timelines;
  Script([](Stage& stage) { PlayOp(stage, INT64_MIN, INT64_MAX); }).Replay(timelines);
  EXPECT_EQ(timelines.timelines().at(0).devices.at("0").times().buckets().size(), kMaxTimeBuckets);
}

TEST(Timelines, SeriesKeepTheirExtremesAndLatestValue) {
  Timelines timelines;
  Script([](Stage& stage) {
    Sink& sink = stage.stream.sink();
    sink.OnPoint({"n", 3, false, 5});
    sink.OnPoint({"n", 1, false, INT64_MAX});
    sink.OnPoint({"n", 2, false, static_cast<uint64_t>(-7)});
    sink.OnPoint({"n", 4000, true, BitsOf(0.5)});
    sink.OnPoint({"n", 4001, true, BitsOf(NAN)});
    sink.OnMemory(*stage.track, {16, "cpu", TracerMemEventType::Allocate, 1, 64, 96, 96});
  }).Replay(timelines);

  const auto& series = timelines.timelines().at(0).series;
  const ValueBucket& counter = series[Timeline::kCounter].at("n").buckets().at(0);
  EXPECT_EQ(counter.min, -7);
  EXPECT_EQ(static_cast<int64_t>(counter.max), INT64_MAX);
  EXPECT_EQ(counter.last, 5);
  EXPECT_EQ(series[Timeline::kMetric].at("n").buckets().at(500).last, 0.5);
  EXPECT_EQ(series[Timeline::kAllocated].at("cpu").buckets().at(2).last, 96);
  EXPECT_THAT(timelines.Omissions(), ElementsAre(HasSubstr("1 point with no finite value")));
}

TEST(Timelines, CountWhatIsPastTheirCaps) {
  Timelines timelines;
  Script([](Stage& stage) {
    for (size_t i = 0; i < Timelines::kMaxDevices + 2; ++i) PlayOp(stage, 0, 9, std::to_string(i));
    for (size_t i = 0; i < Timelines::kMaxSeries + 3; ++i) {
      stage.stream.sink().OnPoint({std::to_string(i), 0, false, 1});
    }
  }).Replay(timelines);
  EXPECT_THAT(timelines.Omissions(), ElementsAre(HasSubstr("2 operations"), HasSubstr("3 points")));
}

TEST(HistogramBars, CountExactlyTheValuesBetweenTheirEdges) {
  std::mt19937_64 random(3);
  const std::vector<std::pair<int64_t, int>> shapes = {
      {682, 0}, {0, 3}, {1000, 5}, {0, 40}, {INT64_MAX - 1023, 10}, {0, 63}};
  for (const auto& [least, bits] : shapes) {
    Histogram histogram;
    std::vector<int64_t> values;
    for (int i = 0; i < 2000; ++i) {
      const uint64_t mask = (uint64_t{1} << random() % (bits + 1)) - 1;
      histogram.Add(values.emplace_back(least + static_cast<int64_t>(random() & mask)));
    }
    const std::vector<HistogramBar> bars = HistogramBars(histogram);
    ASSERT_LE(bars.size(), kMaxHistogramBars);
    EXPECT_EQ(bars.at(0).low, histogram.min());
    for (size_t i = 0; i < bars.size(); ++i) {
      EXPECT_EQ(bars[i].count, std::count_if(values.begin(), values.end(), [&](int64_t value) {
                  return value >= bars[i].low && (i + 1 == bars.size() || value < bars[i + 1].low);
                }));
    }
  }
}

class HtmlReport : public ProcessTest {
 protected:
  void Record(const std::string& file, std::function<void(Stage&)> play) {
    WriteFile(dir_ / file, Encode(Script(std::move(play))));
  }
  std::string PageOf(const std::string& files) {
    return MustRun("stint report --format=html " + files).out;
  }
  static Json DataIn(const std::string& page) {
    const size_t frame = html::kPageBeforeData.size() + html::kPageAfterData.size();
    return Json::Parse(page.substr(html::kPageBeforeData.size(), page.size() - frame));
  }
};

std::vector<std::string> TitlesOfMoments(const Json& data) {
  std::vector<std::string> titles;
  for (const Json& moment : data["moments"].items) titles.push_back(moment["title"].text);
  return titles;
}

// Each call as "lane: name begin+duration".
std::vector<std::string> CallsOfMoment(const Json& data, size_t moment) {
  const int64_t excerpt = data["moments"].items.at(moment)["parts"].items.at(0)["excerpt"].integer;
  std::vector<std::string> listed;
  for (const Json& lane : data["excerpts"].items.at(excerpt)["lanes"].items) {
    const std::vector<Json>& calls = lane["calls"].items;
    int64_t begin_ns = 0;
    for (size_t i = 0; i < calls.size(); i += 3) {
      begin_ns += calls[i].integer;
      listed.push_back(fmt::format("{}: {} {}+{}", lane["name"].text,
                                   data["texts"].items.at(calls[i + 2].integer).text, begin_ns,
                                   calls[i + 1].integer));
    }
  }
  return listed;
}

TEST_F(HtmlReport, HoldsASmallRecordingWholeWithItsLaunches) {
  Record("run.stint", [](Stage& stage) {
    stage.Begin("outer", 0);
    stage.Call("inner", 0, 50);
    stage.End(50);
    stage.stream.sink().OnDeviceCall({{42, 10, 20, 5}, &stage.SiteOf("launch")});
    stage.stream.sink().OnDeviceOp(
        {{DeviceOpKind::kKernel, 7, 30, 90, 5, 0, 0, {}}, &stage.SiteOf("op"), &stage.SiteOf("0")});
  });
  const Json data = DataIn(PageOf("run.stint"));
  EXPECT_THAT(CallsOfMoment(data, data["moments"].items.size() - 1),
              ElementsAre("Device 0, stream 7: op 30+60", "main (42): outer 0+50",
                          "main (42): inner 0+50", "main (42): launch 10+10"));
  const Json& excerpt = data["excerpts"].items.at(0);
  EXPECT_EQ(excerpt["arrows"].items.at(0).integer, 3);
  EXPECT_EQ(excerpt["arrows"].items.at(1).integer, 0);
  EXPECT_EQ(excerpt["command"].text, "stint export run.stint -o timeline.pftrace");
}

TEST_F(HtmlReport, HoldsOnlyTheMomentsThatMatterOfALargeRecording) {
  constexpr int64_t kCalls = MomentList::kMostCalls + 1;
  Record("run.stint", [](Stage& stage) {
    for (int64_t i = 0; i < kCalls; ++i)
      stage.Call("work", i * 1'000'000, i * 1'000'000 + (i == 7000 ? 900 : 500));
  });
  const Json data = DataIn(PageOf("run.stint --window 5s-5001ms"));
  EXPECT_THAT(TitlesOfMoments(data),
              ElementsAre("The window from 5.00s, 1.00ms", "The slowest call of work, 900ns",
                          "All of it, its longest calls"));
  EXPECT_THAT(CallsOfMoment(data, 0),
              ElementsAre("main (42): work 5000000000+500", "main (42): work 5001000000+500"));
  EXPECT_THAT(CallsOfMoment(data, 1), ElementsAre("main (42): work 7000000000+900"));
  const Json& whole = data["excerpts"].items.at(0);
  constexpr int64_t kShare = MomentList::kMostCalls / 3;
  EXPECT_EQ(whole["lanes"].items.at(0)["calls"].items.size(), 3 * size_t{kShare});
  EXPECT_EQ(whole["left_out"].integer, kCalls - kShare);
  EXPECT_EQ(whole["longest_left_out_ns"].integer, 500);
  EXPECT_EQ(data["excerpts"].items.at(1)["command"].text,
            "stint export run.stint -o timeline.pftrace --from 4999500us --to 5001501us");
}

TEST_F(HtmlReport, OpensOnATriggersCulpritOrTheLastMoments) {
  Record("dump.stint", [](Stage& stage) {
    stage.Begin("serve", 100);
    stage.stream.AddArgument(stage.track->open.back(), std::string(kCulpritKey), true);
    stage.End(400);
  });
  EXPECT_EQ(TitlesOfMoments(DataIn(PageOf("dump.stint"))).at(0),
            "The trigger's culprit: serve, 300ns");
  Record("crash.stint", [](Stage& stage) {
    stage.Call("work", 0, 50);
    stage.Begin("stuck", 60);
    stage.ending.tally.end_ns = 900;
    stage.ending.tally.cut_short = 1;
  });
  const Json data = DataIn(PageOf("crash.stint"));
  EXPECT_EQ(TitlesOfMoments(data).at(0), "The last moments, 900ns");
  EXPECT_EQ(data["excerpts"].items.at(0)["unfinished"].items.at(0).integer, 1);
}

TEST_F(HtmlReport, NarrowsItsTimelineAndKeepsTheRecordingsClock) {
  Record("run.stint", [](Stage& stage) {
    for (int64_t ns = 0; ns < 4000; ns += 1000) stage.Call("work", ns, ns + 500);
    stage.ending.tally.end_ns = 4000;
  });
  EXPECT_THAT(CallsOfMoment(DataIn(PageOf("run.stint --from 1800ns --to 2800ns")), 0),
              ElementsAre("main (42): work 2000+500"));
  EXPECT_THAT(MustRun("cat run.stint | stint report - --format=html").out,
              HasSubstr("stint export FILE -o"));
}

// Every 20th call is slow, and has its own value. The last is open, and a note quotes it.
class CallsWithSecrets final : public Source {
 public:
  void Replay(Sink& sink) const override {
    RecordingInfo info{Mode::kTrace, 42, "host", "app", 0, 0};
    info.note = "Saved by a trigger: it took long, with user=secret3.";
    Stage stage(sink, info);
    for (int64_t i = 0; i <= 400; ++i) {
      const bool is_slow = i % 20 == 7;
      stage.Begin("serve", i * 10'000'000);
      stage.stream.AddArgument(stage.track->open.back(), "user",
                               std::string(is_slow ? "secret1" : "secret2"));
      if (i != 400) stage.End(i * 10'000'000 + (is_slow ? 9'000'000 : 1'000'000));
    }
    stage.ending.tally.end_ns = 4'000'000'100;
    stage.stream.Finish(stage.ending);
  }
};

TEST_F(HtmlReport, ListsTheKeysWhoseValuesItHoldsOrLeavesAllOut) {
  WriteFile(dir_ / "run.stint", Encode(CallsWithSecrets()));
  const std::string with = PageOf("run.stint");
  for (const char* part : {"only where user=secret1", "user=secret2", "with user=secret3"})
    EXPECT_THAT(with, HasSubstr(part));
  const Json keys = DataIn(with)["argument_keys"];
  ASSERT_EQ(keys.items.size(), 1U);
  EXPECT_EQ(keys.items[0].text, "user");

  const std::string without = PageOf("run.stint --no-arguments");
  EXPECT_EQ(CountOf("secret", without), 0U);
  EXPECT_THAT(without, HasSubstr("only where user has certain values"));
  EXPECT_THAT(without, HasSubstr("Saved by a trigger: it took long."));
  EXPECT_EQ(DataIn(without)["argument_keys"].items.size(), 0U);
}

TEST_F(HtmlReport, RefusesOptionsThatItCannotHonour) {
  Record("run.stint", [](Stage& stage) { stage.Call("work", 0, 5); });
  for (const auto& [options, message] : std::map<std::string, std::string>{
           {"--window 1s-2s", "--window needs --format html"},
           {"--no-arguments", "--no-arguments needs --format html"},
           {"--format html --no-arguments --by user", "excludes"},
           {"--format html --window 2s-1s", "a later time"},
           {"--format html --window 1s-2s",
            "from 1.00s to 2.00s: it has no calls. The first begins at 0ns"}}) {
    const Result result = Run("stint report run.stint " + options);
    EXPECT_EQ(result.status, 2) << options;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
}

TEST_F(HtmlReport, OfADiffNamesItsRunsWithoutTheFoldersThatTheyShare) {
  MustRun("mkdir old new");
  Record("old/run.stint", [](Stage& stage) { stage.Call("work", 0, 5); });
  Record("new/run.stint", [](Stage& stage) { stage.Call("work", 0, 50); });
  const Result result =
      Run("stint diff $PWD/old/run.stint $PWD/new/run.stint --format=html --threshold 5%");
  EXPECT_EQ(result.status, 1);
  const Json diff = DataIn(result.out)["diff"];
  EXPECT_EQ(diff["before"].items.at(0).text, "old/run.stint");
  EXPECT_EQ(diff["after"].items.at(0).text, "new/run.stint");
  EXPECT_EQ(diff["gate_sentence"].text, "Gate failed: 1 row stood out by more than 5%.");
}

TEST_F(HtmlReport, NamesCannotLeaveTheData) {
  Record("run.stint", [](Stage& stage) { stage.Call("</script><!--\n\"", 0, 5); });
  const std::string page = PageOf("run.stint");
  EXPECT_EQ(CountOf("</script", page), 2U);
  EXPECT_EQ(CountOf("<!--", page), 0U);
  EXPECT_EQ(DataIn(page)["texts"].items.at(0).text, R"(</script><!--\n")");
}

TEST_F(HtmlReport, FileNamesAreValidTextWithoutTheirFolder) {
  Record("a\xff.stint", [](Stage&) {});
  EXPECT_EQ(DataIn(PageOf("$PWD/a*.stint"))["files"].items.at(0).text, "a\uFFFD.stint");
}

TEST_F(HtmlReport, KeepsLargeIntegersExact) {
  Record("run.stint", [](Stage& stage) { stage.Call("long", 0, (int64_t{1} << 53) + 1); });
  EXPECT_EQ(DataIn(PageOf("run.stint"))["all_threads"]["covered_ns"].text, "9007199254740993");
}

TEST_F(HtmlReport, AddsFilesTogetherButKeepsTheirTimelinesApart) {
  Record("a.stint", [](Stage& stage) { stage.Call("work", 0, 5); });
  Record("b.stint", [](Stage& stage) {
    stage.Call("work", 0, 7);
    PlayOp(stage, 0, 100);
  });
  const Json data = DataIn(PageOf("b.stint a.stint b.stint"));
  EXPECT_EQ(data["all_threads"]["covered_ns"].integer, 19);
  ASSERT_EQ(data["timelines"].items.size(), 2U);
  EXPECT_EQ(data["timelines"].items[1]["recording"].integer, 2);
}

TEST_F(HtmlReport, ChartsAddUpToTheBusyTimeOfARealTrace) {
  if (Run("test -d \"$STINT_TEST_TRACES\"").status != 0) GTEST_SKIP() << "no STINT_TEST_TRACES";
  const std::string trace = "\"$STINT_TEST_TRACES\"/kineto_nccl_rank0.json.gz";
  const Json data = DataIn(PageOf(trace));
  const Json& device = data["timelines"].items.at(0)["devices"]["rows"].items.at(0);
  int64_t busy_ns = 0;
  for (const Json& bucket : device.items.back().items) busy_ns += bucket.items.at(1).integer;
  EXPECT_EQ(busy_ns, ReportOf(trace)["devices"].items.at(0)["busy_ns"].integer);
}

TEST_F(HtmlReport, PrintsNothingForBadInput) {
  const Result result = Run("stint report --format=html missing.stint");
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.out, "");
}

}  // namespace
}  // namespace stint::test
