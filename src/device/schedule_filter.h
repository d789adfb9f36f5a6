#pragma once

#include <cstddef>
#include <cstdint>

#include "base/recent_by_id.h"
#include "record/write/device_lane.h"
#include "record/write/selection.h"

namespace stint {

// Lets through only the device work that was launched in a schedule's recorded steps. An operation
// may run after its step has ended, so it goes the way of its call, and waits if that has yet to
// come. The batch's lock guards it.
class ScheduleFilter {
 public:
  void Add(const chunk::Call& call, const StepWindows& windows, DeviceLane::Batch& batch) noexcept;
  void Add(chunk::Op& op, const StepWindows& windows, DeviceLane::Batch& batch) noexcept;
  // Judges by their own times those that were waiting at the last call too, or else all of them.
  void Release(bool is_last, const StepWindows& windows, DeviceLane::Batch& batch) noexcept;

 private:
  struct Waiting {
    chunk::Op op;
    bool is_judged;
  };

  void ReleaseOldest(const StepWindows& windows, DeviceLane::Batch& batch);

  RecentById<bool> is_kept_{size_t{1} << 20};  // By correlation, like the next.
  RecentById<Waiting> waiting_{size_t{2} << 20};
  size_t stale_ = 0;  // How many of the oldest were waiting at the last release.
};

}  // namespace stint
