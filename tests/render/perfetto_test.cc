#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <set>
#include <tuple>

#include "base/distribution.h"
#include "render/perfetto/perfetto_writer.h"
#include "support/export_scripts.h"
#include "support/files.h"
#include "support/perfetto_trace.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

using PlacedSlice = std::tuple<int64_t, int64_t, size_t>;
using TimedSlices = std::multiset<std::tuple<std::string, int64_t, int64_t>>;

PerfettoTrace InPerfetto(const Source& source) {
  return PerfettoTrace::Parse(Exported(WritePerfetto, source));
}

PlacedSlice PlaceIn(const PerfettoTrace& trace, const std::string& name) {
  const PerfettoTrace::Slice& slice = trace.Named(name);
  return {slice.begin_ns, slice.duration_ns, slice.depth};
}

TimedSlices SlicesIn(const PerfettoTrace& trace) {
  TimedSlices slices;
  for (const PerfettoTrace::Slice& slice : trace.slices) {
    if (slice.category != "Notice") slices.emplace(slice.name, slice.begin_ns, slice.duration_ns);
  }
  return slices;
}

TEST(Perfetto, KeepsNanosecondsFarFromZero) {
  constexpr int64_t kT = 1'800'000'000'000'000'000;
  const GpuScript script(
      [](Stage& stage) {
        stage.Begin("parent", kT);
        stage.Call("first", kT + 1, kT + 300);
        stage.Call("second", kT + 300, kT + 900);
        stage.End(kT + 900);
      },
      kT);
  for (const PerfettoTrace& trace : {InPerfetto(script), InPerfetto(Bytes(Encode(script)))}) {
    EXPECT_EQ(PlaceIn(trace, "parent"), PlacedSlice(kT, 900, 0));
    EXPECT_EQ(PlaceIn(trace, "first"), PlacedSlice(kT + 1, 299, 1));
    EXPECT_EQ(PlaceIn(trace, "second"), PlacedSlice(kT + 300, 600, 1));
    EXPECT_EQ(trace.Named("first").category, "UserDefined");
    EXPECT_EQ(trace.wall_lead_ns, 5000 - kT);
  }
}

TEST(Perfetto, GivesEachSliceItsOwnSourceLine) {
  std::vector<std::string> locations;
  for (const auto& slice : InPerfetto(Script(PlayOneNameOnTwoLines)).slices)
    locations.push_back(slice.name + ' ' + slice.location);
  EXPECT_THAT(locations, ElementsAre("parse parser.cc:10", "parse parser.cc:20",
                                     "parse parser.cc:20", "unplaced "));
}

TEST(Perfetto, NestsScopesThatBeginTogether) {
  const PerfettoTrace trace = InPerfetto(Script([](Stage& stage) {
    for (const char* name : {"outer", "middle", "inner"}) stage.Begin(name, 10);
    stage.stream.AddArgument(stage.track->open.back(), "rows", int64_t{-3});
    for (const int64_t end_ns : {20, 30, 30}) stage.End(end_ns);
  }));
  EXPECT_EQ(PlaceIn(trace, "outer"), PlacedSlice(10, 20, 0));
  EXPECT_EQ(PlaceIn(trace, "middle"), PlacedSlice(10, 20, 1));
  EXPECT_EQ(PlaceIn(trace, "inner"), PlacedSlice(10, 10, 2));
  EXPECT_THAT(trace.Named("inner").args, ElementsAre(Pair("rows", ArgValue(int64_t{-3}))));
}

// Times often tie, and scopes end in every way that they can.
void PlayAtRandom(Stage& stage, uint32_t seed, TimedSlices& expected) {
  std::mt19937 random(seed);
  const std::vector<Track*> tracks = {stage.track, &stage.stream.AddThread({2, 43, "other"})};
  std::map<uint64_t, std::pair<std::string, int64_t>> detached;
  int64_t now_ns = 0;
  expected.clear();
  for (uint64_t key = 1; key < 600; ++key) {
    if (random() % 16 == 0) stage.track = tracks[random() % 2];
    now_ns += random() % 3 == 0 ? 1 : 0;
    Track& track = *stage.track;
    const auto choice = random() % 100;
    if (track.open.empty() || choice < 48) {
      stage.Begin("scope " + std::to_string(key % 50), now_ns);
      continue;
    }
    const size_t position = choice < 94 ? track.open.size() - 1 : random() % track.open.size();
    const std::string name(track.open[position].site->name);
    const int64_t begin_ns = track.open[position].begin_ns;
    if (choice == 98) {
      stage.stream.EndAt(track, position, now_ns, Outcome::kLost);
    } else if (choice > 95) {
      stage.stream.Detach(track, position, now_ns, key);
      detached[key] = {name, begin_ns};
    } else {
      stage.stream.EndAt(track, position, now_ns, Outcome::kFinished);
      expected.emplace(name, begin_ns, now_ns - begin_ns);
    }
  }
  for (const auto& [key, scope] : detached) {
    if (key % 2 == 0) stage.stream.EndDetached(key, now_ns, Outcome::kFinished);
    expected.emplace(scope.first, scope.second, key % 2 == 0 ? now_ns - scope.second : -1);
  }
  for (Track* track : tracks) {
    for (const Scope& scope : track->open) expected.emplace(scope.site->name, scope.begin_ns, -1);
  }
}

TEST(Perfetto, GivesEveryScopeOfARandomProgramItsOwnTimes) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    TimedSlices expected;
    const Script script([&](Stage& stage) { PlayAtRandom(stage, seed, expected); });
    const TimedSlices one_by_one = SlicesIn(InPerfetto(script));
    ASSERT_EQ(one_by_one, expected) << "seed " << seed;
    const TimedSlices in_runs = SlicesIn(InPerfetto(Bytes(Encode(script))));
    ASSERT_EQ(in_runs, expected) << "seed " << seed;
  }
}

TEST(Perfetto, PutsWhatCannotNestBesideTheThread) {
  const PerfettoTrace trace = InPerfetto(Script([](Stage& stage) {
    stage.Begin("overlapping", 0);
    stage.Begin("later", 10);
    stage.stream.EndAt(*stage.track, 0, 20, Outcome::kFinished);
    stage.End(30);
    stage.Begin("open", 40);
    stage.Begin("mark", 50);
    stage.stream.MarkInstant(stage.track->open.back());
    stage.End(50);
  }));
  EXPECT_EQ(PlaceIn(trace, "overlapping"), PlacedSlice(0, 20, 0));
  EXPECT_EQ(trace.tracks.at(trace.TrackOf(trace.Named("overlapping")).parent).name, "app");
  EXPECT_EQ(trace.TrackOf(trace.Named("later")).name, "main");
  EXPECT_EQ(PlaceIn(trace, "open"), PlacedSlice(40, -1, 0));
  EXPECT_EQ(PlaceIn(trace, "mark"), PlacedSlice(50, 0, 1));
  EXPECT_TRUE(trace.Named("mark").is_instant);
}

TEST(Perfetto, KeepsScopesTooDeepForOneTrack) {
  constexpr int64_t kDepth = 700;
  TimedSlices expected;
  for (int64_t i = 0; i < kDepth; ++i) expected.emplace("recurse", i, 2 * (kDepth - i));
  const Script script([](Stage& stage) {
    for (int64_t i = 0; i < kDepth; ++i) stage.Begin("recurse", i);
    for (int64_t i = 1; i <= kDepth; ++i) stage.End(kDepth + i);
  });
  EXPECT_EQ(SlicesIn(InPerfetto(script)), expected);
  EXPECT_EQ(SlicesIn(InPerfetto(Bytes(Encode(script)))), expected);
}

TEST(Perfetto, KeepsOverlappingOperationsApartAndJoinsThemToTheirLaunches) {
  const PerfettoTrace trace = InPerfetto(GpuScript([](Stage& stage) {
    stage.Call("step", 0, 50);
    PlayKernel(stage, "A", 1000, 101'000, 1);
    PlayKernel(stage, "B", 91'000, 201'000, 0);
    PlayKernel(stage, "late and touching", 500, 1000, 0);
    PlayLaunch(stage, 40, 55, 1);
  }));
  EXPECT_EQ(PlaceIn(trace, "A"), PlacedSlice(1000, 100'000, 0));
  EXPECT_EQ(PlaceIn(trace, "B"), PlacedSlice(91'000, 110'000, 0));
  EXPECT_EQ(PlaceIn(trace, "late and touching"), PlacedSlice(500, 500, 0));
  EXPECT_EQ(PlaceIn(trace, "step"), PlacedSlice(0, 50, 0));
  EXPECT_EQ(trace.Named("A").category, "kernel");
  EXPECT_EQ(trace.Named("A").args.at("block_z"), ArgValue(int64_t{6}));
  EXPECT_EQ(trace.TrackOf(trace.Named("B")).name, "stream 7");
  EXPECT_EQ(trace.tracks.at(trace.TrackOf(trace.Named("B")).parent).name, "Device 0");
  EXPECT_EQ(trace.TrackOf(trace.Named("launch")).parent, trace.Named("step").track);
  EXPECT_THAT(trace.flows, ElementsAre(Pair("launch", "A")));
}

TEST(Perfetto, ShowsFlowsBetweenProcesses) {
  const PerfettoTrace trace = InPerfetto(Script([](Stage& stage) {
    Sink& sink = stage.stream.sink();
    stage.Begin("send", 0);
    sink.OnFlow(*stage.track, {&stage.SiteOf("message"), 1, 5, FlowPoint::kStart});
    stage.Call("inside", 6, 7);
    stage.End(10);
    sink.OnProcess({9, "server"});
    stage.track = &stage.stream.AddThread({2, 0, "unnamed", 9});
    stage.stream.RenameThread(*stage.track, "worker");
    stage.Begin("receive", 20);
    sink.OnFlow(*stage.track, {&stage.SiteOf("message"), 1, 21, FlowPoint::kMiddle});
    stage.stream.Detach(*stage.track, 0, 22, 1);
    stage.stream.EndDetached(1, 30, Outcome::kFinished);
    sink.OnFlow(*stage.track, {&stage.SiteOf("message"), 1, 40, FlowPoint::kEnd});
  }));
  EXPECT_THAT(trace.flows, ElementsAre(Pair("send", "receive"), Pair("receive", "message")));
  EXPECT_EQ(trace.TrackNamed("main").pid, 42);
  EXPECT_EQ(trace.TrackNamed("worker").pid, 9);
  EXPECT_EQ(trace.TrackNamed("server").pid, 9);
}

TEST(Perfetto, ArrowsLeadFromEachRequestThroughTheWorkOnIt) {
  const PerfettoTrace trace = InPerfetto(Script([](Stage& stage) {
    const auto begin = [&stage](const std::string& name, EventRole role, std::string_view key,
                                const ArgValue& value, int64_t ns) {
      stage.Begin(stage.SiteOf(name, TracerEventType::Request, role), ns);
      stage.stream.AddArgument(stage.track->open.back(), std::string(key), value);
    };
    for (const int64_t number : {1, 2}) {
      begin("r" + std::to_string(number), EventRole::kOrdinary, kRequestKey, number, number);
      stage.stream.Detach(*stage.track, 0, number, static_cast<uint64_t>(number));
    }
    stage.track = &stage.stream.AddThread({2, 43, "worker"});
    begin("batch", EventRole::kInnerOp, kBatchKey, std::string("1,2"), 10);
    stage.End(20);
    begin("reply", EventRole::kInnerOp, kRequestKey, int64_t{2}, 30);
    stage.End(40);
    for (const uint64_t key : {1U, 2U}) stage.stream.EndDetached(key, 50, Outcome::kFinished);
  }));
  EXPECT_THAT(trace.flows, ::testing::UnorderedElementsAre(Pair("r1", "batch"), Pair("r2", "batch"),
                                                           Pair("batch", "reply")));
}

TEST(Perfetto, HasTracksForCountersMetricsAndMemory) {
  const PerfettoTrace trace = InPerfetto(Script([](Stage& stage) {
    Sink& sink = stage.stream.sink();
    sink.OnPoint({"size", 5, false, static_cast<uint64_t>(-3)});
    sink.OnPoint({"size", 4, true, BitsOf(2.5)});
    sink.OnPoint({"size", 6, true, BitsOf(std::nan(""))});
    sink.OnMemory(*stage.track, {7, "cpu", TracerMemEventType::Free, 0xAB, 16, 48, 64});
    const auto readings = std::make_shared<Readings>();
    readings->AddCounter("size", 8);
    stage.ending.readings = readings;
    stage.ending.tally.end_ns = 9;
  }));
  EXPECT_THAT(trace.TrackNamed("size").values, ElementsAre(Pair(5, -3), Pair(9, 8)));
  EXPECT_THAT(trace.TrackNamed("size (mean)").values, ElementsAre(Pair(4, 2.5)));
  EXPECT_THAT(trace.TrackNamed("cpu allocated").values, ElementsAre(Pair(7, 48)));
  EXPECT_EQ(trace.Named("[memory]").args.at("bytes"), ArgValue(int64_t{-16}));
}

TEST(Perfetto, ReturnsTextAndValuesExactly) {
  for (const OddName& odd : OddNames()) {
    const std::map<std::string, ArgValue> args = {
        {odd.text, odd.text}, {"b", true}, {"d", 0.5}, {std::string(300, 'u'), ~uint64_t{0}}};
    const PerfettoTrace trace = InPerfetto(Script([&](Stage& stage) {
      stage.stream.RenameThread(*stage.track, odd.text);
      stage.Call(odd.text, 0, 1);
      stage.Begin(Site{odd.text}, 2);  // One that its source had no room to keep.
      for (const auto& [key, value] : args) {
        stage.stream.AddArgument(stage.track->open.back(), key, value);
      }
      stage.End(3);
    }));
    EXPECT_EQ(SlicesIn(trace), (TimedSlices{{odd.text, 0, 1}, {odd.text, 2, 1}}));
    EXPECT_EQ(trace.slices.at(1).args, args);
    EXPECT_EQ(trace.TrackOf(trace.slices.at(1)).name, odd.text);
  }
}

TEST(Perfetto, InternsNamesAndWritesTimesAsSteps) {
  constexpr int64_t kT = 1'800'000'000'000'000'000;
  const std::string bytes =
      Exported(WritePerfetto, Bytes(Encode(Script([](Stage& stage) {
                 for (int64_t i = 0; i < 1000; ++i) {
                   stage.Call("a long name", kT + 200 * i, kT + 200 * i + 100);
                 }
               }))));
  EXPECT_EQ(CountOf("a long name", bytes), 1U);
  EXPECT_LT(bytes.size(), 1000U * 25);
}

TEST(Perfetto, SaysThatItIsIncomplete) {
  const PerfettoTrace trace = InPerfetto(Script([](Stage& stage) {
    stage.Begin("lost", 0);
    stage.stream.EndAt(*stage.track, 0, 5, Outcome::kLost);
  }));
  ASSERT_EQ(trace.slices.size(), 1U);
  EXPECT_THAT(trace.slices[0].name, HasSubstr("Incomplete: dropped 1 scope"));
  EXPECT_EQ(trace.TrackOf(trace.slices[0]).name, "Incomplete recording");
  EXPECT_THAT(trace.TrackNamed("app").labels, ElementsAre("incomplete recording"));
}

TEST(Perfetto, HasNoTimeBeforeZero) {
  const auto play = [](Stage& stage) { stage.Call("early", -100, 20); };
  EXPECT_EQ(PlaceIn(InPerfetto(GpuScript(play, -100)), "early"), PlacedSlice(0, 120, 0));
  EXPECT_THAT(InPerfetto(GpuScript(play, 0)).slices.back().name, HasSubstr("Moved 1 time up"));
}

}  // namespace
}  // namespace stint::test
