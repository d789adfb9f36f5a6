#include "support/process_test.h"

namespace stint::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Command : public ProcessTest {
 protected:
  void SetUp() override { MustRun("STINT_OUTPUT=a.stint host push:outer many:3 pop"); }

  void ExpectRefused(const std::string& command, const std::string& why) {
    const Result result = Run(command);
    EXPECT_EQ(result.status, 2) << command;
    EXPECT_THAT(result.err, HasSubstr(why)) << command;
    EXPECT_EQ(result.out, "");
  }
};

TEST_F(Command, ReportsInEveryShape) {
  EXPECT_THAT(MustRun("stint report a.stint").out, ContainsRegex("\nouter +1 .*\nmany +3 "));
  EXPECT_THAT(MustRun("stint report a.stint --sort calls").out,
              ContainsRegex("\nmany +3 .*\nouter +1 "));
  EXPECT_THAT(MustRun("stint report a.stint --tree").out, ContainsRegex("\n  many +3 "));
  EXPECT_THAT(MustRun("stint report a.stint --top 1").out, Not(HasSubstr("many")));
  EXPECT_THAT(MustRun("stint report a.stint --per-thread").out, HasSubstr("Thread 1: host"));
  EXPECT_THAT(MustRun("stint report a.stint --view types").out, ContainsRegex("\nUserDefined +4 "));
  EXPECT_THAT(MustRun("stint report a.stint --format=csv --tree").out,
              HasSubstr("\nmany,UserDefined,ordinary,1,3,"));
}

TEST_F(Command, ReadsPipesAndAddsFilesTogether) {
  EXPECT_EQ(CallsIn("- < <(cat a.stint)"), (CallCounts{{"many", 3}, {"outer", 1}}));
  MustRun("STINT_MODE=summary STINT_OUTPUT=b.stint host scope:other many:2");
  EXPECT_EQ(CallsIn("a.stint b.stint"), (CallCounts{{"many", 5}, {"other", 1}, {"outer", 1}}));
}

TEST_F(Command, Exports) {
  const Result result = MustRun("stint export a.stint -o a.json && stint export a.stint -o -");
  EXPECT_EQ(result.out, ReadFile(dir_ / "a.json"));
  EXPECT_EQ(Json::Parse(result.out)["traceEvents"].Where("name", "many").size(), 3U);
}

TEST_F(Command, RefusesBadFilesWithStatusTwo) {
  WriteFile(dir_ / "empty.stint", "");
  WriteFile(dir_ / "foreign.stint", "name,calls\n");
  WriteFile(dir_ / "newer.stint", ReadFile(dir_ / "a.stint").replace(8, 1, "\x7F"));
  WriteFile(dir_ / "old.json", "older");
  for (const std::string command : {"stint report ", "stint export -o old.json "}) {
    ExpectRefused(command + "empty.stint", "empty.stint is empty");
    ExpectRefused(command + "foreign.stint", "foreign.stint is not a .stint file");
    ExpectRefused(command + "newer.stint", "use a newer Stint");
    ExpectRefused(command + "missing.stint", "cannot open missing.stint: No such file");
  }
  ExpectRefused("stint export -o old.json .", "are not parts of one recording");
  EXPECT_EQ(ReadFile(dir_ / "old.json"), "older");
  EXPECT_EQ(dir_.Names().size(), 5U);
}

TEST_F(Command, RefusesBadUsageWithStatusTwo) {
  ExpectRefused("stint", "Usage");
  ExpectRefused("stint frobnicate", "frobnicate");
  ExpectRefused("stint report", "FILE is required");
  ExpectRefused("stint report a.stint --sort speed", "must be one of total, self");
  ExpectRefused("stint report a.stint --top -1", "whole number");
  ExpectRefused("stint export a.stint -o a.png", "must end in .json");
  ExpectRefused("stint report a.stint >/dev/full", "No space left");
  EXPECT_THAT(MustRun("stint report --help").out, HasSubstr("Examples:"));
}

TEST_F(Command, WarnsOfACutFileAndSucceeds) {
  const Result result =
      MustRun("head -c -3 a.stint > cut.stint; stint export cut.stint -o cut.json");
  EXPECT_THAT(result.err, HasSubstr("warning: cut.stint: Incomplete"));
  const Json trace = Json::Parse(ReadFile(dir_ / "cut.json"));
  EXPECT_TRUE(trace["otherData"]["incomplete"].truth);
  EXPECT_EQ(trace["traceEvents"].Where("name", "many").size(), 3U);
}

TEST_F(Command, NeverRecordsItself) {
  EXPECT_EQ(MustRun("STINT_MODE=trace STINT_OUTPUT=own.stint stint report a.stint").err, "");
  EXPECT_THAT(dir_.Names(), ElementsAre("a.stint"));
}

TEST_F(Command, ShowsProgressOnlyAtATerminal) {
  if (Run("script -qec true /dev/null").status != 0)
    GTEST_SKIP() << "needs script(1) and a terminal device";
  const std::string slow = "(sleep 2; cat a.stint) | stint report - >/dev/null";
  EXPECT_THAT(MustRun("script -qec '" + slow + "' /dev/null").out,
              HasSubstr("\r\x1b[Kstandard input "));
  EXPECT_EQ(MustRun(slow).err, "");
}

TEST_F(Command, ThePipelineExampleReadsEveryFile) {
  const Result result = MustRun(
      "mkdir -p in/deep; echo hello >in/a; seq 10000 >in/deep/b; STINT_OUTPUT=p.stint pipeline in");
  EXPECT_THAT(result.out, HasSubstr("Read 2 of 2 files: 48900 bytes"));
  const CallCounts calls = CallsIn("p.stint");
  EXPECT_EQ(calls.at("file"), 2);
  EXPECT_EQ(calls.at("checksum"), 4);
  EXPECT_EQ(calls.at("compress"), 4);
}

}  // namespace
}  // namespace stint::test
