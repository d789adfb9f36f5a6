#include "integrations/torch/steps.h"

#include <stint/record_event.h>

#include <atomic>

#include "integrations/torch/labels.h"
#include "record/write/selection.h"

namespace stint::libtorch {
namespace {

// All are relaxed: a stale value at worst moves the border of one step.
std::atomic<uint64_t> running_recording{0};
std::atomic<uint64_t> inferred_steps{0};
std::atomic<bool> has_run_backward{false};

struct Loop {
  bool is_expected = false;
  int optimiser_depth = 0;  // One optimiser may call another.
  int64_t steps = 0;
  bool has_optimised = false;  // Since the latest step began.
  int64_t optimisers = 0;
  int64_t awaited_optimisers = 0;  // Those that may yet step for the latest batch.

  // These are of one recording.
  uint64_t recording = 0;
  bool is_open = false;
  detail::ScopeHandle scope;
  uint64_t newest_token = 0;  // Just after the step began.
  bool ends_with_optimiser = false;
};
thread_local Loop own_loop;

Loop& OwnLoop() {
  Loop& loop = own_loop;
  const uint64_t recording = running_recording.load(std::memory_order_relaxed);
  if (std::exchange(loop.recording, recording) != recording) {
    loop.is_open = loop.ends_with_optimiser = false;
    loop.scope = {};
  }
  return loop;
}

void EndStepOf(Loop& loop) {
  loop.is_open = false;
  if (loop.scope.token != 0) detail::EndScope(std::exchange(loop.scope, {}));
}

bool ScriptMarksSteps() { return StepsSoFar() > inferred_steps.load(std::memory_order_relaxed); }

void NoteWork(Loop& loop) {
  if (!loop.is_expected || loop.optimiser_depth != 0 || !RecordEvent::IsEnabled(0)) return;
  if (ScriptMarksSteps()) return EndStepOf(loop);
  if (loop.is_open && (!loop.has_optimised || loop.awaited_optimisers != 0)) return;
  // The next step begins inside a scope that is inside this one. If that went on, each step's call
  // path would be longer than the last.
  if (loop.is_open && NewestToken() != loop.newest_token) loop.ends_with_optimiser = true;
  EndStepOf(loop);
  if (detail::IsTypeRecorded(TracerEventType::ProfileStep, 1)) {
    inferred_steps.fetch_add(1, std::memory_order_relaxed);
    loop.scope = detail::Internals::Release(RecordEvent(kStepName, {{"step", loop.steps}},
                                                        TracerEventType::ProfileStep, 1,
                                                        EventRole::kOrdinary, {}));
  }
  ++loop.steps;
  loop.is_open = true;
  loop.has_optimised = false;
  loop.newest_token = NewestToken();
}

}  // namespace

void ExpectSteps(bool on_this_thread) noexcept { own_loop.is_expected = on_this_thread; }

void NoteNewOptimiser() noexcept {
  own_loop.is_expected = true;
  ++own_loop.optimisers;
}

// The very first batch begins nothing: the script may be about to mark a step, or not to train.
void NoteBatch() noexcept {
  Loop& loop = OwnLoop();
  loop.awaited_optimisers = 0;
  if (loop.steps != 0) NoteWork(loop);
  loop.awaited_optimisers = loop.optimisers;
}

void NoteForward() noexcept { NoteWork(OwnLoop()); }

// Between two optimisers it is a part of the step, and after the last it is an evaluation.
void NoteForwardWithoutGrad() noexcept {
  if (OwnLoop().awaited_optimisers == 0) NotePause();
}

void NotePause() noexcept {
  Loop& loop = OwnLoop();
  if (!loop.has_optimised) return;
  loop.awaited_optimisers = 0;
  EndStepOf(loop);
}

void EndInferredStep() noexcept { EndStepOf(OwnLoop()); }

void EndStepIfNewest() noexcept {
  if (NewestToken() == OwnLoop().newest_token) NotePause();
}

void NoteBackward() noexcept { has_run_backward.store(true, std::memory_order_relaxed); }

// In a loop with no module and no loader, this is all that shows a new step. The backward pass
// tells it from a second optimiser in the same one.
void NoteOptimiserBegin() noexcept {
  Loop& loop = OwnLoop();
  loop.is_expected = true;
  if (has_run_backward.load(std::memory_order_relaxed)) NoteWork(loop);
  ++loop.optimiser_depth;
}

void NoteOptimiserEnd() noexcept {
  Loop& loop = OwnLoop();
  if (loop.optimiser_depth == 0 || --loop.optimiser_depth != 0) return;
  has_run_backward.store(false, std::memory_order_relaxed);
  loop.has_optimised = true;
  if (loop.awaited_optimisers != 0) --loop.awaited_optimisers;
  if (loop.ends_with_optimiser) EndStepOf(loop);
}

void NoteRecording(uint64_t recording) noexcept {
  if (running_recording.exchange(recording, std::memory_order_relaxed) != recording)
    has_run_backward.store(false, std::memory_order_relaxed);
}

}  // namespace stint::libtorch
