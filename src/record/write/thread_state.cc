#include "record/write/thread_state.h"

#include <pthread.h>
#include <stint/detail/host_hooks.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <optional>
#include <utility>

#include "base/os/pages.h"
#include "base/os/spare_stack.h"

namespace stint {
namespace {

detail::LaneHead closed_lane;

struct ThreadExtras {
  std::optional<Label> name;
  PagedVector<detail::Pushes::Recorded> pushes;  // In use up to detail::pushes.next.
};

// Trivial, so that it is usable however early or late in the thread's life. Small, since all of a
// library's thread-local storage must fit the loader's spare room when it is opened with dlopen.
struct ThreadState {
  Recorder* recorder;  // Holds a reference.
  Lane* lane;
  ThreadExtras* extras;  // In pages of its own.
  ObservedStack* observed;
  bool is_inside;
  bool is_collector;
  bool awaits_exit;
  uint8_t exit_rounds;
};

STINT_THREAD_LOCAL ThreadState state;

std::atomic<void (*)() noexcept> late_opener{nullptr};

Label ThreadName() {
  if (state.extras != nullptr && state.extras->name) return *state.extras->name;
  std::array<char, 17> name{};
  prctl(PR_GET_NAME, name.data());
  return Label(name.data());
}

void RefreshName(Lane& lane) {
  ThreadIdentity thread = lane.thread();
  thread.name = ThreadName();
  lane.SetThread(thread);
}

void LeaveRecorder() {
  state.lane = nullptr;
  if (state.recorder != nullptr) std::exchange(state.recorder, nullptr)->Unref();
}

void DeleteExtras() {
  ThreadExtras* const extras = std::exchange(state.extras, nullptr);
  ObservedStack* const observed = std::exchange(state.observed, nullptr);
  if (extras != nullptr) {
    // Nobody else has the handles of pushes that were never popped.
    while (detail::pushes.next != extras->pushes.data()) {
      if (ObservedScope* const scope = ObservedOf((--detail::pushes.next)->scope))
        ObservedStack::End(*scope, observed);
    }
    detail::pushes.next = detail::pushes.limit = nullptr;
    extras->~ThreadExtras();
    UnmapPages(extras, sizeof *extras);
  }
  delete observed;
}

void AwaitThreadExit();

void OnThreadExit(void* /*unused*/) {
  state.awaits_exit = false;
  // Key destructors run in up to four rounds, after those of thread_local objects. Waiting for the
  // third keeps scopes in the host's own destructors on the thread's one identity.
  if (++state.exit_rounds < 3) {
    AwaitThreadExit();
    return;
  }
  const InsideStint inside;
  if (Lane* const lane = inside.held_lane()) {
    RefreshName(*lane);  // The system's name may have been set after the first event.
    state.recorder->ReleaseLane(*lane);
  }
  LeaveRecorder();
  detail::pushes.recorded_depth = 0;
  DeleteExtras();
}

pthread_key_t exit_key;
pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
bool has_exit_key = false;

void AwaitThreadExit() {
  if (std::exchange(state.awaits_exit, true)) return;
  pthread_once(&exit_key_once,
               [] { has_exit_key = pthread_key_create(&exit_key, &OnThreadExit) == 0; });
  if (has_exit_key) pthread_setspecific(exit_key, &state);
}

ThreadExtras& Extras() {
  if (state.extras == nullptr) {
    state.extras = new (PageAllocator<ThreadExtras>().allocate(1)) ThreadExtras;
    AwaitThreadExit();
  }
  return *state.extras;
}

void JoinOpenRecorder() {
  LeaveRecorder();
  state.recorder = Recorder::RefOpen();
  if (state.recorder != nullptr) AwaitThreadExit();
}

void ClaimLane() {
  state.lane = state.recorder->ClaimLane();
  if (state.lane == nullptr) return;
  GiveSpareStack();  // Another thread may have started the recording.
  state.lane->SetThread(
      {state.recorder->NewThreadId(), static_cast<uint32_t>(gettid()), ThreadName()});
}

bool IsInOpenRecorder() {
  // Acquire: once a thread has seen the stop, it sees the level that came before it too.
  return state.recorder != nullptr &&
         !state.recorder->workspace().closed.load(std::memory_order_acquire);
}

}  // namespace

STINT_THREAD_LOCAL detail::Pushes detail::pushes;
STINT_THREAD_LOCAL detail::LaneHead* detail::current_lane = &closed_lane;

InsideStint::InsideStint() noexcept
    : is_nested_(std::exchange(state.is_inside, true)), saved_errno_(errno) {
  detail::current_lane = &closed_lane;
}

InsideStint::~InsideStint() {
  errno = saved_errno_;
  if (is_nested_) return;
  if (state.lane != nullptr) {
    state.lane->Reopen();
    detail::current_lane = &state.lane->head();
  }
  state.is_inside = false;
}

Recorder* InsideStint::recorder() noexcept {
  if (is_nested_ || recorder_ != nullptr) return recorder_;
  if (!IsInOpenRecorder()) JoinOpenRecorder();
  return recorder_ = state.recorder;
}

Lane* InsideStint::lane() noexcept {
  if (recorder() == nullptr && !is_nested_) {
    if (const auto open = late_opener.load()) open();
  }
  if (recorder() == nullptr) return nullptr;
  if (state.lane == nullptr) ClaimLane();
  return state.lane;
}

Lane* InsideStint::held_lane() const noexcept {
  return recorder_ != nullptr || (!is_nested_ && IsInOpenRecorder()) ? state.lane : nullptr;
}

void SetOwnThreadName(std::string_view name) {
  const InsideStint inside;
  Extras().name = Label(name);
  if (Lane* const lane = inside.held_lane()) RefreshName(*lane);
}

Lane* InlineLane(uint64_t token) noexcept {
  return detail::current_lane != &closed_lane && state.recorder->Began(token) ? state.lane
                                                                              : nullptr;
}

bool detail::MakeRoomForPush() noexcept {
  try {
    const InsideStint inside;
    PagedVector<Pushes::Recorded>& stack = Extras().pushes;
    const size_t used = stack.size();
    stack.resize(2 * used + 128);
    pushes.next = &stack[used];
    pushes.limit = stack.data() + stack.size();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

ObservedStack* OwnObservedStack(bool may_make) noexcept {
  if (may_make && state.observed == nullptr) {
    state.observed = new (std::nothrow) ObservedStack;
    AwaitThreadExit();
  }
  return state.observed;
}

void MarkAsCollector() { state.is_collector = true; }

bool detail::IsCollectorThread() noexcept { return state.is_collector; }

void SetLateOpener(void (*open)() noexcept) { late_opener.store(open); }

void detail::BeginInheritedRecording() noexcept {
  if (state.is_inside) return;  // This thread may hold the lock that the opener takes.
  if (const auto open = late_opener.load()) open();
}

void AbandonRecorderAfterFork() noexcept {
  Recorder::ForgetOpen();
  state.recorder = nullptr;
  state.lane = nullptr;
  detail::current_lane = &closed_lane;
}

}  // namespace stint
