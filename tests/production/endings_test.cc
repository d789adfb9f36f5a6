// However a process ends, its recording is whole and it ends as it would have without Stint.

#include <unistd.h>

#include <csignal>
#include <map>
#include <tuple>

#include "production/production_test.h"
#include "support/sanitizers.h"

namespace stint::test {
namespace {

using ::testing::Combine;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;
using ::testing::Values;

class Ending : public ProductionTest {
 protected:
  void SetUp() override {
    if (kIsSanitized) GTEST_SKIP() << "the sanitizers put handlers of their own before all others";
  }

  // A test runner may have left signals ignored.
  Result End(const std::string& variables, const std::string& command) {
    return Run("ulimit -c 0; ulimit -S -s 8192; env --default-signal " + variables +
               " timeout -s KILL 60 " + command);
  }

  void ExpectWholeInEveryMode(const std::string& command) {
    const Result without = End("", command);
    ASSERT_NE(without.status, 128 + SIGKILL);
    for (const std::string mode : {"trace", "summary", "ring", "ring+summary"}) {
      SCOPED_TRACE(mode);
      MustRun("rm -f *");
      const Result with = End("STINT_OUTPUT=run.stint STINT_MODE=" + mode, command);
      EXPECT_EQ(with.status, without.status);
      EXPECT_EQ(with.out, without.out);
      EXPECT_THAT(with.err, Not(HasSubstr("stint: ")));
      ASSERT_THAT(dir_.Names(), ElementsAre("run.stint"));
      const Json report = ReportOf("run.stint");
      EXPECT_EQ(report["scopes"].Named("main")["calls"].integer, 1000);
      EXPECT_EQ(report["scopes"].Named("other")["calls"].integer, 1000);
      EXPECT_EQ(report["unfinished"].items.at(0)["name"].text, "open");
      EXPECT_FALSE(report["incomplete"].truth);
    }
  }
};

class EndingBySignal : public Ending,
                       public ::testing::WithParamInterface<std::tuple<std::string, std::string>> {
};

TEST_P(EndingBySignal, KeepsEveryScopeAndTheHostsOwnEnd) {
  ExpectWholeInEveryMode("ending_host " + std::get<0>(GetParam()) + " " + std::get<1>(GetParam()));
}

INSTANTIATE_TEST_SUITE_P(
    Each, EndingBySignal,
    Combine(Values("plain", "glog", "reraises", "once", "exits", "quits", "waits"),
            Values("15", "2", "1", "abort", "fault")),
    [](const auto& each) { return std::get<0>(each.param) + "_" + std::get<1>(each.param); });

class EndingOtherwise : public Ending, public ::testing::WithParamInterface<std::string> {};

TEST_P(EndingOtherwise, KeepsEveryScopeAndTheHostsOwnEnd) {
  ExpectWholeInEveryMode("ending_host plain " + GetParam());
}

INSTANTIATE_TEST_SUITE_P(Each, EndingOtherwise,
                         Values("overflow", "own_stack", "large_handler", "no_memory", "_exit",
                                "quick_exit", "exec", "failed_exec", "daemon", "sigsuspend",
                                "pointer", "27", "40"),
                         [](const auto& each) { return each.param; });

// With one arena, the collector would need the very lock that the crashing thread holds.
TEST_F(Ending, ACrashInsideMallocOrAFullHeapKeepsEveryScope) {
  for (const std::string host :
       {"ending_host plain double_free", "ending_host glog double_free",
        "ending_host plain bad_heap", "ending_host quits bad_heap",
        "ending_host_no_pie plain double_free", "ending_host plain no_memory",
        "ending_host plain no_memory_awhile"}) {
    SCOPED_TRACE(host);
    ExpectWholeInEveryMode("env MALLOC_ARENA_MAX=1 " + host);
  }
}

TEST_F(Ending, AHandlerThatExitsAfterADoubleFreeDoesNotHang) {
  EXPECT_EQ(End("STINT_OUTPUT=run.stint STINT_MODE=ring", "exits_on_abort").status, 7);
  EXPECT_THAT(dir_.Names(), ElementsAre("run.stint"));
  EXPECT_THAT(CallsIn("run.stint"), ElementsAre(Pair("work", 1)));
}

TEST_F(Ending, AnOverflowOfTheMainThreadKeepsARecordingThatAnotherStarted) {
  EXPECT_EQ(End("", "ending_host plain older_overflow").status, 128 + SIGSEGV);
  EXPECT_THAT(dir_.Names(), ElementsAre("run.stint"));
  EXPECT_THAT(CallsIn("run.stint"), ElementsAre(Pair("older", 1000)));
}

TEST_F(Ending, TheFirstOfTwoEndingsDecidesTheStatus) {
  const std::map<std::string, int> statuses = {{"fault", 128 + SIGSEGV}, {"abort", 128 + SIGABRT},
                                               {"raise", 128 + SIGTERM}, {"_exit", 3},
                                               {"quick_exit", 4},        {"exec", 5}};
  for (const auto& [first, status] : statuses) {
    for (const std::string second : {"exit", "_exit", "exec", "fault", "raise"}) {
      const std::string command = std::string("ending_host plain ").append(first + " ") + second;
      EXPECT_EQ(End("", command).status, status) << command;
      EXPECT_THAT(CallsIn("run.stint"), ElementsAre(Pair("main", 1000))) << command;
      MustRun("rm *");
    }
  }
}

TEST_F(Ending, AnAbortThatTheHostHandlesStillComesBeforeALaterExit) {
  EXPECT_EQ(End("", "ending_host reraises abort _exit").status, 128 + SIGABRT);
}

TEST_F(Ending, AnExecDoesNotSwallowASignalFromOutside) {
  EXPECT_EQ(End("", "ending_host plain exec outside").status, 128 + SIGTERM);
}

TEST_F(Ending, AThreadThatRecordsTakesLittleMoreAddressSpaceThanItsStack) {
  const Result result =
      End("STINT_OUTPUT=run.stint STINT_MODE=ring", "ending_host plain small_threads");
  EXPECT_LT(std::stoi(result.out), 128 + 16 * getpagesize() / 1024);
  EXPECT_EQ(CallsIn("run.stint").at("small"), 16'000);
}

TEST_F(Ending, AProgramThatIsNotPositionIndependentIsHeard) {
  ExpectWholeInEveryMode("ending_host_no_pie plain address");
}

TEST_F(Ending, AProgramWithoutProcIsHeard) {
  const std::string without_proc = "unshare -rm sh -c 'mount -t tmpfs none /proc && exec $*' - ";
  if (Run(without_proc + "true").status != 0) GTEST_SKIP() << "cannot mount over /proc";
  ExpectWholeInEveryMode(without_proc + "ending_host plain _exit");
}

// The kernel drops such a process's signals unless it has a handler, and abort() ends in a fault.
TEST_F(Ending, AContainersFirstProcessEndsAsItWouldHave) {
  if (Run("unshare -rpf true").status != 0) GTEST_SKIP() << "cannot mount or unshare";
  for (const std::string how : {"plain abort", "plain fault", "quits 15", "plain ignored"}) {
    SCOPED_TRACE(how);
    ExpectWholeInEveryMode("unshare -rpf --kill-child ending_host " + how);
  }
}

TEST_F(Ending, ASignalInTheMiddleOfAnythingNeverHangs) {
  for (int trial = 0; trial < 5; ++trial) {
    for (const std::string mode : {"summary", "ring+summary"}) {
      const std::string variables = "STINT_MEMORY_MB=1 STINT_OUTPUT=run.stint STINT_MODE=" + mode;
      ASSERT_EQ(End(variables, "ending_host plain busy").status, 128 + SIGTERM);
      EXPECT_EQ(CallsIn("run.stint").at("main"), 1000);
      MustRun("rm *");
    }
  }
}

TEST_F(Ending, AfterAnExecThatFailsTheRecordingGoesOn) {
  for (const std::string output : {"run.stint", "run.json", "run.stint STINT_MODE=ring"}) {
    End("STINT_OUTPUT=" + output, "ending_host plain failed_exec");
    EXPECT_THAT(CallsIn("run.*"),
                ElementsAre(Pair("later", 1000), Pair("main", 1000), Pair("other", 1000)));
    MustRun("rm *");
  }
}

TEST_F(Ending, AfterAnAbortThatTheHostSurvivesTheRecordingGoesOn) {
  End("STINT_OUTPUT=run.stint", "ending_host plain survived_abort");
  EXPECT_EQ(CallsIn("run.stint").at("later"), 1000);
}

TEST_F(Ending, ASignalDuringAnExitLeavesAWholeFile) {
  for (int trial = 0; trial < 40; ++trial) {
    End("STINT_OUTPUT=run.stint STINT_MODE=ring", "ending_host plain race");
    ASSERT_THAT(dir_.Names(), ElementsAre("run.stint"));
    ASSERT_EQ(CallsIn("run.stint").at("other"), 1000);
    MustRun("rm *");
  }
}

TEST_F(Ending, EachProgramInAChainOfExecsKeepsItsRecording) {
  MustRun("STINT_OUTPUT=run.stint host scope:a 'exec:host scope:b \"exec:host scope:c\"'");
  EXPECT_THAT(CallsIn("."), ElementsAre(Pair("a", 1), Pair("b", 1), Pair("c", 1)));
}

TEST_F(Ending, ALibraryThatLoadsLaterSeesNoHandlerAndIsHeardToo) {
  if (std::string(STINT_LIBRARY_TYPE) != "SHARED_LIBRARY") GTEST_SKIP() << "it loads the library";
  WriteFile(dir_ / "job.py", R"(
import ctypes, signal, sys
ctypes.CDLL(sys.argv[1]).Record()
libc = ctypes.CDLL("libc.so.6")
action = (ctypes.c_size_t * 32)()
libc.sigaction(signal.SIGTERM, None, action)
libc._exit(3 if action[0] == 0 else 4)
)");
  EXPECT_EQ(End("STINT_OUTPUT=run.stint STINT_MODE=ring",
                "python3 job.py '" STINT_LIB_DIR "/libplugin_one.so'")
                .status,
            3);
  EXPECT_EQ(CallsIn("run.stint").at("one"), 1);
}

TEST_F(Ending, ASummaryWithNoOutputIsPrintedOnce) {
  for (const std::string ending : {"15", "2", "_exit"}) {
    const Result result = End("STINT_MODE=summary", "ending_host plain " + ending);
    EXPECT_THAT(result.err, ContainsRegex("\nother +1,?000 ")) << ending;
    EXPECT_EQ(CountOf("\nother ", result.err), 1U) << ending;
  }
}

TEST_F(Ending, AChromeTraceIsValid) {
  End("STINT_OUTPUT=run.json", "ending_host plain 15");
  EXPECT_EQ(Json::Parse(ReadFile(dir_ / "run.json"))["traceEvents"].Where("ph", "X").size(), 2000U);
}

TEST_F(Ending, AnIgnoredSignalStaysIgnored) {
  const Result result =
      MustRun("trap '' TERM; STINT_OUTPUT=run.stint host scope:a 'run:kill $PPID' scope:b");
  EXPECT_THAT(CallsIn("run.stint"), ElementsAre(Pair("a", 1), Pair("b", 1)));
}

TEST_F(Ending, PythonKeepsItsKeyboardInterruptAndItsWorkersKeepTheirScopes) {
  if (std::string(STINT_LIBRARY_TYPE) != "SHARED_LIBRARY") GTEST_SKIP() << "it loads the library";
  WriteFile(dir_ / "job.py", R"(
import ctypes, multiprocessing, os, signal, sys, time
plugin = ctypes.CDLL(sys.argv[1])
worker = multiprocessing.get_context("fork").Process(target=plugin.Record)
plugin.Record()
worker.start()
worker.join()
try:
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(60)
except KeyboardInterrupt:
    print("interrupted", signal.getsignal(signal.SIGTERM) == signal.SIG_DFL, flush=True)
plugin.Record()
os.kill(os.getpid(), signal.SIGTERM)
time.sleep(60)
)");
  const Result result = End("STINT_OUTPUT=run.stint STINT_MODE=ring",
                            "python3 job.py '" STINT_LIB_DIR "/libplugin_one.so'");
  EXPECT_EQ(result.status, 128 + SIGTERM) << result.err;
  EXPECT_EQ(result.out, "interrupted True\n");
  EXPECT_EQ(CallsIn("run.stint").at("one"), 2);
  EXPECT_EQ(CallsIn("run.[0-9]*.stint").at("one"), 1);
}

TEST_F(Ending, AfterAKillTheReportSaysWhichRunItShows) {
  Run("STINT_OUTPUT=run.stint host scope:first sleep:500 kill");
  EXPECT_THAT(MustRun("stint report run.stint").err, HasSubstr("so this reads run.stint.partial"));
  EXPECT_THAT(CallsIn("run.stint"), ElementsAre(Pair("first", 1)));

  Run("rm *; export STINT_OUTPUT=run.stint; host scope:first; host scope:second sleep:500 kill; "
      "host");
  const Result result = MustRun("stint export run.stint -o run.csv; rm run.csv");
  EXPECT_EQ(CountOf("run.stint is of an earlier run", result.err), 1U);
  WriteFile(dir_ / "run.123.stint.partial", "");
  EXPECT_THAT(CallsIn("."), ElementsAre(Pair("second", 1)));
}

}  // namespace
}  // namespace stint::test
