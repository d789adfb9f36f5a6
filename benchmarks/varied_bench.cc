// What varied work costs its thread and the whole process, in each mode.

#include <unistd.h>

#include <atomic>
#include <charconv>
#include <filesystem>
#include <optional>
#include <thread>

#include "measure.h"
#include "median.h"
#include "support/pretended_cores.h"
#include "targets.h"
#include "varied_work.h"

namespace stint::bench {
namespace {

constexpr int64_t kBurstScopes = 100'000;

int64_t OtherThreadsNs() {
  return ClockNs(CLOCK_PROCESS_CPUTIME_ID) - ClockNs(CLOCK_THREAD_CPUTIME_ID);
}

// Lets the collector catch up, so that nothing is dropped and this thread never has to help it. The
// process's clock counts a running thread's time only at the kernel's ticks.
void AwaitCollector() {
  for (int64_t before_ns = 0;
       OtherThreadsNs() - std::exchange(before_ns, OtherThreadsNs()) > 100'000;)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

struct Costs {
  double floor_ns;
  double thread_ns;
  double whole_ns;
  double dropped;
};

// `burst` records kBurstScopes, and gives the thread's time for each. The whole is the bursts, the
// start, the stop, and all that other threads have taken.
template <typename Burst>
Costs RecordInBursts(Mode mode, int bursts, Burst burst) {
  const std::string output = mode == Mode::kTrace ? ScratchPath("varied.stint") : "";
  const int64_t others_ns = OtherThreadsNs();
  double own_ns = NsEach(1, [&] { MustStart(mode, output); });
  std::vector<double> floors_ns;
  std::vector<double> bursts_ns;
  for (int each = 0; each < bursts; ++each) {
    floors_ns.push_back(FloorNs(kBurstScopes / 10));
    bursts_ns.push_back(burst());
    own_ns += bursts_ns.back() * kBurstScopes;
    if (mode != Mode::kRing && each % 5 == 4) AwaitCollector();
  }
  std::optional<Profile> profile;
  own_ns += NsEach(1, [&] { profile = Stop(); });
  const double whole_ns = own_ns + static_cast<double>(OtherThreadsNs() - others_ns);
  const auto dropped = static_cast<double>(mode == Mode::kTrace ? profile->dropped() : 0);
  if (!output.empty()) std::filesystem::remove(output);
  return {Median(floors_ns), Median(bursts_ns),
          whole_ns / (bursts * double{kBurstScopes} - dropped), dropped};
}

template <Work kWork>
void Varied(benchmark::State& state, Mode mode) {
  constexpr int64_t kRounds = kBurstScopes / VariedWork::kScopesInRound;
  for ([[maybe_unused]] auto run : state) {
    VariedWork work;
    const Costs costs = RecordInBursts(mode, kWork == Work::kDetached ? 30 : 150, [&work] {
      return NsEach(kRounds, [&work] { work.Round<kWork>(); }) / VariedWork::kScopesInRound;
    });
    state.counters["thread"] = costs.thread_ns / costs.floor_ns;
    state.counters["whole"] = costs.whole_ns / costs.floor_ns;
    state.counters["dropped"] = costs.dropped;
  }
}

template <Work kWork>
bool InEveryMode(const std::string& name) {
  for (const auto& [mode, suffix] :
       {std::pair(Mode::kRing, "Ring"), std::pair(Mode::kTrace, "Trace"),
        std::pair(Mode::kSummary, "Summary")}) {
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it.
    benchmark::RegisterBenchmark(("Varied" + name + suffix).c_str(), Varied<kWork>, mode)
        ->Apply(Repeat<1>);
  }
  return true;
}
[[maybe_unused]] const bool kAreRegistered =
    InEveryMode<Work::kNested>("Nested") && InEveryMode<Work::kNumber>("Number") &&
    InEveryMode<Work::kNumberAndText>("Text") && InEveryMode<Work::kLongName>("LongName") &&
    InEveryMode<Work::kInstant>("Instant") && InEveryMode<Work::kDetached>("Detached");

double DistinctNamesNs(Mode mode) {
  std::array<char, 32> name = {"request number "};
  uint64_t number = 0;
  const auto record = [&] {
    const char* const end = std::to_chars(&name[15], &name.back(), ++number).ptr;
    const RecordEvent scope(std::string_view(name.data(), static_cast<size_t>(end - name.data())));
  };
  return RecordInBursts(mode, 100, [&] { return NsEach(kBurstScopes, record); }).whole_ns;
}

void DistinctNames(benchmark::State& state) {
  for ([[maybe_unused]] auto run : state) {
    const double ring_ns = DistinctNamesNs(Mode::kRing);
    state.counters["trace"] = DistinctNamesNs(Mode::kTrace) / ring_ns;
    state.counters["summary"] = DistinctNamesNs(Mode::kSummary) / ring_ns;
  }
}
BENCHMARK(DistinctNames)->Apply(Repeat<1, 3>);

// Eight threads fill the log while the collector is held up. This is the CPU time, for each scope,
// of the one thread that then reads it in order, if the machine had this many cores.
double BacklogNs(int cores) {
  static std::atomic<bool> holds_collector{false};
  static std::atomic<bool> is_held{false};
  static thread_local bool is_recorder = false;
  static std::atomic<clockid_t> collector_clock{};
  Options options;
  options.mode = Mode::kTrace;
  options.output = ScratchPath("backlog.stint");
  options.memory_mb = 256;
  options.clock = [] {
    if (clockid_t own{};
        !is_recorder && holds_collector && pthread_getcpuclockid(pthread_self(), &own) == 0)
      collector_clock = own;
    for (; !is_recorder && holds_collector; usleep(1000)) is_held = true;
    return ClockNs(CLOCK_MONOTONIC);
  };
  is_recorder = true;
  is_held = false;
  test::PretendCores(cores);
  MustStart(options);
  for (holds_collector = true; !is_held;) usleep(1000);
  constexpr int kThreads = 8;
  constexpr int64_t kRounds = 500'000;
  OnThreads(kThreads, [](pthread_barrier_t& barrier) {
    is_recorder = true;
    VariedWork work;
    pthread_barrier_wait(&barrier);
    NsEach(kRounds, [&work] { work.Round<Work::kNested>(); });
  });
  const int64_t before_ns = ClockNs(collector_clock);
  holds_collector = false;
  for (int64_t seen_ns = 0; seen_ns == 0 || ClockNs(collector_clock) - seen_ns > 1'000'000;
       usleep(50'000))
    seen_ns = ClockNs(collector_clock);
  const auto ns = static_cast<double>(ClockNs(collector_clock) - before_ns);
  Stop();
  test::PretendCores(0);
  std::filesystem::remove(*options.output);
  return ns / (kThreads * kRounds * VariedWork::kScopesInRound);
}

void SharedBacklog(benchmark::State& state) {
  for ([[maybe_unused]] auto run : state) {
    const double floor_ns = FloorNs(1'000'000);
    state.counters["alone"] = BacklogNs(1) / floor_ns;
    state.counters["helped"] = BacklogNs(3) / floor_ns;
  }
}
BENCHMARK(SharedBacklog)->Apply(Repeat<1, 3>);

constexpr Bound kMost = Bound::kAtMost;
const Targets kTargets = {
    {"Varied scopes, their thread: ring", "VariedNestedRing", "thread", kFloors, kMost, 1.03},
    {"  trace", "VariedNestedTrace", "thread", kFloors, kMost, 1.03},
    {"  summary", "VariedNestedSummary", "thread", kFloors, kMost, 1.03},
    {"  whole process, trace", "VariedNestedTrace", "whole", kFloors, kMost, 1.5},
    {"  whole process, summary", "VariedNestedSummary", "whole", kFloors, kMost, 1.4},
    {"With a number, their thread: ring", "VariedNumberRing", "thread", kFloors, kMost, 1.10},
    {"  trace", "VariedNumberTrace", "thread", kFloors, kMost, 1.10},
    {"  summary", "VariedNumberSummary", "thread", kFloors, kMost, 1.10},
    {"  whole process, trace", "VariedNumberTrace", "whole", kFloors, kMost, 2.5},
    {"  whole process, summary", "VariedNumberSummary", "whole", kFloors, kMost, 2.0},
    {"With that and a text, their thread: ring", "VariedTextRing", "thread", kFloors, kMost, 1.35},
    {"  trace", "VariedTextTrace", "thread", kFloors, kMost, 1.35},
    {"  summary", "VariedTextSummary", "thread", kFloors, kMost, 1.35},
    {"  whole process, trace", "VariedTextTrace", "whole", kFloors, kMost, 3.5},
    {"    dropped", "VariedTextTrace", "dropped", "scopes", kMost, 0},
    {"  whole process, summary", "VariedTextSummary", "whole", kFloors, kMost, 2.5},
    {"100-byte run-time names: ring", "VariedLongNameRing", "thread", kFloors, kMost, 1.5},
    {"  trace", "VariedLongNameTrace", "thread", kFloors, kMost, 1.5},
    {"  summary", "VariedLongNameSummary", "thread", kFloors, kMost, 1.5},
    {"Instants: ring", "VariedInstantRing", "thread", kFloors, kMost, 0.7},
    {"  trace", "VariedInstantTrace", "thread", kFloors, kMost, 0.7},
    {"  summary", "VariedInstantSummary", "thread", kFloors, kMost, 0.7},
    {"Detached scopes: ring", "VariedDetachedRing", "thread", kFloors, kMost, 1.3},
    {"  trace", "VariedDetachedTrace", "thread", kFloors, kMost, 1.3},
    {"  summary", "VariedDetachedSummary", "thread", kFloors, kMost, 1.3},
    {"Ten million names, whole process: trace", "DistinctNames", "trace", "x ring", kMost, 3},
    {"  summary", "DistinctNames", "summary", "x ring", kMost, 3},
    {"Eight threads' backlog, the first collector", "SharedBacklog", "alone", kFloors, Bound::kNone,
     0},
    {"  with a second", "SharedBacklog", "helped", kFloors, Bound::kNone, 0},
};

}  // namespace
}  // namespace stint::bench
