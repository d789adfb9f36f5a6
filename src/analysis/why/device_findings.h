#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "analysis/summary/summary.h"
#include "analysis/why/finding.h"
#include "base/arithmetic.h"

namespace stint {

// What one device did, in the steady state or in warm-up.
struct DeviceOutline {
  int64_t lost_ns() const {
    return SaturatingAdd(SaturatingAdd(idle_ns, communication_ns), copying_ns);
  }
  // Whether too little was lost to look for causes.
  bool is_busy() const { return lost_ns() <= ns / 20; }

  std::string device;
  int64_t ns = 0;
  int64_t idle_ns = 0;
  int64_t communication_ns = 0;  // That no computing hid.
  int64_t copying_ns = 0;        // With nothing else running.
};

// The device that lost most comes first. A summary from an older Stint has none.
std::vector<DeviceOutline> OutlineDevices(const Summary& summary, RunPart part);

// Why the device did not compute in the steady state or, if it did, with what. Examples are given
// as of this recording.
Explanation ExplainDevice(const Summary& summary, const DeviceOutline& outline, size_t recording);

// What the few slowest of the slow steps took beyond a typical one, the slowest first.
std::vector<Explanation> ExplainSlowSteps(const Summary& summary, size_t recording);

// A sentence on the warm-up that ExplainDevice() leaves out, or "" if that cost little.
std::string DescribeWarmUp(const Summary& summary, const DeviceOutline& steady);

// The steps after warm-up. Each figure is the median of those that are listed, on its own.
struct SteadySteps {
  uint64_t count = 0;
  StepStats typical;
};
SteadySteps SteadyStepsOf(const Summary& summary);

// A sentence on the two paces if the host launches steps faster than the device runs them, or "".
std::string DescribeHostsLead(const Summary& summary, const DeviceOutline& steady);

}  // namespace stint
