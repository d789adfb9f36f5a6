#include "measure.h"

#include <fcntl.h>
#include <spawn.h>
#include <stint/detail/cycle_counter.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

namespace stint::bench {
namespace {

[[noreturn]] void Die(const std::string& why) {
  std::cerr << "stint_bench: " << why << '\n';
  std::exit(1);  // NOLINT(concurrency-mt-unsafe)
}

double ToNs(timeval time) {
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_usec) * 1e3;
}

struct ScratchDirectory {
  explicit ScratchDirectory(const std::filesystem::path& parent)
      : path(parent / ("stint-bench-" + std::to_string(getpid()))) {
    std::filesystem::create_directory(path);
  }
  ~ScratchDirectory() {
    std::error_code error;
    std::filesystem::remove_all(path, error);
  }

  std::filesystem::path path;
};

}  // namespace

int64_t ClockNs(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

double FloorNs(int64_t count) {
  return NsEach(count, [] {
    const uint64_t begin = detail::ReadCycleCounter();
    const uint64_t end = detail::ReadCycleCounter();
    asm volatile("" : : "r"(begin), "r"(end));
  });
}

void OnThreads(int count, const std::function<void(pthread_barrier_t&)>& work) {
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, static_cast<unsigned>(count));
  std::vector<std::thread> threads;
  threads.reserve(static_cast<size_t>(count));
  for (int i = 0; i < count; ++i) threads.emplace_back([&] { work(barrier); });
  for (std::thread& thread : threads) thread.join();
  pthread_barrier_destroy(&barrier);
}

void ReportCost(benchmark::State& state, double ns, double floor_ns, double llvm_ns) {
  const auto set = [&state](const char* name, double value) {
    state.counters[name] = benchmark::Counter(value, benchmark::Counter::kAvgThreads);
  };
  set("ns", ns);
  set("floor_ns", floor_ns);
  set("x_floor", ns / floor_ns);
  if (llvm_ns == 0) return;
  set("llvm_ns", llvm_ns);
  set("x_cheaper", llvm_ns / ns);
}

void MustStart(Mode mode, const std::string& output) {
  Options options;
  options.mode = mode;
  options.output = output;
  options.level = 1;
  options.memory_mb = 64;
  MustStart(options);
}

void MustStart(const Options& options) {
  if (const Status status = Start(options); !status.ok()) Die(status.message());
}

std::string ScratchPath(const std::string& name) {
  static const ScratchDirectory kDirectory(std::filesystem::temp_directory_path());
  return kDirectory.path / name;
}

std::string MemoryPath(const std::string& name) {
  static const ScratchDirectory kDirectory("/dev/shm");
  return kDirectory.path / name;
}

void ResetPeakMemory() { std::ofstream("/proc/self/clear_refs") << "5"; }

double MemoryMib(const std::string& field, const std::string& process) {
  std::ifstream status("/proc/" + process + "/status");
  double kib = 0;
  for (std::string word; status >> word;) {
    if (word == field + ":") status >> kib;
  }
  return kib / 1024;
}

ProcessCost RunCommand(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) Die("cannot run " + command[0]);

  // The peak is polled, since the one in rusage starts from this process's size.
  ProcessCost cost;
  int status = 0;
  rusage usage{};
  while (wait4(child, &status, WNOHANG, &usage) == 0) {
    cost.peak_mib = std::max(cost.peak_mib, MemoryMib("VmHWM", std::to_string(child)));
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  if (status != 0) Die(command[0] + " failed");
  cost.cpu_ns = ToNs(usage.ru_utime) + ToNs(usage.ru_stime);
  return cost;
}

}  // namespace stint::bench
