// Each long call's time off the CPU, against the kernel's own records of context switches.

#include <linux/perf_event.h>
#include <stint/record_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <random>
#include <thread>
#include <vector>

#include "measure.h"
#include "targets.h"

namespace stint::bench {
namespace {

struct Absence {
  int64_t from_ns;
  int64_t to_ns;
};

// The times at which the thread that makes it is off its core.
class SwitchRecords {
 public:
  SwitchRecords() {
    perf_event_attr event{};
    event.size = sizeof event;
    event.type = PERF_TYPE_SOFTWARE;
    event.config = PERF_COUNT_SW_DUMMY;
    event.sample_type = PERF_SAMPLE_TIME;
    event.context_switch = event.sample_id_all = event.exclude_kernel = event.use_clockid = 1;
    event.clockid = CLOCK_MONOTONIC;
    const auto descriptor = static_cast<int>(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0));
    memory_ = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
  }
  ~SwitchRecords() { munmap(memory_, size_); }
  SwitchRecords(const SwitchRecords&) = delete;
  SwitchRecords& operator=(const SwitchRecords&) = delete;

  // Empty if the kernel refused them, or they did not all fit.
  std::vector<Absence> Read() const {
    struct Switch {
      perf_event_header header;
      int64_t time_ns;
    };
    if (memory_ == MAP_FAILED) return {};
    const auto& ring = *static_cast<const perf_event_mmap_page*>(memory_);
    const size_t count = __atomic_load_n(&ring.data_head, __ATOMIC_ACQUIRE) / sizeof(Switch);
    if (count + 4 >= ring.data_size / sizeof(Switch)) return {};
    const auto* const switches =
        reinterpret_cast<const Switch*>(static_cast<const char*>(memory_) + ring.data_offset);
    std::vector<Absence> absences;
    for (size_t index = 0; index + 1 < count; ++index) {
      if ((switches[index].header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0)
        absences.push_back({switches[index].time_ns, switches[index + 1].time_ns});
    }
    return absences;
  }

 private:
  const size_t size_ = static_cast<size_t>(getpagesize()) + (size_t{256} << 10);
  void* memory_;
};

void ComputeFor(int64_t us) {
  STINT_SCOPE("compute");
  const int64_t end_ns = ClockNs(CLOCK_MONOTONIC) + us * 1000;
  while (ClockNs(CLOCK_MONOTONIC) < end_ns) {
  }
}

// Calls of a few parts each, which compute, sleep or share a lock. Between them the thread may be
// idle, for longer or shorter than the period of its readings.
void Serve(uint32_t seed, std::mutex& shared) {
  std::mt19937 random(seed);
  const auto up_to = [&random](uint32_t most) { return static_cast<int64_t>(random() % most); };
  for (int call = 0; call < 600; ++call) {
    if (up_to(2) == 0) std::this_thread::sleep_for(std::chrono::microseconds(up_to(1000)));
    STINT_SCOPE("call");
    for (int64_t parts = 1 + up_to(6); parts > 0; --parts) {
      if (const int64_t kind = up_to(4); kind == 0) {
        STINT_SCOPE("sleep");
        std::this_thread::sleep_for(std::chrono::microseconds(up_to(2000)));
      } else if (kind == 1) {
        STINT_SCOPE("lock");
        const std::lock_guard lock(shared);
        ComputeFor(up_to(500));
      } else {
        ComputeFor(up_to(kind == 2 ? 100 : 2000));
      }
    }
  }
}

void OffCpu(benchmark::State& state) {
  constexpr int kThreads = 4;
  std::vector<double> errors;
  for ([[maybe_unused]] auto run : state) {
    std::vector<std::vector<Absence>> absences(kThreads);
    std::atomic<uint32_t> next{0};
    std::mutex shared;
    MustStart(Mode::kTrace);
    OnThreads(kThreads, [&](pthread_barrier_t& /*barrier*/) {
      const uint32_t index = next++;
      SetThreadName(std::to_string(index));
      const SwitchRecords records;
      Serve(index, shared);
      absences[index] = records.Read();
    });
    const Profile profile = Stop();
    for (const Span* call : profile.Spans("call")) {
      const std::vector<Absence>& own = absences[std::stoul(call->thread)];
      if (own.empty()) return state.SkipWithError("the kernel withholds its switch records");
      if (call->wall_ns <= 1'000'000) continue;
      int64_t kernel_ns = 0;
      for (const auto [from_ns, to_ns] : own) {
        kernel_ns += std::max<int64_t>(
            0, std::min(to_ns, call->begin_ns + call->wall_ns) - std::max(from_ns, call->begin_ns));
      }
      const int64_t error_ns =
          call->on_cpu_ns ? call->wall_ns - *call->on_cpu_ns - kernel_ns : call->wall_ns;
      errors.push_back(100 * std::abs(static_cast<double>(error_ns)) /
                       static_cast<double>(call->wall_ns));
    }
  }
  std::sort(errors.begin(), errors.end());
  state.counters["calls"] = static_cast<double>(errors.size());
  state.counters["p50_percent"] = errors[errors.size() / 2];
  state.counters["p90_percent"] = errors[errors.size() * 9 / 10];
  state.counters["p99_percent"] = errors[errors.size() * 99 / 100];
}
BENCHMARK(OffCpu)->Iterations(1);

const Targets kTargets = {
    {"Time off the CPU against the kernel's, p99 of calls over 1 ms", "OffCpu", "p99_percent",
     "% of the call", Bound::kAtMost, 2},
};

}  // namespace
}  // namespace stint::bench
