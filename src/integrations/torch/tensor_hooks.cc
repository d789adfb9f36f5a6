// stint::torch: what must be compiled against one libtorch. For any other, the Python package
// compiles this file and the two that it uses when shapes or memory are first wanted.

#include <ATen/record_function.h>
#include <stint/torch.h>

#include <cstdio>
#include <mutex>
#include <unordered_set>

#include "integrations/torch/input_shapes.h"
#include "integrations/torch/operators.h"
#include "integrations/torch/tensor_memory.h"

namespace stint::libtorch {
namespace {

// These let Attach() do without its test.
static_assert(std::is_trivially_copyable_v<at::RecordFunctionCallback> &&
              sizeof(at::RecordFunctionCallback) <= sizeof(CallbackSpec) &&
              sizeof(at::ObserverContext) == sizeof(CallContext));
static_assert(static_cast<int>(at::RecordScope::BACKWARD_FUNCTION) == kBackwardFunction &&
              static_cast<int>(at::RecordScope::USER_SCOPE) == kUserScope &&
              static_cast<int>(at::RecordScope::NUM_SCOPES) >= kCallKinds);

// A callback that does nothing but make libtorch collect inputs, which is slow.
at::CallbackHandle for_inputs = 0;
bool collects_inputs = false;

void RecordShapes(const Call& any_call, std::string_view name, int level) noexcept {
  const auto& call = reinterpret_cast<const at::RecordFunction&>(any_call);
  if (call.needsInputs()) RecordInputShapes(call.inputs(), name, level);
}

void FollowForTensors(uint64_t recording, bool wants_shapes) noexcept {
  if (std::exchange(collects_inputs, wants_shapes) != wants_shapes)
    wants_shapes ? at::reenableCallback(for_inputs) : at::disableCallback(for_inputs);
  FollowTensorMemory(recording);
}

void AttachWithTensors() {
  static constexpr TensorHooks kHooks = {&RecordShapes, &FollowForTensors};
  std::unordered_set<at::RecordScope> operators;
  for (unsigned kind = 0; kind < kCallKinds; ++kind) {
    if ((kOperatorKinds >> kind & 1) != 0) operators.insert(static_cast<at::RecordScope>(kind));
  }
  const auto ignore = [](const at::RecordFunction& /*call*/) {
    return std::unique_ptr<at::ObserverContext>();
  };
  PrepareTensorMemory();
  for_inputs =
      at::addGlobalCallback(at::RecordFunctionCallback(ignore).scopes(operators).needsInputs(true));
  at::disableCallback(for_inputs);
  Attach(&kHooks);
}

}  // namespace
}  // namespace stint::libtorch

void stint::RecordTorchOperators() {
  static std::once_flag once;
  std::call_once(once, &libtorch::AttachWithTensors);
}

void stint_torch_attach_with_tensors() noexcept {
  try {
    stint::RecordTorchOperators();
  } catch (const std::exception& exception) {
    std::fprintf(stderr, "stint: no shapes or memory of tensors: %s\n", exception.what());
  }
}
