// Clocks and gauges for the benchmarks. Absolute times drift between runs, so every cost is taken
// in turns with the floor: two back-to-back reads of the cycle counter.
#pragma once

#include <benchmark/benchmark.h>
#include <pthread.h>
#include <stint/profiler.h>

#include <cstdint>
#include <ctime>
#include <functional>
#include <string>
#include <vector>

namespace stint::bench {

int64_t ClockNs(clockid_t clock);

// The CPU time of each of `count` calls, on this thread.
template <typename Body>
__attribute__((noinline, flatten)) double NsEach(int64_t count, Body body) {
  const int64_t start = ClockNs(CLOCK_THREAD_CPUTIME_ID);
  for (int64_t i = 0; i < count; ++i) {
    body();
    asm volatile("" : : : "memory");
  }
  return static_cast<double>(ClockNs(CLOCK_THREAD_CPUTIME_ID) - start) / static_cast<double>(count);
}

double FloorNs(int64_t count);

// Runs `work` on that many threads at once, which may meet at the barrier.
void OnThreads(int count, const std::function<void(pthread_barrier_t&)>& work);

// For Apply(): a fixed amount of work, several times over, of which only the aggregates are shown.
template <int kIterations, int kRepetitions = 5>
void Repeat(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(kIterations)->Repetitions(kRepetitions)->ReportAggregatesOnly();
}

// Sets the counters ns, floor_ns, x_floor and, with LLVM, llvm_ns and x_cheaper.
void ReportCost(benchmark::State& state, double ns, double floor_ns, double llvm_ns);

// Ends the program if the recording does not start.
void MustStart(Mode mode, const std::string& output = "");
void MustStart(const Options& options);

// A path in a directory that is removed at exit. The second is on tmpfs.
std::string ScratchPath(const std::string& name);
std::string MemoryPath(const std::string& name);

void ResetPeakMemory();
// From /proc: a field such as "VmRSS" or "VmHWM", in MiB, or 0 if the process is gone.
double MemoryMib(const std::string& field, const std::string& process = "self");

struct ProcessCost {
  double cpu_ns = 0;
  double peak_mib = 0;
};

// Runs a command with its output thrown away. Ends the program if it fails.
ProcessCost RunCommand(const std::vector<std::string>& command);

}  // namespace stint::bench
