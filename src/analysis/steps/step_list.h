#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>

#include "analysis/steps/account.h"
#include "base/arithmetic.h"

namespace stint {

struct LoggedStep {
  static constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

  int64_t begin_ns = 0;
  int64_t end_ns = kNever;
  uint64_t serial = 0;  // From 1, in its process.
  bool is_finished = false;
  StepStats stats = {};
  // From the first to the last of the backward scopes on other threads.
  int64_t backward_from_ns = kNever;
  int64_t backward_to_ns = std::numeric_limits<int64_t>::min();
  // Its devices' lost time, and the work that it launched. They are emptied when room runs short.
  NsByAccount losses = {};
  NsByAccount work = {};
};

// Orders slow steps, whether the host or the device was slow.
inline int64_t WeightOfStep(const StepStats& step) { return SaturatingAdd(step.ns, step.gpu_ns); }

// A host that runs ahead does not feel that a step's work took long.
inline bool IsSlowOnDeviceAlone(const StepStats& step, const StepStats& typical) {
  return Elapsed(typical.ns, step.ns) < Elapsed(typical.gpu_ns, step.gpu_ns) / 4;
}

// PyTorch's profiler begins one more step after the last, and stops at once.
inline bool IsStub(const StepStats& step) {
  return step.mark == StepMark::kFast && step.gpu_ns == 0;
}

// One process's steps, in the order that they began.
class StepList {
 public:
  static constexpr size_t kMostWarmUpSteps = 5;

  std::deque<LoggedStep>& steps() { return steps_; }

  // Returns its serial.
  uint64_t Begin(uint64_t thread, int64_t begin_ns);
  // Null if it has been left out.
  LoggedStep* Find(uint64_t serial);
  // Leaves out the oldest step that cannot be warm-up, unless few are left. Returns whether it did.
  bool LeaveOneOut();

  size_t CountBegunBy(int64_t time_ns);
  // Only steps of different threads can be open together.
  template <typename Visitor>
  void ForEachOpenAt(int64_t time_ns, Visitor visit) {
    constexpr size_t kMostTogether = 64;
    size_t count = CountBegunBy(time_ns);
    for (size_t left = has_several_threads_ ? kMostTogether : 1; left != 0 && count != 0; --left) {
      if (LoggedStep& step = steps_[--count]; time_ns < step.end_ns) visit(step);
    }
  }

  // Marks the odd steps. Returns how many of the first are warm-up, if any may be.
  size_t Mark(bool may_warm_up);

 private:
  std::deque<LoggedStep> steps_;
  uint64_t last_serial_ = 0;
  uint64_t last_thread_ = 0;
  bool has_several_threads_ = false;
  size_t last_count_ = 0;  // Times mostly come in order.
};

}  // namespace stint
