// Arguments, from the call to whatever reads them.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "support/json.h"
#include "support/pretended_cores.h"
#include "support/recording.h"
#include "support/scripted_counter.h"
#include "support/shell.h"

namespace stint::test {
namespace {

using ArgMap = std::map<std::string, ArgValue>;

class ScopeArguments : public RecordingTest {
 protected:
  // In memory, and then in a file, which each have their own way to a reader.
  template <typename Record, typename Check>
  void InRingAndFile(Record record, Check check) {
    for (const Mode mode : {Mode::kRing, Mode::kTrace}) {
      At(0);
      MustStart(Injected(mode, mode == Mode::kTrace ? dir_ / "run.stint" : ""));
      record();
      const Profile profile = Stop();
      EXPECT_FALSE(profile.incomplete());
      check(profile);
    }
  }

  static std::string TextOf(int64_t i) {
    std::string text;
    for (int64_t each = 0; each < i % 300; ++each) text += static_cast<char>('a' + (i + each) % 26);
    return text;
  }
};

TEST_F(ScopeArguments, OfEveryTypeAndSizeKeepTheirValuesOverManyChunks) {
  constexpr int64_t kCalls = 3000;
  constexpr uint64_t kMost = std::numeric_limits<uint64_t>::max();
  const auto record = [] {
    for (int64_t i = 0; i < kCalls; ++i) {
      At(10 * i);
      RecordEvent outer("outer", {{"i", -i}, {"text", TextOf(i)}, {"big", kMost - i}});
      RecordInstantEvent("mark", {{"half", 0.5 * static_cast<double>(i)}, {"odd", i % 2 == 1}});
      PushEvent("pushed", {{"i", i}});
      At(10 * i + 3);
      PopEvent();
      outer.AddArgs({{"i", i}, {"status", 200}});
      At(10 * i + 7);
    }
  };
  InRingAndFile(record, [](const Profile& profile) {
    ASSERT_EQ(profile.Spans().size(), 3U * kCalls);
    for (const Span& span : profile.Spans()) {
      const int64_t i = span.begin_ns / 10;
      const std::map<std::string, ArgMap> expected = {
          {"outer", {{"i", i}, {"text", TextOf(i)}, {"big", kMost - i}, {"status", int64_t{200}}}},
          {"mark", {{"half", 0.5 * static_cast<double>(i)}, {"odd", i % 2 == 1}}},
          {"pushed", {{"i", i}}}};
      ASSERT_EQ(span.args, expected.at(span.name)) << span.name << i;
      ASSERT_EQ(span.instant, span.name == "mark");
    }
    EXPECT_EQ(profile.Scope("outer").self_ns, 4 * kCalls);
  });
}

// A file numbers the names and the lists of keys anew in each block, with one byte or more.
TEST_F(ScopeArguments, KeepTheirKeysAndTypesAmongManyListsOfTheLongestKind) {
  constexpr int64_t kCalls = 4000;
  constexpr int64_t kNames = 300;
  const auto values_of = [](int64_t i) {
    ArgMap values;
    for (int64_t key = 0; key < static_cast<int64_t>(detail::kMaxValues); ++key) {
      const std::array<ArgValue, 3> choices = {i - key, 0.25 * static_cast<double>(i + key),
                                               TextOf((i + key) % 20)};
      values[std::to_string(key * kNames + i % kNames)] = choices.at((i % kNames + key) % 3);
    }
    return values;
  };
  const auto record = [&values_of] {
    for (int64_t i = 0; i < kCalls; ++i) {
      const ArgMap values = values_of(i);
      std::vector<Arg> args;
      for (const auto& entry : values)
        std::visit([&](const auto& value) { args.emplace_back(entry.first, value); }, entry.second);
      At(10 * i);
      const RecordEvent scope(std::to_string(i % kNames), args);
      At(10 * i + 3);
    }
  };
  InRingAndFile(record, [&values_of](const Profile& profile) {
    ASSERT_EQ(profile.Spans().size(), static_cast<size_t>(kCalls));
    for (const Span& span : profile.Spans()) {
      ASSERT_EQ(span.name, std::to_string(span.begin_ns / 10 % kNames));
      ASSERT_EQ(span.args, values_of(span.begin_ns / 10));
    }
  });
}

TEST_F(ScopeArguments, ThatTheInlineCodeCannotTakeAreKeptToo) {
  const std::string long_key(100, 'k');
  const std::string odd_key("a\0b", 3);
  const std::string long_text(3000, 't');
  const auto record = [&] {
    for (int round = 0; round < 2; ++round) {
      {
        STINT_SCOPE("long key", {{"x" + long_key, 1}});
      }
      { STINT_SCOPE("other long key", {{"y" + long_key, 1}}); }
      { STINT_SCOPE("odd key", {{odd_key, 1}}); }
      { STINT_SCOPE("long text", {{"text", long_text}}); }
      const std::vector<Arg> list = {{"a", 1}, {"b", "two"}};
      { STINT_SCOPE("vector", list); }
      { STINT_SCOPE("vector", {list.data(), list.size()}); }
      RecordInstantEvent("vector", {list});
    }
    // More than the table takes.
    for (int i = 0; i < 5000; ++i) STINT_SCOPE("made up", {{std::to_string(i), i}});
  };
  InRingAndFile(record, [&](const Profile& profile) {
    const ArgValue one = int64_t{1};
    EXPECT_EQ(profile.Spans("long key").at(1)->args, (ArgMap{{"x" + long_key, one}}));
    EXPECT_EQ(profile.Spans("other long key").at(1)->args, (ArgMap{{"y" + long_key, one}}));
    EXPECT_EQ(profile.Spans("odd key").at(1)->args, (ArgMap{{odd_key, one}}));
    EXPECT_EQ(profile.Spans("long text").at(1)->args, (ArgMap{{"text", long_text}}));
    EXPECT_EQ(profile.Scope("vector").calls, 6U);
    for (const Span* span : profile.Spans("vector"))
      EXPECT_EQ(span->args, (ArgMap{{"a", one}, {"b", std::string("two")}}));
    int64_t i = 0;
    for (const Span* span : profile.Spans("made up")) {
      ASSERT_EQ(span->args, (ArgMap{{std::to_string(i), i}}));
      ++i;
    }
    EXPECT_EQ(i, 5000);
  });
}

TEST_F(ScopeArguments, AreWrittenBeforeTheClockIsRead) {
  static std::string text;
  static thread_local bool is_caller = false;
  Options options = Injected(Mode::kRing);
  options.clock = [] {
    if (is_caller) text[0] = '!';
    return InjectedNs();
  };
  MustStart(options);
  is_caller = true;
  scripted_reads = 0;
  for (int round = 0; round < 3; ++round) {
    text = "before";
    { STINT_SCOPE("scope", {{"text", text}}); }
    text = "before";
    RecordInstantEvent("mark", {{"text", text}});
  }
  is_caller = false;
  // The library takes the first begin and the first instant.
  EXPECT_EQ(scripted_reads, ::testing::internal::GetArgvs().back() == "--inline" ? 7U : 0U);
  const Profile profile = Stop();
  ASSERT_EQ(profile.Spans().size(), 6U);
  for (const Span& span : profile.Spans())
    EXPECT_EQ(span.args, (ArgMap{{"text", std::string("before")}}));
}

TEST_F(ScopeArguments, OfOpenScopesOutliveARing) {
  Options options = Injected(Mode::kRing);
  options.memory_mb = 1;
  MustStart(options);
  for (const int64_t calls : {1, 100'000}) {
    RecordEvent outer("outer", {{"calls", calls}, {"state", "new"}});
    RecordEvent detached("detached", {{"calls", calls}});
    detached.Detach();
    outer.AddArgs({{"state", "running"}});
    for (int64_t i = 0; i < calls; ++i) STINT_SCOPE("child", {{"i", i}});
  }
  const Profile profile = Stop();
  const ArgValue calls = int64_t{100'000};
  EXPECT_EQ(Only(profile, "outer").args,
            (ArgMap{{"calls", calls}, {"state", std::string("running")}}));
  EXPECT_EQ(Only(profile, "detached").args, (ArgMap{{"calls", calls}}));
  EXPECT_EQ(Accounted(profile), 100'005U);
  EXPECT_FALSE(profile.incomplete());
}

TEST_F(ScopeArguments, AddedAfterDetachingArriveWhicheverThreadIsReadFirst) {
  const auto record = [] {
    std::array<Helper, 3> threads;
    for (Helper& thread : threads) thread.Do([] { Timed("first", 0, 0); });
    std::array<size_t, 3> order = {0, 1, 2};
    do {
      std::optional<RecordEvent> scope;
      threads[order[0]].Do([&] {
        scope = RecordEvent("request", {{"id", 7}, {"status", "new"}});
        scope->Detach();
        scope->AddArgs({{"status", "queued"}, {"queue", 2}});
      });
      threads[order[1]].Do([&] { scope->AddArgs({{"status", "done"}}); });
      threads[order[2]].Do([&] { scope.reset(); });
    } while (std::next_permutation(order.begin(), order.end()));
  };
  InRingAndFile(record, [this](const Profile& profile) {
    ASSERT_TRUE(profile.Save(dir_ / "copy.stint").ok());
    for (const Profile& each : {profile, Profile::Load(dir_ / "copy.stint")}) {
      EXPECT_EQ(each.Scope("request").calls, 6U);
      for (const Span* span : each.Spans("request")) {
        EXPECT_EQ(
            span->args,
            (ArgMap{{"id", int64_t{7}}, {"queue", int64_t{2}}, {"status", std::string("done")}}));
      }
    }
  });
}

TEST_F(ScopeArguments, AScopeKnowsItsLineInEveryMode) {
  const auto at = [](int line) { return __FILE__ ":" + std::to_string(line); };
  for (const Mode mode : {Mode::kRing, Mode::kTrace, Mode::kSummary}) {
    MustStart(Injected(mode, dir_ / "run.stint"));
    const int line = __LINE__;
    for (int round = 0; round < 3; ++round) {
      STINT_SCOPE("twice");
      const RecordEvent again("twice", {{"round", round}});
      RecordInstantEvent("mark");
      PushEvent(std::string(100, 'n'));
      PopEvent();
      const auto made = std::make_unique<RecordEvent>("made by the standard library");
    }
    Stop();
    ReportOptions options;
    options.format = ReportFormat::kJson;
    const Json report = Json::Parse(Profile::Load(dir_ / "run.stint").Report(options));
    const Json& scopes = report["scopes"];
    const auto lines_of = [&scopes](const std::string& name) {
      std::set<std::string> lines;
      for (const Json& each : scopes.Named(name)["locations"].items) lines.insert(each.text);
      return lines;
    };
    EXPECT_EQ(scopes.Named("twice")["calls"].integer, 6);
    EXPECT_EQ(lines_of("twice"), (std::set{at(line + 2), at(line + 3)}));
    EXPECT_EQ(lines_of("mark"), std::set{at(line + 4)});
    EXPECT_EQ(lines_of(std::string(100, 'n')), std::set{at(line + 5)});
    EXPECT_FALSE(scopes.Named("made by the standard library").Has("locations"));
  }
}

bool HasThreadNamed(const std::string& name) {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    if (ReadFile(task.path() / "comm") == name + "\n") return true;
  }
  return false;
}

TEST_F(ScopeArguments, AreTheSameWhenSeveralCollectorsShareABacklog) {
  static std::atomic<bool> holds_collector{false};
  static std::atomic<bool> is_held{false};
  static thread_local bool is_caller = false;
  Options options = Injected(Mode::kTrace, dir_ / "run.stint");
  options.memory_mb = 4;
  options.clock = [] {
    while (!is_caller && holds_collector) {
      is_held = true;
      std::this_thread::yield();
    }
    return InjectedNs();
  };
  is_caller = true;
  PretendCores(6);
  MustStart(options);
  holds_collector = true;
  while (!is_held) std::this_thread::yield();

  constexpr int64_t kCalls = 60'000;
  for (int64_t i = 0; i < kCalls; ++i) {
    At(10 * i);
    STINT_SCOPE("outer", {{"i", i}, {"tenant", TextOf(i % 7)}, {"user", std::to_string(i % 900)}});
    Timed("inner", 10 * i + 1, 10 * i + 1 + i % 8);
    At(10 * i + 9);
  }
  holds_collector = false;
  Snapshot();
  for (int tries = 0; tries < 5000 && !HasThreadNamed("stint-packer"); ++tries) usleep(1000);
  EXPECT_TRUE(HasThreadNamed("stint-packer"));
  const Profile profile = Stop();
  PretendCores(0);
  EXPECT_EQ(profile.Scope("inner").total_ns, kCalls / 8 * 28);
  EXPECT_EQ(profile.Scope("outer").self_ns, 9 * kCalls - kCalls / 8 * 28);
  ASSERT_EQ(profile.Scope("outer").calls, uint64_t{kCalls});
  for (const Span* span : profile.Spans("outer")) {
    const int64_t i = span->begin_ns / 10;
    ASSERT_EQ(span->args,
              (ArgMap{{"i", i}, {"tenant", TextOf(i % 7)}, {"user", std::to_string(i % 900)}}));
  }
}

TEST_F(ScopeArguments, ATextIsFoundThoughItsFirstUseWasPassedOver) {
  MustStart(Injected(Mode::kTrace, dir_ / "run.stint"));
  for (int64_t i = 0; i < 3000; ++i) {
    const std::string text = "text " + std::to_string(i);
    STINT_SCOPE("outer", {{"unread", text}, {"again", text}});
    STINT_SCOPE("inner", {{"tenant", text}});
  }
  Stop();
  const Result report =
      Shell(dir_, "stint report run.stint --where 'tenant=text 2500' --format json");
  const Json scopes = Json::Parse(report.out)["scopes"];
  EXPECT_EQ(scopes.Named("inner")["calls"].integer, 1);
}

}  // namespace
}  // namespace stint::test
