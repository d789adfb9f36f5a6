// Hosts that cancel threads, limit or lock their memory, or have lost their stderr.

#include <pthread.h>

#include <atomic>

#include "production/production_test.h"
#include "stint/metrics.h"
#include "support/sanitizers.h"

namespace stint::test {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;
using Harmless = ProductionTest;

TEST_F(Harmless, NoCallIsACancellationPoint) {
  struct Work {
    std::string folder;
    std::atomic<int> finished{0};
  } work{dir_.path()};
  const auto life = [](void* shared) -> void* {
    Work& own = *static_cast<Work*>(shared);
    pthread_cancel(pthread_self());  // It takes effect at the first cancellation point.
    for (int i = 0; i < 200'000; ++i) STINT_SCOPE("busy");
    STINT_COUNTER("cancelled", 1);
    EXPECT_TRUE(Snapshot().Save(own.folder + "/" + std::to_string(gettid()) + ".stint").ok());
    ++own.finished;
    return nullptr;
  };
  MustStart(Real(Mode::kSummary, dir_ / "a.stint", 1));
  std::array<pthread_t, 8> threads{};
  for (pthread_t& thread : threads) pthread_create(&thread, nullptr, life, &work);
  for (const pthread_t thread : threads) pthread_join(thread, nullptr);
  EXPECT_EQ(work.finished, 8);

  const auto restart = [](void* shared) -> void* {
    Work& own = *static_cast<Work*>(shared);
    pthread_cancel(pthread_self());
    Stop();
    EXPECT_FALSE(Start(Real(Mode::kTrace, own.folder + "/no/such/folder.stint")).ok());
    EXPECT_TRUE(Start(Real(Mode::kTrace, own.folder + "/b.stint")).ok());
    Profile::Load(own.folder + "/a.stint").Report();
    Stop();
    ++own.finished;
    return nullptr;
  };
  pthread_create(threads.data(), nullptr, restart, &work);
  pthread_join(threads[0], nullptr);
  EXPECT_EQ(work.finished, 9);
  EXPECT_THAT(CallsIn("a.stint"), ElementsAre(Pair("busy", 1'600'000)));
}

TEST_F(Harmless, AWarningToAReaderWhoHasGoneIsNoSigpipe) {
  for (const std::string program : {"host scope:a", "counters_only"}) {
    EXPECT_EQ(Run("exec 2> >(:); wait $!; env --default-signal STINT_OUTPUT=no/a.stint " + program)
                  .status,
              0)
        << program;
  }
}

TEST_F(Harmless, ASummaryTakesLittleMoreAddressSpaceThanItsBudget) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizers reserve terabytes";
  const auto mib = [&](const std::string& variables, const std::string& field) {
    return std::stoi(MustRun(variables + " host many:1000000 'run:grep " + field +
                             " /proc/$PPID/status | tr -dc 0-9; echo'")
                         .out) /
           1024;
  };
  // The C library reserves 64 MiB for each thread that allocates, unless that fails.
  const std::string one_arena = "MALLOC_ARENA_MAX=1 ";
  constexpr int kSpareStackMib = 8;
  EXPECT_LE(mib(one_arena + "STINT_MODE=summary", "VmPeak") - mib(one_arena, "VmPeak"),
            64 + 16 + kSpareStackMib);
  MustRun("ulimit -v " + std::to_string((mib("", "VmPeak") + 64 + 16) * 1024) +
          "; STINT_MODE=summary STINT_OUTPUT=a.stint host many:1000000");
  EXPECT_THAT(CallsIn("a.stint"), ElementsAre(Pair("many", 1'000'000)));
  // What can be written is what mlockall() would make resident.
  EXPECT_LE(mib("STINT_MODE=summary", "VmData") - mib("", "VmData"), 64);
}

}  // namespace
}  // namespace stint::test
