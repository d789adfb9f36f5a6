// What leaving Stint on costs the example server.

#include <fcntl.h>
#include <stint/record_event.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <list>
#include <stdexcept>
#include <thread>

#include "measure.h"
#include "median.h"
#include "server/service.h"
#include "targets.h"

namespace stint::bench {
namespace {

constexpr double kScopesInRequest = 4;
constexpr double kWorkInScopeNs = 5000;

// At its fastest, so that a busy machine cannot make the scopes rarer.
int64_t RoundsForOneScope() {
  constexpr int64_t kTrialRounds = 100'000;
  Service service({kTrialRounds});
  double least_ns = 1e18;
  for (int trial = 0; trial < 50; ++trial) {
    least_ns =
        std::min(least_ns, NsEach(1, [&service] { benchmark::DoNotOptimize(service.Handle(1)); }));
  }
  return static_cast<int64_t>(kTrialRounds * kScopesInRequest * kWorkInScopeNs / least_ns);
}

// A server that runs only during its turns. Its two workers leave the collector no free core.
class ServerProcess {
 public:
  ServerProcess(const char* program, const char* flag, const char* second_flag, int64_t rounds) {
    const std::string rounds_flag = "--rounds=" + std::to_string(rounds);
    const std::string workers_flag =
        "--workers=" + std::to_string(std::thread::hardware_concurrency());
    std::array<int, 2> in{};
    std::array<int, 2> out{};
    const bool has_pipes = pipe2(in.data(), O_CLOEXEC) == 0 && pipe2(out.data(), O_CLOEXEC) == 0;
    pid_ = has_pipes ? fork() : -1;
    if (pid_ < 0) throw std::runtime_error("cannot start a server");
    if (pid_ == 0) {
      dup2(in[0], STDIN_FILENO);
      dup2(out[1], STDOUT_FILENO);
      execl(program, program, "--rate=0", "--upload_every=0", "--reload_ms=0", rounds_flag.c_str(),
            workers_flag.c_str(), flag, second_flag, nullptr);
      _exit(1);
    }
    close(in[0]);
    close(out[1]);
    in_ = fdopen(in[1], "w");
    out_ = fdopen(out[0], "r");
    Ask();
    kill(pid_, SIGSTOP);
  }
  ~ServerProcess() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
    std::fclose(in_);
    std::fclose(out_);
  }
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;

  // Returns its requests a second. The collector's timers run out between turns, so it has more to
  // do than it would otherwise.
  double TakeTurn() {
    const int64_t start_ns = ClockNs(CLOCK_MONOTONIC);
    kill(pid_, SIGCONT);
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    const double requests = Ask();
    kill(pid_, SIGSTOP);
    waitpid(pid_, nullptr, WUNTRACED);
    return (requests - std::exchange(requests_, requests)) * 1e9 /
           static_cast<double>(ClockNs(CLOCK_MONOTONIC) - start_ns);
  }

 private:
  double Ask() {
    std::array<char, 128> line{};
    if (std::fputs("\n", in_) < 0 || std::fflush(in_) != 0 ||
        std::fgets(line.data(), line.size(), out_) == nullptr) {
      throw std::runtime_error("a server has gone");
    }
    return std::stod(line.data());
  }

  pid_t pid_ = 0;
  FILE* in_;
  FILE* out_;
  double requests_ = 0;
};

void ServerThroughput(benchmark::State& state) {
  const int64_t rounds = RoundsForOneScope();
  ServerProcess bare(STINT_BARE_SERVER, nullptr, nullptr, rounds);
  std::list<std::pair<const char*, ServerProcess>> others;
  const auto add = [&](const char* counter, const char* program, const char* flag,
                       const char* second_flag = nullptr) {
    others.emplace_back(std::piecewise_construct, std::tuple(counter),
                        std::tuple(program, flag, second_flag, rounds));
  };
  add("ring", STINT_SERVER, "--stint_mode=ring");
  add("summary", STINT_SERVER, "--stint_mode=summary");
  add("sampled", STINT_SERVER, "--stint_mode=ring", "--stint_sample_hz=100");
  add("stateless", STINT_SERVER, "--stint_mode=ring", "--stint_thread_states=false");
  add("noise", STINT_BARE_SERVER, nullptr);
  std::map<std::string, std::vector<double>> losses;
  for ([[maybe_unused]] auto round : state) {
    const double bare_rate = bare.TakeTurn();
    for (auto& [counter, server] : others)
      losses[counter].push_back(100 * (1 - server.TakeTurn() / bare_rate));
    others.splice(others.end(), others, others.begin());
  }
  for (const auto& [counter, percents] : losses) state.counters[counter] = Median(percents);
}
BENCHMARK(ServerThroughput)->Iterations(60);

// One worker, so that the dump has a core. A trigger makes each dump, and the worker's requests are
// timed from then until the file is whole, and for as long again afterwards.
void LatencyInDump(benchmark::State& state) {
  Service service({RoundsForOneScope()});
  Options options;
  options.trigger = "planted:0ns";
  options.dump_output = ScratchPath("ring.stint");
  options.dump_files = 1;
  options.dump_interval = "0s";
  MustStart(options);
  Service quick({1});
  for (int64_t request = 0; request < 1'500'000; ++request)
    benchmark::DoNotOptimize(quick.Handle(request + 1));

  std::array<std::vector<float>, 2> latencies;
  for (std::vector<float>& each : latencies) each.resize(size_t{1} << 22);
  std::array<size_t, 2> counts{};
  std::atomic<int> phase{0};
  std::thread worker([&] {
    for (int now = phase; now >= 0; now = phase) {
      const int64_t start_ns = ClockNs(CLOCK_MONOTONIC);
      benchmark::DoNotOptimize(service.Handle(1));
      const auto own = static_cast<size_t>(now);
      if (counts[own] < latencies[own].size())
        latencies[own][counts[own]++] = static_cast<float>(ClockNs(CLOCK_MONOTONIC) - start_ns);
    }
  });
  const auto nap = [] { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
  static int dumps = 0;  // The files' numbers go on from one repetition to the next.
  int64_t dumping_ns = 0;
  for ([[maybe_unused]] auto turn : state) {
    const std::string number = std::to_string(1'000'000 + ++dumps).substr(1);
    const std::string path = ScratchPath("ring.dump-" + number + ".stint");
    const int64_t start_ns = ClockNs(CLOCK_MONOTONIC);
    phase = 1;
    {
      STINT_SCOPE("planted");
      nap();
    }
    while (!std::filesystem::exists(path)) nap();
    nap();  // It removes the dump before, and gives its memory back.
    phase = 0;
    const int64_t end_ns = ClockNs(CLOCK_MONOTONIC);
    dumping_ns += end_ns - start_ns;
    while (std::filesystem::exists(path) && ClockNs(CLOCK_MONOTONIC) < 2 * end_ns - start_ns) nap();
  }
  phase = -1;
  worker.join();
  if (Stop().dropped() == 0) return state.SkipWithError("the ring was not full");

  const auto tail_ns = [&](size_t own) {
    const auto first = latencies[own].begin();
    const auto tail = first + static_cast<ptrdiff_t>(counts[own] / 1000 * 999);
    std::nth_element(first, tail, first + static_cast<ptrdiff_t>(counts[own]));
    return static_cast<double>(*tail);
  };
  state.counters["p999_us"] = tail_ns(0) / 1000;
  state.counters["x_quiet"] = tail_ns(1) / tail_ns(0);
  state.counters["dump_ms"] =
      static_cast<double>(dumping_ns) / static_cast<double>(state.iterations()) / 1e6;
}
BENCHMARK(LatencyInDump)->Iterations(20)->Repetitions(5)->ReportAggregatesOnly();

const Targets kTargets = {
    {"Server's throughput lost, ring", "ServerThroughput", "ring", "%", Bound::kAtMost, 1.5},
    {"  summary", "ServerThroughput", "summary", "%", Bound::kAtMost, 1.5},
    {"  ring, with 100 samples a second", "ServerThroughput", "sampled", "%", Bound::kAtMost, 3},
    {"  ring, without thread states", "ServerThroughput", "stateless", "%", Bound::kNone, 0},
    {"  a second server without Stint", "ServerThroughput", "noise", "%", Bound::kNone, 0},
    {"Its p99.9 while a full ring is dumped", "LatencyInDump", "x_quiet", "x no dump",
     Bound::kAtMost, 1.10},
    {"  with no dump", "LatencyInDump", "p999_us", "us", Bound::kNone, 0},
    {"  a dump takes", "LatencyInDump", "dump_ms", "ms", Bound::kNone, 0},
};

}  // namespace
}  // namespace stint::bench
