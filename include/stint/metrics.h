// Counters and metrics, which are always on, and add up over all threads and modules.
//
//   void Compile(const Graph& graph) {
//     STINT_COUNTER("Compiles", 1);
//     STINT_VALUE_METRIC("GraphSize", graph.size());
//     STINT_TIMED("CompileTime");
//     ...
//   }
//
// Any thread may use all of this at any time, before and after main() too, but not in a signal
// handler. Writing takes no lock and never throws. Equal names share their data, and every name is
// copied. With STINT_DISABLE the macros and the handles do nothing, and need no library.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "stint/arg.h"
#include "stint/detail/metric_macros.h"
#include "stint/detail/metrics_path.h"
#include "stint/metric_data.h"
#include "stint/report_options.h"
#include "stint/status.h"

namespace stint {

// CLOCK_MONOTONIC, unless a test has replaced the clock.
STINT_EXPORT int64_t NowNs() noexcept;

#ifdef STINT_DISABLE
inline namespace STINT_INLINE_NAMESPACE {

// The three classes below, with nothing in them.
class Counter {
 public:
  explicit Counter(detail::Text /*name*/) noexcept {}
  Counter(detail::Text /*prefix*/, detail::Text /*name*/) noexcept {}
  void AddValue(int64_t /*value*/) const noexcept {}
  int64_t Value() const noexcept { return 0; }
};

class Metric {
 public:
  explicit Metric(detail::Text /*name*/) noexcept {}
  template <typename Repr>
  Metric(detail::Text /*name*/, Repr /*repr_fn*/, size_t /*max_samples*/ = 0) noexcept {}
  void AddSample(double /*value*/) const noexcept {}
  void AddSample(int64_t /*timestamp_ns*/, double /*value*/) const noexcept {}
  MetricData Read() const { return {}; }
};

class TimedSection {
 public:
  explicit TimedSection(const Metric& /*metric*/) noexcept {}
  explicit TimedSection(const Metric* /*metric*/) noexcept {}
  TimedSection(const TimedSection&) = delete;
  TimedSection& operator=(const TimedSection&) = delete;
  ~TimedSection() {}  // Not trivial, so that no compiler calls the variable unused.
  double Elapsed() const noexcept { return 0; }
};

}  // namespace STINT_INLINE_NAMESPACE
#else

// A handle: copies are free, and destroying one changes nothing.
class Counter {
 public:
  explicit Counter(detail::Text name) noexcept : id_(detail::RegisterCounter(name.view)) {}
  // Its name is the two joined.
  Counter(detail::Text prefix, detail::Text name) noexcept
      : id_(detail::RegisterCounter(prefix.view, name.view)) {}

  STINT_INLINE void AddValue(int64_t value) const noexcept {
    detail::ShardHead* const shard = detail::own_shard;
    if (STINT_UNLIKELY(shard == nullptr)) return detail::AddValueInLibrary(id_, value);
    detail::AddToSlot(shard->counters[id_], value);
  }

  // It reads every thread's part, and so costs far more than AddValue().
  int64_t Value() const noexcept { return detail::CounterValue(id_); }

 private:
  detail::EntryId id_;
};

// A handle too. The first to have a name decides its formatter, and how many of the latest samples
// are kept: 0 means --stint_metrics_samples.
class Metric {
 public:
  explicit Metric(detail::Text name, detail::ReprPointer repr_fn = &MetricFnValue,
                  size_t max_samples = 0) noexcept
      : id_(detail::RegisterMetric(name.view, repr_fn, max_samples)) {}
  // A formatter is kept, and may be called on any thread, until the process ends.
  template <typename Repr,
            std::enable_if_t<!std::is_convertible_v<Repr, detail::ReprPointer>, int> = 0>
  Metric(detail::Text name, Repr repr_fn, size_t max_samples = 0)
      : id_(detail::RegisterMetric(name.view, MetricReprFn(std::move(repr_fn)), max_samples)) {}

  STINT_INLINE void AddSample(double value) const noexcept {
    detail::AddSample(id_, detail::StampOfNow(), value);
  }
  STINT_INLINE void AddSample(int64_t timestamp_ns, double value) const noexcept {
    detail::AddSample(id_, detail::StampOfNs(timestamp_ns), value);
  }

  // It reads every thread's part.
  MetricData Read() const { return detail::ReadMetric(id_); }

 private:
  detail::EntryId id_;
};

// Adds the nanoseconds from its construction to its destruction as a sample. It copies the handle,
// and a pointer must not be null.
class TimedSection {
 public:
  [[nodiscard]] explicit TimedSection(const Metric& metric) noexcept : metric_(metric) {}
  [[nodiscard]] explicit TimedSection(const Metric* metric) noexcept : metric_(*metric) {}
  TimedSection(const TimedSection&) = delete;
  TimedSection& operator=(const TimedSection&) = delete;
  ~TimedSection() {
    const int64_t now_ns = NowNs();
    metric_.AddSample(now_ns, static_cast<double>(now_ns - start_ns_));
  }

  // In seconds.
  double Elapsed() const noexcept { return static_cast<double>(NowNs() - start_ns_) / 1e9; }

 private:
  Metric metric_;
  int64_t start_ns_ = NowNs();
};

#endif  // STINT_DISABLE

// All of the process's counters and metrics. It lists, by name, those that have been written to
// since their last reset. Nothing here holds up a writer, and a visitor may call anything.
class STINT_EXPORT MetricsArena {
 public:
  static MetricsArena* Get() noexcept;  // Never null, and never destroyed.

  std::vector<std::string> GetCounterNames() const;
  std::vector<std::string> GetMetricNames() const;
  // These two give nothing for a name that is not listed.
  std::optional<int64_t> GetCounter(detail::Text name) const;
  std::optional<MetricData> GetMetric(detail::Text name) const;
  void ForEachCounter(const std::function<void(const std::string&, int64_t)>& visit) const;
  void ForEachMetric(const std::function<void(const MetricData&)>& visit) const;

  // The durations of a scope's calls in the running recording, with AllTimePercentile(). It takes a
  // snapshot, which is cheap in summary mode, and otherwise reads all the events.
  std::optional<MetricData> GetScope(detail::Text name) const;
  std::vector<MetricData> GetScopes() const;

  // A write that races a reset lands wholly before it or wholly after.
  void ResetCounters();
  void ResetMetrics();
  void Reset() {
    ResetCounters();
    ResetMetrics();
  }

  // These override --stint_metrics_percentiles and --stint_metrics_samples. After a refusal the old
  // value stays. A metric takes the number of samples at its first, and again after a reset.
  Status SetPercentiles(const std::string& list);
  Status SetMaxSamples(int count);
  // The counters that a filtered report always has. The default is {"aten::"}.
  void SetAlwaysReportedPrefixes(std::vector<std::string> prefixes);
  // Text for the end of the whole report, in the order of the keys. An empty function removes it.
  void SetReportSection(const std::string& key, std::function<std::string()> section);

 private:
  MetricsArena() = default;
};

// In the form of PyTorch's lazy metrics. The second has only the names given, and the counters that
// are always reported.
STINT_EXPORT std::string CreateMetricReport();
STINT_EXPORT std::string CreateMetricReport(const std::vector<std::string>& counter_names,
                                            const std::vector<std::string>& metric_names);

// The running recording's scopes and device work, if there is one, and then CreateMetricReport().
// It is text, whatever the options' format.
STINT_EXPORT std::string CreateFullReport(const ReportOptions& options = {});

}  // namespace stint

// A literal name is looked up once. Any other is looked up each time, and so may vary.
#define STINT_COUNTER(name, value) \
  STINT_IF_COMPILED_IN(STINT_HANDLE(Counter, name, name).AddValue(value))
// Adds 1 to the counter whose name is the prefix and the function's.
#define STINT_FN_COUNTER(prefix) \
  STINT_IF_COMPILED_IN(STINT_HANDLE(Counter, prefix, prefix, __func__).AddValue(1))
#define STINT_VALUE_METRIC(name, value) \
  STINT_IF_COMPILED_IN(STINT_HANDLE(Metric, name, name).AddSample(static_cast<double>(value)))

// Times the rest of the block.
#ifdef STINT_DISABLE
#define STINT_TIMED(name) static_cast<void>(sizeof(name))
#else
#define STINT_TIMED(name)                 \
  const ::stint::TimedSection STINT_JOIN( \
      stint_timed_, __COUNTER__)(STINT_HANDLE(Metric, name, name, &::stint::MetricFnTime))
#endif
