// The callbacks that libtorch runs around each operator, and when they are switched on.

#include <ATen/record_function.h>
#include <stint/detail/host_hooks.h>
#include <stint/record_event.h>
#include <stint/torch.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <unordered_set>

#include "integrations/torch/entry_points.h"
#include "integrations/torch/input_shapes.h"
#include "integrations/torch/labels.h"
#include "integrations/torch/recycled.h"
#include "integrations/torch/tensor_memory.h"

namespace stint::libtorch {
namespace {

constexpr int kLevel = 1;

// libtorch owns it from the start callback on, and may take it to another thread.
struct OpenCall final : at::ObserverContext, Recycled<OpenCall> {
  detail::ScopeHandle scope;
};

using Context = std::unique_ptr<at::ObserverContext>;

// Null if the type is not wanted.
STINT_INLINE std::unique_ptr<OpenCall> Open(std::string_view name, TracerEventType type) {
  if (!detail::IsTypeRecorded(type, kLevel)) return nullptr;
  auto open = std::make_unique<OpenCall>();
  open->scope = detail::BeginScope(name, detail::ScopeKind(type, EventRole::kOrdinary), kLevel);
  return open;
}

STINT_INLINE bool IsOpen(const OpenCall* open) { return open != nullptr && open->scope.token != 0; }

__attribute__((noinline)) Context BeginAnyOperator(const at::RecordFunction& call,
                                                   std::string_view name) {
  const TracerEventType type = call.scope() == at::RecordScope::BACKWARD_FUNCTION
                                   ? TracerEventType::Backward
                                   : TypeOfOperator(name);
  std::unique_ptr<OpenCall> open = Open(name, type);
  if (!IsOpen(open.get())) return nullptr;
  if (call.needsInputs() && type == TracerEventType::Operator && IsOpInfoRecorderEnabled()) {
    RecordInputShapes(call.inputs(), name, kLevel);
  }
  if (call.isAsync()) open->scope = detail::DetachScope(open->scope);
  return open;
}

// ATen's operators are nearly all the calls, so they have a short path. It leaves out isAsync(),
// which costs a call into libtorch and is false for them.
Context BeginOperator(const at::RecordFunction& call) {
  const std::string_view name = call.name();
  if (STINT_UNLIKELY(!IsAten(name) || call.needsInputs())) return BeginAnyOperator(call, name);
  return Open(name, TracerEventType::Operator);
}

Context BeginBlock(const at::RecordFunction& call) {
  const std::string_view name = call.name();
  // With its number in its name, each step would be a row of its own.
  const std::optional<int64_t> step = StepNumberIn(name);
  std::unique_ptr<OpenCall> open = Open(step ? kStepName : name, TypeOfBlock(name));
  if (!IsOpen(open.get())) return nullptr;
  if (step) detail::AddScopeArgs(open->scope, {{"step", *step}});
  if (call.isAsync()) open->scope = detail::DetachScope(open->scope);
  return open;
}

void EndCall(const at::RecordFunction& /*call*/, at::ObserverContext* context) {
  const auto* const open = static_cast<const OpenCall*>(context);
  if (IsOpen(open)) detail::EndScope(open->scope);
}

// Even a callback that returns at once costs each operator more than a scope does, so libtorch is
// told whenever one is not wanted. It does that under a lock, and a call that has begun still ends.
class Callback {
 public:
  void Add(const at::RecordFunctionCallback& callback) {
    handle_ = at::addGlobalCallback(callback);
    is_on_ = true;
  }

  void Switch(bool on) {
    if (std::exchange(is_on_, on) == on) return;
    on ? at::reenableCallback(handle_) : at::disableCallback(handle_);
  }

 private:
  at::CallbackHandle handle_ = 0;
  bool is_on_ = false;
};

// Nothing here may need a constructor: the preloaded library can call in before those have run.
Callback for_operators;
Callback for_blocks;  // Apart, since a schedule counts steps while it skips their operators.
Callback for_inputs;  // Does nothing but make libtorch collect inputs, which is slow.

void FollowSwitches(uint64_t recording) noexcept {
  const bool wants_operators = detail::IsTypeRecorded(TracerEventType::Operator, kLevel);
  for_operators.Switch(wants_operators ||
                       detail::IsTypeRecorded(TracerEventType::Backward, kLevel) ||
                       detail::IsTypeRecorded(TracerEventType::Communication, kLevel));
  for_blocks.Switch(RecordEvent::IsEnabled(0));
  for_inputs.Switch(wants_operators && IsOpInfoRecorderEnabled());
  FollowTensorMemory(recording);
}

void Attach() {
  const std::unordered_set blocks = {at::RecordScope::USER_SCOPE,
                                     at::RecordScope::TORCHSCRIPT_FUNCTION};
  std::unordered_set<at::RecordScope> operators;
  for (int index = 0; index < static_cast<int>(at::RecordScope::NUM_SCOPES); ++index) {
    const auto scope = static_cast<at::RecordScope>(index);
    if (blocks.count(scope) == 0) operators.insert(scope);
  }
  const auto ignore = [](const at::RecordFunction& /*call*/) { return Context(); };
  PrepareTensorMemory();
  for_operators.Add(at::RecordFunctionCallback(&BeginOperator, &EndCall).scopes(operators));
  for_blocks.Add(at::RecordFunctionCallback(&BeginBlock, &EndCall).scopes(blocks));
  for_inputs.Add(at::RecordFunctionCallback(ignore).scopes(operators).needsInputs(true));
  // libtorch's list of callbacks is destroyed after this runs, and before the recording ends.
  std::atexit([] { detail::WatchSwitches(nullptr); });
  detail::WatchSwitches(&FollowSwitches);
}

}  // namespace
}  // namespace stint::libtorch

void stint::RecordTorchOperators() {
  static std::once_flag once;
  std::call_once(once, &libtorch::Attach);
}

void stint_torch_attach() noexcept {
  try {
    stint::RecordTorchOperators();
  } catch (const std::exception& exception) {
    std::fprintf(stderr, "stint: no PyTorch operators: %s\n", exception.what());
  }
}
