// stint::llvm and its plug-in, in real tools.

#include "support/process_test.h"

namespace stint::test {
namespace {

// Deleting the loop invalidates it, and inlining `callee` changes the call graph.
constexpr std::string_view kLoopAndCall = R"(
define internal void @callee() mustprogress {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @caller() {
  call void @callee()
  ret void
}
)";

class Llvm : public ProcessTest {
 protected:
  // LLVM's trace also has its front end and its code generator, which are not these passes.
  CallCounts PassesInTimeTrace(const std::string& file, const std::string& outermost) {
    const Json trace = Json::Parse(ReadFile(dir_ / file));
    const std::vector<const Json*> events = trace["traceEvents"].Where("ph", "X");
    const Json& outer = trace["traceEvents"].Named(outermost);
    CallCounts counts;
    // Events are listed as they end.
    for (const Json* event : events) {
      if (event == &outer) break;
      if ((*event)["ts"].integer >= outer["ts"].integer) ++counts[(*event)["name"].text];
    }
    return counts;
  }

  std::string Opt(const std::string& arguments) {
    WriteFile(dir_ / "in.ll", kLoopAndCall);
    return MustRun("STINT_OUTPUT=opt.stint '" STINT_OPT "' -load-pass-plugin='" STINT_LLVM_PLUGIN
                   "' -S in.ll " +
                   arguments)
        .out;
  }
};

TEST_F(Llvm, ClangsPassesHaveTheCountsOfItsOwnTrace) {
  const std::string compile = "'" STINT_CLANG "' -std=c++17 -O2 -I'" STINT_SOURCE_DIR
                              "/src' -c '" STINT_SOURCE_DIR "/src/base/text/text.cc' ";
  MustRun("STINT_OUTPUT=clang.stint " + compile +
          "-fpass-plugin='" STINT_LLVM_PLUGIN
          "' -ftime-trace -ftime-trace-granularity=0 -o with.o");
  CallCounts counts = CallsIn("clang.stint");
  EXPECT_EQ(counts, PassesInTimeTrace("with.json", "Optimizer"));
  EXPECT_GT(counts["InstCombinePass"], 100);
  EXPECT_GT(counts["LICMPass"], 0);

  const Json report = ReportOf("clang.stint");
  EXPECT_FALSE(report["incomplete"].truth);
  EXPECT_TRUE(report["unfinished"].items.empty());
  EXPECT_EQ(report["passes"].items.size(), report["tree"].items.size());
  MustRun(compile + "-o without.o && cmp with.o without.o");
}

TEST_F(Llvm, EachSourceOfOneCommandKeepsItsRecording) {
  for (const std::string name : {"a", "b", "c"})
    WriteFile(dir_ / (name + ".c"), "int f() {return 0;}");
  const std::string compile = "sleep 0.05; STINT_OUTPUT=out/clang.stint '" STINT_CLANG
                              "' -x c -O1 -fpass-plugin='" STINT_LLVM_PLUGIN "' -c ";
  MustRun("mkdir out; " + compile + "a.c");
  const int64_t each = CallsIn("out").at("InstCombinePass");
  for (int run = 0; run < 2; ++run) {
    MustRun(compile + "a.c b.c c.c");
    EXPECT_EQ(CallsIn("out").at("InstCombinePass"), 3 * each);
  }
}

TEST_F(Llvm, APassThatInvalidatesItsUnitIsClosed) {
  EXPECT_THAT(Opt("-passes='function(loop(loop-deletion,indvars),dce),globaldce'"),
              ::testing::Not(::testing::HasSubstr("phi")));
  const Json report = ReportOf("opt.stint");
  EXPECT_TRUE(report["unfinished"].items.empty());
  const Json& passes = report["passes"];
  EXPECT_EQ(passes.Named("LoopDeletionPass")["calls"].integer, 1);
  EXPECT_TRUE(passes.Where("name", "IndVarSimplifyPass").empty());
  EXPECT_EQ(passes.Named("DCEPass")["depth"].integer, 2);
  EXPECT_EQ(passes.Named("GlobalDCEPass")["depth"].integer, 0);
}

TEST_F(Llvm, PassesOnFunctionsLoopsAndCyclesKnowTheirFunction) {
  Opt("-passes='function(loop(indvars),dce),cgscc(function-attrs),globaldce'");
  const Json report = ReportOf("opt.stint --by function --sort name");
  const auto functions_of = [&report](std::string_view pass) {
    std::string functions;
    for (const Json* row : report["scopes"].Where("name", pass))
      functions += (*row)["by"].Has("function") ? (*row)["by"]["function"].text + ' ' : "- ";
    return functions;
  };
  EXPECT_EQ(functions_of("DCEPass"), "callee caller ");
  EXPECT_EQ(functions_of("IndVarSimplifyPass"), "callee ");
  EXPECT_EQ(functions_of("PostOrderFunctionAttrsPass"), "callee caller ");
  EXPECT_EQ(functions_of("GlobalDCEPass"), "- ");
}

TEST_F(Llvm, AHeaderIsAddedUpOverABuild) {
  WriteFile(dir_ / "inner.h", "int inner();");
  WriteFile(dir_ / "outer.h", "#include \"inner.h\"\nint outer();");
  WriteFile(dir_ / "a.c", "#include \"outer.h\"\nint a;");
  WriteFile(dir_ / "b.c", "#include \"inner.h\"\nint b;");
  MustRun("'" STINT_CLANG "' -x c -ftime-trace -ftime-trace-granularity=0 -c a.c b.c");
  const Json report = ReportOf(". --name Source --by detail --sort name");
  const std::vector<Json>& rows = report["scopes"].items;
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0]["by"]["detail"].text, "./inner.h");
  EXPECT_EQ(rows[0]["calls"].integer, 2);
  EXPECT_EQ(rows[1]["by"]["detail"].text, "./outer.h");
  EXPECT_EQ(rows[1]["total_ns"].integer, rows[1]["sum_ns"].integer);
}

TEST_F(Llvm, OptsPassesHaveTheCountsOfItsOwnTrace) {
  Opt("-passes='repeat<2>(function(repeat<3>(dce),loop(repeat<2>(indvars)))),cgscc(devirt<2>("
      "inline)),default<O3>' -time-trace -time-trace-granularity=0 -time-trace-file=opt.json");
  CallCounts expected;
  const Json trace = Json::Parse(ReadFile(dir_ / "opt.json"));
  for (const Json* event : trace["traceEvents"].Where("ph", "X")) {
    if ((*event)["name"].text.rfind("Total ", 0) != 0) ++expected[(*event)["name"].text];
  }
  EXPECT_EQ(expected["DCEPass"], 12);
  EXPECT_EQ(CallsIn("opt.stint"), expected);
}

TEST_F(Llvm, TheLibraryFillsTheCurrentTree) {
  EXPECT_EQ(MustRun("STINT_OUTPUT=host.stint llvm_host").out,
            "ModuleToFunctionPassAdaptor: 80us [0us] (100.00%; 100.00%)\n"
            "\tWork: 40us [10us] (50.00%; 50.00%)\n"
            "\t\tpart: 30us [30us] (37.50%; 75.00%)\n"
            "\tWork: 40us [10us] (50.00%; 50.00%)\n"
            "\t\tpart: 30us [30us] (37.50%; 75.00%)\n");
  EXPECT_EQ(CallsIn("host.stint"),
            (CallCounts{{"ModuleToFunctionPassAdaptor", 1}, {"Work", 2}, {"part", 2}}));
}

}  // namespace
}  // namespace stint::test
