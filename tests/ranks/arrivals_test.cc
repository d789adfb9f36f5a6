// Who waited for whom at a job's collectives, and what `stint why` makes of it.

#include <array>

#include "analysis/ranks/arrival_table.h"
#include "analysis/ranks/straggler.h"
#include "ranks/scripted_rank.h"
#include "support/process_test.h"

namespace stint::test {
namespace {

// Ranks that load for 20 ms, compute for 70 ms, and then all-reduce, which takes 10 ms once the
// last one is there.
struct LockstepJob {
  using Delay = std::function<int64_t(uint32_t rank, int step)>;

  ScriptedRank Rank(uint32_t rank) const {
    ScriptedRank scripted(rank, ranks,
                          [job = *this, rank](Stage& stage) { job.Play(rank, stage); });
    scripted.info.traces_devices = is_on_device;
    return scripted;
  }

  void Play(uint32_t rank, Stage& stage) const {
    int64_t ns = clock_ns(rank, 0);
    for (int step = 0; step < steps; ++step) {
      int64_t latest_ns = 0;
      for (uint32_t other = 0; other < ranks; ++other)
        latest_ns = std::max(latest_ns, load_ns(other, step) + compute_ns(other, step));
      const int64_t end_ns = ns + 100 * kMs + latest_ns;
      if (step >= first_kept(rank, 0)) PlayStep(rank, step, ns, end_ns, stage);
      if (step + 1 == first_kept(rank, 0)) {
        stage.ending.tally.dropped = stage.ending.tally.overwritten = 1000;
        stage.ending.tally.overwritten_ns = static_cast<uint64_t>(end_ns);
      }
      ns = end_ns;
    }
  }

  void PlayStep(uint32_t rank, int step, int64_t ns, int64_t end_ns, Stage& stage) const {
    const int64_t loaded_ns = ns + 20 * kMs + load_ns(rank, step);
    const int64_t computed_ns = loaded_ns + 70 * kMs + compute_ns(rank, step);
    stage.Begin(stage.SiteOf("step", step_type), ns);
    stage.Call("load", ns, loaded_ns);
    if (is_on_device) {
      const uint64_t id = 2 * static_cast<uint64_t>(step) + 1;
      LaunchKernel(stage, "gemm", loaded_ns, computed_ns - loaded_ns - 50, id);
      LaunchKernel(stage, "ncclDevKernel_AllReduce", computed_ns - 50, end_ns - computed_ns,
                   id + 1);
    } else {
      stage.Call("compute", loaded_ns, computed_ns);
      stage.Begin("allreduce", computed_ns);
      stage.Call("MPI_Allreduce", computed_ns, end_ns);
      stage.End(end_ns);
    }
    stage.End(end_ns);
  }

  static Delay OnRank(uint32_t late, int64_t ns) {
    return [=](uint32_t rank, int /*step*/) { return rank == late ? ns : 0; };
  }

  uint32_t ranks = 4;
  int steps = 10;
  bool is_on_device = false;
  TracerEventType step_type = TracerEventType::ProfileStep;
  Delay load_ns = OnRank(0, 0);
  Delay compute_ns = OnRank(0, 0);
  Delay clock_ns = OnRank(0, 0);    // How far ahead its clock is.
  Delay first_kept = OnRank(0, 0);  // The steps before it were overwritten.
};

Arrivals ArrivalsOf(uint32_t ranks, const std::function<ScriptedRank(uint32_t)>& make,
                    size_t most_steps = 1000) {
  ArrivalTable table;
  for (uint32_t rank = 0; rank < ranks; ++rank) {
    RankTimelineReader reader;
    make(rank).Replay(reader);
    table.Add(rank, reader.Take(most_steps));
  }
  return table.Finish([&make](uint32_t rank, Sink& sink) { make(rank).Replay(sink); });
}

Arrivals ArrivalsOf(const LockstepJob& job, size_t most_steps = 1000) {
  return ArrivalsOf(
      job.ranks, [&job](uint32_t rank) { return job.Rank(rank); }, most_steps);
}

std::vector<uint32_t> StragglersIn(const Arrivals& arrivals) {
  std::vector<uint32_t> ranks;
  for (const Arrivals::Rank& rank : arrivals.ranks) {
    if (rank.is_straggler) ranks.push_back(rank.rank);
  }
  return ranks;
}

// Up to `most_ns`, and the same each time that it is asked.
LockstepJob::Delay NoiseOf(int64_t most_ns, uint32_t seed) {
  return [=](uint32_t rank, int step) {
    uint64_t bits = (uint64_t{seed} << 40 | uint64_t{rank} << 20) + static_cast<uint64_t>(step) + 1;
    for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15;
    return static_cast<int64_t>(bits >> 24) % most_ns;
  };
}

TEST(Arrivals, SplitEachCollectiveIntoWaitingAndTransferAndSayWhatTheLastRankDid) {
  LockstepJob job;
  job.steps = 3;
  job.load_ns = [](uint32_t rank, int step) { return rank == 1 && step == 0 ? 40 * kMs : 0; };
  job.compute_ns = [](uint32_t rank, int step) { return rank == 3 && step == 2 ? 8 * kMs : 0; };
  const Arrivals arrivals = ArrivalsOf(job);

  ASSERT_EQ(arrivals.collectives.size(), 1U);
  const Arrivals::Collective& calls = arrivals.collectives[0];
  EXPECT_EQ(std::tuple(calls.name, calls.ranks, calls.calls, calls.last_rank),
            std::tuple("MPI_Allreduce", 4U, 3U, 1U));
  EXPECT_EQ(calls.wait_ns, 36 * kMs);
  EXPECT_EQ(calls.transfer_ns, 30 * kMs);

  ASSERT_EQ(arrivals.steps.size(), 3U);
  const auto figures = [&](size_t index) {
    const Arrivals::Step& step = arrivals.steps[index];
    return std::tuple(step.number, step.ns / kMs, step.wait_ns / kMs, step.transfer_ns / kMs,
                      step.last_rank.value_or(99), step.late_ns / kMs, step.detour.name,
                      step.detour.own_ns / kMs, step.detour.other_ns / kMs);
  };
  EXPECT_EQ(figures(0), std::tuple(1U, 140, 30, 10, 1U, 40, "load", 60, 20));
  EXPECT_EQ(figures(1), std::tuple(2U, 100, 0, 10, 99U, 0, "", 0, 0));
  EXPECT_EQ(figures(2), std::tuple(3U, 108, 6, 10, 3U, 8, "compute", 78, 70));
  EXPECT_EQ(arrivals.ranks.at(1).communicating_ns, (std::vector{10 * kMs, 10 * kMs, 18 * kMs}));
  EXPECT_EQ(arrivals.ranks[0].wait_ns, 48 * kMs);
  EXPECT_EQ(arrivals.ranks[1].wait_ns, 8 * kMs);
  EXPECT_THAT(StragglersIn(arrivals), ::testing::IsEmpty());
}

TEST(Arrivals, TellASlowDeviceFromASlowHost) {
  LockstepJob job;
  job.is_on_device = true;
  job.compute_ns = LockstepJob::OnRank(2, 15 * kMs);
  Detour detour = ArrivalsOf(job).ranks.at(2).detour;
  EXPECT_EQ(std::tuple(detour.name, detour.is_on_device, detour.own_ns - detour.other_ns),
            std::tuple("gemm", true, 150 * kMs));
  std::swap(job.load_ns, job.compute_ns);
  detour = ArrivalsOf(job).ranks.at(2).detour;
  EXPECT_EQ(std::tuple(detour.name, detour.is_on_device, detour.own_ns, detour.other_ns),
            std::tuple("load", false, 350 * kMs, 200 * kMs));
}

TEST(Arrivals, CoverWhatWrappedRingsHaveInCommonWhateverTheClocksSay) {
  for (const int64_t skew_ns : {int64_t{0}, 3 * kMs, 1234 * kMs}) {
    for (const auto type : {TracerEventType::ProfileStep, TracerEventType::UserDefined}) {
      LockstepJob job;
      job.steps = 80;
      job.step_type = type;
      job.load_ns = LockstepJob::OnRank(2, 30 * kMs);
      job.compute_ns = NoiseOf(9 * kMs, 1);
      job.first_kept = [](uint32_t rank, int /*step*/) {
        return std::array{5, 20, 0, 12}.at(rank);
      };
      job.clock_ns = LockstepJob::OnRank(3, skew_ns);
      const Arrivals arrivals = ArrivalsOf(job);
      ASSERT_EQ(arrivals.steps.size(), 60U) << skew_ns;
      EXPECT_EQ(arrivals.collectives.at(0).transfer_ns, 600 * kMs);
      EXPECT_THAT(StragglersIn(arrivals), ::testing::ElementsAre(2));
      EXPECT_EQ(arrivals.ranks[2].detour.name, "load");
      int64_t waits_ns = 0;
      for (int step = 20; step < 80; ++step) {
        for (const uint32_t rank : {0, 1, 3})
          waits_ns += 30 * kMs + job.compute_ns(2, step) - job.compute_ns(rank, step);
      }
      EXPECT_EQ(arrivals.collectives[0].wait_ns, waits_ns / 4) << skew_ns;
    }
  }
}

TEST(Arrivals, LeaveOutARankOfAnotherTimeEvenIfItIsTheFirst) {
  LockstepJob job;
  job.load_ns = LockstepJob::OnRank(2, 30 * kMs);
  job.clock_ns = LockstepJob::OnRank(0, 3'600'000 * kMs);
  const Arrivals arrivals = ArrivalsOf(job);
  EXPECT_EQ(arrivals.unmatched.Text(), "rank 0");
  EXPECT_THAT(StragglersIn(arrivals), ::testing::ElementsAre(2));
}

TEST(Arrivals, KeepTheLatestStepsWhenThereIsNoRoomForAll) {
  const Arrivals arrivals = ArrivalsOf(LockstepJob(), /*most_steps=*/4);
  ASSERT_EQ(arrivals.steps.size(), 4U);
  EXPECT_EQ(arrivals.steps[0].number, 7U);
  EXPECT_TRUE(arrivals.is_cut);
}

// Rank 3 is slow. Rank 2 waits for it in their pair's collective, and so is late for rank 0.
TEST(Arrivals, BlameNoRankThatOnlyPassesADelayOn) {
  const Arrivals arrivals = ArrivalsOf(4, [](uint32_t rank) {
    return ScriptedRank(rank, 4, [rank](Stage& stage) {
      const auto kernel = [&](const std::string& group, int64_t begin_ns, int64_t end_ns) {
        OpRecord op;
        op.begin_ns = begin_ns;
        op.end_ns = end_ns;
        op.site = &stage.SiteOf("ncclDevKernel_AllReduce");
        op.device = &stage.SiteOf("0");
        op.collective = std::make_shared<Collective>(Collective{"allreduce", group, 2, 1000});
        stage.stream.sink().OnDeviceOp(op);
      };
      for (int64_t ns = 0; ns < 1000 * kMs; ns += 100 * kMs) {
        const int64_t paired_ns = ns + (rank < 2 ? 60 : 90) * kMs;
        stage.Call(stage.SiteOf("step", TracerEventType::ProfileStep), ns, ns + 100 * kMs);
        kernel(rank < 2 ? "0 1" : "2 3", ns + (rank == 3 ? 80 : 50) * kMs, paired_ns);
        kernel(rank % 2 == 0 ? "0 2" : "1 3", paired_ns, ns + 100 * kMs);
      }
    });
  });
  EXPECT_EQ(arrivals.collectives.size(), 4U);
  EXPECT_EQ(arrivals.collectives.at(0).bytes, 10'000);
  EXPECT_THAT(StragglersIn(arrivals), ::testing::ElementsAre(3));
  EXPECT_EQ(arrivals.ranks[2].late_ns, 0);
  EXPECT_EQ(arrivals.ranks[3].late_ns, 300 * kMs);
}

TEST(Arrivals, NameNoRankOfANoisyJobOrForOneStall) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    LockstepJob job;
    job.ranks = 2 + seed % 3 * 3;
    job.steps = 2 + static_cast<int>(seed % 20);
    job.compute_ns = NoiseOf(40 * kMs, seed);
    job.load_ns = [](uint32_t rank, int step) { return rank == 1 && step == 0 ? 900 * kMs : 0; };
    EXPECT_THAT(StragglersIn(ArrivalsOf(job)), ::testing::IsEmpty()) << seed;
  }
}

TEST(Arrivals, NameARankThatIsLateInOnlySomeStepsButNotOneThatIsBarelyLate) {
  LockstepJob job;
  job.ranks = 8;
  job.steps = 60;
  job.compute_ns = NoiseOf(2 * kMs, 7);
  job.load_ns = [](uint32_t rank, int step) { return rank == 5 && step % 3 == 0 ? 50 * kMs : 0; };
  EXPECT_THAT(StragglersIn(ArrivalsOf(job)), ::testing::ElementsAre(5));
  job.load_ns = LockstepJob::OnRank(5, 3 * kMs);
  EXPECT_THAT(StragglersIn(ArrivalsOf(job)), ::testing::IsEmpty());
}

TEST(Arrivals, OverruleTheTotalsOfTwoRanksThatTakeTurnsAtBeingLast) {
  const auto is_named = [](const LockstepJob& totals, const LockstepJob& steps) {
    JobSummary job(JobSummary::Threads::kApart, 1 << 24);
    for (const uint32_t rank : {0, 1}) {
      const Summary summary = Summarized(totals.Rank(rank));
      job.Add({rank, summary}, summary);
    }
    job.arrivals = ArrivalsOf(steps);
    return FindStraggler(job).has_value();
  };
  LockstepJob slow;
  slow.ranks = 2;
  LockstepJob in_turns = slow;
  slow.load_ns = LockstepJob::OnRank(1, 30 * kMs);
  in_turns.load_ns = [](uint32_t rank, int step) {
    return (rank == 1) == (step < 7) ? 30 * kMs : 0;
  };
  EXPECT_TRUE(is_named(slow, slow));
  EXPECT_FALSE(is_named(slow, in_turns));
  in_turns.steps = 9;
  EXPECT_TRUE(is_named(slow, in_turns));
}

TEST(MatchStays, FollowDriftPastLostCallsAndALateWaking) {
  std::vector<Stay> known;
  std::vector<Stay> own;
  std::vector<size_t> expected;
  for (size_t call = 0; call < 5000; ++call) {
    const auto ns = static_cast<int64_t>(call) * kMs;
    known.push_back({ns, 300'000});
    if (call % 97 == 50) continue;
    own.push_back({ns + ns / 2000, 20'000});  // By the end it is ahead by more than two calls.
    expected.push_back(call);
  }
  known[1000] = {1000 * kMs + 600'000, 900'000};
  std::vector<size_t> matched;
  for (const StayMatch& match : MatchStays(known, own)) matched.push_back(match.known);
  EXPECT_EQ(matched, expected);
}

class JobWhy : public ProcessTest {
 protected:
  Json WhyOf(const LockstepJob& job) {
    for (uint32_t rank = 0; rank < job.ranks; ++rank)
      WriteFile(dir_ / ("run.rank" + std::to_string(rank) + ".stint"), Encode(job.Rank(rank)));
    return Json::Parse(MustRun("stint why . --format=json").out);
  }
};

TEST_F(JobWhy, NamesTheStragglerAndItsScopeInWholeTracesAndInWrappedRings) {
  LockstepJob job;
  job.load_ns = LockstepJob::OnRank(2, 30 * kMs);
  for (const int64_t steps : {10, 7}) {
    job.first_kept = [steps](uint32_t rank, int /*step*/) {
      return steps == 10 ? 0 : rank % 3 + 1;
    };
    const Json finding = WhyOf(job)["findings"].items.at(0);
    EXPECT_EQ(finding["cause"].text, "straggler");
    EXPECT_EQ(finding["subject"].text, "rank 2");
    EXPECT_EQ(finding["where"].text, "load");
    EXPECT_EQ(finding["ns"].integer, steps * 30 * kMs);
    EXPECT_EQ(finding["share"].number, 1);
    EXPECT_THAT(MustRun(finding["example"]["command"].text).out, ::testing::HasSubstr("50.0ms"));
  }
  EXPECT_THAT(
      MustRun("stint why .").out,
      ::testing::StartsWith(
          "rank 2: it holds the other ranks up. In 7 steps (910ms in all), a rank spends 158ms in "
          "collectives waiting for the last one, and 70.0ms in transfer. Of the delay:\n"
          " 100%  30.0ms a step, 23.1% of it: waiting for a rank that was in \"load\", rank 2 "
          "came last in 7 of 7 steps, with 350ms there against 140ms\n"));
  EXPECT_THAT(MustRun("stint report .").out,
              ::testing::HasSubstr("The straggler is rank 2: it came last in 7 of 7 steps, and the "
                                   "others waited 210ms for it. It loses most in \"load\": 350ms "
                                   "against 140ms."));
  const Json report = ReportOf(".")["job"];
  EXPECT_EQ(report["collectives"].Named("MPI_Allreduce")["wait_ns"].integer, 157'500'000);
  ASSERT_EQ(report["steps"].items.size(), 7U);
  EXPECT_EQ(report["steps"].items[0]["last_rank"].integer, 2);
  EXPECT_EQ(report["steps"].items[0]["where"].text, "load");
  EXPECT_EQ(ReportOf(". --from 700ms")["job"]["steps"].items.size(), 4U);
}

TEST_F(JobWhy, TellsWaitingFromTransferWhenRanksTakeTurnsAtBeingLate) {
  LockstepJob job;
  job.is_on_device = true;
  job.steps = 8;
  job.load_ns = [](uint32_t rank, int step) { return rank == step % 4U ? 80 * kMs : 0; };
  const Json why = WhyOf(job);
  const Json& top = why["findings"].items.at(0);
  EXPECT_EQ(std::tuple(top["cause"].text, top["where"].text, top["ns"].integer),
            std::tuple("straggler", "load", 480 * kMs));
  EXPECT_EQ((*why["findings"].Where("cause", "communication").at(0))["ns"].integer, 80 * kMs);

  const std::string report = MustRun("stint report .").out;
  EXPECT_LT(report.find("The largest loss"), report.find("Transfer"));
  EXPECT_EQ(report.find("The largest loss"), report.rfind("The largest loss"));
}

TEST_F(JobWhy, LeavesOutCollectivesThatOnlyOneRankHasAndSaysSo) {
  for (const uint32_t rank : {0, 1}) {
    const ScriptedRank scripted(rank, 2, [rank](Stage& stage) {
      stage.Begin(stage.SiteOf("step", TracerEventType::ProfileStep), 0);
      if (rank == 1) stage.Call("MPI_Allgather", 0, 60 * kMs);
      stage.Call("MPI_Allreduce", (rank == 1 ? 90 : 70) * kMs, 100 * kMs);
      stage.End(100 * kMs);
    });
    WriteFile(dir_ / ("run.rank" + std::to_string(rank) + ".stint"), Encode(scripted));
  }
  const Json job = ReportOf(".")["job"];
  EXPECT_EQ(job["steps"].items.at(0)["last_rank"].integer, 1);
  EXPECT_EQ(job["steps"].items.at(0)["late_ns"].integer, 20 * kMs);
  EXPECT_THAT(job["notices"].items.at(0).text,
              ::testing::StartsWith(
                  "Only 1 of rank 1's 2 collectives in the compared steps could be matched"));
}

TEST_F(JobWhy, AFirstStepIsAsLongAsItsWaitAndStepsWithoutAMatchAreCounted) {
  for (const uint32_t rank : {0, 1}) {
    const ScriptedRank scripted(rank, 2, [rank](Stage& stage) {
      for (int64_t step = 0; step < 4; ++step) {
        const int64_t end_ns = (1000 + 100 * step) * kMs;
        const int64_t begin_ns = step == 0 && rank == 1 ? 0 : end_ns - 100 * kMs;
        stage.Begin(stage.SiteOf("step", TracerEventType::ProfileStep), begin_ns);
        if (step != 2 || rank == 0) stage.Call("MPI_Allreduce", begin_ns + 90 * kMs, end_ns);
        stage.End(end_ns);
      }
    });
    WriteFile(dir_ / ("run.rank" + std::to_string(rank) + ".stint"), Encode(scripted));
  }
  const Json job = ReportOf(".")["job"];
  EXPECT_EQ(job["steps"].items.at(0)["ns"].integer, 460 * kMs);
  EXPECT_EQ(job["steps"].items.at(0)["wait_ns"].integer, 450 * kMs);
  EXPECT_THAT(job["notices"].items.at(0).text,
              ::testing::StartsWith("Waiting and transfer leave out 1 step in which"));
}

TEST_F(JobWhy, FindsNothingInAHealthyJob) {
  LockstepJob job;
  job.compute_ns = NoiseOf(5 * kMs, 3);
  for (const int64_t lost : {0, 2}) {
    job.first_kept = [lost](uint32_t rank, int /*step*/) { return lost * (rank % 2 + 1); };
    const Json why = WhyOf(job);
    EXPECT_THAT(why["findings"].Where("cause", "straggler"), ::testing::IsEmpty());
    EXPECT_THAT(why["notices"].items.at(0).text, ::testing::StartsWith("No rank stands out"));
  }
  EXPECT_THAT(MustRun("stint report .").out,
              ::testing::HasSubstr(
                  "No rank stands out as a straggler in the 6 steps that they have in common."));
}

TEST_F(JobWhy, GoesByTotalsWhereThereAreOnlySummaries) {
  LockstepJob job;
  job.load_ns = LockstepJob::OnRank(1, 30 * kMs);
  for (uint32_t rank = 0; rank < job.ranks; ++rank) {
    WriteFile(dir_ / ("run.rank" + std::to_string(rank) + ".stint"),
              Encode(Summarized(job.Rank(rank))));
  }
  const Json finding =
      Json::Parse(MustRun("stint why . --format=json").out)["findings"].items.at(0);
  EXPECT_EQ(std::tuple(finding["subject"].text, finding["where"].text, finding["ns"].integer),
            std::tuple("rank 1", "load", 300 * kMs));
}

}  // namespace
}  // namespace stint::test
