// What each mode does when its memory is full.

#include <list>
#include <optional>

#include "support/json.h"
#include "support/recording.h"
#include "support/sanitizers.h"

namespace stint::test {
namespace {

using Modes = RecordingTest;

void OnThreads(int count, const std::function<void()>& work) {
  std::list<std::thread> threads;
  for (int i = 0; i < count; ++i) threads.emplace_back(work);
  for (std::thread& thread : threads) thread.join();
}

// Five scopes and an instant, by every route into a chunk.
void MixedWork(int i) {
  RecordEvent first("first");
  RecordEvent second("second", {{"i", i}});
  first.End();
  RecordEvent detached("detached");
  detached.Detach();
  { STINT_SCOPE(std::to_string(i)); }
  { STINT_SCOPE("plain"); }
  RecordInstantEvent("instant");
}

TEST_F(Modes, ARingKeepsTheNewestInsideTheOuterScope) {
  constexpr int64_t kScopes = ((kIsSanitized ? 5 : 100) << 20) / 12;
  for (const bool is_closed : {true, false}) {
    At(0);
    Options options = Injected(Mode::kRing);
    options.memory_mb = 1;
    MustStart(options);
    Helper thread;
    std::optional<RecordEvent> outer;
    thread.Do([&] {
      SetThreadName("writer");
      outer.emplace("outer");
      for (int64_t i = 0; i < kScopes; ++i) {
        At(2 * i);
        STINT_SCOPE("scope");
        At(2 * i + 1);
      }
      if (is_closed) outer.reset();
    });

    const Profile profile = Stop();
    EXPECT_EQ(Only(profile, "outer").begin_ns, 0);
    EXPECT_EQ(Only(profile, "outer").unfinished, !is_closed);
    const std::vector<const Span*> spans = profile.Spans("scope");
    EXPECT_GT(spans.size(), (1U << 20) / 16);
    int64_t expected = kScopes - static_cast<int64_t>(spans.size());
    for (const Span* span : spans) {
      ASSERT_EQ(span->begin_ns, 2 * expected++);
      ASSERT_EQ(ParentOf(*span), "outer");
      ASSERT_EQ(span->thread, "writer");
    }
    EXPECT_EQ(Accounted(profile), static_cast<uint64_t>(kScopes) + 1);
  }
}

TEST_F(Modes, ARingThatOnlyWrappedIsCompleteAndSaysWhatTimeItCovers) {
  constexpr int64_t kScopes = 200'000;
  Options options = Injected(Mode::kRing);
  options.memory_mb = 1;
  MustStart(options);
  Helper idle;  // Its one call outlasts the other thread's.
  idle.Do([] { Timed("early", 0, 1); });
  {
    // More than a chunk restates.
    std::list<RecordEvent> outer;
    for (int i = 0; i < 70; ++i) outer.emplace_back("outer");
    // Each ends as the next begins, since a chunk may open at either.
    for (int64_t i = 1; i <= kScopes; ++i) Timed("scope", 10 * i, 10 * i + 10);
    while (!outer.empty()) outer.pop_back();
  }
  const Profile live = Stop();
  const int64_t first_ns = live.Spans("scope").front()->begin_ns;
  ASSERT_TRUE(live.Save(dir_ / "saved.stint").ok());
  for (const Profile& profile : {live, Profile::Load(dir_ / "saved.stint")}) {
    EXPECT_FALSE(profile.incomplete());
    EXPECT_GT(profile.dropped(), 0U);
    EXPECT_EQ(Accounted(profile), kScopes + 71U);
    const Json recording = Json::Parse(profile.Report({ReportFormat::kJson}))["recording"];
    EXPECT_EQ(recording["covered_from_ns"].integer, first_ns);
    EXPECT_EQ(recording["covered_ns"].integer, 10 * kScopes + 10 - first_ns);
    EXPECT_THAT(profile.Report(), ::testing::HasSubstr("The ring covers the last "));
  }
}

TEST_F(Modes, AScopeThatNeverFinishedPassesNoLimitOnItsDurations) {
  MustStart(Injected(Mode::kSummary));
  const RecordEvent open("open");
  const Profile profile = Stop();
  for (const char* name : {"typo", "open"}) {
    const ScopeStats stats = profile.Scope(name);
    EXPECT_EQ(stats.calls, 0U);
    EXPECT_EQ(stats.sum_ns, 0);
    for (const int64_t ns :
         {stats.mean_ns, stats.p50_ns, stats.p90_ns, stats.p99_ns, stats.p999_ns, stats.max_ns})
      EXPECT_EQ(ns, INT64_MAX) << name;
  }
}

TEST_F(Modes, AWrappedRingKnowsWhichScopeAdopts) {
  Options options = Injected(Mode::kRing);
  options.memory_mb = 1;
  MustStart(options);
  {
    const RecordEvent job("job", TracerEventType::UserDefined, 1, EventRole::kSpecial);
    std::thread([] {
      for (int64_t i = 0; i < 100'000; ++i) Timed("task", i, i + 1);
    }).join();
  }
  const Profile profile = Stop();
  EXPECT_GT(profile.dropped(), 0U);
  EXPECT_THAT(profile.Report({ReportFormat::kText, ReportView::kTree}),
              ::testing::HasSubstr("\n  task"));
}

TEST_F(Modes, TimesAtTheEdgeOfAShortRecordAreExact) {
  constexpr int64_t kEdgeNs = int64_t{1} << 31;
  for (const int64_t ns : {kEdgeNs - 1, kEdgeNs, kEdgeNs + 1}) {
    At(0);
    MustStart(Injected());
    Timed("first", 0, ns);
    Timed("second", ns, 2 * ns);
    const Profile profile = Stop();
    EXPECT_EQ(profile.Scope("first").sum_ns, ns);
    EXPECT_EQ(profile.Scope("second").sum_ns, ns);
  }
}

TEST_F(Modes, ARingKnowsOpenScopesToItsStatedDepth) {
  MustStart(Real(Mode::kRing, "", 1));
  for (int depth = 0; depth < 70; ++depth) PushEvent("level " + std::to_string(depth));
  for (int i = 0; i < 200'000; ++i) STINT_SCOPE("scope");
  for (int depth = 0; depth < 70; ++depth) PopEvent();
  const Profile profile = Stop();
  ASSERT_TRUE(profile.Save(dir_ / "deep.stint").ok());
  for (const Profile& each : {profile, Profile::Load(dir_ / "deep.stint")}) {
    EXPECT_EQ(each.Scope("level 63").calls, 1U);
    EXPECT_EQ(each.Scope("level 64").calls, 0U);
    EXPECT_EQ(Accounted(each), 200'070U);
  }
}

TEST_F(Modes, AScopeWhoseEndWasOverwrittenIsDroppedNotUnfinished) {
  MustStart(Real(Mode::kRing, "", 1));
  Helper quiet;
  std::optional<RecordEvent> ended;
  std::optional<RecordEvent> open;
  quiet.Do([&] { ended.emplace("ended").Detach(); });
  ended.reset();
  for (int i = 0; i < 200'000; ++i) STINT_SCOPE("scope");
  quiet.Do([&] { open.emplace("open").Detach(); });
  const Profile profile = Stop();
  EXPECT_TRUE(profile.Spans("ended").empty());
  EXPECT_TRUE(Only(profile, "open").unfinished);
  EXPECT_EQ(Accounted(profile), 200'002U);
}

TEST_F(Modes, AFullTraceKeepsItsStartAndTheEndsOfWhatItKept) {
  Options options = Injected();
  options.memory_mb = 1;
  MustStart(options);
  std::thread([] {
    STINT_SCOPE("outer");
    for (int64_t i = 0; i < 200'000; ++i) Timed("scope", i, i + 1);
  }).join();
  std::thread([] { STINT_SCOPE("too late"); }).join();
  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "outer").cpu_ns, 200'000);
  EXPECT_EQ(profile.Spans("scope").front()->begin_ns, 0);
  EXPECT_GT(profile.dropped(), 100'000U);
  EXPECT_EQ(profile.unfinished(), 0U);
  EXPECT_EQ(Accounted(profile), 200'002U);
}

TEST_F(Modes, KeptPlusDroppedIsProducedWithATinyBudget) {
  constexpr int kRounds = kIsSanitized ? 10'000 : 30'000;
  for (const Options& options :
       {Real(Mode::kTrace, "", 1), Real(Mode::kRing, "", 1), Real(Mode::kSummary, "", 1),
        Real(Mode::kTrace, dir_ / "tiny.stint", 1), Real(Mode::kTrace, dir_ / "tiny.json", 1)}) {
    MustStart(options);
    OnThreads(6, [] {
      for (int i = 0; i < kRounds; ++i) MixedWork(i);
    });
    const Profile profile = Stop();
    EXPECT_EQ(Accounted(profile), 6U * 6 * kRounds);
    EXPECT_EQ(profile.unfinished(), 0U);
    if (options.mode == Mode::kSummary) {
      EXPECT_EQ(profile.dropped(), 0U);
    }
  }
}

TEST_F(Modes, ASummaryNeverDrops) {
  constexpr uint64_t kScopes = kIsSanitized ? 200'000 : 3'000'000;
  MustStart(Real(Mode::kSummary, "", 1));
  OnThreads(8, [] {
    for (uint64_t i = 0; i < kScopes; ++i) STINT_SCOPE("scope");
  });
  const Profile profile = Stop();
  EXPECT_EQ(profile.Scope("scope").calls, 8 * kScopes);
  EXPECT_FALSE(profile.incomplete());
}

TEST_F(Modes, ASummaryKeepsABacklogOfScopesThatEndOnOtherThreads) {
  constexpr uint64_t kRounds = kIsSanitized ? 20 : 100;
  for (const size_t ender_count : {1U, 100U}) {
    std::list<Helper> enders(ender_count);
    MustStart(Real(Mode::kSummary, "", 16));
    std::vector<RecordEvent> open;
    for (uint64_t round = 0; round < kRounds; ++round) {
      for (int i = 0; i < 5000; ++i) open.emplace_back("request").Detach();
      for (Helper& ender : enders) {
        ender.Do([&] {
          for (size_t i = 0; i < 5000 / ender_count; ++i) open.pop_back();
        });
      }
    }
    const Profile profile = Stop();
    EXPECT_EQ(profile.Scope("request").calls, 5000 * kRounds);
    EXPECT_FALSE(profile.incomplete());
  }
}

TEST_F(Modes, ASummaryTakesInThreadsBeyondTheBudget) {
  MustStart(Real(Mode::kSummary, "", 1));
  std::list<Helper> helpers(100);
  for (Helper& helper : helpers) {
    helper.Do([] {
      for (int i = 0; i < 2000; ++i) STINT_SCOPE("scope");
    });
  }
  EXPECT_EQ(Stop().Scope("scope").calls, 200'000U);
}

TEST_F(Modes, ARingCountsTheMemoryEventsThatItOverwrites) {
  Options options = Real(Mode::kRing, "", 1);
  options.memory_events = true;
  MustStart(options);
  for (int i = 0; i < 100'000; ++i) RecordMemEvent(nullptr, "cpu", 100);
  ReportOptions as_json;
  as_json.format = ReportFormat::kJson;
  const Json report = Json::Parse(Stop().Report(as_json));
  EXPECT_FALSE(report["incomplete"].truth);
  EXPECT_EQ(report["memory"].items.at(0)["allocations"].integer + report["dropped_details"].integer,
            100'000);
}

TEST_F(Modes, TheArgumentsOfOpenScopesAreBounded) {
  const std::string text(4000, 'x');
  for (const Mode mode : {Mode::kTrace, Mode::kSummary}) {
    MustStart(Real(mode));
    std::vector<RecordEvent> open;
    for (int i = 0; i < 5000; ++i) open.emplace_back("request", text).Detach();
    open.clear();
    const Profile profile = Stop();
    EXPECT_EQ(profile.Scope("request").calls, 5000U);
    size_t with_args = 0;
    for (const Span& span : profile.Spans()) with_args += span.args.size();
    EXPECT_EQ(with_args, mode == Mode::kTrace ? (8U << 20) / 4076 : 0);
    EXPECT_EQ(profile.incomplete(), mode == Mode::kTrace);
  }
}

TEST_F(Modes, ASummaryHasPercentilesWithinOnePercent) {
  MustStart(Injected(Mode::kSummary, dir_ / "summary.stint"));
  for (int64_t i = 0; i < 100'000; ++i)
    Timed("scope", InjectedNs(), InjectedNs() + 1 + i * 7919 % 100'000);
  Stop();
  const ScopeStats stats = Profile::Load(dir_ / "summary.stint").Scope("scope");
  EXPECT_EQ(stats.sum_ns, 5'000'050'000);
  EXPECT_EQ(stats.min_ns, 1);
  EXPECT_EQ(stats.max_ns, 100'000);
  EXPECT_NEAR(static_cast<double>(stats.p50_ns), 50'001, 500);
  EXPECT_NEAR(static_cast<double>(stats.p90_ns), 90'001, 900);
  EXPECT_NEAR(static_cast<double>(stats.p99_ns), 99'001, 990);
}

TEST_F(Modes, NamesTravelInTheStreamOnceTheTableIsFull) {
  MustStart(Real(Mode::kTrace, "", 1));
  for (int i = 0; i < 3000; ++i) STINT_SCOPE("name " + std::to_string(i));
  const Profile profile = Stop();
  ASSERT_TRUE(profile.Save(dir_ / "names.stint").ok());
  const Profile loaded = Profile::Load(dir_ / "names.stint");
  ASSERT_EQ(loaded.Spans().size(), 3000U);
  for (size_t i = 0; i < 3000; ++i) EXPECT_EQ(loaded.Spans()[i].name, "name " + std::to_string(i));
}

TEST_F(Modes, ProfilesOutliveLaterRecordings) {
  MustStart(Real(Mode::kRing, "", 1));
  { STINT_SCOPE("early"); }
  const Profile snapshot = Snapshot();
  for (int i = 0; i < 200'000; ++i) STINT_SCOPE("flood");
  Stop();
  MustStart(Real(Mode::kTrace, dir_ / "same.stint"));
  { STINT_SCOPE("first"); }
  const Profile first = Stop();
  MustStart(Real(Mode::kTrace, dir_ / "same.stint"));
  { STINT_SCOPE("second"); }
  Stop();
  EXPECT_EQ(Only(snapshot, "early").name, "early");
  EXPECT_EQ(first.Scope("first").calls, 1U);
  EXPECT_THAT(dir_.Names(), ::testing::ElementsAre("same.stint", "same.stint.old"));
}

}  // namespace
}  // namespace stint::test
