// The ways that a trace's text may be laid out, cut or broken.

#include <gmock/gmock.h>
#include <zstd.h>

#include <algorithm>
#include <random>

#include "import/imported.h"
#include "support/process_test.h"

namespace stint::test {
namespace {

using ::testing::HasSubstr;

// Some have text that looks like the end of an event.
std::vector<std::string> TrickyEvents(int count) {
  std::vector<std::string> events;
  for (int i = 0; i < count; ++i) {
    const std::string args = i % 7 == 0     ? R"({"list":[{"a":1},{"a":2},{"a":3}]})"
                             : i % 500 == 1 ? R"({"text":"},{ ],\"é"})"
                                            : "{}";
    events.push_back(R"({"ph":"X","name":"n)" + std::to_string(i % 5) + R"(","pid":1,"tid":)" +
                     std::to_string(i % 3) + R"(,"ts":)" + std::to_string(i / 4) + R"(,"dur":)" +
                     std::to_string(i % 4) + R"(,"args":)" + args + "}");
  }
  return events;
}

std::string JoinedBy(const std::string& separator, const std::vector<std::string>& events) {
  std::string text;
  for (const std::string& event : events) text += (text.empty() ? "" : separator) + event;
  return text;
}

std::string RefusalOf(const std::string& text) {
  try {
    Imported(text);
  } catch (const Failure& failure) {
    return failure.what();
  }
  return "accepted";
}

TEST(ImportText, EveryLayoutGivesTheSameReport) {
  std::vector<std::string> events = TrickyEvents(6000);
  const std::string clean = WholeReportOf(*Imported("[" + JoinedBy(",", events) + "]"));
  EXPECT_EQ(Json::Parse(clean)["scopes"].Named("n0")["calls"].integer, 1200);
  std::shuffle(events.begin(), events.end(), std::mt19937(1));
  for (const std::string& text : {
           R"({"a":[{},{"traceEvents":1}],"traceEvents":[)" + JoinedBy(" ,\r\n ", events) +
               R"(],"z":[{"ph":1},{}]})",
           "\n[" + JoinedBy(",\n", events),
           "[" + JoinedBy(",\n", events) + ",\n",
           "[" + JoinedBy(",", events) + ",]",
           "[," + JoinedBy(",,", events) + "]",
           R"({,"a":NaN,,"traceEvents":[)" + JoinedBy("", events) + ",],}",
           JoinedBy("\n", events),
           JoinedBy("\r\n", events) + "\r\n",
           JoinedBy(",\n", events),
       }) {
    EXPECT_EQ(WholeReportOf(*Imported(text)), clean) << text.substr(0, 200);
  }
}

TEST(ImportText, KeysComeInAnyOrderAndNumbersInAnyForm) {
  EXPECT_EQ(
      WholeReportOf(*Imported(
          R"([{"dur":"2.5","ts":1E+1,"tid":"3","pid":2.0,"n\u0061me":"\u0061","ph":"X"}])")),
      WholeReportOf(*Imported(R"([{"ph":"X","name":"a","pid":2,"tid":3,"ts":10,"dur":2.500}])")));
}

TEST(ImportText, NumbersBeyondADoubleAndHalvesOfSurrogatePairsAreJsonToo) {
  const std::string odd = R"([1e999, -1e99999999999, "\ud800", "\udc80\ud83d\ude00"])";
  const std::string event = R"({"ph":"X","ts":1,"dur":0,"args":{"a":)" + odd +
                            R"(},"name":"\ud800 \udc80\ud83d\ude00\\ud800"})";
  // So many that the pieces of the text end at all kinds of places in them.
  const Json report = ImportedReport(R"({"skipped":)" + odd + R"(,"traceEvents":[)" +
                                     JoinedBy(",", std::vector(5000, event)) + "]}");
  EXPECT_EQ(report["scopes"].Named("\uFFFD \uFFFD\U0001F600\\ud800")["calls"].integer, 5000);
}

// Python writes one for each byte of a file's name that is not UTF-8.
TEST(ImportText, TheSecondHalfOfASurrogatePairAloneIsReplaced) {
  const Json report = ImportedReport(
      R"([{"ph":"X","ts":1,"dur":1,"name":"\udc80\u00b0\udfff\ud7ff\uec30\ud83d\udc30"}])");
  EXPECT_EQ(report["scopes"].Named("\uFFFD\u00B0\uFFFD\uD7FF\uEC30\U0001F430")["calls"].integer, 1);
}

TEST(ImportText, ValuesMayBeLongerThanThePiecesThatAreRead) {
  const std::string text = '"' + std::string(1'000'000, 'a') + '"';
  const std::string start = R"({"skipped":)" + text + ",\n" + R"("traceEvents":[{"x":)" + text +
                            R"(,"ph":"X","name":"long","ts":1,"dur":1}],)" + "\n";
  EXPECT_EQ(ImportedReport(start + R"("z":1})")["scopes"].Named("long")["calls"].integer, 1);
  EXPECT_THAT(FirstNotice(ImportedReport(start + R"("z":[)" + text + " 1]}")),
              HasSubstr("line 3, column 1000009: expected ',' or ']'"));
  EXPECT_THAT(FirstNotice(ImportedReport(start + R"("z":)" + std::string(600, '['))),
              HasSubstr("limit of 512"));
}

TEST(ImportText, AFileCutAnywhereGivesItsWholeEvents) {
  const std::string head = R"({"traceEvents":[)";
  const std::vector<std::string> events = TrickyEvents(3);
  const std::string text = head + JoinedBy(",", events) + R"(],"unit":"ns"})";
  for (size_t size = head.size(); size < text.size(); ++size) {
    int64_t whole = 0;
    for (const std::string& event : events)
      whole += text.find(event) + event.size() <= size ? 1 : 0;
    const Json report = ImportedReport(text.substr(0, size));
    ASSERT_EQ(report["scopes"].items.size(), whole) << size;
    ASSERT_TRUE(report["incomplete"].truth) << size;
  }
  const Json report = ImportedReport(R"([{"ph":"B","name":"open","ts":0},{"ph":"E",)");
  EXPECT_EQ(report["dropped"].integer, 1);
  EXPECT_TRUE(report["unfinished"].items.empty());
}

TEST(ImportText, TheUsualSlipsOfWritersAreRead) {
  for (const auto& [members, name] : std::vector<std::pair<std::string, std::string>>{
           {R"("name":"a","args":{"x":NaN,"y":[-Infinity,Infinity]})", "a"},
           {R"("name":"a","args":{"x": inf, "y":[-inf,nan,-nan],"z":None,"empty": })", "a"},
           {R"(,"name":"a",,"args":{"x":[1,],})", "a"},
           {R"("name":"load "train" set")", R"(load "train" set)"},
           {R"("name":""quoted"")", R"("quoted")"},
           {R"-("name":"f("a", "b")")-", R"-(f("a", "b"))-"},
           {R"("name":"x["k"], {"n": 1}")", R"(x["k"], {"n": 1})"},
           {R"("name":"C:\tmp\")", R"(C:\tmp\)"},
           {R"("name":"C:\new\dir")", R"(C:\new\dir)"},
           {R"("name":"a","args":{"in":["C:\tmp\", "say "hi""],"out":"D:\"})", "a"},
           {R"("name":"\u00e9\t\"","args":{"x":[{"y":inf}]})", "\u00e9\t\""},
           {R"("name":"C:\dir\user")", R"(C:\dir\user)"},
           {"\"name\":\"a\tb\nc\"", "a\tb\nc"},
           {"\"name\":\"caf\xE9\"", "caf\uFFFD"},
           {"\"name\":\"\xE9\",\"x\":\"" + std::string(3000, 'x') + "\",\"y\":inf", "\uFFFD"},
       }) {
    // So many that the pieces of the text end at all kinds of places in them.
    const std::vector events(2000, '{' + members + R"(,"ph":"X","ts":1,"dur":2})");
    for (const std::string& text : {'[' + JoinedBy(",", events) + ']', JoinedBy("\n", events)}) {
      const Json report = ImportedReport(text);
      EXPECT_EQ(report["scopes"].Named(name)["sum_ns"].integer, 4'000'000) << name;
      EXPECT_FALSE(report["incomplete"].truth) << name;
    }
  }
}

TEST(ImportText, AnEventThatCannotBeReadCostsOnlyItself) {
  const std::string many = JoinedBy(",\n", TrickyEvents(2000));
  for (const auto& [bad, why] : std::vector<std::pair<std::string, std::string>>{
           {R"({"ph":"X" "ts":1})", R"(column 11: expected ',' or '}', and found '"')"},
           {R"({"ph":"X","name":"n0" "cat":"c","ts":1,"dur":1})", "expected ',' or '}'"},
           {R"({"ph":"X","ts":1,"dur":1,"args":{"a":[01]}})", "expected ',' or ']', and found '1'"},
           {R"({"ph":"X","ts":1,"dur":1,"args":{"a":[1}]}})", "expected ',' or ']'"},
           {R"({"ph":"X","ts":1,"dur":1,"x":"a":1})", "found ':'"},
           {R"({"ph":"X","ts":1,"name":"cut off)", "expected an escape"},
           {R"({"ph":"X","ts":1,"dur":1,"args":{"dims":[[1,2],[3)", "the event is cut off"},
           {R"({"ph":"X","ts":1,"dur":1,"stack":[)", "expected a value"},
           {R"({"ph":"X","ts":1],"dur":1})", "found ']'"},
           {"]", "expected a value, and found ']'"},
           {"][", "expected a value, and found ']'"},
           {"[", "expected an event"},
           {R"({"ph":"X","ts":1)", "expected a key"},
           {R"({"ph":"X","ts":"soon","dur":1})", R"("ts" is soon, which is not a number)"},
           {R"({"ph":"X","ts":1,"dur":NaN})", R"("dur" is NaN, which is not a number)"},
           {R"({"ph":"X","ts":1e17,"dur":1})", "beyond 292 years"},
           {R"({"ph":"X","ts":9e15,"dur":9e15})", "beyond 292 years"},
           {R"({"ph":"B"})", R"(the event has no "ts")"},
           {R"({"ph":7})", R"("ph" is not one letter)"},
           {"Warning: a line of the log", "expected a value, and found 'Warning'"},
           {R"({"args":)" + std::string(600, '['), "deeper than the limit of 512"},
       }) {
    const Json report = ImportedReport("[" + many + ",\n" + bad + ",\n" + many + "]");
    EXPECT_EQ(report["scopes"].Named("n0")["calls"].integer, 800) << bad;
    EXPECT_EQ(report["dropped"].integer, 1) << bad;
    EXPECT_THAT(FirstNotice(report), HasSubstr("Could not read 1 event: line 200")) << bad;
    EXPECT_THAT(FirstNotice(report), HasSubstr(why)) << bad;
  }
}

TEST(ImportText, AnEventCutOffAnywhereCostsOnlyItself) {
  const std::string good = R"({"ph":"X","name":"good","ts":1,"dur":1})";
  const std::string whole =
      R"({"ph":"X","name":"cut","ts":1,"dur":1,"args":{"dims":[[1,2],[]],"of":[{"a":"b"}]}})";
  for (size_t size = 1; size < whole.size(); ++size) {
    for (const std::string separator : {",\n", "\n"}) {
      const std::string events = JoinedBy(separator, {good, whole.substr(0, size), good, good});
      for (const std::string& text :
           {R"({"traceEvents":[)" + events + "]}", '[' + events + ']', events}) {
        const Json report = ImportedReport(text);
        ASSERT_EQ(report["scopes"].Named("good")["calls"].integer, 3) << text;
        ASSERT_EQ(report["dropped"].integer, 1) << text;
        ASSERT_THAT(FirstNotice(report), ::testing::ContainsRegex("1 event: line [23],")) << text;
      }
    }
  }
}

TEST(ImportText, ArgumentsMayLookLikeEvents) {
  const Json report = ImportedReport(
      R"([{"ph":"X","name":"a","ts":1,"dur":1,"args":{"x":[{"ph":"X","name":"b","ts":1,"dur":1}]}}])");
  EXPECT_EQ(report["scopes"].items.size(), 1U);
  EXPECT_EQ(report["scopes"].Named("a")["calls"].integer, 1);
}

TEST(ImportText, AFaultBesideTheEventsCostsNoneOfThem) {
  const std::string events = R"("traceEvents":[{"ph":"X","name":"a","ts":0,"dur":1})";
  for (const std::string& text :
       {R"({"devices":[{"name":"a "b""}],)" + events + "]}",
        '{' + events + R"(],"traceName":"C:\dir"})", '{' + events + "]} x"}) {
    const Json report = ImportedReport(text);
    EXPECT_EQ(report["scopes"].Named("a")["calls"].integer, 1) << text;
    EXPECT_THAT(FirstNotice(report), HasSubstr("outside the events, from line 1, column")) << text;
  }
  const auto trace = Imported('{' + events + ",\n" + R"({"ph" 1}],"distributedInfo":{"rank":3}})");
  EXPECT_THAT(trace->info.note, HasSubstr("1 event: line 2, column 7: expected ':'"));
  EXPECT_EQ(trace->info.rank->index, 3U);
  EXPECT_EQ(trace->tally.cut_short, 0U);
}

TEST(ImportText, TextWithNoEventIsRefusedWithTheCause) {
  EXPECT_THAT(RefusalOf("[section]\n"), HasSubstr("t.json: line 1, column 2: expected a value"));
  EXPECT_THAT(RefusalOf(R"({"scopes":[]})"), HasSubstr("it has no traceEvents"));
  EXPECT_THAT(RefusalOf(R"([{"name":"x"}])"), HasSubstr("not a Chrome trace"));
  EXPECT_THAT(RefusalOf(R"({"traceEvents":{}})"), HasSubstr("expected an array of events"));
  EXPECT_THAT(RefusalOf(R"({"other":[1,)"), HasSubstr("cut off before its first event"));
  EXPECT_THAT(RefusalOf(" \n"), HasSubstr("is empty"));
}

std::string AsZstd(const std::string& text) {
  std::string bytes(ZSTD_compressBound(text.size()), '\0');
  bytes.resize(ZSTD_compress(bytes.data(), bytes.size(), text.data(), text.size(), 1));
  return bytes;
}

using ImportCommand = ProcessTest;

TEST_F(ImportCommand, ReadsCompressedTextFromAFileOrAPipe) {
  const std::string text = "[" + JoinedBy(",\n", TrickyEvents(3000)) + "]";
  WriteFile(dir_ / "t", text);
  WriteFile(dir_ / "t.zst", AsZstd(text));
  WriteFile(dir_ / "first.zst", AsZstd(text.substr(0, 9999)));
  WriteFile(dir_ / "rest.zst", AsZstd(text.substr(9999)));
  EXPECT_THAT(MustRun("head -c -9 t.zst | stint report -").err, HasSubstr("Incomplete"));
  const std::string clean = MustRun("stint report --format=json t").out;
  for (const std::string source : {
           "gzip <t",
           "head -c 9999 t | gzip; tail -c +10000 t | gzip",
           R"(printf '\xEF\xBB\xBF'; cat t)",
           "cat t.zst",
           "cat first.zst rest.zst",
       }) {
    EXPECT_EQ(MustRun("(" + source + ") >v && stint report --format=json v").out, clean) << source;
    EXPECT_EQ(MustRun("cat v | stint report --format=json -").out, clean) << source;
  }
  EXPECT_EQ(
      MustRun("stint export t -o t.stint && gzip <t.stint | stint report --format=json -").out,
      clean);
}

TEST_F(ImportCommand, WarnsOfACutGzipAndRefusesADamagedOne) {
  WriteFile(dir_ / "t", "[" + JoinedBy(",\n", TrickyEvents(3000)) + "]");
  const Result cut = MustRun("gzip <t >t.gz && head -c 4000 t.gz | stint report -");
  EXPECT_THAT(cut.err, HasSubstr("warning: standard input: Incomplete"));
  EXPECT_THAT(cut.out, HasSubstr("n4"));
  EXPECT_THAT(MustRun("head -c -4 t.gz | stint report -").err, HasSubstr("Incomplete"));

  std::string bytes = ReadFile(dir_ / "t.gz");
  bytes[bytes.size() - 6] ^= 1;
  WriteFile(dir_ / "t.gz", bytes);
  const Result damaged = Run("stint report t.gz");
  EXPECT_EQ(damaged.status, 2);
  EXPECT_THAT(damaged.err, HasSubstr("t.gz: the gzip data is damaged before byte"));
}

TEST_F(ImportCommand, RefusesAnEndlessEventAlsoWhenGzipped) {
  const Result result = Run(
      R"(printf '[{"name":"' | gzip >start; head -c 1000000 /dev/zero | tr '\0' a | gzip >more;)"
      "(cat start; while cat more; do :; done) | stint report -");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("column 2: an event is larger than the limit of 64"));
}

}  // namespace
}  // namespace stint::test
