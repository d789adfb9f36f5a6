// Where a device's time went, and what each step took. A Summary holds both, and gives them as
// totals.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace stint {

// Each moment between a device's first and last work has one of these. The values are stored in
// files.
enum class DeviceUse : uint8_t {
  kWork = 0,       // It computed or copied.
  kCommunication,  // It communicated, and did not compute.
  // For the rest it was idle:
  kHost,         // The host had not yet launched the next work.
  kLaunchBound,  // A short gap before a short operation.
  kSync,         // As kHost, but the host was late only because it had waited for the device.
  kDependency,   // The next work had been launched long before it began.
  kLatency,      // The usual few microseconds from a launch to its work.
  kUnknown,      // The next work's launch is not in the recording.
};
inline constexpr size_t kDeviceUseCount = static_cast<size_t>(DeviceUse::kUnknown) + 1;

inline bool IsIdle(DeviceUse use) { return use >= DeviceUse::kHost; }

// The values are stored in files.
enum class RunPart : uint8_t {
  kSteady = 0,  // All of a recording that has no steps.
  kWarmUp,      // What came before the first step, and any slow steps at the start.
  kSlowStep,    // What one slow step took beyond a typical one. kSteady counts that time too.
};

struct DeviceStretch {
  int64_t start_ns = 0;  // Since the recording's start.
  int64_t ns = 0;
};

// The time that one use took in one place. Those of kSteady and kWarmUp add up to the device's
// busy and idle time.
struct DeviceTime {
  static constexpr size_t kMostStretches = 3;

  std::string device;  // Empty for kSlowStep.
  RunPart part = RunPart::kSteady;
  int64_t step_start_ns = 0;  // For kSlowStep, its StepStats::start_ns.
  DeviceUse use = DeviceUse::kWork;
  std::string where;     // The scope that says most, or "" for time in no scope or in many.
  std::string location;  // That scope's "train.cc:88", or "".
  std::string detail;    // Such as `inside "forward"`, or "".
  int64_t ns = 0;
  std::vector<DeviceStretch> longest;  // The longest first.
};

// The values are stored in files.
enum class StepMark : uint8_t { kUsual = 0, kWarmUp, kSlow, kFast };

// One finished step. Its device figures are means over the devices that its process used.
struct StepStats {
  int64_t idle_ns() const { return ns - busy_ns; }

  uint32_t pid = 0;      // As in ThreadInfo.
  uint64_t number = 0;   // As --step takes it.
  int64_t start_ns = 0;  // Since the recording's start.
  int64_t ns = 0;
  // The time of its thread in each part.
  int64_t loader_ns = 0;
  int64_t forward_ns = 0;
  int64_t backward_ns = 0;
  int64_t optimizer_ns = 0;
  int64_t gpu_ns = 0;   // All the work that its process launched meanwhile, on any thread.
  int64_t busy_ns = 0;  // For how much of `ns` the device worked, whoever had launched that.
  int64_t comm_exposed_ns = 0;  // The part of that with communication and no computing.
  StepMark mark = StepMark::kUsual;
  uint64_t left_out_after = 0;  // The steps after it for which there was no room.
};

// In the order that files store them.
inline constexpr std::array kStepFigures = {&StepStats::ns,           &StepStats::loader_ns,
                                            &StepStats::forward_ns,   &StepStats::backward_ns,
                                            &StepStats::optimizer_ns, &StepStats::gpu_ns,
                                            &StepStats::busy_ns,      &StepStats::comm_exposed_ns};

}  // namespace stint
