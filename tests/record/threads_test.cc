// Threads that come and go, and recordings that start and stop under them.

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <list>
#include <map>

#include "support/json.h"
#include "support/recording.h"
#include "support/sanitizers.h"
#include "support/sizes.h"

namespace {

thread_local pid_t pretended_id = 0;

}  // namespace

// The kernel reuses ids only after millions of threads, so this stands in for the C library's.
extern "C" pid_t gettid() noexcept {
  return pretended_id != 0 ? pretended_id : static_cast<pid_t>(syscall(SYS_gettid));
}

namespace stint::test {
namespace {

using ::testing::HasSubstr;
using Threads = RecordingTest;

Json ThreadsOf(const Profile& profile) {
  ReportOptions options;
  options.format = ReportFormat::kJson;
  return Json::Parse(profile.Report(options))["threads"];
}

// Threads that number their scopes, each with one scope inside.
class BusyThreads {
 public:
  explicit BusyThreads(size_t count) {
    for (size_t i = 0; i < count; ++i) {
      threads_.emplace_back([this] {
        for (int64_t number = 0; !is_done_.load(std::memory_order_relaxed); ++number) {
          STINT_SCOPE("numbered", {{"number", number}});
          { STINT_SCOPE("inner"); }
          if (number % 16 == 0) std::this_thread::yield();
        }
      });
    }
  }
  ~BusyThreads() {
    is_done_ = true;
    for (std::thread& thread : threads_) thread.join();
  }

 private:
  std::atomic<bool> is_done_{false};
  std::list<std::thread> threads_;
};

// Returns how many numbered scopes there are.
size_t ExpectNoGapOrDuplicate(const Profile& profile) {
  std::map<uint64_t, int64_t> last;
  size_t count = 0;
  for (const Span& span : profile.Spans()) {
    if (span.name == "inner") {
      // Only a thread's first can lack its parent, which began before the recording did.
      EXPECT_TRUE(ParentOf(span) == "numbered" || last.count(span.thread_id) == 0);
      continue;
    }
    EXPECT_EQ(ParentOf(span), "");
    const auto arg = span.args.find("number");
    if (arg == span.args.end()) {  // Only at either edge of the recording.
      EXPECT_TRUE(span.unfinished || last.count(span.thread_id) == 0);
      continue;
    }
    const int64_t number = std::get<int64_t>(arg->second);
    EXPECT_EQ(number, last.emplace(span.thread_id, number - 1).first->second + 1);
    last[span.thread_id] = number;
    ++count;
  }
  return count;
}

TEST_F(Threads, AllAreTakenInUnasked) {
  for (const Options& options :
       {Real(), Real(Mode::kRing), Real(Mode::kSummary), Real(Mode::kTrace, dir_ / "r1.stint")}) {
    std::list<Helper> helpers;
    const auto add_four = [&helpers] {
      for (int i = 0; i < 4; ++i) {
        const std::string name = "thread " + std::to_string(helpers.size());
        helpers.emplace_back().Do([&name] { SetThreadName(name); });
      }
    };
    add_four();
    MustStart(options);
    add_four();
    for (Helper& helper : helpers) {
      helper.Do([] {
        for (int i = 0; i < 1000; ++i) STINT_SCOPE("scope");
      });
    }
    helpers.erase(std::next(helpers.begin(), 2), std::next(helpers.begin(), 6));

    const Profile profile = Stop();
    EXPECT_EQ(profile.Scope("scope").calls, 8000U);
    const Json threads = ThreadsOf(profile);
    ASSERT_EQ(threads.items.size(), 8U);
    for (int i = 0; i < 8; ++i)
      EXPECT_EQ(threads.Named("thread " + std::to_string(i))["calls"].integer, 1000);
  }
}

TEST_F(Threads, AScopeBelongsToTheRecordingItBeganIn) {
  RecordEvent a("a");
  MustStart(Real());
  RecordEvent b("b");
  const Profile first = Stop();
  MustStart(Real());
  b.End();
  a.End();
  { STINT_SCOPE("c"); }
  const Profile second = Stop();

  ASSERT_EQ(first.Spans().size(), 1U);
  EXPECT_TRUE(Only(first, "b").unfinished);
  EXPECT_EQ(Calls(first), 0U);
  ASSERT_EQ(second.Spans().size(), 1U);
  EXPECT_FALSE(Only(second, "c").unfinished);
  EXPECT_FALSE(first.incomplete() || second.incomplete());
}

TEST_F(Threads, TogglesUnderLoad) {
  const auto toggles = static_cast<size_t>(SizeOf({200, 2000, 10'000}));
  const BusyThreads busy(8);
  size_t seen = 0;
  for (size_t toggle = 0; toggle < toggles && !HasFailure(); ++toggle) {
    MustStart(Real(toggle % 2 == 0 ? Mode::kTrace : Mode::kRing));
    std::this_thread::yield();
    const Profile profile = Stop();
    seen += ExpectNoGapOrDuplicate(profile);
    EXPECT_LE(profile.unfinished(), 16U);
  }
  EXPECT_GT(seen, toggles);
}

TEST_F(Threads, AStopNeverKeepsAChildWithoutItsParent) {
  std::atomic<bool> is_done{false};
  std::atomic<int64_t> rounds{0};
  std::thread thread([&] {
    std::vector<Arg> args;  // A list that is not braced goes to the library.
    for (; !is_done; ++rounds) {
      args = {{"round", rounds.load()}};
      {
        const RecordEvent parent("parent", args);
        const RecordEvent child("child");
      }
      for (const auto& [outer, inner] :
           {std::pair(TracerEventType::Operator, TracerEventType::UserDefined),
            std::pair(TracerEventType::UserDefined, TracerEventType::Operator)}) {
        const RecordEvent parent("parent", outer);
        const RecordEvent child("child", inner);
      }
    }
  });
  int orphans = 0;
  for (int toggle = 0; toggle < 50; ++toggle) {
    MustStart(Real(Mode::kRing, "", 1));
    const int64_t first = rounds;
    while (rounds < first + 3) std::this_thread::yield();
    const Profile profile = Stop();
    bool is_past_start = false;  // Where a parent may be older than the recording.
    for (const Span& span : profile.Spans()) {
      is_past_start |= !span.args.empty() && std::get<int64_t>(span.args.at("round")) > first;
      orphans += is_past_start && span.name == "child" && span.parent == nullptr ? 1 : 0;
    }
  }
  is_done = true;
  thread.join();
  EXPECT_EQ(orphans, 0);
}

TEST_F(Threads, TogglesAndSnapshotsUnderLoadWithACollector) {
  const BusyThreads busy(4);
  size_t seen = 0;
  for (int toggle = 0; toggle < (kIsSanitized ? 60 : 200) && !HasFailure(); ++toggle) {
    const bool streams = toggle % 2 == 0;
    MustStart(streams ? Real(Mode::kTrace, dir_ / "busy.stint") : Real(Mode::kSummary, "", 1));
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    const Profile snapshot = Snapshot();
    const Profile profile = Stop();
    EXPECT_LE(Calls(snapshot), Calls(profile));
    // Only a stream may drop, and only if its collector gets no time at all.
    EXPECT_TRUE(profile.dropped() == 0 || (streams && Calls(profile) > 1'000'000))
        << profile.Report();
    if (profile.dropped() != 0) continue;
    seen += ExpectNoGapOrDuplicate(snapshot) + ExpectNoGapOrDuplicate(profile);
  }
  EXPECT_GT(seen, 1000U);
}

TEST_F(Threads, SnapshotsOfARingThatIsBeingOverwritten) {
  MustStart(Real(Mode::kRing, "", 1));
  const BusyThreads busy(3);
  for (int overwritten = 0; overwritten < (kIsSanitized ? 6 : 50) && !HasFailure();) {
    const Profile snapshot = Snapshot();
    ExpectNoGapOrDuplicate(snapshot);
    if (snapshot.dropped() != 0) ++overwritten;
  }
}

TEST_F(Threads, MisuseIsAnErrorThatHarmsNothing) {
  EXPECT_EQ(Stop().status().message(), "cannot stop: no recording is running");
  EXPECT_THAT(Snapshot().Report(), HasSubstr("no recording is running"));

  for (int round = 0; round < 50; ++round) {
    std::array<Status, 2> statuses;
    std::thread rival([&statuses] { statuses[0] = Start(Real()); });
    statuses[1] = Start(Real());
    rival.join();
    EXPECT_NE(statuses[0].ok(), statuses[1].ok());
    EXPECT_THAT(statuses[0].message() + statuses[1].message(), HasSubstr("already running"));

    { STINT_SCOPE("before"); }
    EXPECT_FALSE(Start(Real(Mode::kRing)).ok());
    { STINT_SCOPE("after"); }
    const Profile profile = Stop();
    EXPECT_FALSE(Stop().status().ok());
    EXPECT_EQ(Calls(profile), 2U);
  }
}

TEST_F(Threads, TwoWithOneSystemIdStayApart) {
  MustStart(Real());
  for (const char* name : {"loader", "writer"}) {
    std::thread([name] {
      pretended_id = 777;
      SetThreadName(name);
      STINT_SCOPE(name);
    }).join();
  }
  const Profile profile = Stop();
  EXPECT_EQ(Only(profile, "loader").thread, "loader");
  EXPECT_NE(Only(profile, "loader").thread_id, Only(profile, "writer").thread_id);
  const Json threads = ThreadsOf(profile);
  EXPECT_EQ(threads.Named("loader")["os_id"].integer, 777);
  EXPECT_EQ(threads.Named("writer")["os_id"].integer, 777);
}

TEST_F(Threads, ThoseBeyondTheBudgetAreCounted) {
  MustStart(Real(Mode::kRing, "", 1));
  std::list<Helper> helpers(100);
  for (Helper& helper : helpers) helper.Do([] { STINT_SCOPE("scope"); });
  EXPECT_EQ(Snapshot().dropped(), 16U);
  helpers.pop_front();
  helpers.back().Do([] { STINT_SCOPE("once there is room"); });
  const Profile profile = Stop();
  EXPECT_EQ(profile.Scope("once there is room").calls, 1U);
  EXPECT_EQ(Accounted(profile), 101U);
}

}  // namespace
}  // namespace stint::test
