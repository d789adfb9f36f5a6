#include <prometheus/text_serializer.h>
#include <stint/prometheus.h>

#include <set>

#include "metrics/metrics_test.h"
#include "support/recording.h"
#include "support/shell.h"

namespace stint::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Prometheus : public MetricsTest {
 protected:
  static std::string Scrape(const PrometheusBounds& bounds = {}) {
    return ::prometheus::TextSerializer().Serialize(PrometheusCollectable(bounds).Collect());
  }

  static void WriteOddNames() {
    for (const std::string name : {"a.b", "a_b", "A::b", "", "9 \"lives\"\\", "line\n", "line\\n",
                                   "\xff", "\xfe", "\uFFFD", "\uFFFDFF", "timeMs_count", "世界"}) {
      Counter(name).AddValue(1);
      Metric(name).AddSample(1);
      STINT_SCOPE(name);
    }
  }
};

TEST_F(Prometheus, ScopesHaveALabelForEachKey) {
  Options options = Injected(Mode::kSummary);
  options.by = "tenant,name,user.id";
  MustStart(options);
  { const RecordEvent scope("request", {{"tenant", "t\"7"}, {"name", 3}, {"user.id", ""}}); }
  { const RecordEvent scope("request"); }
  const std::string text = Scrape();
  EXPECT_THAT(text, HasSubstr("stint_scope_duration_seconds_count{name=\"request\",arg_name=\"3\","
                              "tenant=\"t\\\"7\",arg_user_2Eid=\"\uFFFD\"} 1\n"));
  EXPECT_THAT(text, HasSubstr("stint_scope_duration_seconds_count{name=\"request\"} 1\n"));
  EXPECT_EQ(MetricsArena::Get()->GetScope("request")->count, 2U);
}

TEST_F(Prometheus, HistogramsAreCumulativeAndInBaseUnits) {
  At(0);
  MustStart(Injected(Mode::kSummary));
  STINT_COUNTER("Hits", 7);
  for (const double ns : {1e6, 1e6, 2e6, 5e9, double{NAN}})
    Metric("Fetch", MetricFnTime).AddSample(ns);
  Metric("Reply", MetricFnBytes).AddSample(1024);
  Timed("step", 0, 250'000'000);
  PrometheusBounds bounds;
  bounds.seconds = {1, 0.001, 1, NAN};
  bounds.bytes = {1024};
  bounds.values = {};
  const std::string text = Scrape(bounds);
  for (const char* line : {"stint_events_total{name=\"Hits\"} 7\n",
                           "stint_duration_seconds_bucket{name=\"Fetch\",le=\"0.001\"} 2\n",
                           "stint_duration_seconds_bucket{name=\"Fetch\",le=\"1\"} 3\n",
                           "stint_duration_seconds_bucket{name=\"Fetch\",le=\"+Inf\"} 4\n",
                           "stint_duration_seconds_count{name=\"Fetch\"} 4\n",
                           "stint_nan_samples_total{name=\"Fetch\"} 1\n",
                           "stint_size_bytes_bucket{name=\"Reply\",le=\"1024\"} 1\n",
                           "stint_scope_duration_seconds_sum{name=\"step\"} 0.25\n"}) {
    EXPECT_THAT(text, HasSubstr(line));
  }
  Stop();
  MustStart(Injected(Mode::kRing));
  Timed("step", 0, 1);
  EXPECT_THAT(Scrape(), Not(HasSubstr("step")));
}

TEST_F(Prometheus, NoTwoNamesCollide) {
  WriteOddNames();
  const std::vector<std::string> lines = Lines(Scrape());
  EXPECT_EQ(std::set(lines.begin(), lines.end()).size(), lines.size());
  EXPECT_EQ(CountOf("stint_events_total{", Scrape()), 13);
}

TEST_F(Prometheus, PromtoolAcceptsAnyName) {
  const TempDir dir;
  if (Shell(dir, "command -v promtool").status != 0) GTEST_SKIP() << "promtool is not installed";
  MustStart(Real(Mode::kSummary));
  WriteOddNames();
  Metric("time", MetricFnTime).AddSample(NAN);
  Metric("size", MetricFnBytes).AddSample(-1);
  WriteFile(dir / "scrape", Scrape());
  const Result result = Shell(dir, "promtool check metrics <scrape");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

}  // namespace
}  // namespace stint::test
