// Waits and samples, from scripted records to calls, files, reports and stacks.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "render/report.h"
#include "render/stacks/stack_exports.h"
#include "support/script.h"
#include "trace/model/request.h"

namespace stint::test {
namespace {

constexpr int64_t kStateMs = 1'000'000;

// "request" lasts 10 ms. It computes for 4, and then waits for a lock in "look up".
void PlayWaitAndSamples(Stage& stage) {
  const Site& module = stage.SiteOf("ab12 /opt/app");
  const auto sample = [&](int64_t time_ns, const std::vector<std::string>& scopes,
                          uint64_t address) {
    StackSample taken{time_ns, {kStateMs, {}, {{&module, address}, {&module, 0x10}}}};
    for (const std::string& name : scopes)
      taken.stack.scopes.push_back({&stage.SiteOf(name), false});
    stage.stream.AddSample(*stage.track, taken);
  };
  stage.Begin("request", 0);
  stage.Call("tiny", 1000, 101'000);
  sample(50'000, {"request", "tiny"}, 0x30);
  sample(2 * kStateMs, {"request"}, 0x20);
  sample(3 * kStateMs, {"request"}, 0x20);
  stage.stream.AddReading(*stage.track, {4 * kStateMs, 4 * kStateMs, {}, {}});
  stage.Begin("look up", 4 * kStateMs);
  stage.stream.AddReading(*stage.track, {10 * kStateMs,
                                         6 * kStateMs,
                                         {0, kStateMs, 5 * kStateMs},
                                         {WaitKind::kLock, &stage.SiteOf("reload")}});
  stage.End(10 * kStateMs);
  stage.End(10 * kStateMs);
}

class StatesByCall final : public Sink {
 public:
  void OnEnd(const ScopeEnd& end) override {
    if (end.states() == nullptr) return;
    std::string& text = calls[std::string(end.scope.site->name)];
    for (const auto& [wait, ns] : end.states()->waits) {
      text += std::string(WaitKindName(wait.kind)) + " in " + std::string(wait.holder->name) + " " +
              std::to_string(ns / kStateMs) + ";";
    }
    for (const auto& [code, ns, is_own] : end.states()->samples) {
      text += FunctionName(code.module->name, code.address) + (is_own ? " own " : " ") +
              std::to_string(ns / kStateMs) + ";";
    }
  }

  std::map<std::string, std::string> calls;
};

TEST(WaitsAndSamples, AreGivenWithEachCallThatTheyFellIn) {
  StatesByCall sink;
  Bytes(Encode(Script(PlayWaitAndSamples))).Replay(sink);
  EXPECT_EQ(sink.calls, (std::map<std::string, std::string>{
                            {"look up", "lock in reload 5;"},
                            {"request", "lock in reload 5;app+0x30 1;app+0x20 own 2;"}}));
}

TEST(WaitsAndSamples, AreReportedFromEventsAndFromAStoredSummary) {
  const Script events(PlayWaitAndSamples);
  for (const std::string& bytes : {Encode(events), Encode(Summarized(events))}) {
    const Summary summary = Summarized(Bytes(bytes));
    ReportOptions options;
    options.view = ReportView::kWaits;
    EXPECT_EQ(RenderCsv(summary, options),
              "scope,kind,holder,waits,blocked_ns,incomplete,dropped\n"
              "look up,lock,reload,1,5000000,false,0\n");
    options.view = ReportView::kFunctions;
    EXPECT_EQ(RenderCsv(summary, options),
              "scope,function,sampled_ns,incomplete,dropped\n"
              "request,app+0x20,2000000,false,0\n"
              "tiny,app+0x30,1000000,false,0\n");
  }
}

TEST(WaitsAndSamples, BreakSelfTimeDownAndAddNothingToIt) {
  StringOutput output;
  WriteFoldedStacks(Script(PlayWaitAndSamples), output);
  EXPECT_EQ(output.text(),
            "request 1900000\n"
            "request;look up 6000000\n"
            "request;tiny 0\n"
            "request;app+0x10;app+0x20 2000000\n"
            "request;tiny;app+0x10;app+0x30 100000\n");
}

TEST(WaitsAndSamples, OfWorkOnARequestAreUnderThatRequest) {
  const Script script([](Stage& stage) {
    const Site& work = stage.SiteOf("working on search", TracerEventType::Request, kWorkRole);
    const Site& parse = stage.SiteOf("parse");
    stage.Begin(stage.SiteOf("search", TracerEventType::Request), 0);
    stage.stream.Detach(*stage.track, 0, 0, 1);
    stage.Begin(work, 0);
    stage.Begin(parse, 0);
    stage.stream.AddSample(
        *stage.track, {5, {30, {{&work, false}, {&parse, false}}, {{&stage.SiteOf(" /app"), 16}}}});
    stage.End(100);
    stage.End(100);
    stage.stream.EndDetached(1, 100, Outcome::kFinished);
  });
  StringOutput output;
  WriteFoldedStacks(script, output);
  EXPECT_EQ(output.text(), "search 0\nsearch;parse 70\nsearch;parse;app+0x10 30\n");
}

TEST(WaitsAndSamples, KeepTheirSumInBoundedMemory) {
  constexpr size_t kRoom = 64 << 10;
  WaitAndSampleTotals totals(kRoom);
  const Site scope{"scope"};
  const Site module{" /opt/app"};
  for (uint64_t address = 0; address < 10'000; ++address)
    totals.Add(SampleTotals{3, {{&scope, false}}, {{&module, address}, {&module, 1}}});
  int64_t sum_ns = 0;
  totals.ForEachStack([&sum_ns](const SampleTotals& stack) { sum_ns += stack.ns; });
  EXPECT_EQ(sum_ns, 30'000);
  EXPECT_LE(totals.bytes(), kRoom);
}

}  // namespace
}  // namespace stint::test
