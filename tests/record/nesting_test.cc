// Scopes that do not simply nest, and times that are not simple.

#include <chrono>
#include <optional>
#include <stdexcept>

#include "support/recording.h"

namespace stint::test {
namespace {

using Nesting = RecordingTest;

TEST_F(Nesting, EndsOutOfOrderTwiceOrByException) {
  MustStart(Injected());
  RecordEvent a("a");
  At(10);
  RecordEvent b("b");
  At(30);
  a.End();
  At(70);
  b.End();
  At(75);
  a.End();
  try {
    const RecordEvent one("one");
    const RecordEvent two("two");
    const RecordEvent three("three");
    At(80);
    throw std::runtime_error("unwind");
  } catch (const std::runtime_error&) {
    At(90);
  }
  PopEvent();
  {
    const RecordEvent outer("outer");
    Timed("inner", 91, 93);
  }

  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "a").cpu_ns, 30);
  EXPECT_EQ(Only(profile, "a").self_ns, 10);
  EXPECT_EQ(Only(profile, "b").cpu_ns, 60);
  EXPECT_EQ(Only(profile, "b").self_ns, 60);
  for (const char* name : {"one", "two", "three"}) EXPECT_EQ(Only(profile, name).cpu_ns, 5);
  EXPECT_EQ(ParentOf(Only(profile, "outer")), "");
  EXPECT_EQ(ParentOf(Only(profile, "inner")), "outer");
  EXPECT_THAT(profile.Report(),
              ::testing::HasSubstr("Ignored 1 PopEvent call with nothing pushed"));
}

TEST_F(Nesting, AScopeEndsOnAnotherThread) {
  for (const bool detaches : {true, false}) {
    Helper second;
    At(0);
    MustStart(Injected());
    RecordEvent moving("moving");
    if (detaches) moving.Detach();
    Timed("other", 20, 30);
    At(50);
    second.Do([&moving] { moving.End(); });
    const auto nest = [](const std::string& prefix) {
      At(60);
      const RecordEvent outer(prefix + " outer");
      Timed(prefix + " inner", 61, 62);
    };
    EXPECT_EQ(Only(Snapshot(), "moving").cpu_ns, 50);  // Before its own thread has heard.
    second.Do([&nest] { nest("second"); });
    nest("first");

    const Profile profile = Stop();
    EXPECT_EQ(Only(profile, "moving").cpu_ns, 50);
    EXPECT_EQ(Only(profile, "other").cpu_ns, 10);
    EXPECT_EQ(ParentOf(Only(profile, "other")), detaches ? "" : "moving");
    for (const std::string prefix : {"first", "second"}) {
      EXPECT_EQ(ParentOf(Only(profile, prefix + " outer")), "");
      EXPECT_EQ(ParentOf(Only(profile, prefix + " inner")), prefix + " outer");
    }
    EXPECT_EQ(Accounted(profile), 6U);
  }
}

TEST_F(Nesting, TheInlineCodeHearsOfAnEndElsewhere) {
  Helper second;
  MustStart(Real());
  for (int round = 0; round < 100; ++round) {
    RecordEvent moving("moving");
    second.Do([&moving] { moving.End(); });
    STINT_SCOPE("after");
  }
  const Profile profile = Stop();
  ASSERT_EQ(profile.Spans().size(), 200U);
  for (const Span& span : profile.Spans()) EXPECT_EQ(ParentOf(span), "");
}

TEST_F(Nesting, AScopeOutlivesItsThread) {
  MustStart(Injected(Mode::kSummary));
  std::optional<RecordEvent> ended;
  std::optional<RecordEvent> left;
  std::thread([&] {
    left.emplace("left");
    ended.emplace("ended");
  }).join();
  std::thread([] { Timed("next thread", 10, 20); }).join();
  At(40);
  ended.reset();
  const Profile profile = Stop();
  EXPECT_EQ(profile.Scope("ended").total_ns, 40);
  EXPECT_EQ(profile.unfinished(), 1U);
  EXPECT_EQ(Accounted(profile), 3U);
}

TEST_F(Nesting, LongGapsAndLongScopes) {
  constexpr int64_t kHour = 3'600'000'000'000;
  constexpr int64_t kWeek = 168 * kHour;
  MustStart(Injected(Mode::kTrace, dir_ / "long.stint"));
  Timed("before", 1, 8);
  Timed("after", kHour + 8, kHour + 11);
  Timed("week", kHour + 20, kHour + 20 + kWeek);
  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "before").cpu_ns, 7);
  EXPECT_EQ(Only(profile, "after").begin_ns, kHour + 8);
  EXPECT_EQ(Only(profile, "after").cpu_ns, 3);
  EXPECT_EQ(Only(profile, "week").cpu_ns, kWeek);
}

TEST_F(Nesting, AClockThatStepsBackGivesNoNegativeTime) {
  MustStart(Injected());
  Timed("backwards", 100, 40);
  Timed("later", 200, 230);
  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "backwards").cpu_ns, 0);
  EXPECT_EQ(Only(profile, "later").cpu_ns, 30);
}

// It checks the conversion from cycles, not speed: the bounds hold however slow the machine is.
TEST_F(Nesting, RealTimesAgreeWithTheMonotonicClock) {
  const auto now = [] { return std::chrono::steady_clock::now().time_since_epoch().count(); };
  constexpr int64_t kSlack = 20'000;
  MustStart(Real(Mode::kTrace, dir_ / "real.stint"));
  const int64_t before = now();
  RecordEvent scope("scope");
  const int64_t begun = now();
  std::this_thread::sleep_for(std::chrono::milliseconds(1200));  // Longer than a window of ticks.
  const int64_t ending = now();
  scope.End();
  const int64_t after = now();

  const Profile profile = Stop();
  const Span& span = Only(profile, "scope");
  EXPECT_GE(span.begin_ns, before - kSlack);
  EXPECT_LE(span.begin_ns, begun + kSlack);
  EXPECT_GE(span.begin_ns + span.cpu_ns, ending - kSlack);
  EXPECT_LE(span.begin_ns + span.cpu_ns, after + kSlack);
}

// NOLINTNEXTLINE(misc-no-recursion)
void F(int depth) {
  STINT_SCOPE("f");
  depth > 1 ? F(depth - 1) : Timed("g", 0, 1'000'000'000);
}

TEST_F(Nesting, RecursionCountsOnce) {
  for (const Mode mode : {Mode::kTrace, Mode::kRing, Mode::kSummary}) {
    At(0);
    MustStart(Injected(mode));
    F(11);
    const ScopeStats f = Stop().Scope("f");
    EXPECT_EQ(f.calls, 11U);
    EXPECT_EQ(f.total_ns, 1'000'000'000);
    EXPECT_EQ(f.sum_ns, 11'000'000'000);
    EXPECT_EQ(f.self_ns, 0);
  }
}

TEST_F(Nesting, GoesVeryDeepAndCountsWhatIsTooDeep) {
  constexpr uint64_t kDepth = 100'000;
  for (const int memory_mb : {64, 1}) {
    MustStart(Real(Mode::kSummary, "", memory_mb));
    for (uint64_t i = 0; i < kDepth; ++i) PushEvent("deep");
    for (uint64_t i = 0; i < kDepth; ++i) PopEvent();
    const Profile profile = Stop();
    EXPECT_EQ(Accounted(profile), kDepth);
    EXPECT_EQ(profile.dropped() == 0, memory_mb == 64);
  }
}

}  // namespace
}  // namespace stint::test
