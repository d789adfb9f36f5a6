// What a ring still knows once it has overwritten the start of a scope.

#include "production/production_test.h"

namespace stint::test {
namespace {

class WrappedRing : public ProductionTest {
 protected:
  void StartRing(const std::string& ring_file = "") {
    Options options = Injected(Mode::kRing);
    options.memory_mb = 1;
    if (!ring_file.empty()) options.ring_file = dir_ / ring_file;
    MustStart(options);
  }

  // Several laps of calls that take 7 ns in every 10.
  static int64_t Lap(int64_t from_ns) {
    constexpr int64_t kCalls = 300'000;
    for (int64_t i = 0; i < kCalls; ++i) Timed("child", from_ns + 10 * i, from_ns + 10 * i + 7);
    At(from_ns + 10 * kCalls);
    return from_ns + 10 * kCalls;
  }
};

TEST_F(WrappedRing, ADetachedScopeOutlivesItWithItsArguments) {
  StartRing("ring");
  Helper quiet;
  quiet.Do([] { Timed("early", 0, 1); });
  At(5);
  RecordEvent slow("request", {{"id", 7}, {"user", "ann"}});
  slow.Detach();
  const int64_t now_ns = Lap(10);
  for (const Profile& meanwhile : {Snapshot(), Profile::Load(dir_ / "ring")}) {
    EXPECT_EQ(meanwhile.unfinished(), 1U);
    EXPECT_EQ(Only(meanwhile, "request").args.at("user"), ArgValue(std::string("ann")));
    EXPECT_EQ(Accounted(meanwhile), 300'002U);
  }

  quiet.Do([&slow] { slow.End(); });
  const Profile profile = Stop();
  EXPECT_EQ(profile.Scope("request").max_ns, now_ns - 5);
  EXPECT_EQ(Only(profile, "request").args.at("id"), ArgValue(int64_t{7}));
  EXPECT_EQ(Accounted(profile), 300'002U);
}

TEST_F(WrappedRing, ADetachedScopeKeepsTheLatestOfItsLaterArguments) {
  StartRing("ring");
  RecordEvent("request").End();
  RecordEvent slow("request");
  slow.Detach();
  slow.AddArgs({{"tenant", "t1"}, {"note", "short"}, {"tenants", 3}});
  for (int i = 0; i <= 100; ++i) slow.AddArgs({{"progress", i}});
  slow.AddArgs({{"tenant", "t7"}, {"note", std::string(300, 'x')}});
  Lap(10);
  const std::map<std::string, ArgValue> expected = {
      {"progress", int64_t{100}}, {"tenant", std::string("t7")}, {"tenants", int64_t{3}}};
  const auto args_in = [](const Profile& profile) {
    const auto args = Only(profile, "request").args;
    return std::map<std::string, ArgValue>(args.begin(), args.end());
  };
  EXPECT_EQ(args_in(Snapshot()), expected);
  EXPECT_EQ(args_in(Profile::Load(dir_ / "ring")), expected);
  slow.End();
  EXPECT_EQ(args_in(Stop()), expected);
}

TEST_F(WrappedRing, AQuietThreadsDetachedScopeIsKnownToBeOpenThoughOthersEndsAreOverwritten) {
  StartRing("ring");
  Helper quiet;
  std::optional<RecordEvent> slow;
  quiet.Do([&slow] {
    for (int64_t i = 0; i < 2; ++i) {  // The second finds its name known, and stays inline.
      At(i);
      slow.emplace("request").Detach();
    }
  });
  At(5);
  RecordEvent("other").Detach();
  const int64_t now_ns = Lap(10);
  for (const Profile& meanwhile : {Snapshot(), Profile::Load(dir_ / "ring")}) {
    EXPECT_EQ(meanwhile.unfinished(), 1U);
    EXPECT_EQ(Accounted(meanwhile), 300'003U);
  }
  slow.reset();
  EXPECT_EQ(Stop().Scope("request").max_ns, now_ns - 1);
}

// It ended without ever leaving its thread's chunk, whose place in the ring is an old one.
TEST_F(WrappedRing, AQuietThreadsDetachedScopeStaysWhenThatThreadMovesOn) {
  StartRing();
  Helper quiet;
  std::optional<RecordEvent> slow;
  quiet.Do([&slow] {
    for (int64_t i = 0; i < 2; ++i) {
      At(i);
      slow.emplace("request").Detach();
    }
  });
  const int64_t now_ns = Lap(10);
  slow.reset();
  const auto fill_some_chunks = [now_ns] {
    for (int i = 0; i < 10'000; ++i) Timed("later", now_ns, now_ns);
  };
  quiet.Do(fill_some_chunks);
  fill_some_chunks();
  const Profile profile = Stop();
  EXPECT_EQ(profile.Scope("request").max_ns, now_ns - 1);
  EXPECT_EQ(Accounted(profile), 320'002U);
}

TEST_F(WrappedRing, DetachedScopesThatHaveEndedLeaveRoomForOneThatLasts) {
  StartRing();
  Helper other;
  for (int64_t i = 0; i < 2000; ++i) {
    At(i);
    RecordEvent request("short", {{"id", i}});
    request.Detach();
    if (i % 3 == 0) request.AddArgs({{"status", 200}});
    if (i % 2 == 0) other.Do([&request] { request.End(); });
  }
  RecordEvent("slow", {{"id", 0}}).End();
  RecordEvent slow("slow", {{"id", 7}});
  slow.Detach();
  const int64_t now_ns = Lap(2000);
  slow.End();
  const Profile profile = Stop();
  EXPECT_EQ(profile.unfinished(), 0U);
  EXPECT_EQ(profile.Scope("slow").max_ns, now_ns - 1999);
  EXPECT_EQ(Only(profile, "slow").args.at("id"), ArgValue(int64_t{7}));
  EXPECT_EQ(Accounted(profile), 302'002U);
}

TEST_F(WrappedRing, DetachedScopesUpToTheCapAreAllKept) {
  MustStart(Injected(Mode::kRing));
  std::vector<RecordEvent> scopes;
  scopes.reserve(2000);
  for (int i = 0; i < 2000; ++i) scopes.emplace_back("request").Detach();
  const std::string text(1000, 'x');
  for (int i = 0; i < 80'000; ++i) RecordEvent("filler", {{"text", text}}).End();
  scopes.clear();
  const Profile profile = Stop();
  ASSERT_GT(profile.dropped(), 0U);
  EXPECT_EQ(profile.Scope("request").calls, 2000U);
}

TEST_F(WrappedRing, DetachedScopesPastTheCapAreCounted) {
  StartRing();
  std::vector<RecordEvent> scopes;
  scopes.reserve(10'000);
  for (int i = 0; i < 10'000; ++i) scopes.emplace_back("request").Detach();
  Lap(10);
  scopes.clear();
  const Profile profile = Stop();
  EXPECT_GE(profile.Scope("request").calls, 60U);  // A 64th of the usual budget.
  EXPECT_EQ(Accounted(profile), 310'000U);
}

TEST_F(WrappedRing, AnOpenScopeKeepsItsArguments) {
  StartRing();
  RecordEvent outer("outer", {{"id", 7}});
  outer.AddArgs({{"user", "ann"}});
  Lap(10);
  outer.End();
  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "outer").args.size(), 2U);
  EXPECT_EQ(Only(profile, "outer").args.at("user"), ArgValue(std::string("ann")));
}

TEST_F(WrappedRing, OverwrittenChildrenAreNotTheirParentsSelfTime) {
  StartRing();
  PushEvent("parent");
  const int64_t now_ns = Lap(0);
  PopEvent();
  const Profile profile = Stop();
  ASSERT_GT(profile.dropped(), 100'000U);
  // The gaps after the children that are left are all that is known to be its own.
  const auto gaps_ns = static_cast<int64_t>(3 * profile.Scope("child").calls);
  EXPECT_EQ(profile.Scope("parent").sum_ns, now_ns);
  EXPECT_EQ(profile.Scope("parent").self_ns, gaps_ns);
  ASSERT_TRUE(profile.Save(dir_ / "a.stint").ok());
  ASSERT_TRUE(profile.Save(dir_ / "a.json").ok());
  for (const std::string name : {"a.stint", "a.json"})
    EXPECT_EQ(ReportOf(name)["scopes"].Named("parent")["self_ns"].integer, gaps_ns) << name;
}

}  // namespace
}  // namespace stint::test
