// Shows that the tests named Inline.* take the inline path, and that the others take the library's.

#include "support/recording.h"
#include "support/scripted_counter.h"

namespace stint::test {
namespace {

using InlinePath = RecordingTest;

TEST_F(InlinePath, IsTakenUnderAnInjectedClockWhenTheTestAsksForIt) {
  static thread_local uint64_t clock_reads = 0;
  Options options = Injected();
  options.clock = [] {
    ++clock_reads;
    return InjectedNs();
  };
  MustStart(options);
  Timed("scope", 0, 7);  // The library adds the name.

  clock_reads = scripted_reads = 0;
  for (int64_t i = 1; i <= 100; ++i) Timed("scope", 10 * i, 10 * i + 7);
  const bool is_asked = ::testing::internal::GetArgvs().back() == "--inline";
  EXPECT_EQ(scripted_reads, is_asked ? 200U : 0U);
  EXPECT_EQ(clock_reads, 200U);  // More, if the inline code had given up after its read.
  EXPECT_EQ(Stop().Scope("scope").total_ns, 707);
}

TEST_F(InlinePath, DetachesAScopeWithItsSelfTime) {
  MustStart(Injected());
  for (int64_t i = 0; i <= 100; ++i) {
    if (i == 1) scripted_reads = 0;  // The library has added the names.
    At(10 * i);
    const RecordEvent outer("outer");
    At(10 * i + 1);
    RecordEvent request("request");
    At(10 * i + 3);
    request.Detach();
    At(10 * i + 8);
  }
  const bool is_asked = ::testing::internal::GetArgvs().back() == "--inline";
  EXPECT_EQ(scripted_reads, is_asked ? 400U : 0U);  // The library ends a detached scope.
  const Profile profile = Stop();
  EXPECT_EQ(profile.Scope("request").total_ns, 101 * 7);
  EXPECT_EQ(profile.Scope("request").self_ns, 101 * 2);
  EXPECT_EQ(profile.Scope("outer").self_ns, 101 * 6);
}

}  // namespace
}  // namespace stint::test
