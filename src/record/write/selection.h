// Decides which scopes are recorded now, and sets detail::switches to match. Thread-safe.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include "base/clock.h"
#include "base/text/type_names.h"
#include "stint/detail/hot_path.h"

namespace stint {

// Counted in scopes of type ProfileStep, as they begin.
struct Schedule {
  bool is_set() const { return skip != 0 || record != 0; }
  bool operator==(const Schedule& other) const {
    return skip == other.skip && record == other.record && repeats == other.repeats;
  }

  uint64_t skip = 0;
  uint64_t record = 0;  // 0 for all the rest.
  bool repeats = false;
};

struct Selection {
  int level = detail::kNothingRecorded;
  TypeSet types = 0;
  bool op_info = false;
  bool memory_events = false;
  bool observed = false;
  Schedule schedule;
  ClockFunction clock = &MonotonicNs;  // The recording's, in nanoseconds.
};

// Steps are counted anew if the schedule is another. It does not allocate.
void Select(const Selection& selection);
// It is held for moments, and across a fork.
std::mutex& SelectionMutex();
void RestartScheduleInChild();

// Relaxed, like the inline check that it completes.
inline bool IsSelected(TracerEventType type, int level) {
  return level <= detail::switches.recorded_level.load(std::memory_order_relaxed) &&
         (detail::switches.recorded_types.load(std::memory_order_relaxed) >>
              static_cast<int>(type) &
          1) != 0;
}

// When a schedule has let scopes through, in the latest recording.
class StepWindows {
 public:
  // Relaxed, and far cheaper than a copy.
  static bool HaveEverClosed();
  static StepWindows Copy();

  void Note(bool is_open, int64_t time_ns);
  // A time before all that it remembers counts as open.
  bool WasOpenAt(int64_t time_ns) const;

 private:
  // Closings and openings in turn.
  std::array<int64_t, 256> latest_ns_{};
  uint64_t count_ = 0;
};

// The bits of a step's token that say which schedule counted it.
inline constexpr uint64_t kStepMarks = uint64_t{7} << 58;

struct CountedStep {
  bool is_skipped = false;
  uint64_t mark = 0;  // If not 0, pass it to EndStep().
};
CountedStep BeginStep() noexcept;
void EndStep(uint64_t mark) noexcept;
uint64_t StepsSoFar() noexcept;  // How often this process has called BeginStep().

}  // namespace stint
