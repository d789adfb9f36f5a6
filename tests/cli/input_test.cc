#include "support/process_test.h"
#include "support/script.h"

namespace stint::test {
namespace {

using Inputs = ProcessTest;

TEST_F(Inputs, AFolderStandsForTheRecordingsInIt) {
  const std::string bytes = Encode(Script([](Stage& stage) { stage.Call("work", 0, 10); }));
  MustRun("mkdir runs empty && echo text > runs/notes.txt");
  WriteFile(dir_ / "runs/a.stint", bytes);
  EXPECT_EQ(CallsIn("runs"), (CallCounts{{"work", 1}}));

  const Result empty = Run("stint report empty");
  EXPECT_EQ(empty.status, 2);
  EXPECT_THAT(empty.err, ::testing::HasSubstr("the folder empty has no"));
}

TEST_F(Inputs, AFolderGivesItsRecordingsWhateverTheirNames) {
  MustRun("set -e; mkdir runs; cd runs; data='" STINT_TEST_DATA R"('
    gzip -c "$data/version-1-events.stint" >a.stint.gz
    gzip -dc "$data/version-1.ring.gz" >ring
    cp "$data/version-1-devices.stint" monday
    echo '{"rate": 1}' >settings; mkfifo pipe)");
  EXPECT_EQ(ReportOf("runs")["recording"]["files"].integer, 3);
}

TEST_F(Inputs, ABuildTreeGivesItsTracesAndTellsOfOtherJson) {
  MustRun(R"(set -e; mkdir -p build/src/deep; cd build
    event() { printf '{"name":"%s","ph":"X","ts":0,"dur":1}\n' "$1"; }
    echo "{\"traceEvents\":[$(event object)]}" >src/deep/a.c.json
    echo "[$(event array)]" | gzip >src/b.json.gz
    event lines >c.jsonl
    echo '[{"directory":"/b","file":"a.c"}]' >compile_commands.json
    echo '{"ph": ' >._c.json; echo junk >._run.stint; echo '// settings' >src/tsconfig.json; : >empty.json)");
  EXPECT_EQ(CallsIn("build"), (CallCounts{{"array", 1}, {"lines", 1}, {"object", 1}}));
  EXPECT_EQ(MustRun("stint report build").err,
            "stint: passed over 3 JSON files with no trace, such as build/compile_commands.json\n");
}

TEST_F(Inputs, JsonWithoutAGoodEventNeverRefusesItsFolder) {
  MustRun(R"(set -e; mkdir runs; cd runs
    echo '[{"ph":"X","name":"work","ts":0,"dur":1}]' >trace.json
    echo '{"rate":1}' >config_rank0.json; echo '[{"ph":7}]' >soil.json
    echo '{"ph":"X"}' >untimed.jsonl; echo '{"traceEvents":true}' >options.json)");
  EXPECT_EQ(CallsIn("runs"), (CallCounts{{"work", 1}}));
  EXPECT_THAT(MustRun("stint report runs").err, ::testing::HasSubstr("passed over 4 JSON files"));
}

TEST_F(Inputs, ARanksDamagedTraceIsStillMissed) {
  MustRun(R"(set -e; mkdir job; cd job
    for r in 0 1; do echo '[{"ph":"X","name":"work","ts":0,"dur":1}]' >t.rank$r.json; done
    : >t.rank2.json; echo '{}' >config_rank3.json)");
  const Result result = MustRun("stint report job");
  EXPECT_THAT(result.out, ::testing::HasSubstr("t.rank2.json"));
  EXPECT_THAT(result.err, ::testing::HasSubstr("passed over 1 JSON file"));
}

TEST_F(Inputs, JaxsSecondCopyOfATraceIsNotAdded) {
  MustRun(R"(set -e; mkdir both alone
    echo '[{"ph":"X","name":"work","ts":0,"dur":1}]' | gzip |
      tee both/host.trace.json.gz both/perfetto_trace.json.gz >alone/perfetto_trace.json.gz)");
  EXPECT_EQ(CallsIn("both"), (CallCounts{{"work", 1}}));
  EXPECT_EQ(CallsIn("alone"), (CallCounts{{"work", 1}}));
}

TEST_F(Inputs, AFileOfAnotherKindIsNamedForWhatItIs) {
  WriteFile(dir_ / "a.stint", Encode(Script([](Stage& stage) { stage.Call("work", 0, 10); })));
  for (const auto& [source, kind] :
       {std::pair("tar c a.stint", "is a tar archive"),
        {"tar cz a.stint", "is a tar archive"},
        {R"(printf 'PK\3\4'; cat a.stint)", "is a zip archive"},
        {R"(printf '\3757zXZ\0')", "is compressed with xz"},
        {"stint export a.stint -o - --format pftrace", "Perfetto's .pftrace"},
        {"echo [] | iconv -t UTF-16", "is UTF-16 text"},
        {"echo [] | iconv -t UTF-16LE", "is UTF-16 text"}}) {
    const Result result = Run(std::string("(") + source + ") >file; stint report file");
    EXPECT_EQ(result.status, 2) << source;
    EXPECT_THAT(result.err, ::testing::HasSubstr(kind)) << source;
  }
}

TEST_F(Inputs, RunNamesAnOptionThatItLacks) {
  const Result result = Run("stint run --name load -- true");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, ::testing::HasSubstr("run has no option --name"));
}

}  // namespace
}  // namespace stint::test
