// Whatever a name holds, it stays text.

#include <cfenv>
#include <locale>

#include "support/json.h"
#include "support/recording.h"

namespace stint::test {
namespace {

using ::testing::HasSubstr;
using OddText = RecordingTest;

std::string Report(const Profile& profile, ReportFormat format) {
  ReportOptions options;
  options.format = format;
  options.per_thread = true;
  return profile.Report(options);
}

struct Odd {
  std::string text;
  std::string on_terminal;
  std::string in_csv;
};

TEST_F(OddText, ComesBackByteForByteAndDoesNothing) {
  const std::vector<Odd> odds = {{"a\"b", "a\"b", R"("a""b")"},
                                 {R"(C:\new\t.py)", R"(C:\new\t.py)", R"(C:\new\t.py)"},
                                 {"end\\", "end\\", "end\\"},
                                 {"a\nb", R"(a\nb)", "\"a\nb\""},
                                 {"a\x01z", R"(a\x01z)", R"(a\x01z)"},
                                 {std::string("a\0z", 3), R"(a\x00z)", R"(a\x00z)"},
                                 {"日本語", "日本語", "日本語"},
                                 {"</script>", "</script>", "</script>"},
                                 {"=1+1", "=1+1", "'=1+1"},
                                 {"a;b", "a;b", R"("a;b")"},
                                 {"\x1b[31mred", R"(\x1b[31mred)", R"(\x1b[31mred)"}};
  for (const Odd& odd : odds) {
    MustStart(Injected(Mode::kTrace, dir_ / "odd.stint"));
    std::thread([&odd] {
      SetThreadName(odd.text);
      STINT_SCOPE(odd.text, {{odd.text, odd.text}});
    }).join();
    Stop();
    const Profile profile = Profile::Load(dir_ / "odd.stint");

    const Json report = Json::Parse(Report(profile, ReportFormat::kJson));
    EXPECT_EQ(report["scopes"].Named(odd.text)["calls"].integer, 1);
    EXPECT_EQ(report["threads"].Named(odd.text)["calls"].integer, 1);

    ASSERT_TRUE(profile.Save(dir_ / "odd.json").ok());
    EXPECT_EQ(CountOf("</", ReadFile(dir_ / "odd.json")), 0U);
    const Json trace = Json::Parse(ReadFile(dir_ / "odd.json"));
    EXPECT_EQ(trace["traceEvents"].Named(odd.text)["args"][odd.text].text, odd.text);
    EXPECT_EQ((*trace["traceEvents"].Where("name", "thread_name").back())["args"]["name"].text,
              odd.text);

    EXPECT_EQ(CountOf(odd.on_terminal + " ", Report(profile, ReportFormat::kText)), 2U)
        << odd.on_terminal;
    EXPECT_THAT(Report(profile, ReportFormat::kCsv),
                HasSubstr("\n1," + odd.in_csv + "," + odd.in_csv + ","));
  }
}

TEST_F(OddText, IsMadeValidAndBounded) {
  const std::string bad = "\xEF\xBF\xBD";
  const char* const null = nullptr;
  const std::string huge(10'000'000, 'h');  // NOLINT(bugprone-string-constructor)
  const std::string cut = std::string(4088, 'h') + "...[cut]";
  MustStart(Real());
  for (const char* name : {"a\xC0\x80", "b\xFF", "c\xF0\x9F", "", null, huge.c_str()}) {
    STINT_SCOPE(name, {{name, name}});
  }
  const Profile profile = Stop();

  const Json report = Json::Parse(Report(profile, ReportFormat::kJson));
  for (const std::string& name :
       {"a" + bad + bad, "b" + bad, "c" + bad, std::string(), std::string("(null)")}) {
    EXPECT_EQ(report["scopes"].Named(name)["calls"].integer, 1);
    EXPECT_EQ(Only(profile, name).args.at(name), ArgValue(name));
  }
  EXPECT_EQ(Only(profile, cut).args.at(std::string(247, 'h') + "...[cut]"), ArgValue(cut));
  ASSERT_TRUE(profile.Save(dir_ / "odd.json").ok());
  EXPECT_EQ(Json::Parse(ReadFile(dir_ / "odd.json"))["traceEvents"].Where("ph", "X").size(), 6U);
}

TEST_F(OddText, IsTheSameWhateverTheLocaleAndRoundingMode) {
  struct Continental : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const auto everything = [this] {
    At(0);
    MustStart(Injected());
    RecordInstantEvent("mark", {{"rate", 12345.678}});
    Timed("scope", 1234, 1'235'801);
    const Profile profile = Stop();
    EXPECT_TRUE(profile.Save(dir_ / "out.json").ok());
    return Report(profile, ReportFormat::kText) + Report(profile, ReportFormat::kJson) +
           Report(profile, ReportFormat::kCsv) + ReadFile(dir_ / "out.json");
  };
  const std::string plain = everything();
  const std::locale previous = std::locale::global(std::locale(std::locale(), new Continental));
  std::fesetround(FE_UPWARD);
  const std::string unusual = everything();
  std::fesetround(FE_TONEAREST);
  std::locale::global(previous);
  EXPECT_EQ(unusual, plain);
  EXPECT_THAT(plain, HasSubstr(R"("rate":12345.678)"));
}

}  // namespace
}  // namespace stint::test
