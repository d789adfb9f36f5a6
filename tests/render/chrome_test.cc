// Chrome traces, from real recordings.

#include <cmath>

#include "support/eventually.h"
#include "support/json.h"
#include "support/recording.h"

namespace stint::test {
namespace {

class Chrome : public RecordingTest {
 protected:
  Json Export(const Profile& profile) {
    EXPECT_EQ(profile.Save(dir_ / "out.json").message(), "");
    return Json::Parse(ReadFile(dir_ / "out.json"));
  }
};

int64_t Ns(const Json& microseconds) { return std::llround(microseconds.number * 1000); }

TEST_F(Chrome, KeepsNanosecondsFarFromZero) {
  constexpr int64_t kT = 1'800'000'000'000'000'000;
  for (const int64_t start_ns : {kT, int64_t{0}}) {
    At(start_ns);
    MustStart(Injected());
    At(kT);
    RecordEvent parent("parent");
    Timed("first", kT + 1, kT + 300);
    Timed("second", kT + 300, kT + 900);
    parent.End();

    const Json trace = Export(Stop());
    const Json& events = trace["traceEvents"];
    const int64_t begin = Ns(events.Named("parent")["ts"]);
    EXPECT_EQ(trace["baseTimeNanoseconds"].integer + begin, kT);
    EXPECT_EQ(std::stoll(trace["otherData"]["origin_clock_ns"].text) + begin, kT);
    EXPECT_EQ(Ns(events.Named("parent")["dur"]), 900);
    EXPECT_EQ(Ns(events.Named("first")["ts"]), begin + 1);
    EXPECT_EQ(Ns(events.Named("first")["dur"]), 299);
    EXPECT_EQ(Ns(events.Named("second")["ts"]), begin + 300);
    EXPECT_EQ(Ns(events.Named("second")["dur"]), 600);
  }
}

TEST_F(Chrome, PutsWhatCannotNestOnTracksOfItsOwn) {
  MustStart(Injected());
  RecordEvent overlapping("overlapping");
  At(10);
  RecordEvent later("later");
  At(20);
  overlapping.End();
  At(30);
  later.End();
  RecordInstantEvent("mark", {{"nan", std::nan("")}});
  const RecordEvent open("open");

  const Json trace = Export(Stop());
  const Json& events = trace["traceEvents"];
  const std::vector<const Json*> pair = events.Where("name", "overlapping");
  ASSERT_EQ(pair.size(), 2U);
  EXPECT_EQ((*pair[0])["ph"].text + (*pair[1])["ph"].text, "be");
  EXPECT_EQ((*pair[0])["id"].text, (*pair[1])["id"].text);
  EXPECT_EQ(Ns((*pair[1])["ts"]) - Ns((*pair[0])["ts"]), 20);
  EXPECT_EQ(events.Named("later")["ph"].text, "X");
  EXPECT_EQ(events.Named("mark")["ph"].text, "i");
  EXPECT_EQ(events.Named("mark")["args"]["nan"].text, "NaN");
  EXPECT_EQ(events.Named("open")["ph"].text, "B");
}

TEST_F(Chrome, IsStreamedAndStillGivesAReport) {
  MustStart(Injected(Mode::kTrace, dir_ / "live.json"));
  Timed("scope", 5, 12);
  EXPECT_TRUE(Eventually([this] {
    try {
      return Json::Parse(ReadFile(dir_ / "live.json.partial")).Has("traceEvents");
    } catch (const std::exception&) {
      return false;  // The collector is between its events and their ending.
    }
  }));
  EXPECT_EQ(Stop().Scope("scope").total_ns, 7);
  const Json trace = Json::Parse(ReadFile(dir_ / "live.json"));
  EXPECT_EQ(Ns(trace["traceEvents"].Named("scope")["dur"]), 7);
  EXPECT_FALSE(trace["otherData"]["incomplete"].truth);
}

TEST_F(Chrome, CountsWhatItLacksAndIsIncompleteUnlessARingOverwroteIt) {
  for (const Mode mode : {Mode::kTrace, Mode::kRing}) {
    MustStart(Real(mode, "", 1));
    for (int i = 0; i < 100'000; ++i) STINT_SCOPE("scope");
    const Json trace = Export(Stop());
    EXPECT_EQ(trace["otherData"]["incomplete"].truth, mode == Mode::kTrace);
    EXPECT_GT(trace["otherData"]["dropped"].integer, 0);
    EXPECT_EQ(trace["traceEvents"].Where("ph", "X").size() + trace["otherData"]["dropped"].integer,
              100'000U);
  }
}

TEST_F(Chrome, IsRefusedForASummary) {
  MustStart(Injected(Mode::kSummary));
  EXPECT_THAT(Stop().Save(dir_ / "out.json").message(), ::testing::HasSubstr("no events"));
  EXPECT_TRUE(dir_.Names().empty());
}

}  // namespace
}  // namespace stint::test
