// stint export: the choice of format, and its files.

#include "support/export_scripts.h"
#include "support/perfetto_trace.h"
#include "support/process_test.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class ExportCommand : public ProcessTest {
 protected:
  static constexpr size_t kScopes = 5000;

  void SetUp() override {
    const Script script([](Stage& stage) {
      for (int64_t i = 0; i < int64_t{kScopes}; ++i) stage.Call("work", 10 * i, 10 * i + 3);
    });
    WriteFile(dir_ / "a.stint", Encode(script));
    WriteFile(dir_ / "sum.stint", Encode(Summarized(script)));
  }

  void ExpectRefused(const std::string& arguments, const std::string& why) {
    const std::vector<std::string> before = dir_.Names();
    const Result result = Run("stint export " + arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_THAT(result.err, HasSubstr(why)) << arguments;
    EXPECT_EQ(result.out, "") << arguments;
    EXPECT_EQ(dir_.Names(), before) << arguments;
  }

  std::vector<std::string> Parts() {
    std::vector<std::string> parts;
    for (const std::string& name : dir_.Names()) {
      if (name.rfind("out.", 0) == 0) parts.push_back(name);
    }
    return parts;
  }
};

TEST_F(ExportCommand, PicksTheFormatByTheEndingOrTheOption) {
  const auto written = [this](const std::string& name, const std::string& reader = "cat") {
    return MustRun("stint export a.stint -o " + name + " && " + reader + " " + name).out;
  };
  const auto piped = [this](const std::string& format) {
    return MustRun("stint export - -o - --format " + format + " < <(cat a.stint)").out;
  };
  EXPECT_EQ(PerfettoTrace::Parse(written("a.pftrace")).slices.size(), kScopes);
  EXPECT_EQ(written("a.perfetto-trace"), piped("perfetto"));
  EXPECT_EQ(written("a.FOLDED"), "work 15000\n");
  EXPECT_EQ(Lines(written("a.csv")).size(), kScopes + 1);
  EXPECT_THAT(written("a.pprof", "gzip -dc <"), HasSubstr("nanoseconds"));
  EXPECT_EQ(written("a.pb.gz"), piped("pprof"));
  for (const std::string format : {"json", "pftrace", "folded", "csv", "txt"}) {
    EXPECT_EQ(written("a." + format + ".gz", "gzip -dc"), piped(format)) << format;
  }
  EXPECT_EQ(MustRun("stint export a.stint -o stacks --format folded && cat stacks").out,
            "work 15000\n");
}

TEST_F(ExportCommand, GivesStacksButNoEventsOfASummary) {
  EXPECT_EQ(MustRun("stint export sum.stint -o - --format folded").out, "work 15000\n");
  EXPECT_THAT(MustRun("stint export sum.stint -o - --format pprof | gzip -d").out,
              HasSubstr("work"));
  WriteFile(dir_ / "old.csv", "older");
  for (const std::string output : {"old.csv", "a.pftrace", "a.json.gz", "a.json --split 1M"}) {
    ExpectRefused("sum.stint -o " + output, "a summary has no events");
  }
  EXPECT_EQ(ReadFile(dir_ / "old.csv"), "older");
}

TEST_F(ExportCommand, RefusesToReplaceItsInput) {
  const std::string recording = ReadFile(dir_ / "a.stint");
  MustRun("ln -s a.stint link.csv; cp a.stint b.stint.partial; cp a.stint c.split-0001.json");
  for (const std::string arguments :
       {"a.stint -o ./a.stint", "a.stint -o link.csv", "- -o a.stint < a.stint",
        "b.stint.partial -o b.stint", "c.split-0001.json -o c.json --split 1M"}) {
    ExpectRefused(arguments, "would replace the input");
  }
  EXPECT_EQ(ReadFile(dir_ / "a.stint"), recording);
}

TEST_F(ExportCommand, RefusesBadUsage) {
  ExpectRefused("a.stint -o b.stint.gz", "must end in .json, .pftrace");
  ExpectRefused("a.stint -o - --format svg", "--format cannot be \"svg\"");
  ExpectRefused("a.stint -o missing/a.csv", "No such file or directory");
  ExpectRefused("a.stint -o - --format csv.gz >/dev/full", "No space left");
  ExpectRefused("a.stint -o a.csv --split 1M", "for Chrome JSON only");
  ExpectRefused("a.stint -o - --split 1M", "-o cannot be -");
  for (const std::string size : {"0", "-1", "MiB", "1.5G", "3parsecs", "99999999999999G"}) {
    ExpectRefused("a.stint -o a.json --split=" + size, "a size such as");
  }
}

TEST_F(ExportCommand, LeavesNothingWhenAWriteFails) {
  for (const std::string output : {"out.csv", "out.json --split 100KiB"}) {
    const Result result = Run("ulimit -f 50; stint export a.stint -o " + output);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("File too large"));
    EXPECT_THAT(Parts(), ElementsAre());
  }
}

TEST_F(ExportCommand, JoinsThePartsOfOneRecordingAndRefusesTwo) {
  MustRun("mkdir parts; stint export a.stint --split 64KiB -o parts/out.json");
  MustRun("stint export parts -o folder.stint; stint export parts/* -o listed.stint");
  EXPECT_EQ(CallsIn("folder.stint"), CallsIn("a.stint"));
  EXPECT_EQ(CallsIn("listed.stint"), CallsIn("a.stint"));
  const Result two = Run("stint export a.stint listed.stint -o both.json");
  EXPECT_EQ(two.status, 2);
  EXPECT_THAT(two.err, HasSubstr("a.stint and listed.stint are not parts of one recording"));
}

TEST_F(ExportCommand, SplitsIntoPartsThatOpenAlone) {
  for (const std::string ending : {".json", ".json.gz"}) {
    MustRun("rm -f out.*; stint export a.stint --split 64KiB -o out" + ending);
    ASSERT_GT(Parts().size(), 3U);
    EXPECT_EQ(Parts().front(), "out.split-0001" + ending);
    size_t scopes = 0;
    for (const std::string& part : Parts()) {
      const std::string text = MustRun((ending == ".json" ? "cat " : "gzip -dc ") + part).out;
      EXPECT_LE(text.size(), 64U << 10);
      const Json trace = Json::Parse(text);
      EXPECT_EQ(trace["traceEvents"].Named("thread_name")["args"]["name"].text, "main");
      scopes += trace["traceEvents"].Where("name", "work").size();
    }
    EXPECT_EQ(scopes, kScopes);
  }
}

TEST_F(ExportCommand, ReplacesAllOfAnOlderSeriesOrNone) {
  MustRun("stint export a.stint --split 64KiB -o out.json");
  const std::string first = ReadFile(dir_ / "out.split-0001.json");
  ExpectRefused("a.stint --split 100 -o out.json", "stint: ");
  EXPECT_EQ(ReadFile(dir_ / "out.split-0001.json"), first);
  MustRun("stint export a.stint --split 1GB -o out.json");
  EXPECT_THAT(Parts(), ElementsAre("out.split-0001.json"));
}

}  // namespace
}  // namespace stint::test
