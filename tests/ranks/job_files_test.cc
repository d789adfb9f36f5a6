// The files of a job: their names, their report and their merge.

#include <cstdlib>
#include <set>

#include "analysis/summary/span_list.h"
#include "ranks/scripted_rank.h"
#include "support/process_test.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class JobFiles : public ProcessTest {
 protected:
  void Write(const ScriptedRank& rank, const std::string& name = "") {
    const std::string usual = "run.rank" + std::to_string(rank.info.rank->index) + ".stint";
    WriteFile(dir_ / (name.empty() ? usual : name), Encode(rank));
  }

  Summary Read(const std::string& name) { return Summarized(Bytes(ReadFile(dir_ / name))); }

  // As "RANK/SIZE".
  std::string RankUnder(const std::string& variables) {
    MustRun("rm -f *; " + variables + " STINT_OUTPUT=%r.stint host");
    const std::optional<JobRank> rank = Read(dir_.Names().at(0)).info.rank;
    if (!rank) return "none";
    EXPECT_EQ(dir_.Names().at(0), std::to_string(rank->index) + ".stint");
    return std::to_string(rank->index) + "/" + std::to_string(rank->world_size);
  }
};

TEST_F(JobFiles, TheInnermostLauncherGivesTheRank) {
  const std::string slurm = "SLURM_JOB_ID=9 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_NTASKS=4 ";
  const std::string mpi = "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3 ";
  EXPECT_EQ(RankUnder(slurm), "1/4");
  EXPECT_EQ(RankUnder(slurm + "SLURM_STEP_NUM_TASKS=2"), "1/2");
  EXPECT_EQ(RankUnder(slurm + mpi), "2/3");
  EXPECT_EQ(RankUnder(slurm + "RANK=13 WORLD_SIZE=32"), "13/32");
  EXPECT_EQ(RankUnder(slurm + "RANK=0 WORLD_SIZE=2 TORCHELASTIC_RUN_ID=x"), "0/2");
  EXPECT_EQ(RankUnder(mpi + "RANK=0 WORLD_SIZE=1"), "2/3");
  EXPECT_EQ(RankUnder("SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_NTASKS=4"), "none");
  EXPECT_EQ(RankUnder("RANK=5 WORLD_SIZE=2"), "5/0");
  EXPECT_EQ(RankUnder("RANK=../1 PMI_RANK=99999999999 SLURM_PROCID=-1"), "none");
}

TEST_F(JobFiles, LaunchersThatGiveNoSizeStillNameEveryRanksFile) {
  for (const std::string variable : {"PMIX_RANK", "PALS_RANKID", "PMI_ID"}) {
    MustRun("rm -f *; for rank in 0 1; do " + variable + "=$rank STINT_OUTPUT=a.stint host; done");
    EXPECT_THAT(dir_.Names(), ElementsAre("a.rank0.stint", "a.rank1.stint")) << variable;
  }
  const std::string slurm = "SLURM_JOB_ID=9 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_NTASKS=4 ";
  EXPECT_EQ(RankUnder(slurm + "PMIX_RANK=1"), "1/4");
  EXPECT_EQ(RankUnder(slurm + "PMIX_RANK=9"), "9/0");
  EXPECT_EQ(RankUnder("PMI_ID=2 PMI_SIZE=3"), "2/3");
  EXPECT_EQ(RankUnder("PALS_RANKID=0 RANK=0 WORLD_SIZE=1"), "0/0");
  EXPECT_EQ(RankUnder("PALS_RANKID=3 RANK=13 WORLD_SIZE=32"), "13/32");
  EXPECT_EQ(RankUnder("PMIX_RANK=0 OMPI_APP_CTX_NUM_PROCS=1"), "none");
}

TEST_F(JobFiles, RanksThatRunOneAfterAnotherKeepTheirOwnFiles) {
  MustRun(
      "for rank in 0 1; do RANK=$rank WORLD_SIZE=2 STINT_OUTPUT=a.stint host scope:work; done;"
      "RANK=0 WORLD_SIZE=1 STINT_OUTPUT=alone.stint host");
  EXPECT_THAT(dir_.Names(), ElementsAre("a.rank0.stint", "a.rank1.stint", "alone.stint"));
}

TEST_F(JobFiles, TheRingOfAKilledRankHasItsRank) {
  Run("RANK=2 WORLD_SIZE=4 STINT_MEMORY_MB=4 STINT_RING_FILE=a.ring host scope:work kill");
  MustRun("stint export a.rank2.ring -o b.stint");
  EXPECT_EQ(Read("b.stint").info.rank.value().index, 2U);
  EXPECT_EQ(Read("b.stint").info.rank.value().world_size, 4U);
}

TEST_F(JobFiles, WithoutLocksAChildLeavesItsParentsFileAlone) {
  MustRun("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=" STINT_LIB_DIR
          "/libno_locks.so STINT_OUTPUT=a.stint host scope:parent 'run:host scope:child'");
  ASSERT_EQ(dir_.Names().size(), 2U);
  EXPECT_EQ(CallsIn("a.stint"), (CallCounts{{"parent", 1}}));
  EXPECT_EQ(CallsIn(dir_.Names()[0]), (CallCounts{{"child", 1}}));
}

TEST_F(JobFiles, TheReportComparesRanksInEveryFormat) {
  for (const uint32_t rank : {0, 1, 2, 3}) {
    Write(SynchronousRank(rank, 4, (rank == 2 ? 110 : 99 + rank % 2) * kMs));
  }
  const Json report = ReportOf(".");
  EXPECT_EQ(report["scopes"].Named("compute")["sum_ns"].integer, 4090 * kMs);
  EXPECT_EQ(report["counters"].Named("samples")["value"].integer, 28);
  EXPECT_FALSE(report["incomplete"].truth);
  const Json& compute = report["job"]["scopes"].Named("compute");
  EXPECT_EQ(compute["min_ns"].integer, 990 * kMs);
  EXPECT_EQ(compute["median_ns"].integer, 1000 * kMs);
  EXPECT_EQ(compute["max_ns"].integer, 1100 * kMs);
  EXPECT_EQ(report["job"]["straggler"]["rank"].integer, 2);

  const std::string text = MustRun("stint report .").out;
  EXPECT_THAT(
      text,
      HasSubstr(
          "The straggler is rank 2: it works 100ms (5.0% of the recording) longer than the median "
          "of the others. It loses most in \"compute\": 1.10s against 1.00s."));
  EXPECT_EQ(MustRun("stint report $(ls -r)").out, text);
  EXPECT_THAT(
      MustRun("stint report . --format=csv").out,
      HasSubstr("\ncompute,host,4,990000000,1000000000,1100000000,0,2,false,2,0,false,0\n"));

  const Json narrowed = ReportOf(". --name compute --to 400ms");
  ASSERT_EQ(narrowed["job"]["scopes"].items.size(), 1U);
  EXPECT_EQ(narrowed["job"]["scopes"].Named("compute")["max_ns"].integer, 220 * kMs);
  EXPECT_EQ(Run("stint report . --from 1h").status, 2);
}

TEST_F(JobFiles, MissingAndDamagedRanksAreNamedAndTheRestReported) {
  for (const uint32_t rank : {0, 1, 5}) Write(SynchronousRank(rank, 9, 100 * kMs));
  WriteFile(dir_ / "run.rank6.stint", "rubbish");
  const std::string whole = Encode(SynchronousRank(7, 9, 100 * kMs));
  WriteFile(dir_ / "run.rank7.stint.partial", whole.substr(0, whole.size() - 9));
  const Json report = ReportOf(".");
  EXPECT_EQ(report["scopes"].Named("step")["calls"].integer, 30);
  EXPECT_TRUE(report["incomplete"].truth);
  for (const std::string& text :
       {MustRun("stint report .").out, MustRun("stint report . --format=csv").err,
        MustRun("stint merge . -o all.txt").err, ReadFile(dir_ / "all.txt")}) {
    EXPECT_THAT(text, HasSubstr("Missing: ranks 2-4, 8."));
    EXPECT_THAT(text, HasSubstr("Damaged, and left out: rank 6."));
    EXPECT_THAT(text, HasSubstr("Incomplete: rank 7."));
    EXPECT_THAT(text, HasSubstr("run.rank6.stint"));
  }
}

TEST_F(JobFiles, SeveralFilesOfOneRankAreThatRank) {
  Write(SynchronousRank(0, 2, 100 * kMs), "a.stint");
  ScriptedRank child = SynchronousRank(0, 2, 100 * kMs);
  child.info.pid = 43;
  Write(child, "c.stint");
  EXPECT_FALSE(ReportOf("a.stint c.stint").Has("job"));
  Write(SynchronousRank(1, 2, 100 * kMs), "b.stint");
  WriteFile(dir_ / "launcher.stint",
            Encode(Script([](Stage& stage) { stage.Call("load", 0, 5); })));
  const Json report = ReportOf(".");
  EXPECT_EQ(report["job"]["scopes"].Named("load")["ranks"].integer, 2);
  EXPECT_EQ(report["job"]["scopes"].Named("load")["max_ns"].integer, 400 * kMs);
  EXPECT_EQ(report["scopes"].Named("load")["sum_ns"].integer, 600 * kMs + 5);
}

TEST_F(JobFiles, NamesAloneMakeAJobOnlyIfTheyCountLikeRanks) {
  const auto are_a_job = [this](const std::vector<std::string>& names) {
    MustRun("rm -rf ./*");
    for (const std::string& name : names) {
      MustRun("mkdir -p $(dirname " + name + ")");
      WriteFile(dir_ / (name + ".stint"),
                Encode(Script([](Stage& stage) { stage.Call("f", 0, 5); })));
    }
    const Json report = ReportOf(".");
    EXPECT_EQ(report["scopes"].Named("f")["calls"].integer, static_cast<int64_t>(names.size()));
    return report.Has("job");
  };
  EXPECT_FALSE(are_a_job({"lora_rank8", "lora_rank16"}));
  EXPECT_FALSE(are_a_job({"lora_rank1", "lora_rank2"}));
  EXPECT_FALSE(are_a_job({"lora_rank0", "lora_rank8", "lora_rank16"}));
  EXPECT_FALSE(are_a_job({"rank8", "rank16"}));
  EXPECT_TRUE(are_a_job({"a_rank0", "a_rank2"}));
  EXPECT_TRUE(are_a_job({"a.rank2", "a.rank3"}));
  EXPECT_TRUE(are_a_job({"rank-0", "rank-7"}));
  EXPECT_TRUE(are_a_job({"rank0/trace", "rank1/trace"}));
  EXPECT_TRUE(are_a_job({"Rank_2/profile/a", "Rank_3/profile/b"}));
  EXPECT_TRUE(are_a_job({"rank16/a.rank0", "rank16/a.rank1"}));
  EXPECT_FALSE(are_a_job({"lora_rank8/trace", "lora_rank16/trace"}));
  EXPECT_FALSE(are_a_job({"rank0/a", "rank0/b.rank1"}));
}

TEST_F(JobFiles, NumberedStepsAreOnePlaceAndInTextOneRow) {
  for (const uint32_t rank : {0, 1}) {
    Write({rank, 2, [rank](Stage& stage) {
             for (int64_t step = 0; step < 6; ++step) {
               const int64_t ns = step * 100 * kMs;
               const std::string name = "ProfilerStep#" + std::to_string(step);
               stage.Begin(stage.SiteOf(name, TracerEventType::ProfileStep), ns);
               stage.Call("allreduce", ns + (rank == 1 ? 90 : 10) * kMs, ns + 100 * kMs);
               stage.End(ns + 100 * kMs);
             }
           }});
  }
  const std::string text = MustRun("stint report .").out;
  EXPECT_THAT(text, HasSubstr("It loses most in \"ProfilerStep#*\": 540ms against 60.0ms."));
  EXPECT_THAT(text, Not(HasSubstr("ProfilerStep#3")));
  EXPECT_EQ(CountOf("\nProfilerStep#3 ", MustRun("stint report . --name '*#3'").out), 2U);
  const Json rows = ReportOf(".")["job"]["scopes"];
  EXPECT_EQ(rows.Named("ProfilerStep#3")["max_ns"].integer, 100 * kMs);
  EXPECT_EQ(rows.Named("ProfilerStep#*")["max_ns"].integer, 600 * kMs);
}

TEST_F(JobFiles, ExportsMergesAndSettingsInTheFolderChangeNoFigure) {
  for (const uint32_t rank : {0, 1, 2}) Write(SynchronousRank(rank, 3, 100 * kMs));
  MustRun("stint merge . -o all.json && stint export run.rank1.stint -o copy.json");
  WriteFile(dir_ / "config.json", R"({"batch": 3})");
  const Json report = ReportOf(".");
  EXPECT_EQ(report["scopes"].Named("compute")["calls"].integer, 30);
  EXPECT_FALSE(report["job"]["straggler"].Has("rank"));
  EXPECT_FALSE(report["incomplete"].truth);
  EXPECT_THAT(report["job"]["notices"].items.at(0).text,
              HasSubstr("Left out 2 files with the same calls as another"));
  MustRun("stint merge . -o again.stint");
  EXPECT_EQ(ReportOf("again.stint")["scopes"].Named("compute")["calls"].integer, 30);
}

TEST_F(JobFiles, AReportSaysWhenItAddsARecordingToItself) {
  MustRun("STINT_OUTPUT=a.stint host scope:work && stint export a.stint -o a.json");
  EXPECT_THAT(MustRun("stint report .").out, HasSubstr("of the same recording"));
  EXPECT_THAT(MustRun("stint report a.json").out, Not(HasSubstr("of the same recording")));
}

TEST_F(JobFiles, WhatEarlierRunsLeftIsNotAdded) {
  constexpr int64_t kHour = 3'600'000 * kMs;
  const auto write = [&](uint32_t rank, uint32_t world_size, uint32_t hour) {
    ScriptedRank script = SynchronousRank(rank, world_size, 100 * kMs);
    script.info.pid = 100 * hour + rank;
    script.info.start_wall_ns = hour * kHour;
    Write(script, std::to_string(script.info.pid) + ".stint");
  };
  write(3, 4, 1);
  write(1, 3, 2);
  for (const uint32_t rank : {0, 1}) write(rank, 3, 3);
  const Json report = ReportOf(".");
  EXPECT_EQ(report["scopes"].Named("compute")["calls"].integer, 20);
  EXPECT_EQ(report["job"]["notices"].items.at(0).text, "Missing: rank 2.");
  EXPECT_THAT(report["job"]["notices"].items.at(1).text, HasSubstr("2 files of an earlier run"));
  write(2, 3, 2);
  EXPECT_THAT(ReportOf(".")["job"]["notices"].items.at(1).text,
              HasSubstr("before rank 0 began, so they may not be of one run"));
}

TEST_F(JobFiles, RunComparesTheRanksThatItsProgramLaunches) {
  const Result run = MustRun(
      "stint run -o a.stint -- sh -c 'for r in 0 1; do RANK=$r WORLD_SIZE=2 host scope:work; "
      "done'");
  EXPECT_THAT(run.err, HasSubstr("Stint: a job of 2 ranks"));
  EXPECT_THAT(dir_.Names(), ElementsAre("a.rank0.stint", "a.rank1.stint"));
}

void PlayEveryKindOfEvent(Stage& stage) {
  Stream& stream = stage.stream;
  stream.BeginUnknown(*stage.track);
  stage.End(5);
  for (int depth = 0; depth < 20; ++depth) stage.Begin("deep", 10 + depth);
  for (int depth = 0; depth < 20; ++depth) stage.End(40 + depth);
  stage.Begin(Site{"transient"}, 100);
  stream.AddArgument(stage.track->open.back(), "size", int64_t{3});
  stream.sink().OnFlow(*stage.track,
                       {&stage.SiteOf("arrow"), ~uint64_t{0}, 105, FlowPoint::kStart});
  stage.Begin("overlapping", 110);
  stream.EndAt(*stage.track, 0, 120, Outcome::kFinished);
  stream.Detach(*stage.track, 0, 130, 77);
  stream.sink().OnMemory(*stage.track, {135, "cpu", TracerMemEventType::Allocate, 8, 64, 64, 64});
  stream.EndDetached(77, 150, Outcome::kFinished);
  LaunchKernel(stage, "gemm", 200, 1000, 1);
  stream.sink().OnDeviceCall(
      {{43, 300, 310, 0}, &stage.SiteOf("bare", TracerEventType::CudaRuntime)});
  stream.sink().OnPoint({"queue", 400, false, 2});
  stage.Begin("open", 500);
  stage.ending.tally.end_ns = 2000;
}

struct IdCollector final : Sink {
  void OnThread(const Track& track) override {
    pids.insert(track.thread.pid);
    threads.insert(track.thread.id);
    os_ids.insert(track.thread.os_id);
  }
  void OnRecord(const Record& record) override {
    if (const auto* const process = record.As<ProcessInfo>()) names.insert(process->name);
    if (const auto* const flow = record.As<FlowPoint>()) ids.insert(flow->id);
    if (const auto* const point = record.As<Point>()) names.emplace(point->name);
    if (const auto* const op = record.As<OpRecord>()) {
      ids.insert(op->correlation);
      names.emplace(op->device->name);
    }
  }

  std::set<uint64_t> pids, threads, os_ids, ids;
  std::set<std::string> names;
};

TEST_F(JobFiles, AMergeChangesNoFigureAndSharesNoId) {
  for (const uint32_t rank : {0, 1}) {
    ScriptedRank script(rank, 2, PlayEveryKindOfEvent);
    script.info.traces_devices = true;
    Write(script);
  }
  const Json apart = ReportOf(".");
  MustRun("stint merge . -o all.stint && stint merge run.* -o all.json");
  const Json merged = ReportOf("all.stint");
  ASSERT_EQ(merged["scopes"].items.size(), apart["scopes"].items.size());
  for (const Json& row : apart["scopes"].items) {
    for (const char* key : {"calls", "total_ns", "sum_ns", "self_ns", "gpu_ns"}) {
      EXPECT_EQ(merged["scopes"].Named(row["name"].text)[key].integer, row[key].integer)
          << row["name"].text << ' ' << key;
    }
  }
  EXPECT_EQ(merged["scopes"].Named("forward")["gpu_ns"].integer, 2000);
  EXPECT_EQ(merged["dropped"].integer, 2);
  EXPECT_EQ(merged["unfinished"].items.size(), 2U);
  EXPECT_EQ(merged["memory"].Where("place", "rank 1/cpu").size(), 1U);
  EXPECT_EQ(CountOf(R"("size":3)", ReadFile(dir_ / "all.json")), 2U);

  IdCollector seen;
  Bytes(ReadFile(dir_ / "all.stint")).Replay(seen);
  EXPECT_EQ(seen.pids.size(), 2U);
  for (const auto* ids : {&seen.threads, &seen.os_ids, &seen.ids}) EXPECT_EQ(ids->size(), 4U);
  EXPECT_THAT(seen.names, ElementsAre("rank 0/0", "rank 0/queue", "rank 0: app (pid 42 on host)",
                                      "rank 1/0", "rank 1/queue", "rank 1: app (pid 42 on host)"));
}

TEST_F(JobFiles, AMergeUsesMeasuredOffsetsOrElseTheWallClockAndSaysWhich) {
  constexpr int64_t kSecond = 1000 * kMs;
  // On rank 0's clock, each works from 5 s to 6 s. Rank 1's is fast by 100 ppm, and its wall clock
  // is wrong. Rank 2 measured nothing.
  const auto write = [&](uint32_t rank, int64_t start_ns, int64_t second_ns, int64_t wall_ns) {
    ScriptedRank script(rank, 3, [=](Stage& stage) {
      stage.Call("work", start_ns + 5 * second_ns, start_ns + 6 * second_ns);
      if (rank == 2) return;
      stage.ending.tally.alignment = {
          9, {start_ns, 0}, {start_ns + 10 * second_ns, 10 * kSecond}, 200};
    });
    script.info.start_ns = start_ns;
    script.info.start_wall_ns = wall_ns;
    Write(script);
  };
  write(0, 0, kSecond, 1000 * kSecond);
  write(1, 70 * kSecond, kSecond + 100'000, 1234 * kSecond);
  write(2, 30 * kSecond, kSecond, 1000 * kSecond);
  const std::string said = MustRun("stint merge . -o all.stint").err;
  for (const std::string& text : {said, Read("all.stint").info.note}) {
    EXPECT_THAT(text,
                HasSubstr("measured offsets, read to within 200ns, and drift of up to 100.0 ppm: "
                          "ranks 0-1."));
    EXPECT_THAT(text, HasSubstr("wall clock, so only as well as the hosts' clocks agree: rank 2."));
  }
  const SpanLists spans = ListSpans(Bytes(ReadFile(dir_ / "all.stint")), size_t{1} << 20);
  ASSERT_EQ(spans.host.size(), 3U);
  for (const Span& span : spans.host) {
    EXPECT_LE(std::abs(span.begin_ns - 5 * kSecond), 1);
    EXPECT_LE(std::abs(span.cpu_ns - kSecond), 1);
  }
}

TEST_F(JobFiles, AMergeRefusesWhatItCannotPlace) {
  Write(SynchronousRank(0, 2, kMs), "a.stint");
  WriteFile(dir_ / "summary.stint", Encode(Summarized(SynchronousRank(1, 2, kMs))));
  for (const auto& [command, cause] :
       {std::pair("summary.stint -o out.json", "a summary has no events"),
        std::pair("- -o out.json", "it must be a file"),
        std::pair("absent.stint -o out.json", "absent.stint"),
        std::pair("a.stint summary.stint -o a.stint", "a.stint")}) {
    const Result result = Run(std::string("stint merge ") + command);
    EXPECT_EQ(result.status, 2) << command;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
  EXPECT_THAT(dir_.Names(), ElementsAre("a.stint", "summary.stint"));
  EXPECT_THAT(MustRun("stint merge . -o out.json").err, HasSubstr("no events: rank 1."));
}

TEST_F(JobFiles, KinetosRanksAreComparedAndMerged) {
  const char* const traces = secure_getenv("STINT_TEST_TRACES");
  if (traces == nullptr) GTEST_SKIP() << "STINT_TEST_TRACES is not set";
  const std::string files = std::string("'") + traces + "'/kineto_nccl_rank[01].json.gz";
  const Json report = ReportOf(files);
  EXPECT_EQ(report["job"]["notices"].items.at(0).text, "Missing: ranks 2-127.");
  const Json& step = report["job"]["scopes"].Named("ProfilerStep#552");
  EXPECT_EQ(step["min_ns"].integer, 622'928'000);
  EXPECT_EQ(step["max_ns"].integer, 630'639'000);

  const std::string said = MustRun("stint merge -o all.json " + files).err;
  EXPECT_THAT(said, HasSubstr("wall clock"));
  EXPECT_THAT(said, Not(HasSubstr("measured")));
  const Json merged = ReportOf("all.json");
  for (const char* key : {"calls", "sum_ns", "gpu_ns"}) {
    EXPECT_EQ(merged["scopes"].Named("## backward ##")[key].integer,
              report["scopes"].Named("## backward ##")[key].integer);
  }
  EXPECT_EQ(merged["devices"].items.size(), 2U);
}

}  // namespace
}  // namespace stint::test
