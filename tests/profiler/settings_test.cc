// Options from the environment, from flags and from code.

#include <stint/profiler.h>

#include <algorithm>

#include "support/process_test.h"

namespace stint::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::MatchesRegex;
using Settings = ProcessTest;

TEST_F(Settings, NothingHappensUnasked) {
  EXPECT_EQ(MustRun("host scope:a").err, "");
  EXPECT_THAT(dir_.Names(), IsEmpty());
}

TEST_F(Settings, AnOutputAloneMeansTraceAndItsEndingPicksTheFormat) {
  EXPECT_EQ(MustRun("for e in stint json txt; do STINT_OUTPUT=out.$e host scope:a; done").err, "");
  EXPECT_THAT(dir_.Names(), ElementsAre("out.json", "out.stint", "out.txt"));
  EXPECT_EQ(ReportOf("out.stint")["recording"]["mode"].text, "trace");
  EXPECT_EQ(Json::Parse(ReadFile(dir_ / "out.json"))["traceEvents"].Named("a")["ph"].text, "X");
  EXPECT_THAT(ReadFile(dir_ / "out.txt"), ContainsRegex("\na +1 "));
}

TEST_F(Settings, WithNoOutputTheReportGoesToStandardErrorAtExit) {
  for (const std::string mode : {"trace", "ring", "summary"}) {
    for (const std::string& command :
         {"STINT_MODE=" + mode + " host", "host --stint_mode=" + mode}) {
      const Result result = MustRun(command + " many:3");
      EXPECT_THAT(result.err, ContainsRegex(mode + " mode.*\nmany +3 "));
      EXPECT_EQ(CountOf("Stint:", result.err), 1U);
    }
  }
}

TEST_F(Settings, FlagsGiveTheSameResultInAnyOrder) {
  std::vector<std::string> flags = {"--stint_level=2", "--stint_memory_mb=8",
                                    "--stint_mode=summary", "--stint_output=out.stint"};
  do {
    const std::string line = flags[0] + " " + flags[1] + " " + flags[2] + " " + flags[3];
    ASSERT_EQ(MustRun("rm -f *; STINT_OUTPUT=env.txt host " + line + " detail:a").err, "") << line;
    ASSERT_THAT(dir_.Names(), ElementsAre("out.stint")) << line;
    const Json report = ReportOf("out.stint");
    ASSERT_EQ(report["recording"]["mode"].text, "summary");
    ASSERT_EQ(report["scopes"].Named("a")["calls"].integer, 1);
  } while (std::next_permutation(flags.begin(), flags.end()));
}

TEST_F(Settings, FlagsMayPassThroughACombinationThatIsNotAllowed) {
  MustRun("STINT_OUTPUT=env.json host --stint_mode=summary --stint_output=out.stint scope:a");
  EXPECT_THAT(dir_.Names(), ElementsAre("out.stint"));
  EXPECT_EQ(CallsIn("out.stint"), (CallCounts{{"a", 1}}));
}

TEST_F(Settings, OffWinsOverAnOutput) {
  for (const char* command :
       {"host --stint_mode=off --stint_output=a.stint",
        "host --stint_output=a.stint --stint_mode=off",
        "STINT_OUTPUT=a.stint host --stint_mode=off", "STINT_OUTPUT=a.stint STINT_MODE=off host"}) {
    EXPECT_EQ(MustRun(std::string(command) + " scope:a").err, "");
    EXPECT_THAT(dir_.Names(), IsEmpty()) << command;
  }
}

TEST_F(Settings, CodeWinsOverAFlagAndAFlagOverTheEnvironment) {
  MustRun(
      "STINT_LEVEL=1 STINT_OUTPUT=env.stint host --stint_level=2 --stint_output=flag.stint "
      "detail:flagged start:code.stint set:stint_level=3 set:stint_mode=off detail:hidden "
      "scope:coded");
  EXPECT_THAT(dir_.Names(), ElementsAre("code.stint", "flag.stint"));
  EXPECT_EQ(CallsIn("flag.stint"), (CallCounts{{"flagged", 1}}));
  EXPECT_EQ(CallsIn("code.stint"), (CallCounts{{"coded", 1}}));
}

TEST_F(Settings, AFlagSetAtRunTimeTakesEffectAtOnce) {
  MustRun(
      "host scope:early set:stint_output=a.stint scope:on detail:hidden set:stint_level=2 "
      "detail:shown allocate:hidden set:stint_memory_events=true allocate:shown "
      "set:stint_mode=off scope:off set:stint_mode=ring scope:again");
  EXPECT_EQ(CallsIn("a.1.stint"), (CallCounts{{"on", 1}, {"shown", 1}}));
  const Json report = ReportOf("a.1.stint");
  ASSERT_EQ(report["memory"].items.size(), 1U);
  EXPECT_EQ(report["memory"].items[0]["place"].text, "shown");
  EXPECT_EQ(CallsIn("a.stint"), (CallCounts{{"again", 1}}));
}

TEST_F(Settings, AChangeOfModeLosesNothing) {
  MustRun(
      "STINT_OUTPUT=a.stint host scope:first set:stint_mode=summary scope:second start "
      "scope:third");
  EXPECT_EQ(CallsIn("a.1.stint"), (CallCounts{{"first", 1}}));
  EXPECT_EQ(CallsIn("a.2.stint"), (CallCounts{{"second", 1}}));
  EXPECT_EQ(CallsIn("a.stint"), (CallCounts{{"third", 1}}));
}

TEST_F(Settings, AnEmptyRecordingOnTheWayLeavesTheOutputInPlace) {
  MustRun("STINT_OUTPUT=a.stint host scope:a set:stint_memory_mb=32 set:stint_mode=off");
  EXPECT_THAT(dir_.Names(), ElementsAre("a.stint"));
  EXPECT_EQ(CallsIn("a.stint"), (CallCounts{{"a", 1}}));
}

TEST_F(Settings, ABadVariableIsNamedAndIgnored) {
  const Result result = MustRun(
      "STINT_MODE=fast STINT_LEVEL=-1 STINT_MEMORY_MB=1x STINT_OP_INFO=maybe "
      "STINT_OUTPUT=a.stint host scope:a");
  EXPECT_THAT(
      result.err,
      HasSubstr(
          R"(STINT_MODE cannot be "fast": it must be off, trace, ring, summary or ring+summary)"));
  EXPECT_THAT(result.err,
              HasSubstr(R"(STINT_LEVEL cannot be "-1": it must be a whole number from 0)"));
  EXPECT_THAT(result.err, HasSubstr(R"(STINT_MEMORY_MB cannot be "1x")"));
  EXPECT_THAT(result.err,
              HasSubstr(R"(STINT_OP_INFO cannot be "maybe": it must be true or false)"));
  EXPECT_EQ(CallsIn("a.stint"), (CallCounts{{"a", 1}}));
  EXPECT_THAT(MustRun("STINT_OUTPUT=a.csv host scope:a").err,
              HasSubstr("ends in .stint, .json or .txt"));
  EXPECT_THAT(MustRun("STINT_MODE=summary STINT_OUTPUT=a.json host scope:a").err,
              HasSubstr("in summary mode"));
}

TEST_F(Settings, ABadValueAtRunTimeIsNamedAndTheRecordingGoesOn) {
  const Result result = MustRun(
      "host --stint_output=a.stint scope:a set:stint_mode=fast set:stint_level=high scope:a");
  EXPECT_EQ(result.out, "refused\nrefused\n");
  EXPECT_THAT(result.err,
              ContainsRegex(R"(^W[0-9]+ .*--stint_mode cannot be "fast": it must be off, trace)"));
  EXPECT_THAT(result.err,
              HasSubstr(R"(--stint_level cannot be "high": it must be a whole number)"));
  EXPECT_EQ(CallsIn("a.stint"), (CallCounts{{"a", 2}}));
}

TEST_F(Settings, ABadCombinationAtRunTimeLeavesTheRecordingRunning) {
  const Result result =
      MustRun("host --stint_output=a.json scope:a set:stint_mode=summary scope:a");
  EXPECT_THAT(result.err, HasSubstr("must end in .stint or .txt. The recording goes on"));
  EXPECT_EQ(Json::Parse(ReadFile(dir_ / "a.json"))["traceEvents"].Where("name", "a").size(), 2U);
}

TEST_F(Settings, ABadOptionInCodeIsAnError) {
  Options options;
  options.memory_mb = 0;
  EXPECT_EQ(Start(options).message(),
            R"(Options::memory_mb cannot be "0": it must be a whole number from 1 to 65536)");
  options = {};
  options.mode = Mode::kOff;
  EXPECT_THAT(Start(options).message(), HasSubstr("trace, ring, summary or ring+summary"));
  EXPECT_FALSE(IsRecording());
}

TEST_F(Settings, PatternsNameTheProcessTheHostAndTheRank) {
  const Result result =
      MustRun("RANK=3 STINT_OUTPUT='%h_%p_%r_%%.stint' host & wait; echo -n $(uname -n)_$!");
  EXPECT_THAT(dir_.Names(), ElementsAre(result.out + "_3_%.stint"));
}

TEST_F(Settings, AProcessWhoseOutputIsInUseAddsItsId) {
  MustRun("STINT_OUTPUT=a.stint host scope:outer 'run:host scope:inner'");
  ASSERT_THAT(dir_.Names(), ElementsAre(MatchesRegex(R"(a\.[0-9]+\.stint)"), "a.stint"));
  EXPECT_EQ(CallsIn(dir_.Names()[0]), (CallCounts{{"inner", 1}}));
  EXPECT_EQ(CallsIn("a.stint"), (CallCounts{{"outer", 1}}));
}

TEST_F(Settings, ValuesMayHaveUnitsAnyCaseAndATrailingSpace) {
  EXPECT_EQ(
      MustRun("STINT_MODE='Trace ' STINT_OUTPUT='a.stint ' STINT_LEVEL='2 ' STINT_OP_INFO='ON ' "
              "STINT_MEMORY_MB=1G STINT_METRICS_PERCENTILES='0.5 ' STINT_DUMP_INTERVAL=10min "
              "host --stint_memory_mb=64mb detail:a")
          .err,
      "");
  EXPECT_EQ(CallsIn("a.stint --top '5 ' --sort 'Self ' --last '10MIN '"), (CallCounts{{"a", 1}}));
  EXPECT_THAT(MustRun("stint export a.stint -o - --format 'CSV '").out, HasSubstr("id,parent_id"));
}

TEST_F(Settings, AMisspeltVariableGetsAWarningWithTheRightName) {
  for (const auto& [typed, meant] : {std::pair("STINT_OUPUT", "STINT_OUTPUT"),
                                     {"STINT_MDOE", "STINT_MODE"},
                                     {"STINT_MEMORY", "STINT_MEMORY_MB"},
                                     {"STINT_OUTPUT_FILE", "STINT_OUTPUT"},
                                     {"stint_gpu", "STINT_GPU"}}) {
    EXPECT_THAT(MustRun(std::string(typed) + "=1 host scope:a").err,
                HasSubstr(std::string(typed) + " is no setting, and is ignored. Did you mean " +
                          meant + "?"));
  }
  EXPECT_EQ(
      MustRun("STINT_HOME=1 STINT_ROOT=1 STINT_DIR=1 STINT_CUPTI_FINALIZE=0 host scope:a").err, "");
}

}  // namespace
}  // namespace stint::test
