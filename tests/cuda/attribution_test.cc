// Which scopes device work is credited to, in every mode and through every file.

#include <unistd.h>

#include <deque>
#include <random>

#include "cuda/scripted.h"

namespace stint::test {
namespace {

namespace cupti = fake_cupti;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

struct Way {
  const char* name;
  Mode mode;
  const char* output;
};

class Attribution : public Scripted, public ::testing::WithParamInterface<Way> {
 protected:
  void Begin(int memory_mb = 64) {
    const std::string output = GetParam().output;
    Options options = WithGpu(Injected(GetParam().mode, output.empty() ? "" : dir_ / output));
    options.memory_mb = memory_mb;
    options.op_info = true;
    MustStart(options);
  }

  Profile End() {
    const Profile profile = Stop();
    return *GetParam().output == '\0' ? profile : Profile::Load(dir_ / GetParam().output);
  }

  static int64_t LaunchesBy(const Json& report, const char* scope) {
    int64_t calls = 0;
    for (const Json* row : report["launches"].Where("scope", scope))
      calls += (*row)["calls"].integer;
    return calls;
  }

  // Nodes 1 to 3 under "attn" and 4 and 5 under "mlp", whose copies are 100 higher.
  static void CaptureGraph() {
    for (uint64_t node = 1; node <= 5; ++node) {
      STINT_SCOPE(node <= 3 ? "attn" : "mlp");
      At(InjectedNs() + 10);
      cupti::CreateGraphNode(node);
      At(InjectedNs() + 10);
    }
    STINT_SCOPE("instantiate");
    At(InjectedNs() + 10);
    for (uint64_t node = 1; node <= 5; ++node) cupti::CloneGraphNode(100 + node, node);
    At(InjectedNs() + 10);
  }

  void ReplayGraph() {
    STINT_SCOPE("replay");
    const auto at = static_cast<uint64_t>(InjectedNs());
    cupti::Call(CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000, at + 10, at + 2010, ++last_id_);
    for (uint64_t node = 1; node <= 5; ++node) {
      cupti::Kernel({"k", at + 100 * node, at + 100 * node + 7, last_id_, 7, 100 + node});
    }
    At(InjectedNs() + 3000);
  }
};

INSTANTIATE_TEST_SUITE_P(, Attribution,
                         ::testing::Values(Way{"Trace", Mode::kTrace, ""},
                                           Way{"TraceFile", Mode::kTrace, "run.stint"},
                                           Way{"Ring", Mode::kRing, ""},
                                           Way{"Summary", Mode::kSummary, ""},
                                           Way{"SummaryFile", Mode::kSummary, "run.stint"}),
                         [](const auto& each) { return each.param.name; });

TEST_P(Attribution, CreditsTheLauncherAndItsAncestors) {
  Begin();
  {
    STINT_SCOPE("step");
    for (const int64_t at : {10'000, 20'000}) {
      At(at);
      STINT_SCOPE("matmul", TracerEventType::Operator);
      RecordOpInfoSupplement("matmul", {{"x", {8, 8}}});
      LaunchKernel("gemm", at + 1000, at);
      At(at + 5000);
    }
    Timed("matmul", 30'000, 31'000);
    LaunchKernel("fill", 40'000, 300);
    At(50'000);
  }
  LaunchKernel("stray", 60'000, 7);
  const Profile profile = End();

  EXPECT_EQ(profile.Scope("step").gpu_ns, 30'300);
  EXPECT_EQ(profile.Scope("matmul").gpu_ns, 30'000);
  EXPECT_EQ(profile.Scope("cudaLaunchKernel").gpu_ns, 30'307);
  EXPECT_EQ(profile.Scope("cudaLaunchKernel").calls, 4);
  EXPECT_EQ(profile.Scope("matmul").self_ns, 11'000 - 2 * 2000);
  EXPECT_EQ(profile.Scope("step").self_ns, 50'000 - 11'000 - 2000);
  EXPECT_FALSE(profile.incomplete());

  const Json report = JsonOf(profile);
  EXPECT_EQ(report["shapes"].items.at(0)["gpu_ns"].integer, 30'000);
  EXPECT_EQ(report["threads"].items.size(), 1);
  EXPECT_EQ(report["device_records"]["unattributed"].integer, 0);
  EXPECT_THAT(profile.Report(), ContainsRegex("gemm +matmul +kernel +2 +30.0us"));
  EXPECT_THAT(profile.Report({ReportFormat::kCsv, ReportView::kKernels}),
              HasSubstr("\nstray,kernel,(no scope),1,7,"));
  if (GetParam().mode == Mode::kSummary) return;
  const std::vector<const Span*> calls = profile.Spans("matmul");
  EXPECT_EQ(std::tuple(calls.at(0)->gpu_ns, calls.at(1)->gpu_ns, calls.at(2)->gpu_ns),
            std::tuple(10'000, 20'000, 0));
  EXPECT_EQ(calls[0]->self_ns, 3000);
}

TEST_P(Attribution, SortsByTheLightestAndHeaviestCall) {
  Begin();
  for (const auto& [name, first, second] :
       {std::tuple("even", 50, 60), {"spiky", 10, 90}, {"half idle", 70, 0}}) {
    for (const int duration : {first, second}) {
      At(InjectedNs() + 10);
      STINT_SCOPE(name);
      for (int half = 0; half < 2 && duration != 0; ++half)
        LaunchKernel("k", InjectedNs(), duration / 2);
    }
  }
  const Profile profile = End();
  const auto order = [&](SortKey key) {
    const Json report = Json::Parse(profile.Report({ReportFormat::kJson, {}, key}));
    std::string initials;
    for (const Json* row : report["scopes"].Where("type", "UserDefined"))
      initials += (*row)["name"].text[0];
    return initials;
  };
  EXPECT_EQ(order(SortKey::kGpuMin), "hse");
  EXPECT_EQ(order(SortKey::kGpuMax), "she");
}

TEST_P(Attribution, RecursionCountsOnce) {
  Begin();
  {
    STINT_SCOPE("f");
    LaunchKernel("k", 1000, 10);
    STINT_SCOPE("f");
    LaunchKernel("k", 5000, 100);
  }
  const Json report = JsonOf(End());
  EXPECT_EQ(report["scopes"].Named("f")["gpu_ns"].integer, 110);
  EXPECT_EQ(report["types"].Where("type", "UserDefined").at(0)->operator[]("gpu_ns").integer, 110);
  const std::vector<const Json*> rows = report["tree"].Where("name", "f");
  EXPECT_EQ(std::pair((*rows.at(0))["gpu_ns"].integer, (*rows.at(1))["gpu_ns"].integer),
            std::pair(110L, 100L));
}

TEST_P(Attribution, FollowsScopesThatEndOutOfOrderDetachOrNeverEnd) {
  Begin();
  const RecordEvent open("open");
  RecordEvent a("a");
  RecordEvent b("b");
  LaunchKernel("k", 1000, 1);
  a.End();
  LaunchKernel("k", 5000, 10);
  Snapshot();
  b.Detach();
  LaunchKernel("k", 9000, 100);
  b.End();
  const Profile profile = End();
  EXPECT_EQ(profile.Scope("a").gpu_ns, 1);
  EXPECT_EQ(profile.Scope("b").gpu_ns, 11);
  EXPECT_EQ(profile.Scope("open").gpu_ns, 0);
  EXPECT_EQ(LaunchesBy(JsonOf(profile), "open"), 1);
}

TEST_P(Attribution, KeepsThreadsApartEvenAfterTheyExit) {
  Begin();
  uint32_t worker = 0;
  STINT_SCOPE("main");
  std::thread([&] {
    worker = gettid();
    Timed("worker", 0, 10'000);
  }).join();
  cupti::Kernel({"k", 100, 105, 1});
  cupti::Kernel({"k", 200, 250, 2});
  cupti::Launch(1000, 3000, 1, worker);
  cupti::Launch(1000, 3000, 2, /*thread=*/1);
  const Profile profile = End();
  EXPECT_EQ(profile.Scope("worker").gpu_ns, 5);
  const Json report = JsonOf(profile);
  EXPECT_EQ(LaunchesBy(report, "(no scope)"), 1);
  EXPECT_EQ(report["threads"].Named("thread 1")["calls"].integer, 1);
}

TEST_P(Attribution, ADriversCallInsideTheRuntimesCountsOnce) {
  Begin();
  const auto driver = [](uint64_t at, uint32_t id) {
    cupti::Call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, at + 20, at + 80, id, 0,
                CUPTI_ACTIVITY_KIND_DRIVER);
  };
  Timed("step", 0, 1000);
  driver(100, 1);
  cupti::Launch(100, 200, 1);
  cupti::Launch(300, 400, 2);
  driver(300, 2);
  const Profile profile = End();
  EXPECT_EQ(profile.Scope("step").self_ns, 800);
  EXPECT_EQ(profile.Scope("cudaLaunchKernel").self_ns, 80);
  EXPECT_EQ(profile.Scope("cuLaunchKernel").self_ns, 120);
}

TEST_P(Attribution, ARuntimeCallMayHoldManyOfTheDrivers) {
  Begin();
  Timed("step", 0, 10'000);
  for (uint64_t i = 0; i < 400; ++i) {
    cupti::Call(CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, 1000 + 10 * i, 1005 + 10 * i, 0, 0,
                CUPTI_ACTIVITY_KIND_DRIVER);
  }
  cupti::Launch(900, 5900, 1);
  const Profile profile = End();
  EXPECT_EQ(profile.Scope("step").self_ns, 5000);
  EXPECT_EQ(profile.Scope("cudaLaunchKernel").self_ns, 3000);
}

TEST_P(Attribution, CallsBeforeAThreadsFirstScopeAreOnThatThread) {
  Begin();
  LaunchKernel("k", 1000, 5);
  Snapshot();
  for (int i = 0; i < 3000; ++i) Timed("later", 10'000 + i, 10'001 + i);
  EXPECT_EQ(JsonOf(End())["threads"].items.size(), 1);
}

TEST_P(Attribution, AForgottenThreadsWorkIsNeverCalledOutsideScopes) {
  Begin();
  std::vector<uint32_t> threads(6000);
  for (size_t i = 0; i < threads.size(); ++i) {
    std::thread([&] {
      threads[i] = gettid();
      Timed("step", 10'000 * static_cast<int64_t>(i), 10'000 * static_cast<int64_t>(i) + 9000);
    }).join();
  }
  for (uint32_t i = 0; i < threads.size(); ++i) {
    cupti::Launch(10'000 * i + 100, 10'000 * i + 3000, i + 1, threads[i]);
    cupti::Kernel({"k", 10'000 * i + 100, 10'000 * i + 101, i + 1});
  }
  const Json report = JsonOf(End());
  EXPECT_GE(LaunchesBy(report, "step"), 2500);
  EXPECT_EQ(LaunchesBy(report, "step") + LaunchesBy(report, "(unattributed)"), 6000);
}

TEST_F(Scripted, AWrappedRingDoesNotClaimThatALaunchHadNoScope) {
  Options options = WithGpu(Injected(Mode::kRing, dir_ / "ring.stint"));
  options.memory_mb = 2;
  MustStart(options);
  for (int64_t step = 0; step < 20'000; ++step) {
    STINT_SCOPE("step");
    LaunchKernel("k", InjectedNs(), 10);
    for (int i = 0; i < 20; ++i) Timed("filler", InjectedNs(), InjectedNs() + 10);
  }
  Stop();
  const Json report = JsonOf(Profile::Load(dir_ / "ring.stint"));
  EXPECT_TRUE(report["launches"].Where("scope", "(no scope)").empty());
  EXPECT_EQ(report["threads"].items.size(), 1);
}

TEST_F(Scripted, WhatIsFoldedOrForgottenIsSaid) {
  Options options = WithGpu(Injected(Mode::kSummary));
  options.memory_mb = 8;
  MustStart(options);
  {
    STINT_SCOPE("capture");
    for (uint64_t node = 1; node <= 3000; ++node) cupti::CreateGraphNode(node);
    At(10);
  }
  std::deque<std::string> names;
  for (uint64_t node = 1; node <= 3000; ++node) {
    cupti::Kernel({names.emplace_back(std::to_string(node) + std::string(100, 'k')).c_str(), 100,
                   101, 0, 7, node});
  }
  Snapshot();
  Timed("ordinary", 200, 300);
  const Profile profile = Stop();
  EXPECT_THAT(profile.Report(),
              ContainsRegex("Counted [0-9,]+ device operations under \\(other\\)"));
  EXPECT_THAT(
      profile.Report(),
      HasSubstr("lacks " + std::to_string(3000 - profile.Scope("capture").gpu_ns) + " replayed"));
  EXPECT_EQ(profile.Scope("ordinary").calls, 1);
}

TEST_P(Attribution, MeasuresEachDevice) {
  Begin();
  cupti::Kernel({"ncclDevKernel_AllReduce", 300, 700, 0, 8});
  cupti::Kernel({"gemm", 100, 400});
  cupti::Kernel({"gemm", 200, 350, 0, 9});
  cupti::Copy(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, 8, 900, 1000, 0);
  cupti::Sync(50, 5000, 0);
  cupti::Kernel({"gemm", 100, 110, 0, 7, 0, /*device=*/1});
  EXPECT_THAT(End().Report({ReportFormat::kCsv, ReportView::kDevices}),
              HasSubstr("device,kernel_count,kernel_total_ns,busy_ns,idle_ns,compute_busy_ns,"
                        "comm_busy_ns,comm_compute_overlap_ns,comm_exposed_ns,idle_host_ns,"
                        "idle_queued_ns,idle_unknown_ns,incomplete,dropped\n"
                        "0,3,850,700,200,300,400,100,300,0,0,200,false,0\n"
                        "1,1,10,10,0,10,0,0,0,0,0,0,false,0\n"));
}

TEST_P(Attribution, AGraphsKernelsGoToTheScopesTheyWereCapturedUnder) {
  Begin();
  {
    STINT_SCOPE("main");
    CaptureGraph();
    for (int replay = 0; replay < 10; ++replay) ReplayGraph();
  }
  const Profile profile = End();
  const Json report = JsonOf(profile);
  EXPECT_EQ(LaunchesBy(report, "attn"), 30);
  EXPECT_EQ(LaunchesBy(report, "mlp"), 20);
  EXPECT_EQ(profile.Scope("attn").gpu_ns, 30 * 7);
  EXPECT_EQ(profile.Scope("mlp").gpu_ns, 20 * 7);
  EXPECT_EQ(profile.Scope("instantiate").gpu_ns, 0);
  EXPECT_EQ(profile.Scope("replay").gpu_ns, 50 * 7);
  EXPECT_EQ(profile.Scope("main").gpu_ns, 50 * 7);
  const std::vector<const Span*> replays = profile.Spans("replay");
  for (size_t i = 0; i < profile.DeviceSpans().size(); ++i) {
    EXPECT_EQ(profile.DeviceSpans()[i].launch->parent, replays.at(i / 5));
    EXPECT_EQ(profile.DeviceSpans()[i].captured_under->name, i % 5 < 3 ? "attn" : "mlp");
  }
}

TEST_P(Attribution, AGraphFromBeforeTheStartGoesToItsReplays) {
  CaptureGraph();
  Begin();
  for (int replay = 0; replay < 10; ++replay) ReplayGraph();
  EXPECT_EQ(LaunchesBy(JsonOf(End()), "replay"), 50);
}

TEST_P(Attribution, AGraphKeepsItsScopesLongAfterItsCapture) {
  Begin(GetParam().mode == Mode::kTrace ? 64 : 4);
  CaptureGraph();
  for (int i = 0; i < 400'000; ++i) {
    Timed("filler", InjectedNs(), InjectedNs() + 2000);
    if (i % 1000 == 0 && GetParam().mode == Mode::kSummary) Snapshot();
  }
  ReplayGraph();
  EXPECT_EQ(LaunchesBy(JsonOf(End()), "attn"), 3);
}

// Kernels lag their launches, and most scopes are too short to launch anything.
TEST_P(Attribution, ALongRunIsExact) {
  Begin();
  std::mt19937 random(1);
  std::map<std::string, int64_t> expected;
  std::vector<ScriptedKernel> running;
  for (int step = 0; step < 20'000; ++step) {
    const std::string name = "layer " + std::to_string(random() % 8);
    STINT_SCOPE(name);
    for (int i = 0; i < 20; ++i) Timed("tiny", InjectedNs(), InjectedNs() + 30);
    const auto at = static_cast<uint64_t>(InjectedNs());
    cupti::Launch(at + 5, at + 3000, ++last_id_);
    running.push_back({"k", at + 4000, at + 4000 + random() % 1000, last_id_});
    expected[name] += static_cast<int64_t>(running.back().end - running.back().start);
    At(InjectedNs() + 5000);
    if (running.size() < 500) continue;
    std::shuffle(running.begin(), running.end(), random);
    for (const ScriptedKernel& kernel : std::exchange(running, {})) cupti::Kernel(kernel);
  }
  const Profile profile = End();
  int64_t total = 0;
  for (const auto& [name, gpu_ns] : expected) {
    EXPECT_EQ(profile.Scope(name).gpu_ns, gpu_ns) << name;
    total += gpu_ns;
  }
  EXPECT_EQ(profile.Devices().at(0).busy_ns, total);
}

TEST_F(Scripted, ARecordThatComesTooLateCountsForItsDeviceAlone) {
  Options options = WithGpu(Injected(Mode::kSummary));
  options.memory_mb = 1;
  MustStart(options);
  for (int64_t i = 0; i < 50'000; ++i) Timed("scope", 5000 * i, 5000 * i + 5000);
  cupti::Launch(1000, 3000, 1);
  cupti::Kernel({"late", 4000, 4100, 1});
  const Profile profile = Stop();
  EXPECT_EQ(profile.Scope("scope").gpu_ns, 0);
  EXPECT_EQ(profile.Devices().at(0).busy_ns, 100);
  EXPECT_THAT(profile.Report(), ContainsRegex("late +\\(unattributed\\) +kernel"));
}

TEST_F(Scripted, RealTimesJoinRealScopes) {
  cupti::Install();
  MustStart(WithGpu(Real(Mode::kSummary)));
  for (uint32_t id = 1; id <= 1000; ++id) {
    STINT_SCOPE(id % 2 == 0 ? "even" : "odd");
    const uint64_t start = cupti::Now();
    while (cupti::Now() < start + 20'000) {
    }
    cupti::Launch(start, start + 20'000, id);
    cupti::Kernel({"k", start, start + 1 + id % 2, id});
  }
  const Profile profile = Stop();
  EXPECT_EQ(profile.Scope("even").gpu_ns, 500);
  EXPECT_EQ(profile.Scope("odd").gpu_ns, 1000);
}

}  // namespace
}  // namespace stint::test
