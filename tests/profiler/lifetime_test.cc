// The host's life: its start and its exit, its plug-ins, its children and its allocator.

#include <stint/profile.h>

#include "support/process_test.h"
#include "support/sanitizers.h"

namespace stint::test {
namespace {

using Lifetime = ProcessTest;

TEST_F(Lifetime, ScopesBeforeAndAfterMain) {
  for (const char* program : {"lifetime_main_first", "lifetime_main_last"}) {
    for (const char* mode : {"trace", "ring", "summary"}) {
      const Result result = MustRun(std::string("export STINT_OUTPUT=a.stint STINT_MODE=") + mode +
                                    "; for i in $(seq " + (kIsSanitized ? "3" : "10") + "); do " +
                                    program + " || exit 1; done");
      EXPECT_EQ(result.err, "");
      CallCounts calls = CallsIn("a.stint");
      calls.erase("still running");
      EXPECT_EQ(calls, (CallCounts{{"atexit", 1},
                                   {"constructor in another file", 1},
                                   {"constructor in main's file", 1},
                                   {"destructor in another file", 1},
                                   {"destructor in main's file", 1},
                                   {"key destructor", 1},
                                   {"thread", 1},
                                   {"thread_local destructor", 1}}));
    }
  }
}

TEST_F(Lifetime, PluginsShareTheRecorder) {
  if (std::string_view(STINT_LIBRARY_TYPE) != "SHARED_LIBRARY")
    GTEST_SKIP() << "needs the shared library";
  const std::string plugins =
      " " STINT_LIB_DIR "/libplugin_one.so " STINT_LIB_DIR "/libplugin_two.so";
  MustRun("STINT_OUTPUT=a.stint plugin_host" + plugins);
  EXPECT_THAT(dir_.Names(), ::testing::ElementsAre("a.stint"));
  EXPECT_EQ(CallsIn("a.stint"), (CallCounts{{"executable", 1}, {"one", 1}, {"two", 1}}));
  EXPECT_EQ(ReportOf("a.stint")["counters"].Named("modules")["value"].integer, 3);
  EXPECT_EQ(ReportOf("a.stint")["metrics"].Named("in a plug-in")["unit"].text, "ns");

  MustRun("STINT_OUTPUT=b.stint plugin_host_without_stint" + plugins);
  EXPECT_EQ(CallsIn("b.stint"), (CallCounts{{"one", 1}, {"two", 1}}));
}

TEST_F(Lifetime, ForkedChildrenStartAfresh) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork with threads";
  for (const std::string mode : {"trace", "ring", "summary"}) {
    const Result result =
        MustRun("rm -f *; STINT_OUTPUT=a.stint STINT_MODE=" + mode + " timeout 300 host fork:200");
    EXPECT_EQ(result.err, "");
    const Json parent = ReportOf("a.stint");
    EXPECT_EQ(parent["scopes"].items.size(), 2U);
    EXPECT_EQ(parent["scopes"].Named("parent")["calls"].integer + parent["dropped"].integer,
              std::stoll(result.out));
    EXPECT_FALSE(parent["incomplete"].truth);

    std::vector<std::string> names = dir_.Names();
    names.pop_back();
    ASSERT_EQ(names.size(), 200U);
    ReportOptions as_json;
    as_json.format = ReportFormat::kJson;
    for (const std::string& name : names) {
      const Json child = Json::Parse(Profile::Load(dir_ / name).Report(as_json));
      ASSERT_EQ(name, "a." + std::to_string(child["recording"]["pid"].integer) + ".stint");
      ASSERT_EQ(child["scopes"].items.size(), 1U);
      ASSERT_EQ(child["scopes"].Named("child")["calls"].integer, 1);
      ASSERT_FALSE(child["incomplete"].truth);
    }
  }
}

TEST_F(Lifetime, AChildNeverTakesItsParentsFile) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork with threads";
  // The pipe stays open until the child is gone.
  MustRun("STINT_OUTPUT=a.stint host push:parent child pop | cat");
  EXPECT_THAT(dir_.Names(), ::testing::ElementsAre("a.stint"));

  MustRun(
      "rm *; STINT_OUTPUT=a.stint host scope:parent child scope:one set:stint_mode=ring scope:two "
      "| cat");
  const std::vector<std::string> names = dir_.Names();
  ASSERT_EQ(names.size(), 3U);
  EXPECT_EQ(CallsIn(names[0]), (CallCounts{{"one", 1}}));
  EXPECT_EQ(CallsIn(names[1]), (CallCounts{{"two", 1}}));
  EXPECT_EQ(CallsIn("a.stint"), (CallCounts{{"parent", 1}}));
}

TEST_F(Lifetime, TheWallClockStepsBack) {
  if (kIsSanitized) GTEST_SKIP() << "a sanitizer must be the first library loaded";
  MustRun("LD_PRELOAD=" STINT_LIB_DIR
          "/libwall_clock.so STINT_OUTPUT=a.stint host push:a sleep:300 pop");
  const int64_t total_ns = ReportOf("a.stint")["scopes"].Named("a")["total_ns"].integer;
  EXPECT_GE(total_ns, 300'000'000);
  EXPECT_LT(total_ns, 1'800'000'000'000);  // Half a step.
}

TEST_F(Lifetime, TheCollectorDoesNotKeepAHostAlive) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers have threads of their own";
  MustRun("STINT_OUTPUT=a.stint timeout -s KILL 60 host scope:a leave");
  EXPECT_EQ(CallsIn("a.stint"), (CallCounts{{"a", 1}}));
}

TEST_F(Lifetime, TheHostsAllocatorMayRecord) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers replace the allocator themselves";
  MustRun(
      "STINT_MODE=summary STINT_MEMORY_MB=1 STINT_MEMORY_EVENTS=1 STINT_OUTPUT=a.stint timeout 300 "
      "hooked_allocator");
  const Json report = ReportOf("a.stint");
  EXPECT_EQ(report["scopes"].Named("work")["calls"].integer, 100'000);
  EXPECT_GE(report["memory"].items.at(0)["allocations"].integer, 100'000);
  EXPECT_FALSE(report["incomplete"].truth);
}

}  // namespace
}  // namespace stint::test
