// Thread states and samples from the real kernel. These check what is found, and never how much.

#include <unistd.h>

#include <set>
#include <sstream>

#include "support/process_test.h"
#include "support/sanitizers.h"

namespace stint::test {
namespace {

class RealThreads : public ProcessTest {
 protected:
  void SetUp() override {
    if (access("/proc/thread-self/schedstat", R_OK) != 0 ||
        Run("states_host nap pread").status == 77)
      GTEST_SKIP() << "this kernel withholds threads' states";
  }

  void ExpectKindsOfWait(const std::string& command) {
    MustRun(command);
    const Json report = ReportOf("run.stint");
    std::set<std::string> waits;
    for (const Json& row : report["waits"].items) {
      waits.insert(row["scope"].text + ": " + row["kind"].text +
                   (row.Has("holder") ? " in " + row["holder"].text : ""));
    }
    EXPECT_THAT(waits, ::testing::IsSupersetOf({"mutex: lock in reload", "shared: lock in reload",
                                                "future: condition", "pipe: io", "sleep: sleep"}));
    const Json& row = report["scopes"].Named("mutex");
    EXPECT_EQ(row["on_cpu_ns"].integer + row["runnable_ns"].integer + row["blocked_ns"].integer,
              row["total_ns"].integer);
  }

  std::string NoticesOfRun() { return MustRun("stint report run.stint --width 0").out; }
};

TEST_F(RealThreads, ShowWhatTheyWaitedForAndWhoHeldIt) { ExpectKindsOfWait("states_host wait"); }

TEST_F(RealThreads, ShowThatToAWatcherWithoutDescriptorsOfItsOwn) {
  ExpectKindsOfWait("states_host wait close_range");
}

TEST_F(RealThreads, HoldFewDescriptorsAndNoneAfterAStop) {
  int during = 0;
  int after = -1;
  std::istringstream(MustRun("states_host threads").out) >> during >> after;
  EXPECT_THAT(during, ::testing::AllOf(::testing::Ge(1), ::testing::Le(16)));
  EXPECT_EQ(after, 0);
}

TEST_F(RealThreads, LeaveNoDescriptorToAChild) {
  if (kIsSanitized) GTEST_SKIP() << "sanitizers do not support a fork with threads";
  EXPECT_EQ(MustRun("states_host fork").out, "1 0");
}

TEST_F(RealThreads, LeaveAloneADescriptorWhoseNumberTheHostHasReused) {
  EXPECT_EQ(MustRun("states_host reuse").out, "61 1");
}

TEST_F(RealThreads, ShowAHostsThreadSanitizerNoRaceOnADescriptor) {
  EXPECT_EQ(MustRun("states_host list").out, "1");
}

TEST_F(RealThreads, KeepNoLowDescriptorAndNoneUnderALowLimit) {
  EXPECT_EQ(MustRun("states_host few").out, "1 1");
}

TEST_F(RealThreads, KeepErrnoAndAreNotCancelled) {
  EXPECT_EQ(MustRun("states_host cancel").out, "errno changed 0 times");
}

TEST_F(RealThreads, SayWhichFiguresASandboxHid) {
  MustRun("states_host nap getrusage");
  EXPECT_FALSE(ReportOf("run.stint")["scopes"].Named("nap").Has("page_faults"));
  EXPECT_THAT(NoticesOfRun(), ::testing::HasSubstr("Page faults were not counted"));

  MustRun("states_host nap pread");
  const Json report = ReportOf("run.stint");
  EXPECT_TRUE(report["scopes"].Named("nap").Has("on_cpu_ns"));
  EXPECT_FALSE(report["scopes"].Named("nap").Has("blocked_ns"));
  EXPECT_THAT(NoticesOfRun(), ::testing::HasSubstr("Not all waits are split"));
}

TEST_F(RealThreads, GetOneWarningAndAllElseWhereSamplesAreRefused) {
  const Result result = MustRun("STINT_SAMPLE_HZ=1000 states_host wait perf_event_open");
  EXPECT_EQ(CountOf("the kernel refuses samples", result.err), 1U);
  EXPECT_TRUE(ReportOf("run.stint")["scopes"].Named("mutex").Has("blocked_ns"));
}

TEST_F(RealThreads, AreSampledInTheirScopesAndNamedOnlyByTheSameBuild) {
  const Result result =
      MustRun("cp \"$(command -v states_host)\" app; STINT_SAMPLE_HZ=5000 ./app work");
  if (CountOf("the kernel refuses samples", result.err) != 0)
    GTEST_SKIP() << "this kernel withholds samples";

  // Of a ring+summary recording, a window reads the events.
  for (const char* const part : {"", " --from 0s"}) {
    std::set<std::string> found;
    const Json report = ReportOf(std::string("run.stint") + part);
    for (const Json& row : report["functions"].items) {
      const std::string& function = row["function"].text;
      if (const size_t at = function.find("Spin<"); at != std::string::npos)
        found.insert(row["scope"].text + " " + function.substr(at, 7));
    }
    EXPECT_THAT(found, ::testing::ElementsAre("long Spin<2>", "short Spin<1>"));
  }
  EXPECT_THAT(MustRun("stint export run.stint -o - --format folded").out,
              ::testing::ContainsRegex("(^|\n)long;[^\n]*main;[^\n]*Spin<2>"));
  EXPECT_THAT(MustRun("stint export run.stint -o run.pprof && zcat run.pprof").out,
              ::testing::HasSubstr("Spin<2>"));

  const Result rebuilt =
      MustRun("cp \"$(command -v stint)\" app; stint report run.stint --view functions");
  EXPECT_EQ(CountOf("no file there has the recorded build id", rebuilt.err), 1U);
  EXPECT_THAT(rebuilt.out, ::testing::HasSubstr("app+0x"));
  EXPECT_THAT(rebuilt.out, ::testing::Not(::testing::HasSubstr("Spin<")));
}

}  // namespace
}  // namespace stint::test
