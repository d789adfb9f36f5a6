// `stint ctl`, against this process and others.

#include <stint/metrics.h>
#include <stint/pass.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <list>
#include <random>

#include "production/production_test.h"
#include "support/sanitizers.h"

namespace stint::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;

class RawClient {
 public:
  explicit RawClient(const std::string& path)
      : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_un address{AF_UNIX, {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    EXPECT_EQ(connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  }
  ~RawClient() { close(socket_); }
  RawClient(const RawClient&) = delete;
  RawClient& operator=(const RawClient&) = delete;

  // Short words, framed as the command would.
  static std::string Frame(const std::vector<std::string>& words) {
    std::string body;
    for (const std::string& word : words) body += static_cast<char>(2 * word.size() + 1) + word;
    const uint64_t size = body.size();
    return "stintctl\x01" + std::string(reinterpret_cast<const char*>(&size), sizeof size) + body;
  }

  void Send(const std::string& bytes) const {
    send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }

  std::string Ask(const std::string& bytes) const {
    Send(bytes);
    shutdown(socket_, SHUT_WR);
    std::string reply;
    std::array<char, 4096> buffer{};
    for (ssize_t count = 0; (count = recv(socket_, buffer.data(), buffer.size(), 0)) > 0;) {
      reply.append(buffer.data(), static_cast<size_t>(count));
    }
    return reply;
  }

 private:
  int socket_;
};

class Control : public ProductionTest {
 protected:
  void Listen(bool is_on) {
    Options options = Real();
    options.control = is_on;
    options.control_dir = dir_ / "ctl";
    MustStart(options);
    Stop();
  }
  void SetUp() override { Listen(true); }
  void TearDown() override {
    Run(Ctl("set mode=off output= level=1 types= gpu=false trigger= memory_mb=64"));
    Stop();
    Listen(false);
  }

  static std::string SocketName() { return "ctl/" + std::to_string(getpid()) + ".sock"; }
  static std::string Ctl(const std::string& words) {
    return "stint ctl --dir ctl " + std::to_string(getpid()) + " " + words;
  }
  std::string Say(const std::string& words) { return MustRun(Ctl(words)).out; }
  std::string Refusal(const std::string& words) {
    const Result result = Run(Ctl(words));
    EXPECT_EQ(result.status, 2) << words;
    return result.err;
  }
};

TEST_F(Control, IsOffUnlessAskedAndPrivateWhenOn) {
  EXPECT_EQ(ModeOf("ctl"), 0700);
  EXPECT_EQ(ModeOf(SocketName()), 0600);
  EXPECT_EQ(Say(""), Say("status"));
  EXPECT_THAT(Say("status"), HasSubstr("Not recording."));
  Listen(false);
  EXPECT_EQ(ModeOf(SocketName()), -1);
  EXPECT_THAT(Refusal("status"), HasSubstr("It must have --stint_control"));
  MustRun("STINT_MODE=ring STINT_CONTROL_DIR=unasked host");
  EXPECT_EQ(ModeOf("unasked"), -1);
}

TEST_F(Control, AFolderThatOthersMayEnterIsRefused) {
  EXPECT_THAT(MustRun("mkdir -m 755 open; STINT_CONTROL=1 STINT_CONTROL_DIR=open host").err,
              HasSubstr("no other may enter"));
}

TEST_F(Control, AnotherUserIsTurnedAwayEvenIfThePermissionsAreNot) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can be two users";
  MustRun("chmod 777 . ctl ctl/*");
  const std::string path = dir_ / SocketName();
  // The system call, since the C library's would change the server's thread too.
  std::thread([&path] {
    ASSERT_EQ(syscall(SYS_setresuid, -1, 65534, -1), 0);
    EXPECT_EQ(RawClient(path).Ask(RawClient::Frame({"start"})), "");
  }).join();
  EXPECT_FALSE(IsRecording());
}

TEST_F(Control, StartsChangesAndStops) {
  EXPECT_THAT(Refusal("stop"), HasSubstr("no recording is running"));
  EXPECT_THAT(Say("start output=first.stint"), HasSubstr("Recording in trace mode."));
  EXPECT_THAT(Refusal("start"), HasSubstr("recording already"));
  const auto record = [] {
    STINT_SCOPE("one");
    STINT_SCOPE("two", TracerEventType::Operator, 2);
  };
  record();
  EXPECT_THAT(Say("set level=2"), HasSubstr("  level=2\n"));
  record();
  Say("set types=Operator");
  record();
  EXPECT_THAT(Say("set mode=summary output= types= gpu=true"),
              HasSubstr("Recording in summary mode."));
  EXPECT_THAT(CallsIn("first.stint"), ElementsAre(Pair("one", 2), Pair("two", 2)));
  EXPECT_TRUE(Snapshot().traced_devices());
  record();
  EXPECT_THAT(Say("stop"), ContainsRegex("\none +1 "));
  EXPECT_FALSE(IsRecording());
  EXPECT_THAT(Say("start output=last.stint"), HasSubstr("Recording in trace mode."));
  EXPECT_EQ(Say("stop"), "Wrote " + dir_ / "last.stint\n");
}

TEST_F(Control, PassesThatHaveRunBeforeObeyAChangeOfTypes) {
  const auto run_passes = [] {
    int module = 0;
    Pass<int>({"managed"}, [](int& /*module*/) { const ScopedPass pass("scoped"); }).Run(module);
  };
  Say("start mode=ring");
  run_passes();
  Say("set types=-Pass");
  run_passes();
  EXPECT_EQ(Calls(Stop()), 2U);
  PassProfile::Current()->Clear();
}

TEST_F(Control, ABadChangeIsRefusedWholeAndTheRecordingGoesOn) {
  Say("start mode=ring");
  { STINT_SCOPE("kept"); }
  EXPECT_THAT(Refusal("set level=2 mode=fast"), HasSubstr("mode cannot be \"fast\""));
  EXPECT_THAT(Refusal("set level=2 mode=trace output=no/x.stint"), HasSubstr("No such file"));
  EXPECT_THAT(Refusal("set level=2 mode=summary output=x.json"), HasSubstr("keeps no events"));
  EXPECT_THAT(Refusal("set levle=2"), HasSubstr("is not a setting"));
  EXPECT_THAT(Refusal("set control=false"), HasSubstr("only the program"));
  EXPECT_THAT(Refusal("capture soon"), HasSubstr("is not a time"));
  EXPECT_THAT(Refusal("dump -o x.zip"), HasSubstr("must end in"));
  EXPECT_FALSE(RecordEvent::IsEnabled(2));
  EXPECT_EQ(Stop().Scope("kept").calls, 1U);
}

TEST_F(Control, ASettingThatWouldDoNothingIsRefused) {
  EXPECT_THAT(Refusal("set output=a.stint"),
              HasSubstr("output would do nothing: it needs a recording"));
  Say("start mode=ring");
  for (const std::string setting :
       {"rotate_mb=5", "rotate_files=3", "dump_output=a.stint", "dump_files=2", "dump_interval=1s",
        "repeat_steps=true", "nvtx=true"}) {
    EXPECT_THAT(Refusal("set level=2 " + setting),
                HasSubstr(setting.substr(0, setting.find('=')) + " would do nothing"));
  }
  EXPECT_FALSE(RecordEvent::IsEnabled(2));
  EXPECT_THAT(Say("set trigger=request:1h dump_files=2"), HasSubstr("  dump_files=2\n"));
  Say("set trigger= dump_files=8");
}

TEST_F(Control, AFlagTurnsOffASwitchThatTheOperatorTurnedOn) {
  MustRun(
      "STINT_CONTROL=1 STINT_CONTROL_DIR=ctl host --stint_output=a.stint "
      "'run:STINT_CONTROL=0 stint ctl $PPID set memory_events=true' allocate:shown "
      "set:stint_memory_events=false allocate:hidden");
  const Json report = ReportOf("a.stint");
  ASSERT_EQ(report["memory"].items.size(), 1U);
  EXPECT_EQ(report["memory"].items[0]["place"].text, "shown");
}

TEST_F(Control, ALiveRingFileDoesNotDenyThatCountersWereWritten) {
  Say("start ring_file=ring memory_mb=1");
  STINT_COUNTER("RingHits", 1);
  { STINT_SCOPE("work"); }
  EXPECT_THAT(MustRun("stint report ring --view counters").out,
              HasSubstr("This recording has no totals of counters. A ring file"));
  Say("set ring_file=");
}

TEST_F(Control, ShowsThreadsTheReportAndMetricsAndDumpsInEveryMode) {
  STINT_COUNTER("ControlledHits", 3);
  for (const Mode mode : {Mode::kRing, Mode::kSummary, Mode::kTrace}) {
    At(0);
    MustStart(Injected(mode));
    Helper other;
    other.Do([] {
      SetThreadName("loader");
      PushEvent("load");
    });
    Timed("work", 100, 350);
    EXPECT_THAT(Say("threads"), ContainsRegex("\nload +loader +350ns\n"));
    EXPECT_THAT(Say("threads --format csv"), HasSubstr("load,"));
    EXPECT_EQ(Json::Parse(Say("report --format json"))["scopes"].Named("work")["total_ns"].integer,
              250);
    EXPECT_THAT(Say("metrics"), ContainsRegex("\nControlledHits +3\n"));
    EXPECT_EQ(Say("dump -o now.stint"), "Wrote " + dir_ / "now.stint\n");
    EXPECT_EQ(ModeOf("now.stint"), 0600);
    EXPECT_THAT(CallsIn("now.stint"), ElementsAre(Pair("work", 1)));
    EXPECT_EQ(Stop().Scope("work").calls, 1U);
  }
}

TEST_F(Control, ARecordingThatCodeStartedMayBeTunedButNotEnded) {
  Options options = Real();
  options.level = 1;
  MustStart(options);
  Say("set level=2");
  EXPECT_TRUE(RecordEvent::IsEnabled(2));
  for (const char* words : {"stop", "set mode=ring"}) {
    EXPECT_THAT(Refusal(words), HasSubstr("the program's own code started this recording"));
  }
  EXPECT_TRUE(Stop().status().ok());
}

TEST_F(Control, ACaptureHasJustItsOwnTimeAndLeavesTheRecordingWhole) {
  for (const auto& [mode, output] : {std::pair(Mode::kRing, ""),
                                     {Mode::kSummary, ""},
                                     {Mode::kTrace, ""},
                                     {Mode::kTrace, "t.stint"}}) {
    At(0);
    Options options = Injected(mode, *output == '\0' ? "" : dir_ / output);
    options.level = 1;
    MustStart(options);
    PushEvent("outermost");
    RecordEvent outer("outer");
    RecordEvent inner("inner");
    for (int i = 0; i < 3000; ++i) Timed("before", 10, 10);
    At(100);
    {
      const RawClient client(dir_ / SocketName());
      client.Send(RawClient::Frame({"capture", "1h", "level=2", "output=" + dir_ / "c.stint"}));
      ASSERT_TRUE(Eventually([] { return RecordEvent::IsEnabled(2); }));
      EXPECT_THAT(Refusal("set level=3"), HasSubstr("a capture is running"));
      RecordEvent detail("detail", TracerEventType::UserDefined, 2);
      outer.AddArgs({{"lost", true}});
      outer.End();
      detail.AddArgs({{"kept", true}});
      for (int i = 0; i < 5000; ++i) Timed("during", 100 + 2 * i, 101 + 2 * i);
      detail.End();
      inner.End();
      std::thread([] { STINT_SCOPE("newcomer"); }).join();
    }  // Its client's death ends it early.
    ASSERT_TRUE(Appears("c.stint"));
    EXPECT_FALSE(RecordEvent::IsEnabled(2));
    EXPECT_EQ(ModeOf("c.stint"), 0600);
    EXPECT_THAT(CallsIn("c.stint"),
                ElementsAre(Pair("detail", 1), Pair("during", 5000), Pair("newcomer", 1)));
    const Profile captured = Profile::Load(dir_ / "c.stint");
    EXPECT_EQ(Accounted(captured), 5002U);
    EXPECT_FALSE(captured.incomplete());
    EXPECT_EQ(captured.Scope("detail").self_ns, 4999);
    EXPECT_THAT(Only(captured, "detail").args, ElementsAre(::testing::Key("kept")));
    EXPECT_THAT(Say("threads"), HasSubstr("\noutermost "));
    PopEvent();
    EXPECT_EQ(Calls(Stop()), 8005U);
    MustRun("rm c.stint");
  }
}

TEST_F(Control, ACaptureThatOutgrowsItsMemorySaysSo) {
  Say("start mode=summary");
  EXPECT_THAT(Refusal("capture 1s gpu=true"), HasSubstr("`set` it first"));
  EXPECT_THAT(Refusal("capture 1s mode=ring"), HasSubstr("cannot change stint_mode"));
  EXPECT_THAT(Refusal("capture 1h -o no/c.stint"), HasSubstr("No such file"));
  {
    const RawClient client(dir_ / SocketName());
    client.Send(RawClient::Frame(
        {"capture", "1h", "level=2", "memory_mb=1", "output=" + dir_ / "c.stint"}));
    ASSERT_TRUE(Eventually([] { return RecordEvent::IsEnabled(2); }));
    for (int i = 0; i < 200'000; ++i) STINT_SCOPE("many");
    EXPECT_EQ(Calls(Stop()), 200'000U);
  }
  ASSERT_TRUE(Appears("c.stint"));
  const Profile captured = Profile::Load(dir_ / "c.stint");
  EXPECT_TRUE(captured.incomplete());
  EXPECT_THAT(captured.Report(), HasSubstr("ended early, since its memory_mb was full"));
  EXPECT_GT(Calls(captured), 70'000U);
}

TEST_F(Control, WithNothingRunningACaptureRecordsByItselfAndFlagsWaitForIt) {
  EXPECT_EQ(Say("capture 50ms -o timed.stint gpu=true"), "Wrote " + dir_ / "timed.stint\n");
  EXPECT_GE(ReportOf("timed.stint")["recording"]["duration_ns"].integer, 50'000'000);
  EXPECT_EQ(ModeOf("timed.stint"), 0600);
  EXPECT_FALSE(IsRecording());

  WriteFile(dir_ / "until", WithAwait("await ls $1"));
  MustRun(WithAwait(
      "export STINT_CONTROL_DIR=own\n"
      "STINT_CONTROL=1 host 'run:bash until c.stint.partial' set:stint_mode=ring 'run:touch set' "
      "sleep:600000 & host=$!\n"
      "await stint ctl $host; stint ctl $host capture 1h -o c.stint & await ls set; kill $!\n"
      "await \"stint ctl $host | grep 'in ring mode'\""));
}

TEST_F(Control, ARefusedChangeLeavesARingFileAsItWas) {
  Say("start ring_file=ring memory_mb=1");
  { STINT_SCOPE("kept"); }
  EXPECT_THAT(Refusal("set output=no/x.stint"), HasSubstr("No such file"));
  EXPECT_THAT(CallsIn("ring"), ElementsAre(Pair("kept", 1)));
  EXPECT_EQ(Calls(Stop()), 1U);
  Say("set ring_file=");
}

TEST_F(Control, MetricsCallNoneOfTheHostsCode) {
  static std::atomic<int> calls{0};
  Metric("ControlledSize", [](double /*value*/) { return std::to_string(++calls); }).AddSample(4);
  EXPECT_THAT(Say("metrics"), HasSubstr("\nControlledSize "));
  EXPECT_EQ(calls, 0);
}

TEST_F(Control, ReportsAsTheCommandDoesOnADump) {
  MustStart(Injected(Mode::kRing));
  for (int64_t i = 0; i < 10; ++i) Timed(i % 2 == 0 ? "even" : "odd", 100 * i, 100 * i + 10 + i);
  Say("dump -o now.stint");
  for (const std::string options :
       {"", "--tree --sort name", "--view threads", "--last 250ns --name 'o*'", "--slowest 2",
        "--from 100ns --to 500ns --format csv", "--per-thread --format json"}) {
    EXPECT_EQ(Say("report " + options), MustRun("stint report now.stint " + options).out)
        << options;
  }
  const Json last = Json::Parse(Say("report --last 250ns --format json"));
  EXPECT_EQ(last["scopes"].Named("odd")["total_ns"].integer, 17 + 19);
  EXPECT_THAT(Say("report --format html"), HasSubstr("<!DOCTYPE html>"));

  Stop();
  MustStart(Injected(Mode::kSummary));
  EXPECT_THAT(Refusal("report --last 1s"), HasSubstr("holds only a summary"));
}

TEST_F(Control, SplitsStatisticsFromTheMomentThatItIsTold) {
  Say("start mode=summary");
  EXPECT_THAT(Refusal("report --by tenant"), HasSubstr("--stint_by=tenant"));
  Say("set by=tenant");
  const RecordEvent request("request", {{"tenant", "t7"}});
  { STINT_SCOPE("query"); }
  const Json report = Json::Parse(Say("report --by tenant --format json"));
  EXPECT_EQ(report["scopes"].Named("query")["by"]["tenant"].text, "t7");
  EXPECT_THAT(Say("threads"), HasSubstr("\n    tenant=t7\n"));
  Say("set by=");
  Say("stop");
}

TEST_F(Control, ExplainsSlowCallsWithACommandThatShowsOne) {
  MustStart(Injected(Mode::kRingAndSummary));
  for (int64_t i = 1; i <= 20; ++i) Timed("work", 10'000 * i, 10'000 * i + (i == 7 ? 5100 : 100));
  const Json finding = Json::Parse(Say("why --format json"))["findings"].items.at(0);
  EXPECT_EQ(finding["where"].text, "work");
  EXPECT_EQ(finding["ns"].integer, 5000);
  const Json shown =
      Json::Parse(MustRun(finding["example"]["command"].text + " --format json").out);
  EXPECT_EQ(shown["scopes"].Named("work")["total_ns"].integer, 5100);

  Stop();
  MustStart(Injected(Mode::kSummary));
  EXPECT_THAT(Refusal("why"), HasSubstr("holds only a summary"));
}

TEST_F(Control, ReportsTheWholeRunFromStatisticsAndAWindowFromTheRing) {
  constexpr int64_t kCalls = 200'000;
  Options options = Injected(Mode::kRingAndSummary);
  options.memory_mb = 2;
  MustStart(options);
  for (int64_t i = 1; i <= kCalls; ++i) Timed("work", 10 * i - 5, 10 * i);

  const Json whole = Json::Parse(Say("report --format json"));
  EXPECT_EQ(whole["recording"]["mode"].text, "ring+summary");
  EXPECT_EQ(whole["scopes"].Named("work")["calls"].integer, kCalls);
  EXPECT_EQ(whole["dropped"].integer, 0);
  const Json last = Json::Parse(Say("report --last 100ns --format json"));
  EXPECT_EQ(last["scopes"].Named("work")["calls"].integer, 10);
  EXPECT_GT(last["overwritten"].integer, 0);
  EXPECT_FALSE(whole["incomplete"].truth || last["incomplete"].truth);
  EXPECT_THAT(Say("threads"), HasSubstr("\nLast call "));
  EXPECT_THAT(Say("report --format html"), HasSubstr("\"calls\":200000"));
}

TEST_F(Control, SilentDeafAndGarbledClientsHoldUpNobody) {
  Say("start mode=summary");
  std::mt19937_64 letters(1);
  for (int i = 0; i < 5000; ++i) {
    std::string name;  // Long, and hard to compress.
    while (name.size() < 300) name += std::to_string(letters());
    STINT_SCOPE(name);
  }
  const std::string path = dir_ / SocketName();
  std::list<RawClient> idlers;
  for (int i = 0; i < 20; ++i) idlers.emplace_back(path).Send(i % 2 == 0 ? "" : "stintc");
  // This reply is far more than the socket holds, and is never read.
  idlers.emplace_back(path).Send(RawClient::Frame({"recording", "statistics"}));
  EXPECT_THAT(MustRun(Ctl("status --timeout 9s")).out, HasSubstr("Recording in summary mode."));
  EXPECT_EQ(Calls(Stop()), 5000U);

  EXPECT_THAT(RawClient(path).Ask("GET / HTTP/1.1\r\n\r\n"), HasSubstr("garbled"));
  EXPECT_THAT(RawClient(path).Ask("stintctl\x01" + std::string(8, '\xFF')), HasSubstr("too long"));
  EXPECT_THAT(RawClient(path).Ask(RawClient::Frame({"dump"})), HasSubstr("lacks an argument"));
  EXPECT_THAT(RawClient(path).Ask(RawClient::Frame({"report", "9"})), HasSubstr("does not know"));
  std::mt19937 random(9);
  for (int trial = 0; trial < 300; ++trial) {
    std::string bytes = RawClient::Frame({"recording", "events"});
    bytes[random() % bytes.size()] = static_cast<char>(random());
    const std::string reply = RawClient(path).Ask(bytes);
    EXPECT_TRUE(reply.empty() || reply.find("refused") != std::string::npos) << reply;
  }
  EXPECT_THAT(Say("status"), HasSubstr("Not recording."));
}

TEST_F(Control, TheSocketComesBackAfterACleanerOrTheHostHasClosedIt) {
  MustRun("rm -r ctl");
  ASSERT_TRUE(Appears(SocketName()));
  MustRun(
      WithAwait("export STINT_CONTROL_DIR=ctl; STINT_CONTROL=1 host reopen:mine run:'touch closed' "
                "sleep:600000 &\n"
                "await ls closed; await stint ctl $! status"));
  EXPECT_EQ(ReadFile(dir_ / "mine"), "");
}

TEST_F(Control, AForkedChildGetsASocketOfItsOwnAndTheDeadLeaveNone) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers' own locks do not survive a fork with threads";
  const Result result = MustRun(
      "export STINT_CONTROL_DIR=own; STINT_CONTROL=1 host kill; "
      "STINT_CONTROL=1 host child scope:a 'run:stint ctl $PPID start mode=summary' scope:b "
      "'run:stint ctl $PPID stop' | cat; ls own > left");
  EXPECT_THAT(result.out, ContainsRegex("1 call on 1 thread\n.*\nb +1 "));
  EXPECT_THAT(ReadFile(dir_ / "left"), IsEmpty());
}

TEST_F(Control, ItsThreadDoesNotKeepAliveAHostThatHasLeft) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers have threads of their own";
  MustRun(
      "export STINT_CONTROL=1 STINT_CONTROL_DIR=own; timeout -s KILL 60 host leave && "
      "STINT_MODE=ring "
      "timeout -s KILL 60 host leave");
}

TEST_F(Control, AStoppedHostIsAnErrorAndNoHang) {
  const Result result = Run(WithAwait(
      "export STINT_CONTROL_DIR=own; STINT_CONTROL=1 host sleep:600000 &\n"
      "await stint ctl $! status; kill -STOP $!; await \"grep 'T (stopped)' /proc/$!/status\"\n"
      "stint ctl $! --timeout 100ms status"));
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("has not answered in time"));
}

}  // namespace
}  // namespace stint::test
