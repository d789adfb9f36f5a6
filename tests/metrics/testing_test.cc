// stint::testing, as a user's tests use it.

#include <gtest/gtest-spi.h>
#include <stint/testing.h>

#include "toy_device.h"

namespace stint::testing {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::Not;

// What EXPECT_THAT would print, or "" if it passes.
template <typename T>
std::string FailureOf(const T& value, const ::testing::Matcher<const T&>& matcher) {
  ::testing::StringMatchResultListener why;
  if (matcher.MatchAndExplain(value, &why)) return "";
  return ::testing::DescribeMatcher<const T&>(matcher) + ::testing::PrintToString(value) +
         why.str();
}

// Why the matcher fails the test even under Not().
template <typename T>
std::string RefusalOf(const T& value, const ::testing::Matcher<const T&>& matcher) {
  ::testing::TestPartResultArray failures;
  const ::testing::ScopedFakeTestPartResultReporter reporter(&failures);
  static_cast<void>(matcher.Matches(value));
  return failures.size() == 0 ? "" : failures.GetTestPartResult(0).message();
}

class Fixture : public StintTest {
 protected:
  void SetUp() override { STINT_COUNTER("set up", 1); }
};

TEST_F(Fixture, IsolatesTestsFromEachOther) {
  class Other : public StintTest {
    void TestBody() override {}

   public:
    Other() {
      EXPECT_TRUE(Changes().empty());
      EXPECT_THAT(Recorded(), ScopeCalls("earlier", 0));
      UseFakeClock();
      STINT_COUNTER("later", 1);
      EXPECT_TRUE(MetricsArena::Get()->SetPercentiles("0.33").ok());
      MetricsArena::Get()->SetReportSection("left", [] { return "behind"; });
    }
  };
  { STINT_SCOPE("earlier"); }
  EXPECT_THAT(Changes(), CounterChangedBy("set up", 1));
  { const Other other; }
  EXPECT_FALSE(IsRecording());
  EXPECT_EQ(CreateMetricReport(), "");
  EXPECT_NE(NowNs(), FakeClock::Now());
  STINT_VALUE_METRIC("after", 1);
  EXPECT_THAT(CreateMetricReport(), HasSubstr("99%="));
}

TEST_F(Fixture, MatchesCountersByNameOrPattern) {
  STINT_COUNTER("aten::add", 2);
  STINT_COUNTER("aten::_local_scalar_dense", 1);
  STINT_COUNTER("f(int)", 1);
  STINT_COUNTER("even", 0);
  EXPECT_THAT(Changes(),
              AllOf(CounterChanged("aten::.*"), CounterChanged("f(int)"), CounterNotChanged("aten"),
                    CounterNotChanged("even"), CounterChangedBy("aten::.*", 3),
                    CounterChangedBy("aten::.*", 2, {".*scalar.*"}),
                    CounterNotChanged("aten::.*", {"aten::add", ".*scalar.*"})));
  STINT_COUNTER("Hits", 7);
  STINT_VALUE_METRIC("Batch", 1);
  EXPECT_THAT(
      FailureOf(Changes(), CounterNotChanged("aten::.*", {".*scalar.*"})),
      AllOf(HasSubstr("where 'aten::add' matches"), HasSubstr("Counter 'Hits' changed from 0 to 7"),
            HasSubstr("Metric 'Batch' collected extra 1 samples")));
  EXPECT_THAT(FailureOf(Changes(), CounterChangedBy("Hits", Gt(7))), HasSubstr("changed by 7"));
  EXPECT_NE(FailureOf(Changes(), CounterChanged("Hit")), "");
  for (const char* pattern : {"aten::(", "layer\\d+", "(?!x)", "aten::*"}) {
    for (const ChangesMatcher& matcher :
         {CounterNotChanged(pattern), CounterChanged("Hits", {pattern}),
          CounterChangedBy(pattern, 0)}) {
      EXPECT_THAT(RefusalOf(Changes(), matcher), HasSubstr("nor a POSIX"));
    }
  }
  STINT_COUNTER("a.b", 1);
  STINT_COUNTER("a_b", 10);
  EXPECT_THAT(Changes(), CounterChangedBy("a.b", 1));
}

TEST_F(Fixture, ASnapshotSeesOnlyWhatIsNewEvenAcrossAReset) {
  const Metric latency("Latency");
  for (int i = 0; i < 2000; ++i) latency.AddSample(1e6);
  STINT_COUNTER("Hits", 5);
  const MetricsSnapshot before;
  for (const double value : {1001, 2003, 6007}) latency.AddSample(0, value);
  EXPECT_THAT(before.Changes(),
              AllOf(MetricCount("Latency", 3), MetricPercentile("Latency", 0.5, 2003),
                    MetricCount("absent", 0), CounterNotChanged(".*")));
  for (int i = 1; i <= 10'000; ++i) latency.AddSample(i);
  EXPECT_THAT(before.Changes(), MetricPercentile("Latency", 0.99, DoubleNear(9900, 99)));
  EXPECT_THAT(FailureOf(before.Changes(), MetricPercentile("absent", 0.5, ::testing::_)),
              HasSubstr("no new sample"));

  MetricsArena::Get()->Reset();
  STINT_COUNTER("Hits", 5);
  latency.AddSample(1);
  EXPECT_THAT(before.Changes(), AllOf(CounterChangedBy("Hits", 5), MetricCount("Latency", 1)));
}

TEST_F(Fixture, MatchesScopesOnAFakeClock) {
  UseFakeClock();
  {
    STINT_SCOPE("compile");
    STINT_SCOPE("front end");
    STINT_SCOPE("parse", {{"tokens", 12U}, {"file", "a.cc"}, {"cached", false}});
    FakeClock::Advance(500);
  }
  EXPECT_THAT(Recorded(), AllOf(ScopeCalls("parse", 1), Not(HasScope("link"))));
  EXPECT_THAT(Recorded(), HasScope("parse", AllOf(Inside("compile"), ChildOf("front end"),
                                                  Not(ChildOf("compile")), WithArg("tokens", 12),
                                                  WithArg("file", "a.cc"), WithArg("cached", false),
                                                  ::testing::Field(&Span::cpu_ns, 500))));
  EXPECT_THAT(FailureOf(Recorded(), HasScope("parse", WithArg("tokens", 13))),
              AllOf(HasSubstr("tokens = 13"), HasSubstr("in 'front end', cached = false"),
                    HasSubstr("    parse")));
  EXPECT_THAT(FailureOf(Recorded(), ScopeCalls("parse", 2)), HasSubstr("where it has 1"));
  EXPECT_THAT(Recorded(), AllOf(ScopePercentile("parse", 0.99, 500),
                                Not(ScopePercentile("parse", 0.5, ::testing::Lt(400)))));
  EXPECT_THAT(RefusalOf(Recorded(), ScopePercentile("prase", 0.99, ::testing::Lt(400))),
              HasSubstr("no call of 'prase'"));
  EXPECT_THAT(RefusalOf(Recorded(), KernelsLaunched("parse", ".*", 0)), HasSubstr("Options::gpu"));
  Options options;
  options.mode = Mode::kSummary;
  Restart(options);
  { STINT_SCOPE("parse"); }
  EXPECT_THAT(RefusalOf(Recorded(), HasScope("parse")), HasSubstr("no spans"));
  Stop();
  EXPECT_THAT(RefusalOf(Recorded(), ScopeCalls("parse", 0)), HasSubstr("no recording is running"));
}

TEST_F(Fixture, MatchesKernels) {
  Options options;
  options.gpu = true;
  Restart(options);
  {
    toy::Stream stream;
    toy::ContextOf(stream);
    STINT_SCOPE("step");
    toy::Launch(stream, "fill", [] {});
    STINT_SCOPE("attention");
    for (const char* name : {"gemm_nn", "gemm_nt"}) toy::Launch(stream, name, [] {});
  }
  EXPECT_THAT(Recorded(),
              AllOf(KernelsLaunched("step", ".*", 3), KernelsLaunched("attention", "gemm_.*", 2),
                    KernelsLaunched("attention", "fill", 0)));
  EXPECT_THAT(FailureOf(Recorded(), KernelsLaunched("step", "gemm_nn", 2)), HasSubstr("gemm_nt"));
  EXPECT_THAT(CreateFullReport(), HasSubstr("gemm_nt"));
}

}  // namespace
}  // namespace stint::testing
