// --stint_by.

#include <stint/pass_profile.h>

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
  PassProfile::EnterPass("fold", {{"function", "f"}});
  PassProfile::ExitPass();
  PassProfile::Current()->Clear();
  EXPECT_EQ(CallsOfEachValue(Stop(), "function"),
            (CallsByValue{{"optimise main", 1}, {"fold main", 1}, {"fold f", 1}}));
}

}  // namespace
}  // namespace stint::test
