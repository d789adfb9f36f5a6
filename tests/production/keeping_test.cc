// What a run does to the files of earlier ones, and who may read a file.

#include "production/production_test.h"
#include "support/sanitizers.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;
using Keeping = ProductionTest;

TEST_F(Keeping, ARunWithNoEventsReplacesNothing) {
  for (const std::string mode : {"trace", "summary", "ring"}) {
    MustRun("rm -f *; export STINT_OUTPUT=a.stint STINT_MODE=" + mode +
            "; host scope:good; host; host --stint_output=a.stint; stint run -o a.stint -- host");
    EXPECT_THAT(dir_.Names(), ElementsAre("a.stint")) << mode;
    EXPECT_THAT(CallsIn("a.stint"), ElementsAre(Pair("good", 1))) << mode;
  }
}

TEST_F(Keeping, AReplacedRecordingStaysForOneGeneration) {
  for (const std::string run : {"STINT_OUTPUT=a.stint", "stint run -o a.stint --"}) {
    MustRun("rm -f *; for name in a b c; do " + run + " host scope:$name; done");
    EXPECT_THAT(dir_.Names(), ElementsAre("a.stint", "a.stint.old"));
    EXPECT_THAT(CallsIn("a.stint.old"), ElementsAre(Pair("b", 1)));
    EXPECT_THAT(CallsIn("."), ElementsAre(Pair("c", 1)));
  }
}

TEST_F(Keeping, TheWorkersOfAnEarlierRunGoWithIt) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork with threads";
  for (const std::string run : {"STINT_OUTPUT=a.stint", "stint run -o a.stint --"}) {
    MustRun("rm -f *; for workers in 4 3 2; do sleep 0.02; " + run + " host fork:$workers; done");
    EXPECT_EQ(CallsIn(".").at("child"), 2) << run;
    EXPECT_EQ(dir_.Names().size(), 1U + 2 + 1 + 3) << run;
  }
}

TEST_F(Keeping, TheFirstProcessGetsThePlainNameAlthoughProcessIdsWrap) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers expect the machine's own process ids";
  const std::string apart = "unshare -rpf --mount-proc bash -ec ";
  const std::string last_id = " > /proc/sys/kernel/ns_last_pid";
  if (Run(apart + "'echo 5000" + last_id + "'").status != 0) GTEST_SKIP() << "cannot mount a /proc";
  WriteFile(dir_ / "job", "host scope:main; echo 400" + last_id + "; host scope:worker; true");
  MustRun(apart + "'echo 5000" + last_id + "; stint run -o a.stint -- bash job; true'");
  EXPECT_THAT(CallsIn("a.stint"), ElementsAre(Pair("main", 1)));
  EXPECT_THAT(CallsIn("a.401.stint"), ElementsAre(Pair("worker", 1)));
}

TEST_F(Keeping, AUsersOwnNumberedRecordingIsNoWorkers) {
  MustRun(
      "STINT_OUTPUT=a.2.stint host scope:mine; sleep 0.02; export STINT_OUTPUT=a.stint;"
      "host scope:a; cp a.stint a.1.stint; sleep 0.02; host scope:b; host scope:c");
  EXPECT_THAT(dir_.Names(), ElementsAre("a.1.stint", "a.2.stint", "a.stint", "a.stint.old"));
}

TEST_F(Keeping, ALinkToAPipeIsNeverReplaced) {
  const Result result = MustRun(
      "ln -s /proc/self/fd/1 link.stint; STINT_OUTPUT=a.stint host scope:a;"
      "stint export a.stint -o link.stint | cat; STINT_OUTPUT=link.stint host scope:b | cat;"
      "test -L link.stint");
  EXPECT_EQ(CountOf("link.stint: it is not a regular file", result.err), 2U) << result.err;
}

TEST_F(Keeping, OneFileUnderTwoSpellingsIsOneFile) {
  MustRun("host --stint_output=a.stint scope:a set:stint_output=./a.stint scope:b");
  EXPECT_THAT(dir_.Names(), ElementsAre("a.1.stint", "a.stint"));
}

TEST_F(Keeping, DeadRingsOfOtherNamesStay) {
  Run("export STINT_MEMORY_MB=1; for name in 20260131 0 0 0 0 0 0; do sleep 0.02;"
      "STINT_RING_FILE=r.$name.ring host scope:$name kill; done");
  EXPECT_THAT(CallsIn("."), ::testing::UnorderedElementsAre(Pair("20260131", 1), Pair("0", 5)));
}

TEST_F(Keeping, AFileIsNoMoreReadableThanItsSourceOrWhatItReplaces) {
  MustRun("umask 022; STINT_OUTPUT=ring.stint STINT_MODE=ring host scope:a");
  ASSERT_EQ(ModeOf("ring.stint"), 0600);
  for (const std::string command :
       {"stint export ring.stint -o b.json", "stint export ring.stint -o b.csv",
        "stint merge ring.stint -o b.stint", "stint export ring.stint -o b.pftrace",
        "STINT_MODE=ring stint run -o b.json -- host scope:a",
        "touch b.stint; chmod 600 b.stint; STINT_OUTPUT=b.stint host scope:a",
        "touch b.stint; chmod 600 b.stint; stint run -o b.stint -- host scope:a",
        "touch b.txt; chmod 600 b.txt; stint run -o b.txt -- host scope:a"}) {
    MustRun("umask 022; rm -f b.*; " + command);
    EXPECT_EQ(MustRun("stat -c %a b.* | sort -u").out, "600\n") << command;
  }
  MustRun("umask 022; STINT_OUTPUT=open.stint host scope:a; stint export open.stint -o open.json");
  EXPECT_EQ(ModeOf("open.json"), 0644);
}

TEST_F(Keeping, AWorkersFileIsNoMoreReadableThanTheMainOutput) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork with threads";
  for (const std::string run : {"STINT_OUTPUT=a.stint", "stint run -o a.stint --"}) {
    MustRun("umask 022; rm -f *; touch a.stint; chmod 600 a.stint; " + run + " host fork:2");
    EXPECT_EQ(MustRun("stat -c %a *.stint").out, "600\n600\n600\n") << run;
  }
}

TEST_F(Keeping, SavingALoadedProfileKeepsItsPermissions) {
  MustRun("umask 022; STINT_OUTPUT=a.stint host scope:a; chmod 600 a.stint");
  ASSERT_TRUE(Profile::Load(dir_ / "a.stint").Save(dir_ / "b.json").ok());
  EXPECT_EQ(ModeOf("b.json"), 0600);
}

TEST_F(Keeping, AHostThatClosesEveryDescriptorLosesNothing) {
  if (kIsSanitized) GTEST_SKIP() << "to a sanitizer, closing another thread's descriptor is a race";
  for (const std::string mode : {"trace", "summary", "ring"}) {
    const Result result = MustRun("rm -f *; STINT_OUTPUT=a.stint STINT_MODE=" + mode +
                                  " host scope:a sleep:50 reopen:precious scope:b");
    EXPECT_EQ(result.err, "");
    EXPECT_EQ(ReadFile(dir_ / "precious"), "");
    EXPECT_THAT(CallsIn("a.stint"), ElementsAre(Pair("a", 1), Pair("b", 1))) << mode;
  }
}

TEST_F(Keeping, ATraceResumesWhenAFullDiskFreesUp) {
  if (Run("unshare -rm mount -t tmpfs none .").status != 0) GTEST_SKIP() << "cannot mount a tmpfs";
  WriteFile(dir_ / "script",
            "mkdir small; mount -t tmpfs -o size=4m none small\n"
            "STINT_OUTPUT=small/a.stint host scope:before 'run:cat /dev/zero > small/filler' "
            "many:100000 sleep:500 'run:rm small/filler' scope:after\n"
            "cp small/a.stint .");
  EXPECT_THAT(MustRun("unshare -rm bash -e script").err, HasSubstr("goes on if that passes"));
  EXPECT_THAT(CallsIn("a.stint"),
              ElementsAre(Pair("after", 1), Pair("before", 1), Pair("many", 100'000)));
}

}  // namespace
}  // namespace stint::test
