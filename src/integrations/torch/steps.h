// Infers the steps of a training loop that marks none.
//
// A step begins with the first work after an optimiser's step: a batch or a forward pass. It lasts
// until the next begins, so that it includes the loop's logging and checkpoints. Each thread has
// its own steps, and only if it has made or run an optimiser. After a batch, a step has room for as
// many optimisers' steps as there are optimisers.
#pragma once

#include <stint/detail/hot_path.h>

#include <cstdint>

namespace stint::libtorch {

STINT_EXPORT void ExpectSteps(bool on_this_thread) noexcept;
STINT_EXPORT void NoteNewOptimiser() noexcept;
STINT_EXPORT void NoteBatch() noexcept;
STINT_EXPORT void NoteForward() noexcept;
STINT_EXPORT void NoteForwardWithoutGrad() noexcept;
// The loop has paused, as at the end of an epoch. Ends a step that is complete.
STINT_EXPORT void NotePause() noexcept;
STINT_EXPORT void EndInferredStep() noexcept;

void NoteBackward() noexcept;  // On any thread.
void NoteOptimiserBegin() noexcept;
void NoteOptimiserEnd() noexcept;
void NoteRecording(uint64_t recording) noexcept;  // As a SwitchWatcher is told.

// The token of the calling thread's newest open scope, or 0.
STINT_INLINE uint64_t NewestToken() noexcept {
  const detail::OpenScope* const top = detail::current_lane->top;
  return top == nullptr ? 0 : top->token;
}

STINT_EXPORT void EndStepIfNewest() noexcept;

// Ends a scope, after any complete step that began inside it.
STINT_INLINE void EndScopeAroundSteps(detail::ScopeHandle scope) noexcept {
  if (scope.token == 0) return;
  if (STINT_UNLIKELY(NewestToken() != scope.token)) EndStepIfNewest();
  detail::EndScope(scope);
}

}  // namespace stint::libtorch
