#include "record/states/thread_counters.h"

#include <sys/resource.h>

#include <atomic>

#include "base/clock.h"
#include "record/states/run_queue.h"

namespace stint {
namespace {

std::atomic<CounterSource> injected_counters{nullptr};

ThreadCounters AskKernelForCounters(const ThreadCounters& earlier) {
  constexpr int64_t kOftenNs = 2'000'000;
  ThreadCounters now;
  now.wall_ns = MonotonicNs();
  if (rusage usage{}; getrusage(RUSAGE_THREAD, &usage) == 0)
    now.usage = {usage.ru_nvcsw, usage.ru_nivcsw, usage.ru_minflt + usage.ru_majflt};
  const bool has_kept_core = now.usage && earlier.usage &&
                             now.usage->waits == earlier.usage->waits &&
                             now.usage->preemptions == earlier.usage->preemptions;
  now.run_queue_ns = has_kept_core ? earlier.run_queue_ns
                                   : ReadRunQueueNs(now.wall_ns - earlier.wall_ns < kOftenNs);
  // Last, since asking may show the kernel that the thread's turn is over. The wait that follows
  // then belongs to the next reading in every figure.
  if (const int64_t cpu_ns = ThreadCpuNs(); cpu_ns != 0) now.cpu_ns = cpu_ns;
  return now;
}

ThreadCounters NoCounters(const ThreadCounters& /*earlier*/) { return {}; }

// Some sandboxes count CPU time in steps of 10 ms, which says nothing about one call.
bool IsCpuClockFine() {
  const int64_t first_ns = ThreadCpuNs();
  const int64_t second_ns = ThreadCpuNs();
  return first_ns < second_ns && second_ns < ThreadCpuNs();
}

}  // namespace

CounterSource ChooseCounterSource(bool is_clock_injected) {
  const CounterSource injected = injected_counters.load();
  if (injected != nullptr || is_clock_injected) return injected;
  return IsCpuClockFine() ? &AskKernelForCounters : &NoCounters;
}

void detail::InjectCounterSource(CounterSource source) noexcept { injected_counters.store(source); }

}  // namespace stint
