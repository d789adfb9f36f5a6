// The calling thread's link to the open recording.
#pragma once

#include <cstdint>
#include <string_view>

#include "record/pool/lane.h"
#include "record/pool/recorder.h"
#include "record/write/observers.h"

namespace stint {

// While one lives, the calling thread is inside Stint. Events that Stint itself causes, through the
// host's allocator for one, are then ignored, and errno is left as it was found.
class InsideStint {
 public:
  InsideStint() noexcept;
  ~InsideStint();
  InsideStint(const InsideStint&) = delete;
  InsideStint& operator=(const InsideStint&) = delete;

  // The open recording, if there is one and this is the host's own call. The first answer holds for
  // this object's life, even if the recording stops.
  Recorder* recorder() noexcept;
  // The thread's lane in it, claimed now if need be. Null also if all lanes are taken.
  Lane* lane() noexcept;
  // The same, but without joining a recording or claiming a lane.
  Lane* held_lane() const noexcept;
  // What recorder() or lane() has found, if anything.
  Recorder* joined_recorder() const { return recorder_; }
  bool is_nested() const { return is_nested_; }

 private:
  Recorder* recorder_ = nullptr;
  bool is_nested_;
  int saved_errno_;
};

// Throws std::bad_alloc.
void SetOwnThreadName(std::string_view name);

// The lane that the inline code is writing to. Null if there is none, and inside Stint.
// Null also if the scope with this token began in an earlier log.
Lane* InlineLane(uint64_t token = UINT64_MAX) noexcept;

// Call it inside Stint. Null if there is none, and it may not or cannot be made.
ObservedStack* OwnObservedStack(bool may_make) noexcept;

// For a thread of Stint's own, for the rest of its life.
void MarkAsCollector();

// Sets what to call when a thread wants a lane and no recorder is open. Null for nothing.
void SetLateOpener(void (*open)() noexcept);

// In the child of a fork: lets go of the parent's recorder without touching it.
void AbandonRecorderAfterFork() noexcept;

}  // namespace stint
