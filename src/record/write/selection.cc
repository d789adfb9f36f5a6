#include "record/write/selection.h"

#include <algorithm>
#include <limits>

#include "record/pool/recorder.h"
#include "record/write/thread_state.h"
#include "stint/detail/host_hooks.h"

namespace stint {
namespace {

// All of it is guarded by the mutex.
struct Gate {
  Selection selection;
  uint64_t generation = 1;  // From 1 to 7, round and round.
  uint64_t steps_begun = 0;
  uint64_t open_steps = 0;    // Of those that are recorded.
  bool expects_more = false;  // The latest step was recorded, and the next will be.

  bool is_open() const { return !selection.schedule.is_set() || open_steps != 0 || expects_more; }
};

Gate gate;
StepWindows step_windows;
uint64_t recordings_begun = 0;
detail::SwitchWatcher switch_watcher = nullptr;
std::mutex gate_mutex;
std::atomic<bool> has_gate_closed{false};
std::atomic<bool> is_counting_steps{false};  // Relaxed: it only spares the lock.
std::atomic<uint64_t> steps_so_far{0};       // Relaxed: it publishes nothing.

void RestartSchedule() { gate = {gate.selection, gate.generation % 7 + 1}; }

void SetInlineLevels(int level, TypeSet types, bool counts_steps) {
  detail::Switches& switches = detail::switches;
  for (uint8_t index = 0; index < detail::Switches::kTypes; ++index) {
    const TracerEventType type = Site::FromKind({}, index, 0).type;
    int own = (types >> static_cast<int>(type) & 1) != 0 ? level : detail::kNothingRecorded;
    if (counts_steps && type == TracerEventType::ProfileStep) own = std::numeric_limits<int>::max();
    switches.of_type[index].level.store(own);
  }
  switches.level.store(counts_steps ? std::max(level, 0) : level);  // STINT_SCOPE asks for level 0.
}

void TellWatcher() {
  if (switch_watcher == nullptr) return;
  const InsideStint inside;  // The watcher may allocate, and the host's allocator record.
  switch_watcher(gate.selection.level == detail::kNothingRecorded ? 0 : recordings_begun);
}

// Threads act on these whenever they see them. All levels pass only while every lane is closed to
// the inline code, which knows of no level.
void Publish() {
  detail::Switches& switches = detail::switches;
  const Selection& selection = gate.selection;
  const int level = gate.is_open() ? selection.level : detail::kNothingRecorded;
  is_counting_steps.store(selection.schedule.is_set(), std::memory_order_relaxed);
  if (selection.level != detail::kNothingRecorded && (has_gate_closed || !gate.is_open())) {
    step_windows.Note(gate.is_open(), selection.clock());
    has_gate_closed = true;
  }
  // The inline switches change one by one. Meanwhile only the library decides, or a scope could be
  // left out while its children are recorded.
  Recorder* const recorder = Recorder::RefOpen();
  if (recorder != nullptr) {
    recorder->workspace().switches_are_changing.store(true);
    recorder->InterruptLanes();
  }
  switches.recorded_types.store(selection.types);
  switches.recorded_level.store(level);
  switches.observed.store(selection.observed);
  selection.observed ? SetInlineLevels(std::numeric_limits<int>::max(), kAllTypes, false)
                     : SetInlineLevels(level, selection.types, selection.schedule.is_set());
  if (recorder != nullptr) {
    recorder->workspace().switches_are_changing.store(false);
    recorder->Unref();
  }
  switches.op_info.store(selection.op_info && gate.is_open());
  switches.memory_events.store(selection.memory_events && gate.is_open());
  TellWatcher();
}

}  // namespace

void Select(const Selection& selection) {
  const std::lock_guard lock(gate_mutex);
  if (!(gate.selection.schedule == selection.schedule)) RestartSchedule();
  if (gate.selection.level == detail::kNothingRecorded &&
      selection.level != detail::kNothingRecorded) {
    step_windows = {};
    has_gate_closed = false;
    ++recordings_begun;
  }
  gate.selection = selection;
  Publish();
}

void detail::WatchSwitches(SwitchWatcher watcher) noexcept {
  const std::lock_guard lock(gate_mutex);
  switch_watcher = watcher;
  TellWatcher();
}

std::mutex& SelectionMutex() { return gate_mutex; }

void RestartScheduleInChild() {
  RestartSchedule();
  ++recordings_begun;
}

bool StepWindows::HaveEverClosed() { return has_gate_closed.load(std::memory_order_relaxed); }

StepWindows StepWindows::Copy() {
  const std::lock_guard lock(gate_mutex);
  return step_windows;
}

void StepWindows::Note(bool is_open, int64_t time_ns) {
  if (is_open != (count_ % 2 == 0)) latest_ns_[count_++ % latest_ns_.size()] = time_ns;
}

bool StepWindows::WasOpenAt(int64_t time_ns) const {
  for (uint64_t count = count_; count != 0 && count_ - count < latest_ns_.size(); --count) {
    if (latest_ns_[(count - 1) % latest_ns_.size()] <= time_ns) return count % 2 == 0;
  }
  return true;
}

uint64_t StepsSoFar() noexcept { return steps_so_far.load(std::memory_order_relaxed); }

CountedStep BeginStep() noexcept {
  steps_so_far.fetch_add(1, std::memory_order_relaxed);
  if (!is_counting_steps.load(std::memory_order_relaxed)) return {};
  const std::lock_guard lock(gate_mutex);
  const Schedule& schedule = gate.selection.schedule;
  if (!schedule.is_set()) return {};
  const uint64_t end =
      schedule.record == 0 ? std::numeric_limits<uint64_t>::max() : schedule.skip + schedule.record;
  const uint64_t step = schedule.repeats ? gate.steps_begun % end : gate.steps_begun;
  ++gate.steps_begun;
  if (step < schedule.skip || step >= end) return {true, 0};

  const bool was_open = gate.is_open();
  ++gate.open_steps;
  gate.expects_more = step + 1 < end;
  if (!was_open) Publish();
  return {false, gate.generation << __builtin_ctzll(kStepMarks)};
}

void EndStep(uint64_t mark) noexcept {
  const std::lock_guard lock(gate_mutex);
  if (mark >> __builtin_ctzll(kStepMarks) != gate.generation || gate.open_steps == 0) return;
  --gate.open_steps;
  if (!gate.is_open()) Publish();
}

}  // namespace stint
