// The comparison of ranks, and the collective calls with threads for ranks.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>
#include <thread>

#include "analysis/ranks/clock_exchange.h"
#include "analysis/ranks/clock_shift.h"
#include "analysis/ranks/job_reduction.h"
#include "analysis/ranks/steady_time.h"
#include "analysis/ranks/straggler.h"
#include "analysis/ranks/waiting.h"
#include "ranks/scripted_rank.h"
#include "render/job/job_report.h"
#include "support/json.h"
#include "trace/ring/ring_layout.h"

namespace stint::test {
namespace {

constexpr size_t kJobBytes = size_t{1} << 20;

// Messages take a scripted time, so each rank has a true time of its own.
class ThreadNetwork {
 public:
  static constexpr int64_t kLatencyNs = 1000;

  class Node final : public Peers {
   public:
    Node(ThreadNetwork& network, uint32_t rank) : network_(network), rank_(rank) {}

    uint32_t rank() const override { return rank_; }
    uint32_t size() const override { return network_.size_; }
    void Send(uint32_t to, std::string_view message) override {
      // Most are held up, and some more than others.
      const int64_t delay_ns = random_() % 3 == 0 ? 0 : static_cast<int64_t>(random_() % 50'000);
      const std::lock_guard lock(network_.mutex_);
      network_.letters_[{rank_, to}].emplace_back(message, true_ns + kLatencyNs + delay_ns);
      network_.has_mail_[to].notify_one();
    }
    std::string Receive(uint32_t from) override {
      if (from == network_.dead_rank) throw Failure("no answer");
      std::unique_lock lock(network_.mutex_);
      auto& letters = network_.letters_[{from, rank_}];
      network_.has_mail_[rank_].wait(lock, [&letters] { return !letters.empty(); });
      const auto [text, arrival_ns] = letters.front();
      letters.pop_front();
      true_ns = std::max(true_ns, arrival_ns);
      return text;
    }

    int64_t true_ns = 0;

   private:
    ThreadNetwork& network_;
    uint32_t rank_;
    std::minstd_rand random_{rank_ + 1};
  };

  explicit ThreadNetwork(uint32_t size) : size_(size), has_mail_(size) {}

  void Run(const std::function<void(Node&)>& body) {
    std::vector<std::thread> threads;
    for (uint32_t rank = 0; rank < size_; ++rank) {
      if (rank == dead_rank) continue;
      threads.emplace_back([this, rank, &body] {
        Node node(*this, rank);
        body(node);
      });
    }
    for (std::thread& thread : threads) thread.join();
  }

  uint32_t dead_rank = ~0U;

 private:
  uint32_t size_;
  std::mutex mutex_;
  std::vector<std::condition_variable> has_mail_;
  std::map<std::pair<uint32_t, uint32_t>, std::deque<std::pair<std::string, int64_t>>> letters_;
};

void AddScriptedRank(JobSummary& job, const ScriptedRank& rank) {
  const Summary summary = Summarize(rank, kJobBytes);
  job.Add({rank.info.rank->index, summary}, summary);
}

JobSummary JobComputing(const std::vector<double>& ms, const std::string& wait = "allreduce") {
  JobSummary job(JobSummary::Threads::kFolded, kJobBytes);
  const auto size = static_cast<uint32_t>(ms.size());
  job.roll.world_size = size;
  for (uint32_t rank = 0; rank < size; ++rank) {
    AddScriptedRank(job, SynchronousRank(rank, size, static_cast<int64_t>(ms[rank] * kMs), wait));
  }
  return job;
}

std::string CulpritOf(const JobSummary& job) {
  const std::optional<Straggler> found = FindStraggler(job);
  return found ? std::to_string(found->rank) + " " + found->scope : "nobody";
}

TEST(RankSets, AreWrittenAsRanges) {
  RankSet set;
  for (const uint32_t rank : {7, 1, 3, 2, 9, 8}) set.Add(rank);
  EXPECT_EQ(set.Text(), "ranks 1-3, 7-9");
  EXPECT_EQ(set.Complement(4'000'000'000).Text(), "ranks 0, 4-6, 10-3999999999");
  EXPECT_EQ(set.Complement(2).Text(), "rank 0");
  for (uint32_t rank = 20; rank < 100; rank += 2) set.Add(rank);
  EXPECT_THAT(set.Text(), ::testing::EndsWith("76, 78 and 10 more"));
}

TEST(RankSpreads, AreExactForFewRanksAndCloseForManyInAnyOrder) {
  std::mt19937_64 random(1);
  for (const uint32_t count : {64, 5000}) {
    std::vector<int64_t> values;
    RankSpread in_order;
    std::array<RankSpread, 7> parts;
    for (uint32_t rank = 0; rank < count; ++rank) {
      values.push_back(static_cast<int64_t>(kMs + random() % (3 * kMs)));
      in_order.Merge({rank, values.back()});
      parts[random() % parts.size()].Merge({rank, values.back()});
    }
    RankSpread by_parts;
    for (const RankSpread& part : parts) by_parts.Merge(part);
    EXPECT_EQ(by_parts.max().rank, std::max_element(values.begin(), values.end()) - values.begin());
    std::sort(values.begin(), values.end());
    EXPECT_EQ(by_parts.min().value, values.front());
    for (uint32_t i = 0; i < count; i += 9) {
      EXPECT_EQ(by_parts.At(i), in_order.At(i));
      EXPECT_LE(std::abs(by_parts.At(i) - values[i]), count == 64 ? 0 : values[i] / 125);
    }
  }
}

TEST(Stragglers, WaitingIsKnownByTypeOrName) {
  for (const char* name : {"MPI_Allreduce", "nccl:all_reduce", "AllGather", "barrier", "waitAll",
                           "c10d::broadcast_", "record_param_comms", "grad sync"}) {
    EXPECT_TRUE(IsWaitingScope({name})) << name;
  }
  for (const char* name :
       {"compile", "await", "wait_for_data", "aten::broadcast_tensors", "sync_batch_norm",
        "async copy", "commit", "small_gather", "broadcast"}) {
    EXPECT_FALSE(IsWaitingScope({name})) << name;
  }
  EXPECT_TRUE(IsWaitingScope({"halo", TracerEventType::Communication}));
}

TEST(Stragglers, AreNamedThoughEveryStepTakesEquallyLong) {
  const Straggler found = FindStraggler(JobComputing({100, 100, 110, 100})).value();
  EXPECT_EQ(found.excess_ns, 100 * kMs);
  EXPECT_EQ(found.typical_work_ns, 1200 * kMs);
  EXPECT_EQ(found.own_ns, 1100 * kMs);
  EXPECT_EQ(found.typical_ns, 1000 * kMs);
  for (const char* wait : {"allreduce", "", "unheard of"}) {
    EXPECT_EQ(CulpritOf(JobComputing({100, 101, 110, 99.5}, wait)), "2 compute") << wait;
  }
  EXPECT_EQ(CulpritOf(JobComputing({110, 100})), "0 compute");
  EXPECT_EQ(CulpritOf(JobComputing({100, 110}, "")), "1 compute");
}

TEST(Stragglers, NobodyIsNamedWithoutEvidence) {
  EXPECT_EQ(CulpritOf(JobComputing({100, 100, 100, 102})), "nobody");
  EXPECT_EQ(CulpritOf(JobComputing({90, 95, 100, 110})), "nobody");
  EXPECT_EQ(CulpritOf(JobComputing({100, 100, 100, 90})), "nobody");
  EXPECT_EQ(CulpritOf(JobComputing({110})), "nobody");
  // Either scope could be the wait.
  EXPECT_EQ(CulpritOf(JobComputing({100, 110}, "unheard of")), "nobody");
}

// `more` adds to each rank's ten steps.
JobSummary JobWith(const std::vector<int64_t>& ms, const std::string& wait,
                   const std::function<void(uint32_t, Stage&)>& more) {
  JobSummary job(JobSummary::Threads::kFolded, kJobBytes);
  for (uint32_t rank = 0; rank < ms.size(); ++rank) {
    AddScriptedRank(job, {rank, static_cast<uint32_t>(ms.size()), [&](Stage& stage) {
                            PlaySteps(stage, ms[rank] * kMs, wait);
                            more(rank, stage);
                          }});
  }
  return job;
}

void CallOnSideThread(Stage& stage, const std::string& name, int64_t ms) {
  stage.track = &stage.stream.AddThread({2, 43, "side"});
  stage.Call(name, 0, ms * kMs);
}

std::string TextOf(const JobSummary& job) {
  ReportOptions options;
  options.width = 0;
  return RenderJobReport(job, options);
}

TEST(Stragglers, ASleepingSideThreadNeitherMakesNorHidesOne) {
  const auto heartbeat = [](uint32_t rank, Stage& stage) {
    if (rank == 0) CallOnSideThread(stage, "heartbeat", 2000);
  };
  EXPECT_EQ(CulpritOf(JobWith({100, 100, 100, 100}, "allreduce", heartbeat)), "nobody");
  EXPECT_EQ(CulpritOf(JobWith({100, 100, 110, 100}, "allreduce", heartbeat)), "2 compute");
  EXPECT_EQ(CulpritOf(JobWith({100, 100, 110, 100}, "unheard of", heartbeat)), "2 compute");
  const auto pool = [](uint32_t rank, Stage& stage) {
    CallOnSideThread(stage, "task", rank == 3 ? 1500 : 1000);
  };
  EXPECT_EQ(CulpritOf(JobWith({100, 100, 100, 100}, "allreduce", pool)), "3 task");
}

TEST(Stragglers, AreKnownByACollectiveOnAThreadOfItsOwn) {
  const auto gloo = [](uint32_t rank, Stage& stage) {
    CallOnSideThread(stage, "gloo:all_reduce", rank == 1 ? 50 : 350);
  };
  EXPECT_EQ(CulpritOf(JobWith({100, 130}, "backward", gloo)), "1 compute");
  const JobSummary unscoped = JobWith({100, 100}, "backward", gloo);
  EXPECT_EQ(CulpritOf(unscoped), "1 gloo:all_reduce");
  EXPECT_THAT(
      TextOf(unscoped),
      ::testing::HasSubstr("wait for it in \"gloo:all_reduce\", for 350ms against its 50.0ms"));
}

// Rank 1 sleeps for 100 ms a step outside any scope, while rank 0 waits in "backward" for a
// collective on another thread.
JobSummary JobWithSleeper(uint32_t world_size, int64_t head_start_ms = 0, int64_t sleep_ms = 100) {
  JobSummary job(JobSummary::Threads::kFolded, kJobBytes);
  job.roll.world_size = world_size;
  for (const uint32_t rank : {0, 1}) {
    AddScriptedRank(job, {rank, world_size, [=](Stage& stage) {
                            const int64_t wait_ms =
                                4 + (rank == 0 ? 10 * sleep_ms + head_start_ms : 0);
                            stage.Call("backward", 0, (100 + wait_ms) * kMs);
                            CallOnSideThread(stage, "gloo:all_reduce", wait_ms);
                            stage.ending.tally.end_ns =
                                (104 + 10 * sleep_ms + (rank == 0 ? head_start_ms : 0)) * kMs;
                          }});
  }
  return job;
}

TEST(Stragglers, TheLastToArriveIsNamedThoughTheOthersSeemBusier) {
  const Straggler found = FindStraggler(JobWithSleeper(2)).value();
  EXPECT_EQ(found.rank, 1U);
  EXPECT_EQ(found.scope, "gloo:all_reduce");
  EXPECT_EQ(found.own_ns, 4 * kMs);
  EXPECT_EQ(found.typical_ns, 1004 * kMs);
  EXPECT_EQ(CulpritOf(JobWithSleeper(2, 900)), "1 gloo:all_reduce");
}

// Ten steps, in which each rank sleeps for its time and then waits for a collective on another
// thread. The wait is the step's self time.
JobSummary JobArriving(const std::vector<int64_t>& late_ms) {
  JobSummary job(JobSummary::Threads::kFolded, kJobBytes);
  const int64_t step_ns = (22 + *std::max_element(late_ms.begin(), late_ms.end())) * kMs;
  for (uint32_t rank = 0; rank < late_ms.size(); ++rank) {
    const auto play = [&](Stage& stage) {
      for (int64_t ns = 0; ns < 10 * step_ns; ns += step_ns) {
        stage.Begin(stage.SiteOf("step", TracerEventType::ProfileStep), ns);
        stage.End(ns + step_ns);
      }
      stage.track = &stage.stream.AddThread({2, 43, "side"});
      for (int64_t ns = 0; ns < 10 * step_ns; ns += step_ns) {
        stage.Call("gloo:all_reduce", ns + (20 + late_ms[rank]) * kMs, ns + step_ns);
      }
    };
    AddScriptedRank(job, {rank, static_cast<uint32_t>(late_ms.size()), play});
  }
  return job;
}

std::string LateRanksOf(const JobSummary& job) {
  const std::optional<Straggler> found = FindStraggler(job);
  return found ? std::to_string(found->rank) + " and " + found->also_late.Text() : "nobody";
}

TEST(Stragglers, OtherLateRanksHideNobodyAndAreNamedToo) {
  EXPECT_EQ(LateRanksOf(JobArriving({0, 0, 100, 0, 0, 60, 0, 0})), "2 and rank 5");
  EXPECT_EQ(LateRanksOf(JobArriving({0, 100, 60})), "1 and rank 2");
  EXPECT_EQ(LateRanksOf(JobArriving({30, 1, 100, 0})), "2 and rank 0");
  EXPECT_EQ(LateRanksOf(JobArriving({0, 0, 0, 0, 99, 100, 99, 99})), "5 and ranks 4, 6-7");
  const JobSummary job = JobComputing({100, 100, 149, 150});
  EXPECT_THAT(TextOf(job),
              ::testing::HasSubstr("median of the punctual ranks. It loses most in \"compute\": "
                                   "1.50s against 1.00s. Also late: rank 2."));
  JobSummary reduced(JobSummary::Threads::kFolded, kJobBytes);
  reduced.AddEncoded(job.Encode());
  EXPECT_THAT(RenderJobReport(reduced, {ReportFormat::kJson}),
              ::testing::HasSubstr(R"("also_late": [[2, 2]], "also_late_count": 1})"));
}

TEST(Stragglers, AreFoundAtOnceHoweverManyRanksTheMessagesClaim) {
  JobSummary job(JobSummary::Threads::kFolded, kJobBytes);
  job.AddEncoded(JobArriving({0, 0, 100, 0}).Encode());
  for (int doubling = 0; doubling < 40; ++doubling) job.AddEncoded(job.Encode());
  EXPECT_EQ(FindStraggler(job).value().rank, 2U);
}

TEST(Stragglers, OtherBusyRanksAreNamedWhereNoCollectiveShows) {
  std::vector<double> ms(16, 100);
  ms[8] = ms[9] = 149;
  ms[10] = 150;
  EXPECT_EQ(LateRanksOf(JobComputing(ms, "barrier")), "10 and ranks 8-9");
}

TEST(Stragglers, LateRanksThatCannotBeListedAreCounted) {
  std::vector<int64_t> late_ms(140, 0);
  std::fill_n(late_ms.begin(), 70, 100);
  EXPECT_THAT(TextOf(JobArriving(late_ms)),
              ::testing::HasSubstr("Also late: ranks 1-63, besides 6 others."));
}

TEST(Stragglers, AWaitForAnotherThreadIsNotReportedAsWork) {
  EXPECT_THAT(TextOf(JobArriving({0, 0, 0})),
              ::testing::HasSubstr("as a straggler. They wait from 20.0ms (rank 0) to 20.0ms"));
  EXPECT_THAT(TextOf(JobArriving({0, 50, 50, 50, 50, 50})),
              ::testing::HasSubstr("uneven. They wait from 20.0ms (rank 1) to 520ms (rank 0)."));
  EXPECT_THAT(TextOf(JobComputing({100, 100})), ::testing::HasSubstr("they work from 1.20s"));
}

TEST(Stragglers, ARankThatOnlyBeganToRecordLaterIsNotOne) {
  EXPECT_EQ(CulpritOf(JobWithSleeper(2, 900, /*sleep_ms=*/0)), "nobody");
}

TEST(Stragglers, AreOnlyAmongTheRanksThatAreThere) {
  EXPECT_THAT(TextOf(JobWithSleeper(2)), ::testing::HasSubstr("The straggler is rank 1"));
  EXPECT_THAT(TextOf(JobWithSleeper(8)),
              ::testing::HasSubstr("The straggler among these is rank 1"));
  EXPECT_THAT(TextOf(JobWithSleeper(8, 0, 0)),
              ::testing::HasSubstr("No rank among these stands out"));
}

TEST(Stragglers, AreNotHiddenByWorkThatIsNamedLikeAWait) {
  for (const auto& [work, wait] : {std::pair("broadcast", "allreduce"),
                                   {"sync", "allreduce"},
                                   {"prepare_allreduce_buckets", "allreduce"},
                                   {"fill_mpi_buffers", "MPI_Allreduce"},
                                   {"all_gather", "c10d::allreduce_"}}) {
    for (const uint32_t size : {2, 4}) {
      JobSummary job(JobSummary::Threads::kFolded, kJobBytes);
      for (uint32_t rank = 0; rank < size; ++rank) {
        AddScriptedRank(job, {rank, size, [rank, work = work, wait = wait](Stage& stage) {
                                const int64_t work_ns = (rank == 1 ? 150 : 100) * kMs;
                                stage.Call(work, 0, work_ns);
                                stage.Call(wait, work_ns, 160 * kMs);
                              }});
      }
      EXPECT_EQ(CulpritOf(job), std::string("1 ") + work) << size;
    }
  }
}

// Two ranks. Each step has "compute", which takes 10 ms and the rank's delay, and four collectives
// of 1 ms. The first of those waits for the other rank.
JobSummary JobDelayedBy(const std::array<std::vector<int64_t>, 2>& delays_ms,
                        TracerEventType step_type = TracerEventType::ProfileStep) {
  JobSummary job(JobSummary::Threads::kFolded, kJobBytes);
  for (const uint32_t rank : {0, 1}) {
    AddScriptedRank(job, {rank, 2, [&](Stage& stage) {
                            int64_t ns = 0;
                            for (size_t step = 0; step < delays_ms[0].size(); ++step) {
                              const int64_t own_ns = ns + (10 + delays_ms[rank][step]) * kMs;
                              stage.Begin(stage.SiteOf("step", step_type), ns);
                              stage.Call("compute", ns, own_ns);
                              ns += (11 + std::max(delays_ms[0][step], delays_ms[1][step])) * kMs;
                              stage.Call("allreduce", own_ns, ns);
                              for (int more = 0; more < 3; ++more, ns += kMs) {
                                stage.Call("allreduce", ns, ns + kMs);
                              }
                              stage.End(ns);
                            }
                          }});
  }
  return job;
}

TEST(Stragglers, AFewStallsDoNotMakeOne) {
  EXPECT_EQ(CulpritOf(JobDelayedBy({{{0, 0, 0, 0, 0, 0}, {0, 0, 900, 0, 0, 0}}})), "nobody");
  EXPECT_EQ(CulpritOf(JobDelayedBy({{{0, 8, 0, 0, 0, 0}, {40, 0, 12, 0, 24, 0}}})), "nobody");
  const JobSummary brief = JobDelayedBy({{{0, 0, 0}, {30, 4, 12}}});
  EXPECT_EQ(CulpritOf(brief), "nobody");
  const auto has_doubt = ::testing::HasSubstr("Their waits vary too much to rule one out");
  EXPECT_THAT(TextOf(brief), has_doubt);
  EXPECT_THAT(TextOf(JobDelayedBy({{{0, 0, 0}, {0, 0, 0}}})), ::testing::Not(has_doubt));
}

TEST(Stragglers, LatenessThatRecursMakesOneDespiteAnotherRanksWarmUp) {
  EXPECT_EQ(CulpritOf(JobDelayedBy({{{0, 0, 0}, {100, 104, 101}}})), "1 compute");
  std::array<std::vector<int64_t>, 2> delays = {std::vector<int64_t>(20, 0),
                                                std::vector<int64_t>(20, 100)};
  EXPECT_EQ(CulpritOf(JobDelayedBy(delays, TracerEventType::Optimization)), "1 compute");
  delays[0][0] = 1500;
  EXPECT_EQ(FindStraggler(JobDelayedBy(delays)).value().rank, 1U);
  delays[0][0] = 5000;  // More than all of rank 1's lateness.
  EXPECT_EQ(CulpritOf(JobDelayedBy(delays)), "nobody");
}

TEST(Stragglers, AreKnownByADetachedCollective) {
  JobSummary job(JobSummary::Threads::kFolded, kJobBytes);
  for (const uint32_t rank : {0, 1}) {
    AddScriptedRank(job, {rank, 2, [rank](Stage& stage) {
                            const int64_t end_ns = (rank == 0 ? 102 : 2) * kMs;
                            stage.Begin("gloo:all_reduce", 0);
                            stage.stream.Detach(*stage.track, 0, 10, 77);
                            stage.Call("backward", 20, end_ns);
                            stage.stream.EndDetached(77, end_ns, Outcome::kFinished);
                            stage.ending.tally.end_ns = 110 * kMs;
                          }});
  }
  EXPECT_EQ(CulpritOf(job), "1 gloo:all_reduce");
}

TEST(SteadyTimes, CompareEachCallWithAsManyAsThereAreSteps) {
  const auto steady_of = [](const std::vector<int64_t>& durations, uint64_t steps) {
    PooledCalls calls;
    for (const int64_t ns : durations) {
      calls.durations.Add(ns);
      calls.sum_ns = calls.self_ns += ns;
    }
    SteadyTime time;
    time.Add(calls, steps);
    return std::pair(time.ns(), time.jitter_ns());
  };
  using Figures = std::pair<int64_t, int64_t>;
  EXPECT_EQ(steady_of({1, 1, 1, 1, 1, 1, 90, 90, 90}, 3), Figures(276, 0));
  // Only the group of 1, 4 and 4 varies. Its squares come to 6, and 5 * 3 * sqrt(6) is 36.7.
  EXPECT_EQ(steady_of({1, 1, 1, 1, 1, 4, 4, 4, 4, 4}, 3), Figures(25, 36));
  EXPECT_EQ(steady_of({7, 7, 7, 7, 120}, 0), Figures(35, 0));
  EXPECT_EQ(steady_of({7, 120}, 1), Figures(127, 0));
}

TEST(Stragglers, ALateHostShowsInTheOthersKernels) {
  const std::string reduce = "void vllm::cross_device_reduce_1stage<half, 2>(vllm::RankData*)";
  JobSummary job(JobSummary::Threads::kApart, kJobBytes);
  for (const uint32_t rank : {0, 1}) {
    ScriptedRank script(rank, 2, [&](Stage& stage) {
      const int64_t late_ns = rank == 1 ? 50 * kMs : 0;
      LaunchKernel(stage, "gemm", late_ns, 100 * kMs, 1);
      LaunchKernel(stage, reduce, late_ns + 100 * kMs, 52 * kMs - late_ns, 2);
      stage.ending.tally.end_ns = 160 * kMs;
    });
    script.info.traces_devices = true;
    AddScriptedRank(job, script);
  }
  const Straggler found = FindStraggler(job).value();
  EXPECT_EQ(found.rank, 1U);
  EXPECT_EQ(found.device_op, reduce);
  EXPECT_EQ(found.excess_ns, 50 * kMs);
}

TEST(Stragglers, RanksThatDroppedScopesAreNotJudged) {
  const JobSummary job = JobWith({60, 100}, "allreduce", [](uint32_t rank, Stage& stage) {
    stage.ending.tally.dropped = rank == 0 ? 20 : 0;
  });
  EXPECT_EQ(CulpritOf(job), "nobody");
  EXPECT_THAT(TextOf(job), ::testing::HasSubstr("leaves out 1 rank cut short, damaged or with"));
}

TEST(Stragglers, UnevenAndHungRanksAreNotCalledEven) {
  EXPECT_THAT(TextOf(JobComputing({90, 95, 100, 110})),
              ::testing::HasSubstr("the ranks are uneven"));
  const JobSummary hung = JobWith({100, 100, 100}, "allreduce", [](uint32_t rank, Stage& stage) {
    stage.Begin(rank == 1 ? "load" : "allreduce", 2000 * kMs);
  });
  JobSummary reduced(JobSummary::Threads::kFolded, kJobBytes);
  reduced.AddEncoded(hung.Encode());
  EXPECT_THAT(JobNotices(reduced),
              ::testing::ElementsAre(
                  "Still waiting at the end: ranks 0, 2. Still at work, or hung: rank 1."));
}

TEST(Stragglers, AreToldFromNoise) {
  std::mt19937_64 random(1);
  const auto noisy_ms = [&random] {
    double ms = 97;  // The sum of three is nearly normal, with a deviation of 1.
    for (int i = 0; i < 3; ++i) ms += static_cast<double>(random() % 2000) / 1000;
    return ms;
  };
  int false_alarms = 0;
  int caught = 0;
  for (int trial = 0; trial < 40; ++trial) {
    std::vector<double> ms(trial % 4 == 0 ? 70 : trial % 4 * 4);
    std::generate(ms.begin(), ms.end(), noisy_ms);
    if (CulpritOf(JobComputing(ms)) != "nobody") ++false_alarms;
    ms[3] *= 1.1;
    if (CulpritOf(JobComputing(ms)) == "3 compute") ++caught;
  }
  EXPECT_EQ(false_alarms, 0);
  EXPECT_GE(caught, 38);
}

TEST(Stragglers, ASlowDeviceIsNamedAndNotThoseThatWaitInNccl) {
  JobSummary job(JobSummary::Threads::kApart, kJobBytes);
  for (uint32_t rank = 0; rank < 4; ++rank) {
    ScriptedRank script(rank, 4, [rank](Stage& stage) {
      const int64_t gemm_ns = (rank == 1 ? 110 : 100) * kMs;
      LaunchKernel(stage, "gemm", 0, gemm_ns, 1);
      LaunchKernel(stage, "ncclKernel_AllReduce", gemm_ns, 120 * kMs - gemm_ns, 2);
    });
    script.info.traces_devices = true;
    AddScriptedRank(job, script);
  }
  EXPECT_EQ(CulpritOf(job), "1 forward");
  EXPECT_EQ(FindStraggler(job).value().device_op, "gemm");
}

std::string ReducedJson(ThreadNetwork& network, const std::vector<double>& ms) {
  std::string json;
  network.Run([&](Peers& peers) {
    const auto compute_ns = static_cast<int64_t>(ms[peers.rank()] * kMs);
    const Summary own =
        Summarize(SynchronousRank(peers.rank(), peers.size(), compute_ns), kJobBytes);
    const JobSummary job = ReduceSummaries(peers, compute_ns == 0 ? nullptr : &own, kJobBytes);
    if (peers.rank() == 0) json = RenderJobReport(job, {ReportFormat::kJson});
  });
  return json;
}

TEST(Reductions, GiveWhatAddingRankByRankDoes) {
  std::vector<double> ms;
  ms.reserve(75);
  for (int rank = 0; rank < 75; ++rank) ms.push_back(rank == 41 ? 111 : 100 + rank * 0.01);
  ThreadNetwork network(75);
  const std::string json = ReducedJson(network, ms);
  EXPECT_EQ(json, RenderJobReport(JobComputing(ms), {ReportFormat::kJson}));
  EXPECT_EQ(Json::Parse(json)["job"]["straggler"]["rank"].integer, 41);
  EXPECT_EQ(Json::Parse(json)["counters"].Named("samples")["value"].integer, 75 * 7);
}

TEST(Reductions, MessagesDoNotGrowWithTheRanks) {
  const auto bytes_for = [](size_t ranks) {
    std::vector<double> ms(ranks);
    for (size_t rank = 0; rank < ranks; ++rank)
      ms[rank] = 100 + static_cast<double>(rank * 37 % ranks) * 5 / static_cast<double>(ranks);
    return JobComputing(ms).Encode().size();
  };
  EXPECT_LT(bytes_for(1024), bytes_for(64) * 5 / 4);
}

TEST(Reductions, NameRanksThatHaveNothingOrAreNotHeard) {
  ThreadNetwork network(7);
  network.dead_rank = 4;  // Ranks 5 and 6 report through it.
  const Json report = Json::Parse(ReducedJson(network, {0, 100, 100, 0, 100, 100, 100}));
  EXPECT_EQ(report["job"]["notices"].items.at(0).text, "Missing: ranks 0, 3-6.");
  EXPECT_EQ(report["scopes"].Named("step")["calls"].integer, 20);
}

TEST(Reductions, KeepUnfinishedScopesAndRefuseACutMessage) {
  JobSummary part(JobSummary::Threads::kFolded, kJobBytes);
  for (uint32_t rank = 0; rank < 40; ++rank) {
    AddScriptedRank(part, {rank, 40, [rank](Stage& stage) {
                             stage.Begin("hung", 1000);
                             stage.ending.tally.end_ns = 1500 + rank;
                           }});
  }
  const std::string message = part.Encode();
  JobSummary whole(JobSummary::Threads::kFolded, kJobBytes);
  EXPECT_THROW(whole.AddEncoded(message.substr(0, message.size() - 1)), Failure);
  whole.AddEncoded(message);
  EXPECT_EQ(whole.total.unfinished.size() + whole.unlisted_unfinished, 40U);
  EXPECT_EQ(whole.total.unfinished.at(3).thread.name, "rank 3/main");
  EXPECT_EQ(whole.total.unfinished.at(3).open_ns, 503);
  EXPECT_EQ(whole.total.duration_ns, 1539);
}

TEST(ClockExchanges, FindOffsetAndDriftThroughTheTree) {
  constexpr int64_t kMinuteNs = 60'000 * kMs;
  ThreadNetwork(20).Run([](ThreadNetwork::Node& node) {
    const int64_t rank = node.rank();
    const int64_t ppm = rank == 0 ? 0 : rank % 2 * 200 - 100;
    const auto clock_at = [&](int64_t ns) { return ns + rank * 1000 * kMs + ns * ppm / kMs; };
    ClockAlignment alignment;
    for (const int64_t start_ns : {int64_t{0}, kMinuteNs}) {
      node.true_ns = start_ns;
      alignment = ExchangeClocks(
          node, [&] { return clock_at(node.true_ns); }, 100 + rank, alignment);
    }
    EXPECT_EQ(alignment.job_key, 100U);
    const ClockShift shift(alignment);
    EXPECT_NEAR(shift.drift_ppm(), static_cast<double>(ppm), 0.1);
    for (const int64_t ns : {int64_t{0}, kMinuteNs / 2, 2 * kMinuteNs}) {
      EXPECT_LT(std::abs(shift(clock_at(ns)) - ns), 10'000) << rank;
    }
  });
}

TEST(ClockExchanges, AFailedRankFailsOnlyThoseBelowIt) {
  ThreadNetwork network(18);
  network.dead_rank = 1;
  network.Run([](ThreadNetwork::Node& node) {
    const auto exchange = [&] { return ExchangeClocks(node, [&] { return node.true_ns; }, 5, {}); };
    if (node.rank() >= 9 && node.rank() <= 16) {
      EXPECT_THROW(exchange(), Failure);
    } else {
      EXPECT_EQ(exchange().job_key, 5U);
    }
  });
}

TEST(ClockShifts, TrustDriftOnlyAsFarAsItWasMeasured) {
  const ClockShift within_error({1, {0, 500}, {1000 * kMs, 1000 * kMs + 700}, 100});
  EXPECT_EQ(within_error(0), 600);
  EXPECT_EQ(within_error(9000 * kMs), 9000 * kMs + 600);

  const ClockShift hasty({1, {0, 0}, {kMs, kMs + 1000}, 100});
  EXPECT_LE(std::abs(hasty(kMs / 2) - (kMs / 2 + 500)), 1);
  EXPECT_LE(std::abs(hasty(9000 * kMs) - (9000 * kMs + 1000)), 1);
}

TEST(RingJobRecords, OutliveAWriterThatDiesMidway) {
  ring::JobRecord record{};
  EXPECT_FALSE(record.Load().rank);
  record.Store({JobRank{3, 8}, {}});
  record.Store({JobRank{3, 8}, {9, {1, -2}, {3, 4}, 5}});
  EXPECT_EQ(record.Load().alignment.first.reference_ns, -2);
  reinterpret_cast<char*>(&record)[40] ^= 1;
  EXPECT_EQ(record.Load().alignment.job_key, 0U);
  EXPECT_EQ(record.Load().rank.value().index, 3U);
}

}  // namespace
}  // namespace stint::test
