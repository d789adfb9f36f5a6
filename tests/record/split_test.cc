// --stint_by.

#include <stint/pass_profile.h>

#include "support/json.h"
#include "support/recording.h"

namespace stint::test {
namespace {

using Split = RecordingTest;
using CallsByValue = std::map<std::string, uint64_t>;

CallsByValue CallsOfEachValue(const Profile& profile, const std::string& key) {
  CallsByValue calls;
  for (const ScopeStats& row : profile.Scopes())
    calls[row.name + ' ' + (row.by.count(key) != 0 ? row.by.at(key) : "-")] += row.calls;
  return calls;
}

TEST_F(Split, EveryModeGivesARowForEachValue) {
  const std::vector<std::pair<Mode, std::string>> ways = {{Mode::kSummary, dir_ / "summary.stint"},
                                                          {Mode::kRingAndSummary, ""},
                                                          {Mode::kRing, ""},
                                                          {Mode::kTrace, ""},
                                                          {Mode::kTrace, dir_ / "trace.stint"},
                                                          {Mode::kTrace, dir_ / "trace.json"}};
  const CallsByValue expected = {
      {"request a", 2}, {"request b", 1}, {"query a", 2}, {"query b", 1}, {"idle -", 1}};
  for (const auto& [mode, output] : ways) {
    SCOPED_TRACE(std::to_string(static_cast<int>(mode)) + output);
    Options options = Injected(mode, output);
    options.by = "tenant,status";
    MustStart(options);
    int status = 0;
    for (const char* tenant : {"a", "b", "a"}) {
      RecordEvent request("request", {{"tenant", tenant}});
      Timed("query", InjectedNs(), InjectedNs() + 10);
      request.AddArgs({{"status", ++status}});
    }
    Timed("idle", InjectedNs(), InjectedNs() + 1);
    const Profile profile = Stop();
    EXPECT_EQ(CallsOfEachValue(profile, "tenant"), expected);
    EXPECT_EQ(CallsOfEachValue(profile, "status").at("request 3"), 1U);
    EXPECT_EQ(profile.Scope("query").total_ns, 30);
    EXPECT_THAT(profile.Report(), ::testing::ContainsRegex("Scope +tenant +status +Calls"));
  }
  EXPECT_EQ(CallsOfEachValue(Profile::Load(dir_ / "summary.stint"), "tenant"), expected);
}

TEST_F(Split, ADetachedScopeIsCountedUnderTheValueThatItGetsLater) {
  for (const Mode mode : {Mode::kSummary, Mode::kTrace}) {
    Options options = Injected(mode, mode == Mode::kTrace ? dir_ / "late.stint" : "");
    options.by = "status";
    MustStart(options);
    RecordEvent request("request");
    { STINT_SCOPE("parse"); }
    request.Detach();
    Helper().Do([&request] {
      request.AddArgs({{"status", 500}});
      request.End();
    });
    // Only a file can be read twice, to give the value to a scope that had ended.
    EXPECT_EQ(
        CallsOfEachValue(Stop(), "status"),
        (CallsByValue{{"request 500", 1}, {mode == Mode::kTrace ? "parse 500" : "parse -", 1}}));
  }
}

TEST_F(Split, APassHasTheArgumentsThatItWasGiven) {
  Options options = Injected(Mode::kSummary);
  options.by = "function";
  MustStart(options);
  {
    const ScopedPass optimise("optimise", {{"function", "main"}});
    const ScopedPass fold("fold");
  }
  PassProfile::EnterPassWith("fold", {{"function", "f"}});
  PassProfile::ExitPass();
  PassProfile::Current()->Clear();
  EXPECT_EQ(CallsOfEachValue(Stop(), "function"),
            (CallsByValue{{"optimise main", 1}, {"fold main", 1}, {"fold f", 1}}));
}

Json JsonReportOf(const Profile& profile) {
  ReportOptions options;
  options.format = ReportFormat::kJson;
  return Json::Parse(profile.Report(options));
}

TEST_F(Split, APassHasItsLine) {
  MustStart(Real(Mode::kSummary));
  const std::vector<Arg> list = {{"function", "f"}};
  const auto enter = &PassProfile::EnterPass;
  for (int round = 0; round < 3; ++round) {
    const ScopedPass plain(std::to_string(__LINE__));
    const ScopedPass braced(std::to_string(__LINE__), {{"function", "f"}});
    const ScopedPass listed(std::to_string(__LINE__), list);
    PassProfile::EnterPass(std::to_string(__LINE__));
    PassProfile::EnterPassWith(std::to_string(__LINE__), {{"function", "f"}, {"round", round}});
    PassProfile::EnterPassWith(std::to_string(__LINE__), {});
    enter(std::to_string(__LINE__));
    for (int open = 0; open < 4; ++open) PassProfile::ExitPass();
  }
  PassProfile::Current()->Clear();
  const Json report = JsonReportOf(Stop());
  EXPECT_EQ(report["scopes"].items.size(), 7U);
  for (const Json& row : report["scopes"].items) {
    EXPECT_EQ(row["calls"].integer, 3);
    ASSERT_EQ(row["locations"].items.size(), 1U);
    EXPECT_THAT(row["locations"].items[0].text,
                ::testing::EndsWith("split_test.cc:" + row["name"].text));
  }
}

TEST_F(Split, UnfinishedScopesHaveAllTheirArgumentsInEveryMode) {
  for (const Mode mode : {Mode::kSummary, Mode::kRingAndSummary, Mode::kRing, Mode::kTrace}) {
    for (const char* by : {"", "tenant"}) {
      SCOPED_TRACE(std::to_string(static_cast<int>(mode)) + by);
      Options options = Real(mode, dir_ / "open.stint");
      options.by = by;
      MustStart(options);
      RecordEvent outer("outer", {{"tenant", "a"}, {"id", 1}});
      RecordEvent upload("upload", {{"id", 2}});
      upload.Detach();
      Helper().Do([&upload] { upload.AddArgs({{"late", 3}}); });
      RecordEvent listed("listed", std::vector<Arg>{{"id", 4}});
      RecordEvent inner("first");
      for (int id = 0; id <= 20'000; ++id) {
        inner.End();
        inner = RecordEvent("inner", {{"id", id}});
        inner.AddArgs({{"more", id + 1}});
      }
      outer.AddArgs({{"id", 5}});
      Stop();
      const Json report = JsonReportOf(Profile::Load(dir_ / "open.stint"));
      const auto value = [&report](const char* scope, const char* key) {
        return report["unfinished"].Named(scope)["args"][key].integer;
      };
      EXPECT_EQ(report["unfinished"].Named("outer")["args"]["tenant"].text, "a");
      EXPECT_EQ(value("outer", "id"), 5);
      EXPECT_EQ(value("upload", "id"), 2);
      EXPECT_EQ(value("upload", "late"), 3);
      EXPECT_EQ(value("listed", "id"), 4);
      EXPECT_EQ(value("inner", "id"), 20'000);
      EXPECT_EQ(value("inner", "more"), 20'001);
      if (mode != Mode::kRing) continue;
      EXPECT_EQ(report["last_calls"].items.at(0)["args"]["id"].integer, 19'999);
    }
  }
}

TEST_F(Split, ArgumentsOfOpenScopesLeaveRoomForTheKeys) {
  Options options = Injected(Mode::kSummary);
  options.by = "tenant";
  MustStart(options);
  const std::string body(1000, 'x');
  std::vector<RecordEvent> requests;
  for (int count = 0; count < 100; ++count) {
    RecordEvent& request = requests.emplace_back("request");
    for (int key = 0; key < 100; ++key) request.AddArgs({{std::to_string(key), body}});
    request.AddArgs({{"tenant", "a"}});
    request.Detach();
  }
  requests.clear();
  const Profile profile = Stop();
  EXPECT_EQ(CallsOfEachValue(profile, "tenant"), (CallsByValue{{"request a", 100}}));
  EXPECT_THAT(profile.Report(), ::testing::Not(::testing::HasSubstr("Incomplete")));
}

}  // namespace
}  // namespace stint::test
