#include <fmt/format.h>

#include "analysis/why/slow_calls.h"
#include "render/why/why_report.h"
#include "support/json.h"
#include "support/process_test.h"
#include "support/script.h"

namespace stint::test::loop_stalls {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Type = TracerEventType;

constexpr int64_t kMs = 1'000'000;
const std::string kWait = "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__";
const std::string kNoFetch =
    " [not for the making of the batch, but for a worker to start or hand it over] ";

// `more` plays the start of each step, and returns how long that took. The model takes 10 ms.
Script Loop(const std::function<int64_t(Stage&, int step, int64_t now_ns)>& more) {
  return Script([more](Stage& stage) {
    int64_t now_ns = 0;
    for (int step = 0; step < 20; ++step) {
      stage.Begin(stage.SiteOf("ProfilerStep", Type::ProfileStep), now_ns);
      now_ns += more(stage, step, now_ns);
      stage.Call("Optimizer.step#SGD.step", now_ns, now_ns + 10 * kMs);
      now_ns += 10 * kMs;
      stage.End(now_ns);
    }
  });
}

Script LoopThatAlwaysWaits() {
  return Loop([](Stage& stage, int /*step*/, int64_t now_ns) {
    stage.Call(kWait, now_ns, now_ns + 30 * kMs);
    return 30 * kMs;
  });
}

// In every period, one fetch in which the function spends its time in a library.
Script Worker(const std::string& name, const std::string& function, int64_t from_ms, int64_t to_ms,
              int64_t period_ms = 40) {
  return Script([=](Stage& stage) {
    stage.track = &stage.stream.AddThread({2, 43, name});
    for (int64_t ms = 0; ms < 800; ms += period_ms) {
      const int64_t from_ns = (ms + from_ms) * kMs;
      const int64_t to_ns = (ms + to_ms) * kMs;
      stage.Begin("DataLoader.fetch", from_ns);
      stage.Begin(stage.SiteOf("Images.__getitem__", Type::PythonUserDefined), from_ns);
      stage.Begin(stage.SiteOf(function, Type::PythonUserDefined), from_ns);
      stage.Call(stage.SiteOf("Image.resize", Type::PythonOp), from_ns, to_ns);
      for (int open = 0; open < 3; ++open) stage.End(to_ns);
    }
  });
}

Diagnosis DiagnosisOf(const std::vector<Script>& scripts) {
  std::vector<NamedSource> sources;
  sources.reserve(scripts.size());
  for (const Script& script : scripts) sources.push_back({&script, "a recording"});
  return ExplainSlowCalls(sources, std::nullopt);
}

std::vector<std::string> FindingsOn(const std::string& subject,
                                    const std::vector<Script>& scripts) {
  std::vector<std::string> lines;
  for (const Explanation& explanation : DiagnosisOf(scripts).explanations) {
    if (explanation.subject != subject) continue;
    for (const Finding& finding : explanation.findings) {
      lines.push_back(fmt::format("{} in {} [{}] {}ms", CauseName(finding.cause), finding.where,
                                  finding.detail, finding.ns / kMs));
    }
  }
  return lines;
}

TEST(LoopStalls, AWaitInEveryStepIsFollowedIntoTheWorkerThatWasSlow) {
  EXPECT_THAT(
      FindingsOn("training loop", {LoopThatAlwaysWaits(), Worker("worker 0", "augment", 0, 28),
                                   Worker("worker 1", "decode", 27, 29)}),
      ElementsAre("compute in augment [in worker 0, while the loop waited] 560ms",
                  "compute in " + kWait + kNoFetch + "40ms"));
}

TEST(LoopStalls, AWorkerThatOnlyPassedThroughTheSlowScopeIsNotCounted) {
  const auto first_finding = [](int64_t second_ms) {
    return FindingsOn("training loop",
                      {LoopThatAlwaysWaits(), Worker("worker 0", "augment", 0, 30, 80),
                       Worker("worker 1", "augment", 40, 40 + second_ms, 80)})
        .at(0);
  };
  EXPECT_EQ(first_finding(1), "compute in augment [in worker 0, while the loop waited] 310ms");
  EXPECT_EQ(first_finding(20),
            "compute in augment [in 2 DataLoader workers, while the loop waited] 500ms");
}

TEST(LoopStalls, AWorkerThatIsSlowWhileNobodyWaitsIsNotBlamed) {
  EXPECT_THAT(
      FindingsOn("training loop", {LoopThatAlwaysWaits(), Worker("worker 0", "augment", 31, 39)}),
      ElementsAre("compute in " + kWait + kNoFetch + "600ms"));
}

TEST(LoopStalls, AWorkerThatHandsABatchOverWhileItMakesTheNextIsBlamed) {
  const Script loop = Loop([](Stage& stage, int /*step*/, int64_t now_ns) {
    StateTimes times;
    times.blocked_ns = 25 * kMs;
    stage.Begin(kWait, now_ns);
    stage.stream.AddReading(*stage.track, {now_ns + 30 * kMs, 30 * kMs, times, {WaitKind::kIo}});
    stage.End(now_ns + 30 * kMs);
    return 30 * kMs;
  });
  EXPECT_THAT(FindingsOn("training loop", {loop, Worker("worker 0", "augment", 0, 39)}),
              ElementsAre("compute in augment [in worker 0, while the loop waited] 500ms",
                          "compute in " + kWait + kNoFetch + "100ms"));
}

TEST(LoopStalls, ACollectionsTimeWithoutACoreIsToldApart) {
  const Script loop = Loop([](Stage& stage, int step, int64_t now_ns) -> int64_t {
    if (step != 7) return 0;
    StateTimes times;
    times.runnable_ns = 60 * kMs;
    stage.Begin(stage.SiteOf("gc generation 2", Type::PythonOp), now_ns);
    stage.stream.AddReading(*stage.track, {now_ns + 100 * kMs, 100 * kMs, times, {}});
    stage.End(now_ns + 100 * kMs);
    return 100 * kMs;
  });
  EXPECT_THAT(FindingsOn("training loop", {loop}),
              ElementsAre("no_cpu in gc generation 2 [] 60ms", "gc in gc generation 2 [] 40ms"));
}

TEST(LoopStalls, WithoutTheWorkersRecordingsItAsksForThem) {
  EXPECT_THAT(DiagnosisOf({LoopThatAlwaysWaits()}).notices, Contains(HasSubstr("its workers")));
}

TEST(LoopStalls, ACollectionInACheckpointCountsOnce) {
  const Script loop = Loop([](Stage& stage, int step, int64_t now_ns) -> int64_t {
    if (step != 7) return 0;
    stage.Begin("checkpoint (torch.save)", now_ns);
    stage.Call(stage.SiteOf("gc generation 2", Type::PythonOp), now_ns, now_ns + 40 * kMs);
    stage.End(now_ns + 100 * kMs);
    return 100 * kMs;
  });
  const auto both =
      ElementsAre("compute in checkpoint (torch.save) [] 60ms", "gc in gc generation 2 [] 40ms");
  EXPECT_THAT(FindingsOn("training loop", {loop}), both);
  EXPECT_THAT(FindingsOn("ProfilerStep", {loop}), both);
}

TEST(LoopStalls, WaitsForTheGilInEveryStepAreNamed) {
  const Script loop([](Stage& stage) {
    StateTimes times;
    times.blocked_ns = 5 * kMs;
    for (int64_t now_ns = 0; now_ns < 200 * kMs; now_ns += 10 * kMs) {
      stage.Begin(stage.SiteOf("ProfilerStep", Type::ProfileStep), now_ns);
      stage.Call("Optimizer.step#SGD.step", now_ns, now_ns);
      stage.stream.AddReading(*stage.track, {now_ns + 10 * kMs, 10 * kMs, times, {WaitKind::kGil}});
      stage.End(now_ns + 10 * kMs);
    }
  });
  EXPECT_THAT(FindingsOn("training loop", {loop}), ElementsAre("gil in ProfilerStep [] 100ms"));
}

TEST(LoopStalls, AStallKeepsItsOwnCauseAndTheLostCoreIsAFindingBesideIt) {
  const Script loop = Loop([](Stage& stage, int step, int64_t now_ns) -> int64_t {
    if (step != 7) return 0;
    StateTimes times;
    times.runnable_ns = 160 * kMs;
    stage.Begin("checkpoint (torch.save)", now_ns);
    stage.stream.AddReading(*stage.track, {now_ns + 240 * kMs, 240 * kMs, times, {}});
    stage.End(now_ns + 240 * kMs);
    return 240 * kMs;
  });
  EXPECT_THAT(FindingsOn("training loop", {loop}),
              ElementsAre("no_cpu in checkpoint (torch.save) [] 160ms",
                          "compute in checkpoint (torch.save) [] 80ms"));
}

TEST(LoopStalls, TimeBetweenStepsIsNotCalledTheirs) {
  const Script loop([](Stage& stage) {
    for (const int64_t now_ns : {int64_t{0}, 500 * kMs}) {
      stage.Begin(stage.SiteOf("ProfilerStep", Type::ProfileStep), now_ns);
      stage.Call("Optimizer.step#SGD.step", now_ns, now_ns + 100 * kMs);
      stage.End(now_ns + 100 * kMs);
      stage.Call("checkpoint (torch.save)", now_ns + 100 * kMs, now_ns + 300 * kMs);
    }
  });
  const Explanation explanation = DiagnosisOf({loop}).explanations.at(0);
  EXPECT_EQ(explanation.headline,
            "2 steps took 200ms, and the time outside them 600ms. Of those 800ms, 400ms went to "
            "other things than the model:");
  EXPECT_EQ(CostOf(explanation, explanation.findings.at(0)), "200ms a step, 50.0% of the loop");
}

TEST(LoopStalls, JsonHasTheFindingsInTheOrderOfTheText) {
  Diagnosis diagnosis;
  for (const int64_t ns : {1, 2}) {
    Explanation& explanation = diagnosis.explanations.emplace_back();
    explanation.ns = explanation.findings.emplace_back().ns = ns;
  }
  EXPECT_EQ(Json::Parse(DiagnosisAsJson(diagnosis, {}))["findings"].items.at(0)["ns"].integer, 1);
}

TEST(LoopStalls, AHealthyLoopHasNoFindings) {
  const Script loop = Loop([](Stage& stage, int /*step*/, int64_t now_ns) {
    stage.Call(kWait, now_ns, now_ns + kMs / 10);
    return kMs / 10;
  });
  EXPECT_THAT(DiagnosisOf({loop}).explanations, IsEmpty());
}

}  // namespace
}  // namespace stint::test::loop_stalls
