// What tracing costs on a real GPU. Each way of launching runs in a process of its own, since CUPTI
// leaves its mark on one, and the ways take turns.
//
// The status is 3 if a target is missed, and 77 if there is no GPU. pytorch_peer.py compares the
// cost with that of PyTorch's profiler.

#include <cupti.h>
#include <fmt/core.h>
#include <stint/device_event.h>
#include <stint/profiler.h>
#include <stint/record_event.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "gpu/kernels.h"
#include "median.h"

namespace stint::test {
namespace {

using stint::bench::Median;

// The mean of 100,000, in batches too short to fill the driver's queue.
double LaunchNs() {
  constexpr int kBatches = 200;
  constexpr int kLaunches = 500;
  std::chrono::duration<double, std::nano> total{};
  for (int batch = -kBatches / 10; batch < kBatches; ++batch) {
    STINT_SCOPE("batch");
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kLaunches; ++i) LaunchEmpty(nullptr);
    if (batch >= 0) total += std::chrono::steady_clock::now() - start;
    Check(cudaDeviceSynchronize());
  }
  return total.count() / (kBatches * kLaunches);
}

// The same kinds of record as Stint's, into buffers that nobody reads.
void StartBareCupti() {
  constexpr size_t kBytes = 1 << 20;
  const auto request = [](uint8_t** data, size_t* size, size_t* max_records) {
    *data = static_cast<uint8_t*>(std::malloc(*size = kBytes));
    *max_records = 0;
  };
  const auto complete = [](CUcontext /*context*/, uint32_t /*stream*/, uint8_t* data,
                           size_t /*size*/, size_t /*used*/) { std::free(data); };
  bool is_good = cuptiActivityRegisterCallbacks(request, complete) == CUPTI_SUCCESS;
  for (const auto kind : {CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER,
                          CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                          CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_SYNCHRONIZATION}) {
    is_good = is_good && cuptiActivityEnable(kind) == CUPTI_SUCCESS;
  }
  if (!is_good) throw std::runtime_error("bare CUPTI did not start");
}

void StartTracing(Mode mode) {
  Options options;
  options.mode = mode;
  options.gpu = true;
  if (const Status status = Start(options); !status.ok())
    throw std::runtime_error(status.message());
}

double TracedLaunchNs() {
  StartTracing(Mode::kSummary);
  const double ns = LaunchNs();
  const Profile profile = Stop();
  if (profile.incomplete() || profile.Scope("batch").gpu_ns == 0)
    throw std::runtime_error(profile.Report());
  return ns;
}

// A longer kernel goes first, so that the events do not time the host's launching.
double DurationOverEvents() {
  const DeviceContext context{{kCuda, 0}};
  DeviceEvent start(context.place, kEventTiming);
  DeviceEvent end(context.place, kEventTiming);
  std::vector<double> ratios;
  StartTracing(Mode::kTrace);
  for (int i = 0; i < 21; ++i) {
    LaunchSpin(2'000'000, nullptr);
    start.Record(context);
    LaunchSpin(1'000'000, nullptr);
    end.Record(context);
    end.Finish();
    ratios.push_back(1 / static_cast<double>(end.ElapsedNs(start)));
  }
  const Profile profile = Stop();
  std::vector<int64_t> durations;
  for (const DeviceSpan& span : profile.DeviceSpans()) {
    if (span.kind == DeviceOpKind::kKernel) durations.push_back(span.end_ns - span.begin_ns);
  }
  for (size_t i = 0; i < ratios.size(); ++i)
    ratios[i] *= static_cast<double>(durations.at(2 * i + 1));
  return Median(ratios);
}

double Measure(const std::string& way) {
  Check(cudaFree(nullptr));
  if (way == "duration") return DurationOverEvents();
  if (way == "traced") return TracedLaunchNs();
  if (way == "bare") StartBareCupti();
  if (way == "finalised") setenv("STINT_CUPTI_FINALIZE", "1", 1);  // NOLINT(concurrency-mt-unsafe)
  if (way == "after" || way == "finalised") TracedLaunchNs();
  return LaunchNs();
}

double InNewProcess(const std::string& way) {
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  FILE* const output = popen(fmt::format("'{}' --way {}", self, way).c_str(), "r");
  double value = 0;
  const bool has_value = output != nullptr && std::fscanf(output, "%lf", &value) == 1;
  if (output == nullptr || pclose(output) != 0 || !has_value)
    throw std::runtime_error(way + " failed");
  return value;
}

bool Print(const char* measure, double value, const char* target, bool is_met) {
  fmt::print("{:<48}{:>8.3f}  {:<14}{}\n", measure, value, target, is_met ? "met" : "MISSED");
  return is_met;
}

// The median nanoseconds of a launch, in each way.
std::map<std::string, double> TakeTurns(const std::vector<std::string>& ways) {
  std::map<std::string, std::vector<double>> samples;
  for (int round = 0; round < 5; ++round) {
    for (const std::string& way : ways) samples[way].push_back(InNewProcess(way));
  }
  std::map<std::string, double> ns;
  for (const std::string& way : ways) {
    ns[way] = Median(samples[way]);
    fmt::print("A launch, {}: {:.0f} ns\n", way, ns[way]);
  }
  return ns;
}

bool MeetsTargets() {
  const double duration = InNewProcess("duration");
  bool is_met = Print("A 1 ms kernel, over its time by CUDA events", duration, "0.98 to 1.02",
                      std::abs(duration - 1) <= 0.02);
  std::map<std::string, double> ns = TakeTurns({"never", "bare", "traced", "after"});
  const double over_bare = (ns["traced"] - ns["never"]) / (ns["bare"] - ns["never"]);
  is_met &=
      Print("Time added to a launch, over bare CUPTI's", over_bare, "<= 1.1", over_bare <= 1.1);
  const double after = ns["after"] / ns["never"];
  is_met &=
      Print("A launch after the stop, over one never traced", after, "<= 1.02", after <= 1.02);
  // Last, because it may crash or hang.
  ns = TakeTurns({"never", "finalised"});
  const double finalised = ns["finalised"] / ns["never"];
  is_met &= Print("The same with STINT_CUPTI_FINALIZE=1", finalised, "<= 1.02", finalised <= 1.02);
  return is_met;
}

}  // namespace
}  // namespace stint::test

int main(int argc, char** argv) {            // NOLINT(bugprone-exception-escape)
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // A run that is cut short keeps what it has measured.
  try {
    if (!stint::test::HasGpu()) {
      fmt::print("The GPU benchmarks are skipped: there is no GPU.\n");
      return 77;
    }
    if (argc != 3) return stint::test::MeetsTargets() ? 0 : 3;
    fmt::print("{}\n", stint::test::Measure(argv[2]));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpu_bench: {}\n", error.what());
    return 1;
  }
}
