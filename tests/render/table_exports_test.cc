// pprof, folded stacks and the event table.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <protozero/pbf_reader.hpp>

#include "render/csv/event_table.h"
#include "render/json/json_text.h"
#include "render/stacks/stack_exports.h"
#include "support/export_scripts.h"
#include "support/files.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// Calls, self time and GPU time, by stack.
using PprofStacks = std::map<std::string, std::vector<int64_t>>;

PprofStacks InPprof(const Source& source) {
  const std::string bytes = Exported(WritePprof, source);
  std::vector<std::string> strings;
  for (protozero::pbf_reader file(bytes); file.next(6);) strings.push_back(file.get_string());
  std::map<uint64_t, std::string> names;  // A location has its function's id.
  for (protozero::pbf_reader file(bytes); file.next(5);) {
    protozero::pbf_reader function = file.get_message();
    const uint64_t id = function.next(1) ? function.get_uint64() : 0;
    names[id] = strings.at(function.next(2) ? function.get_uint64() : 0);
    if (function.next(4)) names[id] += '@' + strings.at(function.get_uint64());
  }
  for (protozero::pbf_reader file(bytes); file.next(4);) {
    protozero::pbf_reader location = file.get_message();
    const uint64_t id = location.next(1) ? location.get_uint64() : 0;
    protozero::pbf_reader line = location.next(4) ? location.get_message() : location;
    if (line.next(2)) names[id] += ':' + std::to_string(line.get_int64());
  }
  PprofStacks stacks;
  for (protozero::pbf_reader file(bytes); file.next(2);) {
    protozero::pbf_reader sample = file.get_message();
    std::string stack;
    EXPECT_TRUE(sample.next(1));
    for (const uint64_t id : sample.get_packed_uint64()) stack.insert(0, "/" + names.at(id));
    EXPECT_TRUE(sample.next(2));
    for (const int64_t value : sample.get_packed_int64()) stacks[stack].push_back(value);
  }
  return stacks;
}

// "mm" launches on two paths, "loss" on one, and one kernel's launch is missing.
void PlayTrainingStep(Stage& stage) {
  stage.Begin("step", 0);
  for (const auto& [phase, begin_ns] : {std::pair("forward", 100), std::pair("backward", 300)}) {
    stage.Begin(phase, begin_ns);
    stage.Call("mm", begin_ns + 10, begin_ns + 90);
    stage.End(begin_ns + 100);
  }
  stage.Call("loss", 500, 600);
  stage.End(1000);
  PlayKernel(stage, "gemm", 1000, 1030, 1);
  PlayLaunch(stage, 120, 130, 1);
  PlayLaunch(stage, 320, 330, 2);
  PlayLaunch(stage, 520, 530, 3);
  PlayKernel(stage, "gemm", 1100, 1170, 2);
  PlayKernel(stage, "reduce", 1200, 1205, 3);
  PlayKernel(stage, "stray", 1300, 1302, 4);
}

TEST(Pprof, PutsKernelsUnderTheStacksThatLaunchedThem) {
  EXPECT_EQ(InPprof(GpuScript(PlayTrainingStep)),
            (PprofStacks{{"/step", {1, 700, 0}},
                         {"/step/forward", {1, 20, 0}},
                         {"/step/forward/mm", {1, 70, 0}},
                         {"/step/forward/mm/launch", {1, 10, 0}},
                         {"/step/forward/mm/launch/gemm", {1, 0, 30}},
                         {"/step/backward", {1, 20, 0}},
                         {"/step/backward/mm", {1, 70, 0}},
                         {"/step/backward/mm/launch", {1, 10, 0}},
                         {"/step/backward/mm/launch/gemm", {1, 0, 70}},
                         {"/step/loss", {1, 90, 0}},
                         {"/step/loss/launch", {1, 10, 0}},
                         {"/step/loss/launch/reduce", {1, 0, 5}},
                         {"/(unattributed)/stray", {1, 0, 2}}}));
}

TEST(Pprof, GivesEachFrameItsFileAndLine) {
  EXPECT_EQ(InPprof(Script(PlayOneNameOnTwoLines)),
            (PprofStacks{{"/parse@parser.cc:10", {1, 70, 0}},
                         {"/parse@parser.cc:10/parse@parser.cc:20", {2, 20, 0}},
                         {"/parse@parser.cc:10/unplaced", {1, 10, 0}}}));
}

TEST(Pprof, ClaimsNoMoreThanASummaryKnows) {
  PprofStacks stacks = InPprof(Bytes(Encode(Summarized(GpuScript(PlayTrainingStep)))));
  EXPECT_THAT(stacks["/step/forward/mm"], ElementsAre(1, 70, 0));
  EXPECT_THAT(stacks["/step/(several callers)/mm/gemm"], ElementsAre(2, 0, 100));
  EXPECT_THAT(stacks["/step/loss/reduce"], ElementsAre(1, 0, 5));
  EXPECT_THAT(stacks["/(unattributed)/stray"], ElementsAre(1, 0, 2));
  EXPECT_EQ(stacks.size(), 12U);
}

TEST(Pprof, KeepsTheGpuTimeOfStacksThatAreTooDeep) {
  const GpuScript script([](Stage& stage) {
    for (int64_t i = 0; i < 300; ++i) stage.Begin("recurse", i);
    PlayLaunch(stage, 400, 410, 1);
    PlayKernel(stage, "gemm", 500, 530, 1);
    for (int64_t i = 0; i < 300; ++i) stage.End(1000 + i);
  });
  EXPECT_THAT(InPprof(script)["/(other)/gemm"], ElementsAre(1, 0, 30));
  EXPECT_THAT(Exported(WritePprof, script), HasSubstr("Counted 1 device operation under (other)"));
}

TEST(FoldedStacks, HaveEachStacksSelfTimeFromEventsOrASummary) {
  const Script script([](Stage& stage) {
    stage.Begin("open", 0);
    stage.Begin("outer", 0);
    stage.Call("inner", 10, 40);
    stage.Call("inner", 50, 60);
    stage.End(100);
    stage.track = &stage.stream.AddThread({2, 43, "other"});
    stage.Call("alone", 0, 7);
  });
  const std::string expected = "open;outer 60\nopen;outer;inner 40\nalone 7\n";
  EXPECT_EQ(Exported(WriteFoldedStacks, script), expected);
  EXPECT_EQ(Exported(WriteFoldedStacks, Bytes(Encode(Summarized(script)))), expected);
}

TEST(EventTable, LinksScopesCallsAndOperations) {
  const std::string csv =
      Exported(WriteEventTable, GpuScript([](Stage& stage) {
                 stage.Begin("open", 0);
                 stage.Begin("step", 10);
                 stage.stream.AddArgument(stage.track->open.back(), "rows", int64_t{3});
                 stage.Begin("mark", 15);
                 stage.stream.MarkInstant(stage.track->open.back());
                 stage.End(15);
                 stage.Begin("request", 20);
                 stage.stream.Detach(*stage.track, 2, 25, 1);
                 stage.End(100);
                 PlayKernel(stage, "gemm", 200, 230, 9);
                 PlayLaunch(stage, 40, 50, 9);
                 stage.stream.EndDetached(1, 300, Outcome::kFinished);
                 stage.stream.sink().OnProcess({9, "server"});
                 stage.track = &stage.stream.AddThread({2, 10, "worker", 9});
                 stage.Call("serve", -5, 5);
               }));
  EXPECT_EQ(csv,
            "id,parent_id,depth,kind,name,type,begin_ns,end_ns,duration_ns,self_ns,"
            "pid,process,thread_id,tid,thread,device,stream,correlation,args\r\n"
            R"(3,2,2,instant,"mark",UserDefined,15,15,0,0,42,"app",1,42,"main",,,,)"
            "\r\n"
            R"(2,1,1,scope,"step",UserDefined,10,100,90,85,42,"app",1,42,"main",,,,"{""rows"":3}")"
            "\r\n"
            R"(5,2,,runtime_call,"launch",CudaRuntime,40,50,10,,42,"app",1,42,"main",,,9,)"
            "\r\n"
            R"(6,5,,kernel,"gemm",,200,230,30,,,,,,,"0",7,9,"{""grid_x"":1,""grid_y"":2,)"
            R"(""grid_z"":3,""block_x"":4,""block_y"":5,""block_z"":6,""registers"":7,)"
            R"(""shared_bytes"":8}")"
            "\r\n"
            R"(4,2,2,scope,"request",UserDefined,20,300,280,5,42,"app",1,42,"main",,,,)"
            "\r\n"
            R"(7,,0,scope,"serve",UserDefined,-5,5,10,10,9,"server",2,10,"worker",,,,)"
            "\r\n"
            R"(1,,0,unfinished,"open",UserDefined,0,,,,42,"app",1,42,"main",,,,)"
            "\r\n");
}

TEST(EventTable, KeepsEveryOperationWhenLaunchesAreFarBehind) {
  const std::string name(4000, 'k');
  const std::string csv = Exported(WriteEventTable, GpuScript([&name](Stage& stage) {
                                     for (int64_t i = 1; i <= 4500; ++i)
                                       PlayKernel(stage, name, i, i + 1, i);
                                     PlayLaunch(stage, 0, 1, 1);
                                     PlayLaunch(stage, 2, 3, 4500);
                                   }));
  EXPECT_EQ(CountOf(",kernel,", csv), 4500U);
  EXPECT_THAT(csv, HasSubstr("No parent is known for 4,499 device operations"));
}

TEST(TableExports, KeepNamesAsText) {
  for (const OddName& odd : OddNames()) {
    const Script script([&odd](Stage& stage) {
      stage.stream.RenameThread(*stage.track, odd.text);
      stage.Begin(odd.text, 0);
      stage.stream.AddArgument(stage.track->open.back(), odd.text, odd.text);
      stage.End(5);
    });
    EXPECT_EQ(Exported(WriteFoldedStacks, script), odd.in_stack + " 5\n");
    std::string args;
    for (const char letter : "{" + JsonString(odd.text) + ":" + JsonString(odd.text) + "}") {
      args.append(letter == '"' ? 2 : 1, letter);
    }
    EXPECT_THAT(Exported(WriteEventTable, script),
                HasSubstr("\n1,,0,scope," + odd.in_csv + ",UserDefined,0,5,5,5,42,\"app\",1,42," +
                          odd.in_csv + ",,,,\"" + args + "\"\r\n"));
  }
}

TEST(TableExports, SayThatTheyAreIncomplete) {
  const Script script([](Stage& stage) {
    stage.Call("kept", 0, 5);
    stage.Begin("lost", 5);
    stage.stream.EndAt(*stage.track, 0, 9, Outcome::kLost);
  });
  EXPECT_THAT(Exported(WritePprof, script), HasSubstr("Incomplete: dropped 1 scope"));
  EXPECT_THAT(Lines(Exported(WriteFoldedStacks, script)),
              ElementsAre(StartsWith("(Incomplete: dropped 1"), "(incomplete recording);kept 5"));
  const std::vector<std::string> rows = Lines(Exported(WriteEventTable, script));
  ASSERT_THAT(rows, ElementsAre(StartsWith("id,"), HasSubstr("kept"),
                                StartsWith("3,,0,notice,\"Incomplete: dropped 1 scope")));
  EXPECT_THAT(rows[2], HasSubstr("\",,9,9,0,0,42,,0,0,,,,,"));
  EXPECT_EQ(CountOf(",", rows[2]), CountOf(",", rows[0]));
}

}  // namespace
}  // namespace stint::test
