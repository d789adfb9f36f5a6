// What counters and metrics cost.

#include <pthread.h>
#include <stint/metrics.h>

#include <atomic>
#include <cstdlib>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "measure.h"
#include "metric_peers.h"
#include "targets.h"

namespace stint::bench {
namespace {

constexpr int64_t kBatch = 200'000;

using Cost = double (*)(int64_t count);

// The costs take turns, and all threads start each together, so that they contend.
std::vector<double> Measure(int threads, const std::vector<Cost>& costs) {
  constexpr int kTurns = 20;
  std::vector<double> ns(costs.size());
  OnThreads(threads, [&](pthread_barrier_t& barrier) {
    for (size_t turn = 0; turn < kTurns * costs.size(); ++turn) {
      const bool is_reporter = pthread_barrier_wait(&barrier) != 0;
      const double each = costs[turn % costs.size()](kBatch);
      if (is_reporter) ns[turn % costs.size()] += each / kTurns;
    }
  });
  return ns;
}

void ReportPeer(benchmark::State& state, const char* name, double peer_ns, double ns) {
  if (peer_ns != 0) state.counters[name] = peer_ns / ns;
}

double CounterNs(int64_t count) {
  static const Counter kCounter("counter");
  return NsEach(count, [] { kCounter.AddValue(1); });
}

double CounterMacroNs(int64_t count) {
  return NsEach(count, [] { STINT_COUNTER("counter", 1); });
}

double AtomicNs(int64_t count) {
  alignas(128) static std::atomic<int64_t> shared{0};
  return NsEach(count, [] { shared.fetch_add(1, std::memory_order_relaxed); });
}

double SampleNs(int64_t count) {
  static const Metric kMetric("metric");
  return NsEach(count, [state = 1U]() mutable { kMetric.AddSample(NextValue(state)); });
}

void AddValue(benchmark::State& state, int threads) {
  for ([[maybe_unused]] auto run : state) {
    const std::vector<double> ns = Measure(
        threads,
        {&CounterNs, &FloorNs, &AtomicNs, &TorchCounterNs, &PrometheusCounterNs, &CounterMacroNs});
    ReportCost(state, ns[0], ns[1], 0);
    ReportPeer(state, "x_atomic", ns[2], ns[0]);
    ReportPeer(state, "x_torch", ns[3], ns[0]);
    ReportPeer(state, "x_prometheus", ns[4], ns[0]);
    ReportPeer(state, "macro_x_atomic", ns[2], ns[5]);
  }
}

void AddSample(benchmark::State& state, int threads) {
  for ([[maybe_unused]] auto run : state) {
    const std::vector<double> ns =
        Measure(threads, {&SampleNs, &FloorNs, &TorchSampleNs, &PrometheusSampleNs});
    ReportCost(state, ns[0], ns[1], 0);
    ReportPeer(state, "x_torch", ns[2], ns[0]);
    ReportPeer(state, "x_prometheus", ns[3], ns[0]);
  }
}

BENCHMARK_CAPTURE(AddValue, one, 1)->Name("AddValue")->Apply(Repeat<1>);
BENCHMARK_CAPTURE(AddValue, two, 2)->Name("AddValueTwoThreads")->Apply(Repeat<1>);
BENCHMARK_CAPTURE(AddSample, one, 1)->Name("AddSample")->Apply(Repeat<1>);
BENCHMARK_CAPTURE(AddSample, two, 2)->Name("AddSampleTwoThreads")->Apply(Repeat<1>);

template <typename Work>
double AddedMib(Work work) {
  ResetPeakMemory();
  const double before_mib = MemoryMib("VmRSS");
  work();
  return MemoryMib("VmHWM") - before_mib;
}

void Expect(const std::string& metric, uint64_t count) {
  if (Metric(metric).Read().count != count) std::abort();
}

// The first tenth of each long run takes the memory. What the rest adds is the figure.
void MetricMemory(benchmark::State& state) {
  const auto visit = [](int count) {
    for (int i = 0; i < count; ++i) {
      std::thread([i] {
        STINT_COUNTER("visitors", 1);
        STINT_VALUE_METRIC("visitors", i % 10'000);
      }).join();
    }
  };
  for ([[maybe_unused]] auto run : state) {
    visit(10'000);
    state.counters["threads_mib"] = AddedMib([&] { visit(90'000); });
    Expect("visitors", 100'000);

    MetricsArena::Get()->Reset();
    SampleNs(100'000'000);
    state.counters["samples_mib"] = AddedMib([] { SampleNs(900'000'000); });
    Expect("metric", 1'000'000'000);

    state.counters["wide_mib"] = AddedMib([] {
      OnThreads(64, [](pthread_barrier_t& barrier) {
        for (int i = 0; i < 10'000; ++i) STINT_VALUE_METRIC("wide " + std::to_string(i / 10), i);
        pthread_barrier_wait(&barrier);  // So that no thread carries on in another's memory.
      });
      CreateMetricReport();
    });
    Expect("wide 999", 640);
    MetricsArena::Get()->Reset();
  }
}
BENCHMARK(MetricMemory)->Iterations(1);

const Targets kTargets = {
    {"Counter::AddValue", "AddValue", "x_floor", kFloors, Bound::kNone, 0},
    {"  beside a shared atomic", "AddValue", "x_atomic", kFaster, Bound::kAtLeast, 1},
    {"    as STINT_COUNTER", "AddValue", "macro_x_atomic", kFaster, Bound::kNone, 0},
    {"    on two threads", "AddValueTwoThreads", "x_atomic", kFaster, Bound::kAtLeast, 3},
    {"  beside libtorch's", "AddValue", "x_torch", kFaster, Bound::kNone, 0},
    {"    on two threads", "AddValueTwoThreads", "x_torch", kFaster, Bound::kNone, 0},
    {"  beside prometheus-cpp's", "AddValue", "x_prometheus", kFaster, Bound::kNone, 0},
    {"    on two threads", "AddValueTwoThreads", "x_prometheus", kFaster, Bound::kNone, 0},
    {"Metric::AddSample", "AddSample", "x_floor", kFloors, Bound::kAtMost, 0.8},
    {"  on two threads", "AddSampleTwoThreads", "x_floor", kFloors, Bound::kAtMost, 0.8},
    {"  beside libtorch's", "AddSample", "x_torch", kFaster, Bound::kAtLeast, 2.5},
    {"    on two threads", "AddSampleTwoThreads", "x_torch", kFaster, Bound::kAtLeast, 5},
    {"  beside prometheus-cpp's histogram", "AddSample", "x_prometheus", kFaster, Bound::kNone, 0},
    {"    on two threads", "AddSampleTwoThreads", "x_prometheus", kFaster, Bound::kNone, 0},
    {"1,000 metrics on 64 threads", "MetricMemory", "wide_mib", "MiB", Bound::kAtMost, 64},
    // "Flat" is taken as under a MiB.
    {"Growth over 100,000 threads", "MetricMemory", "threads_mib", "MiB", Bound::kAtMost, 1},
    {"Growth over a billion samples", "MetricMemory", "samples_mib", "MiB", Bound::kAtMost, 1},
};

}  // namespace
}  // namespace stint::bench
