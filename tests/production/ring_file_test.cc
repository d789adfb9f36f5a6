// --stint_ring_file, read after a death, during a hang and in damaged copies.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <random>

#include "production/kill_trial.h"
#include "production/production_test.h"
#include "support/sanitizers.h"

namespace stint::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pair;

class RingFile : public ProductionTest {
 protected:
  Options InFile() {
    Options options = Injected(Mode::kRing);
    options.ring_file = dir_ / "ring";
    options.memory_mb = 1;
    return options;
  }

  // Does it in a child that records, and then kills that.
  void Die(const std::function<void()>& life) {
    const pid_t child = fork();
    if (child == 0) {
      MustStart(InFile());
      life();
      raise(SIGKILL);
    }
    int status = 0;
    waitpid(child, &status, 0);
    ASSERT_EQ(WTERMSIG(status), SIGKILL);
  }

  static void RecordEveryKindOfEvent() {
    EnableMemoryRecorder();
    SetThreadName("main");
    At(100);
    PushEvent("serve");
    Timed("early", 110, 150);
    At(200);
    RecordEvent request("request", {{"id", 7}, {"user", "ann"}});
    RecordMemEvent(nullptr, "cpu", 64);
    RecordInstantEvent("mark");
    At(260);
    request.End();
    RecordEvent detached("detached");
    detached.Detach();
    At(300);
    detached.End();
    PushEvent("stuck");
    Timed("last", 900, 1000);
  }

  void ExpectEveryKindOfEvent(const std::string& path) {
    const Json report = ReportOf(path);
    EXPECT_TRUE(report["incomplete"].truth);
    EXPECT_EQ(report["dropped"].integer, 0);
    EXPECT_EQ(report["scopes"].Named("early")["total_ns"].integer, 40);
    EXPECT_EQ(report["scopes"].Named("detached")["total_ns"].integer, 40);
    EXPECT_EQ(report["scopes"].Named("mark")["calls"].integer, 1);
    EXPECT_EQ(report["memory"].items.at(0)["allocated_bytes"].integer, 64);
    EXPECT_EQ(report["unfinished"].Named("serve")["open_ns"].integer, 900);
    EXPECT_EQ(report["unfinished"].Named("stuck")["open_ns"].integer, 700);
    EXPECT_EQ(report["unfinished"].Named("stuck")["thread"].text, "main");
    EXPECT_EQ(report["last_calls"].items.at(0)["name"].text, "last");
    EXPECT_EQ(report["last_calls"].items.at(1)["name"].text, "detached");
    EXPECT_EQ(report["last_calls"].Named("request")["ago_ns"].integer, 740);
    EXPECT_EQ(report["last_calls"].Named("request")["duration_ns"].integer, 60);
    EXPECT_EQ(Only(Profile::Load(path), "request").args.at("user"), ArgValue(std::string("ann")));
  }
};

TEST_F(RingFile, ShowsTheLastEventsAndWhatWasOpenAfterAKill) {
  Die(RecordEveryKindOfEvent);
  EXPECT_THAT(dir_.Names(), ElementsAre("ring"));
  EXPECT_EQ(ModeOf("ring"), 0600);
  ExpectEveryKindOfEvent(dir_ / "ring");
  const std::string text = MustRun("stint report ring").out;
  EXPECT_THAT(text, HasSubstr("The process ended without stopping"));
  EXPECT_THAT(text, ContainsRegex("\n  stuck +main +700ns\n"));
  EXPECT_THAT(text, ContainsRegex("\nlast +main +100ns +0ns\n"));
  EXPECT_EQ(MustRun("cat ring | stint report -").out, text);
  EXPECT_EQ(MustRun("stint export ring -o copy.stint && stint report copy.stint").out, text);
}

TEST_F(RingFile, Version1StillOpens) {
  MustRun("gzip -dc '" STINT_TEST_DATA "/version-1.ring.gz' > ring");
  ExpectEveryKindOfEvent(dir_ / "ring");
}

TEST_F(RingFile, KillsAtRandomMomentsLoseNothingAndTearNothing) {
  std::mt19937 random(6);
  for (int trial = 0; trial < 25; ++trial) {
    const auto delay_us = static_cast<int64_t>(random() % (trial % 2 == 0 ? 500 : 30'000));
    ASSERT_EQ(KillAndCheck(dir_ / "ring", delay_us), "") << "after " << delay_us << " us";
  }
}

TEST_F(RingFile, AScopeThatAnotherThreadEndedIsACallAlthoughItsOwnNeverHeard) {
  Die([] {
    std::vector<RecordEvent> scopes;
    scopes.reserve(100);
    for (int i = 0; i < 100; ++i) scopes.emplace_back("moved");
    At(50);
    std::thread([&scopes] { scopes.clear(); }).join();
  });
  const Profile profile = Profile::Load(dir_ / "ring");
  EXPECT_EQ(profile.Scope("moved").calls, 100U);
  EXPECT_EQ(profile.Scope("moved").sum_ns, 5000);
  EXPECT_EQ(profile.unfinished(), 0U);
}

TEST_F(RingFile, EndsThatWereHeardLeaveRoomForLaterOnes) {
  Die([] {
    PushEvent("stuck");
    for (int round = 0; round < 50; ++round) {
      std::vector<RecordEvent> scopes;
      scopes.reserve(100);
      for (int i = 0; i < 100; ++i) scopes.emplace_back("moved");
      std::thread([&scopes] { scopes.clear(); }).join();
    }
  });
  const Profile profile = Profile::Load(dir_ / "ring");
  EXPECT_EQ(profile.Scope("moved").calls, 5000U);
  EXPECT_EQ(profile.unfinished(), 1U);
}

TEST_F(RingFile, AWrappedRingKnowsTheOuterScopeAndCountsTheRest) {
  Die([] {
    PushEvent("outer");
    for (int64_t i = 0; i < 300'000; ++i) Timed("inner", 10 * i, 10 * i + 3);
  });
  const Profile profile = Profile::Load(dir_ / "ring");
  EXPECT_GT(profile.dropped(), 0U);
  EXPECT_EQ(Accounted(profile), 300'001U);
  EXPECT_EQ(Only(profile, "outer").cpu_ns, 2'999'993);
}

TEST_F(RingFile, ARestartKeepsTheLatestDeadRings) {
  const Result result = Run(
      "for name in a b c; do STINT_RING_FILE=r.ring STINT_MEMORY_MB=1 host scope:$name kill; done");
  EXPECT_THAT(result.err,
              HasSubstr("the ring that an earlier process left is now " + dir_ / "r.2.ring"));
  EXPECT_THAT(dir_.Names(), ElementsAre("r.1.ring", "r.2.ring", "r.ring"));
  MustRun("host --stint_ring_file=r.ring --stint_memory_mb=2 --stint_mode=ring scope:d");
  EXPECT_THAT(CallsIn("r.1.ring"), ElementsAre(Pair("a", 1)));
  EXPECT_THAT(CallsIn("r.2.ring"), ElementsAre(Pair("b", 1)));
  EXPECT_THAT(CallsIn("r.3.ring"), ElementsAre(Pair("c", 1)));
  EXPECT_THAT(CallsIn("r.ring"), ElementsAre(Pair("d", 1)));

  Run("rm *; for name in a b c d e f g h; do sleep 0.02;"
      "STINT_RING_FILE=r.ring STINT_MEMORY_MB=1 host scope:$name kill; done");
  EXPECT_EQ(CallsIn("."), (CallCounts{{"d", 1}, {"e", 1}, {"f", 1}, {"g", 1}, {"h", 1}}));
}

TEST_F(RingFile, AStopLeavesASmallWholeRecordingAndOnlyOneBeforeIt) {
  MustRun("for name in a b c; do STINT_RING_FILE=ring host scope:$name sample:1; done");
  EXPECT_THAT(dir_.Names(), ElementsAre("ring", "ring.old"));
  EXPECT_EQ(ModeOf("ring"), 0600);
  EXPECT_LT(std::filesystem::file_size(dir_ / "ring"), 4096U);
  EXPECT_FALSE(ReportOf("ring")["incomplete"].truth);
  EXPECT_EQ(ReportOf("ring")["counters"].Named("samples")["value"].integer, 1);
  EXPECT_THAT(CallsIn("ring.old"), ElementsAre(Pair("b", 1)));
}

TEST_F(RingFile, ALiveProcessKeepsItsFileAndCanBeRead) {
  MustStart(InFile());
  const RecordEvent open("open");
  Timed("own", 0, 5);
  MustRun("STINT_RING_FILE=ring STINT_MEMORY_MB=1 host scope:other");
  EXPECT_THAT(dir_.Names(), ElementsAre("ring", ContainsRegex("^ring.[0-9]+$")));
  const Json report = ReportOf("ring");
  EXPECT_FALSE(report["incomplete"].truth);
  EXPECT_THAT(report["notices"].items.at(0).text, HasSubstr("still there"));
  EXPECT_EQ(report["scopes"].Named("own")["total_ns"].integer, 5);
  EXPECT_EQ(report["unfinished"].items.at(0)["name"].text, "open");
}

TEST_F(RingFile, ReadingARingThatIsLappedMeanwhileGivesOnlyWholeScopes) {
  Options options = Real(Mode::kRing, "", 1);
  options.ring_file = dir_ / "ring";
  MustStart(options);
  std::atomic<bool> is_done{false};
  std::thread writer([&is_done] {
    for (int number = 0; !is_done; number = (number + 1) % 251) STINT_SCOPE(std::to_string(number));
  });
  for (int read = 0; read < (kIsSanitized ? 5 : 15); ++read) {
    const Profile profile = Profile::Load(dir_ / "ring");
    EXPECT_THAT(profile.Report(), Not(HasSubstr("damaged")));
    const std::vector<Span>& spans = profile.Spans();
    const auto gap =
        std::adjacent_find(spans.begin(), spans.end(), [](const Span& a, const Span& b) {
          return (std::stoi(a.name) + 1) % 251 != std::stoi(b.name);
        });
    EXPECT_TRUE(gap == spans.end());
  }
  is_done = true;
  writer.join();
}

TEST_F(RingFile, TheExampleShowsWhereItCrashedAndWhereItHangs) {
  Run("ulimit -c 0; ASAN_OPTIONS=handle_segv=0 TSAN_OPTIONS=handle_segv=0 server --seconds=60 "
      "--workers=1 --crash_at=100 --stint_ring_file=crash");
  const Json crash = ReportOf("crash");
  EXPECT_EQ(crash["scopes"].Named("request")["calls"].integer, 99);
  EXPECT_EQ(crash["unfinished"].Named("render")["thread"].text, "worker 1");

  // A stopped process gives no sign of life, and its scopes are open all the same.
  MustRun(
      WithAwait("server --seconds=600 --workers=1 --hang_at=10 --stint_ring_file=hang &\n"
                "await 'stint report hang | grep \"^ *reload index  *worker\"'\n"
                "kill -STOP $!; sleep 0.5; stint report hang --format=json > hang.json"));
  EXPECT_GE(Json::Parse(ReadFile(dir_ / "hang.json"))["unfinished"]
                .Named("reload index")["open_ns"]
                .integer,
            450'000'000);
}

TEST_F(RingFile, AForkedChildHasARingOfItsOwnAndNoHoldOnItsParents) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork with threads";
  MustRun(
      WithAwait("STINT_RING_FILE=ring STINT_MEMORY_MB=1 host scope:parent child scope:child "
                "'run:grep -c \"/ring \\|/ring$\" /proc/$PPID/maps > maps' kill > /dev/null &\n"
                "await '[ -s maps ]'"));
  EXPECT_EQ(ReadFile(dir_ / "maps"), "0\n");
  EXPECT_THAT(CallsIn("ring"), ElementsAre(Pair("parent", 1)));
  EXPECT_THAT(CallsIn("ring.[0-9]*"), ElementsAre(Pair("child", 1)));
}

TEST_F(RingFile, WithoutRoomTheStartFailsAndTheDeadRingStays) {
  Run("STINT_RING_FILE=ring STINT_MEMORY_MB=1 host scope:dead kill");
  const Result result = MustRun("ulimit -f 2048; STINT_RING_FILE=ring host many:1000000");
  EXPECT_THAT(result.err,
              ContainsRegex("cannot reserve 6\\.25MiB for .*ring.partial: File too large"));
  EXPECT_THAT(dir_.Names(), ElementsAre("ring"));
  EXPECT_THAT(CallsIn("ring"), ElementsAre(Pair("dead", 1)));
}

TEST_F(RingFile, AFileSystemThatFillsLaterCannotHarmIt) {
  if (Run("unshare -rm mount -t tmpfs none .").status != 0) GTEST_SKIP() << "cannot mount a tmpfs";
  WriteFile(dir_ / "script",
            "mkdir small; mount -t tmpfs -o size=4m none small; export STINT_RING_FILE=small/ring\n"
            "STINT_MEMORY_MB=2 host 'run:cat /dev/zero > small/filler' "
            "many:500000 2>&1\n"
            "stint report small/ring --format=json > report.json");
  EXPECT_THAT(MustRun("unshare -rm bash -e script").out, HasSubstr("the ring file stays as it is"));
  const Json report = Json::Parse(ReadFile(dir_ / "report.json"));
  EXPECT_EQ(report["scopes"].Named("many")["calls"].integer + report["dropped"].integer, 500'000);
}

TEST_F(RingFile, ACrashLoopGoesOnRecordingInAFileSystemNoLargerThanTheBudget) {
  if (Run("unshare -rm mount -t tmpfs none .").status != 0) GTEST_SKIP() << "cannot mount a tmpfs";
  WriteFile(
      dir_ / "script",
      "mkdir small; mount -t tmpfs -o size=16m none small; export STINT_RING_FILE=small/ring\n"
      "for run in $(seq 8); do STINT_MEMORY_MB=16 host many:1500000 scope:run$run kill || :\n"
      "stint report small/ring --format=json > $run.json; done");
  MustRun("unshare -rm bash -e script");
  for (const std::string run : {"1", "2", "8"}) {
    const Json report = Json::Parse(ReadFile(dir_ / (run + ".json")));
    EXPECT_EQ(report["scopes"].Named("run" + run)["calls"].integer, 1);
    EXPECT_GT(report["scopes"].Named("many")["calls"].integer, 100'000);
  }
}

TEST_F(RingFile, NoFlippedBitChangesAFigureInSilence) {
  Die([] {
    RecordEveryKindOfEvent();
    for (int64_t i = 0; i < 3000; ++i) Timed("filler", 1000 + 5 * i, 1001 + 5 * i + i % 3);
    std::this_thread::sleep_for(std::chrono::seconds(1));
  });
  const std::string whole = ReadFile(dir_ / "ring");
  ReportOptions json;
  json.format = ReportFormat::kJson;
  const std::string right = Profile::Load(dir_ / "ring").Report(json);
  const size_t end = whole.find_last_not_of('\0');
  std::mt19937 random(12);
  int noticed = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::string bytes = whole;
    char& byte = bytes[end - random() % 36'000];
    byte = static_cast<char>(byte ^ 1 << random() % 8);
    WriteFile(dir_ / "flipped", bytes);
    const std::string report = Profile::Load(dir_ / "flipped").Report(json);
    const bool is_noticed = report.find("damaged") != std::string::npos;
    noticed += is_noticed ? 1 : 0;
    ASSERT_TRUE(is_noticed || report == right) << trial;
  }
  EXPECT_GT(noticed, 150);
}

TEST_F(RingFile, AFlippedBitInTheNamesOrTheClockIsNoticed) {
  Run("STINT_RING_FILE=ring STINT_MEMORY_MB=1 host scope:zebra sleep:1000 kill");
  const std::string whole = ReadFile(dir_ / "ring");
  const auto is_noticed = [&](size_t offset) {
    std::string bytes = whole;
    bytes.at(offset) ^= 1;
    WriteFile(dir_ / "flipped", bytes);
    const Profile profile = Profile::Load(dir_ / "flipped");
    return profile.status().ok() && profile.Report().find("damaged") != std::string::npos;
  };
  EXPECT_THAT(Profile::Load(dir_ / "ring").Report(), Not(HasSubstr("damaged")));
  EXPECT_TRUE(is_noticed(whole.find("zebra")));
  // By docs/ring-format.md. Only the cycle counter has tables.
  if (whole[48] != 0) return;
  const size_t table = 1288 + (whole[1280] & 1) * (8 + 2048 * 16);
  for (const size_t field : {0, 8, 16, 24, 32}) EXPECT_TRUE(is_noticed(table + field)) << field;
}

TEST_F(RingFile, AnotherKindOfFileIsNeverReplaced) {
  WriteFile(dir_ / "ring", "a thesis");
  EXPECT_THAT(Start(InFile()).message(), HasSubstr("another kind of file is there"));
  EXPECT_THAT(dir_.Names(), ElementsAre("ring"));
  EXPECT_EQ(ReadFile(dir_ / "ring"), "a thesis");
  EXPECT_THAT(
      MustRun(
          "host --stint_mode=ring --stint_output=t.stint scope:a; host --stint_ring_file=t.stint")
          .err,
      HasSubstr("another kind of file is there"));
}

TEST_F(RingFile, AStartGivesBackTheSpaceThatDeadRingsNeverUsed) {
  Run("STINT_RING_FILE=r.ring host many:100000 kill; cp r.ring before; STINT_RING_FILE=r.ring "
      "host");
  MustRun("cmp before r.1.ring");
  EXPECT_LT(std::stoi(MustRun("du -m r.1.ring").out), 10);
}

TEST_F(RingFile, TheRingsOfZombiesAreShrunkAndPrunedToo) {
  WriteFile(dir_ / "job.py", R"(
import os
for _ in range(7):
    pid = os.posix_spawnp("host", ["host", "scope:a", "kill"], os.environ)
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
)");
  MustRun("STINT_RING_FILE=r.ring STINT_MEMORY_MB=8 python3 job.py; rm job.py r.ring");
  EXPECT_EQ(dir_.Names().size(), 4U);
  EXPECT_LT(std::stoi(MustRun("du -m .").out), 4 * 4);
}

TEST_F(RingFile, HasTheLatestEventsInEveryMode) {
  for (const std::string mode :
       {"summary", "ring+summary", "trace", "trace STINT_OUTPUT=t.stint"}) {
    Run("rm -f *; STINT_RING_FILE=ring STINT_MODE=" + mode + " host many:100000 snapshot kill");
    EXPECT_THAT(CallsIn("ring"), ElementsAre(Pair("many", 100'000))) << mode;
  }
}

TEST_F(RingFile, WhatANewerStintAddsIsSkippedWithANotice) {
  Die(RecordEveryKindOfEvent);
  std::string bytes = ReadFile(dir_ / "ring");
  const auto at = [&bytes](auto value, uint64_t offset) -> decltype(value)& {
    return *reinterpret_cast<decltype(value)*>(&bytes[offset]);
  };
  // By docs/ring-format.md alone.
  constexpr uint64_t kDirectory = 132'376;
  constexpr uint64_t kEntry = 24;
  const auto item = [&](uint64_t part, uint64_t index) {
    const uint64_t entry = kDirectory + (part - 1) * kEntry;
    return at(uint64_t{}, entry + 8) + index * at(uint32_t{}, entry + 4);
  };
  uint64_t& cursor = at(uint64_t{}, item(1, 1) + 16);
  uint64_t chunk = 0;
  const auto used = [&] { return cursor - (at(uint64_t{}, item(2, chunk)) & ~uint64_t{0xFFF}); };
  while (used() > 8192) ++chunk;
  const auto append = [&](uint32_t kind, uint32_t field_words, const std::string& body) {
    at(uint32_t{}, item(4, chunk) + used()) =
        3U << 30 | kind << 24 | field_words << 16 | static_cast<uint32_t>(body.size());
    body.copy(&bytes[item(4, chunk) + used() + 4], body.size());
    cursor += 4 + (body.size() + 3) / 4 * 4;
  };
  append(40, 1, "a kind of its own");
  append(12, 2, std::string("\0\0\0\0\1\0\x63\0k", 9) + "an argument of type 99");
  // The thread again, with a field that we do not know before its name.
  append(2, 6, std::string("\1\0\0\0\0\0\0\0", 8) + "its id..a field.main");
  at(uint32_t{}, kDirectory + 31 * kEntry) = 77;
  uint64_t& hash = at(uint64_t{}, kDirectory + 32 * kEntry) = 0xcbf29ce484222325;
  for (uint64_t offset = kDirectory; offset < kDirectory + 32 * kEntry; ++offset)
    hash = (hash ^ at(uint8_t{}, offset)) * 0x100000001b3;
  WriteFile(dir_ / "newer", bytes);
  ExpectEveryKindOfEvent(dir_ / "newer");
  EXPECT_THAT(MustRun("stint report newer").out,
              HasSubstr("Skipped 3 records that this version of Stint does not know"));
}

TEST_F(RingFile, ANewerVersionAndACutHeaderAreNamed) {
  Die(RecordEveryKindOfEvent);
  std::string bytes = ReadFile(dir_ / "ring");
  WriteFile(dir_ / "cut", bytes.substr(0, 5000));
  EXPECT_THAT(Profile::Load(dir_ / "cut").status().message(), HasSubstr("cut is cut off"));
  WriteFile(dir_ / "newer", bytes.replace(8, 8, std::string("\x03\0\0\0\xFC\xFF\xFF\xFF", 8)));
  const Result result = Run("stint report newer");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("version 3, and this Stint reads up to version 2"));
}

TEST_F(RingFile, AGarbledOrCutFileIsReadOrRefusedAndNeverCrashesTheReader) {
  Die([] {
    RecordEveryKindOfEvent();
    for (int64_t i = 0; i < 1500; ++i) Timed("filler", 1000 + i, 1001 + i);
    RecordEveryKindOfEvent();
  });
  const std::string whole = ReadFile(dir_ / "ring");
  std::vector<size_t> used;
  for (size_t i = 0; i < whole.size(); ++i) {
    if (whole[i] != 0) used.push_back(i);
  }
  std::mt19937 random(7);
  int damaged = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes =
        whole.substr(0, used.back() + 64 - (trial % 10 == 0 ? random() % 30'000 : 0));
    // The tables and the first records are a small part of the whole, and deserve half of the
    // blows.
    for (int blow = 0; blow < 3; ++blow) {
      const size_t offset = used[random() % (trial % 2 == 0 ? 400 : used.size())] + random() % 4;
      if (offset < bytes.size()) bytes[offset] = static_cast<char>(random());
    }
    WriteFile(dir_ / "garbled", bytes);
    const Profile profile = Profile::Load(dir_ / "garbled");
    if (!profile.status().ok()) continue;
    damaged += profile.Report().find("damaged") != std::string::npos ? 1 : 0;
    EXPECT_EQ(profile.Spans().size(), Calls(profile) + profile.unfinished()) << trial;
    EXPECT_TRUE(profile.Save(dir_ / "out.json").ok()) << trial;
  }
  EXPECT_GT(damaged, 50);
}

}  // namespace
}  // namespace stint::test
