// Whatever happens to the output, the host goes on and what was written opens.

#include "support/process_test.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using OutputFaults = ProcessTest;

TEST_F(OutputFaults, TheFolderIsMissing) {
  for (const char* command :
       {"STINT_OUTPUT=no/a.stint host", "host --stint_output=no/a.stint --stint_mode=ring"}) {
    const Result result = MustRun(std::string(command) + " scope:a");
    EXPECT_EQ(CountOf("stint: ", result.err), 1U);
    EXPECT_THAT(result.err, HasSubstr("no/a.stint.partial: No such file or directory"));
  }
  EXPECT_THAT(MustRun("host start:no/a.stint").out, HasSubstr("No such file or directory"));
}

TEST_F(OutputFaults, TheFileCannotGrow) {
  WriteFile(dir_ / "a.stint", "older");
  const Result result =
      MustRun("ulimit -f 64; STINT_OUTPUT=a.stint host many:1000 snapshot many:3000000 stop");
  EXPECT_EQ(CountOf("stint: ", result.err), 1U);
  EXPECT_THAT(result.err, HasSubstr("File too large"));
  EXPECT_THAT(result.out, HasSubstr("accounted 3001000 cannot write"));
  EXPECT_EQ(ReadFile(dir_ / "a.stint"), "older");
  const Json report = ReportOf("a.stint.partial");
  EXPECT_TRUE(report["incomplete"].truth);
  EXPECT_GE(report["scopes"].Named("many")["calls"].integer, 1000);
}

TEST_F(OutputFaults, TheDiskFills) {
  const std::string on_small_disk =
      "mkdir -p disk; unshare -rm bash -c 'mount -t tmpfs -o size=128k none disk && ";
  if (Run(on_small_disk + "true'").status != 0) GTEST_SKIP() << "cannot mount a small file system";
  for (const std::string name : {"a.stint", "a.json"}) {
    const Result result = MustRun(on_small_disk + "STINT_OUTPUT=disk/" + name +
                                  " host many:100 sleep:2000 many:3000000 && cp disk/* .'");
    EXPECT_EQ(CountOf("stint: ", result.err), 1U);
    EXPECT_THAT(result.err, HasSubstr("No space left on device"));
  }
  EXPECT_TRUE(ReportOf("a.stint.partial")["incomplete"].truth);
  const Json trace = Json::Parse(ReadFile(dir_ / "a.json.partial"));
  EXPECT_TRUE(trace["otherData"]["incomplete"].truth);
  EXPECT_GE(trace["traceEvents"].Where("ph", "X").size(), 100U);
}

TEST_F(OutputFaults, TheProcessIsKilled) {
  for (const std::string mode : {"trace", "summary", "ring"}) {
    WriteFile(dir_ / "a.stint", "older");
    // A quiet thread's scope is in the file a second later.
    EXPECT_EQ(
        Run("STINT_OUTPUT=a.stint STINT_MODE=" + mode + " host scope:quiet sleep:1500 kill").status,
        137);
    EXPECT_EQ(ReadFile(dir_ / "a.stint"), "older");
    const Result result = MustRun("stint report --format=json a.stint.partial");
    EXPECT_THAT(result.err, HasSubstr("cut short"));
    const Json report = Json::Parse(result.out);
    EXPECT_TRUE(report["incomplete"].truth);
    EXPECT_EQ(report["scopes"].Where("name", "quiet").size(), mode == "ring" ? 0U : 1U);
  }
}

TEST_F(OutputFaults, AHungProcessThatIsKilledShowsWhatWasOpen) {
  Run("for e in stint json; do STINT_OUTPUT=a.$e host scope:done push:stuck sleep:2000 kill; done");
  const Json report = ReportOf("a.stint.partial");
  EXPECT_TRUE(report["incomplete"].truth);
  EXPECT_EQ(report["dropped"].integer, 0);
  EXPECT_GE(report["unfinished"].Named("stuck")["open_ns"].integer, 250'000'000);
  const Json trace = Json::Parse(ReadFile(dir_ / "a.json.partial"));
  EXPECT_TRUE(trace["otherData"]["incomplete"].truth);
  EXPECT_EQ(trace["traceEvents"].Named("stuck")["ph"].text, "B");
}

TEST_F(OutputFaults, TheNextRunKeepsWhatADeadOneLeft) {
  Run("STINT_OUTPUT=a.stint host scope:dead sleep:1500 kill");
  MustRun("STINT_OUTPUT=a.stint host scope:alive");
  EXPECT_THAT(dir_.Names(), ElementsAre("a.stint", "a.stint.partial.old"));
  EXPECT_EQ(CallsIn("a.stint.partial.old"), (CallCounts{{"dead", 1}}));
}

TEST_F(OutputFaults, TheHostMayChangeDirectory) {
  MustRun("mkdir elsewhere; STINT_OUTPUT=a.stint host chdir:elsewhere scope:a");
  EXPECT_EQ(CallsIn("a.stint"), (CallCounts{{"a", 1}}));
}

}  // namespace
}  // namespace stint::test
