// The callbacks that libtorch runs around each operator, and when they are switched on.

#include "integrations/torch/operators.h"

#include <stint/detail/host_hooks.h>
#include <stint/record_event.h>

#include <atomic>
#include <cstdlib>

#include "integrations/torch/labels.h"
#include "integrations/torch/recycled.h"
#include "integrations/torch/steps.h"
#include "integrations/torch/trial.h"
#include "record/warn.h"

namespace stint::libtorch {
namespace {

constexpr int kLevel = 1;

LibtorchCalls libtorch_calls;  // Set before any callback is added.
std::atomic<const TensorHooks*> tensor_hooks{nullptr};

struct OpenCall final : CallContext, Recycled<OpenCall> {
  detail::ScopeHandle scope;  // It has no token if the type is not wanted.
  bool is_optimiser_step = false;
};

using Context = std::unique_ptr<CallContext>;

STINT_INLINE std::unique_ptr<OpenCall> Open(std::string_view name, TracerEventType type) {
  auto open = std::make_unique<OpenCall>();
  if (detail::IsTypeRecorded(type, kLevel))
    open->scope = detail::BeginScope(name, detail::ScopeKind(type, EventRole::kOrdinary), kLevel);
  return open;
}

void DetachIfAsync(const Call& call, OpenCall& open) {
  if (open.scope.token != 0 && libtorch_calls.is_async(call))
    open.scope = detail::DetachScope(open.scope);
}

__attribute__((noinline)) Context BeginAnyOperator(const Call& call, std::string_view name) {
  const TracerEventType type = TypeOfOperator(name);
  std::unique_ptr<OpenCall> open = Open(name, type);
  const TensorHooks* const hooks = tensor_hooks.load();
  if (hooks != nullptr && open->scope.token != 0 && type == TracerEventType::Operator &&
      IsOpInfoRecorderEnabled()) {
    hooks->record_shapes(call, name, kLevel);
  }
  DetachIfAsync(call, *open);
  return open;
}

// ATen's operators are nearly all the calls, so they have a short path. None of them is async.
Context BeginOperator(const Call& call) {
  const std::string_view name = libtorch_calls.name_of(call);
  if (STINT_UNLIKELY(!IsAten(name) || IsOpInfoRecorderEnabled()))
    return BeginAnyOperator(call, name);
  return Open(name, TracerEventType::Operator);
}

Context BeginBackwardNode(const Call& call) {
  NoteBackward();
  return Open(libtorch_calls.name_of(call), TracerEventType::Backward);
}

void EndOperator(const Call& /*call*/, CallContext* context) {
  const auto* const open = static_cast<const OpenCall*>(context);
  if (open != nullptr && open->scope.token != 0) detail::EndScope(open->scope);
}

Context BeginBlock(const Call& call) {
  const std::string_view name = libtorch_calls.name_of(call);
  const bool is_optimiser_step = HasPrefix(name, kOptimiserStepPrefix);
  if (is_optimiser_step) NoteOptimiserBegin();
  // With its number in its name, each step would be a row of its own.
  const std::optional<int64_t> step = StepNumberIn(name);
  std::unique_ptr<OpenCall> open = Open(step ? kStepName : name, TypeOfBlock(name));
  open->is_optimiser_step = is_optimiser_step;
  if (step && open->scope.token != 0) detail::AddScopeArgs(open->scope, {{"step", *step}});
  DetachIfAsync(call, *open);
  return open;
}

void EndBlock(const Call& /*call*/, CallContext* context) {
  const auto* const open = static_cast<const OpenCall*>(context);
  if (open == nullptr) return;
  EndScopeAroundSteps(open->scope);
  if (open->is_optimiser_step) NoteOptimiserEnd();
}

// Even a callback that returns at once costs each operator more than a scope does, so libtorch is
// told whenever one is not wanted. It does that under a lock, and a call that has begun still ends.
class Callback {
 public:
  void Add(const CallbackSpec& spec) {
    handle_ = libtorch_calls.add_callback(spec);
    is_on_ = true;
  }

  void Switch(bool on) {
    if (std::exchange(is_on_, on) == on) return;
    (on ? libtorch_calls.reenable_callback : libtorch_calls.disable_callback)(handle_);
  }

 private:
  uint64_t handle_ = 0;
  bool is_on_ = false;
};

Callback for_operators;
// These two tell where steps are, which a schedule must count while it skips their operators.
Callback for_backward;
Callback for_blocks;

void FollowSwitches(uint64_t recording) noexcept {
  const bool wants_operators = detail::IsTypeRecorded(TracerEventType::Operator, kLevel);
  for_operators.Switch(wants_operators ||
                       detail::IsTypeRecorded(TracerEventType::Backward, kLevel) ||
                       detail::IsTypeRecorded(TracerEventType::Communication, kLevel));
  for_backward.Switch(RecordEvent::IsEnabled(0));
  for_blocks.Switch(RecordEvent::IsEnabled(0));
  NoteRecording(recording);
  if (const TensorHooks* const hooks = tensor_hooks.load())
    hooks->follow(recording, wants_operators && IsOpInfoRecorderEnabled());
}

bool AddCallbacks(bool is_vouched_for) noexcept {
  try {
    libtorch_calls = FindLibtorchCalls();
    if (!is_vouched_for) TryInCopyOfProcess(libtorch_calls);
    for_operators.Add({&BeginOperator, &EndOperator, kOperatorKinds});
    for_backward.Add({&BeginBackwardNode, &EndOperator, kBackwardKinds});
    for_blocks.Add({&BeginBlock, &EndBlock, kBlockKinds});
  } catch (const std::exception& exception) {
    Warn("no PyTorch operators, since Stint cannot follow this version: ", exception.what());
    return false;
  }
  // libtorch's list of callbacks is destroyed after this runs, and before the recording ends.
  std::atexit([] {
    EndInferredStep();
    detail::WatchSwitches(nullptr);
  });
  return true;
}

}  // namespace

bool Attach(const TensorHooks* hooks) noexcept {
  static const bool kIsAttached = AddCallbacks(/*is_vouched_for=*/hooks != nullptr);
  if (!kIsAttached) return false;
  const TensorHooks* none = nullptr;
  tensor_hooks.compare_exchange_strong(none, hooks);
  detail::WatchSwitches(&FollowSwitches);
  return true;
}

bool HasTensorHooks() noexcept { return tensor_hooks.load() != nullptr; }

}  // namespace stint::libtorch

void stint_torch_attach() noexcept { stint::libtorch::Attach(nullptr); }
