// libtorch's operators as scopes. This part is in the main library, and needs no libtorch to build.
#pragma once

#include <stint/detail/compiler.h>

#include <cstdint>
#include <string_view>

#include "integrations/torch/libtorch_calls.h"

namespace stint::libtorch {

// Shapes and memory, which take code that was compiled against this very libtorch.
struct TensorHooks {
  // Gives the innermost scope the shapes of the call's inputs.
  void (*record_shapes)(const Call& call, std::string_view name, int level) noexcept;
  // Called as a SwitchWatcher is.
  void (*follow)(uint64_t recording, bool wants_shapes) noexcept;
};

// From now on, operators are scopes. If this libtorch cannot be followed, it warns once and returns
// false. Tensor hooks, which must live for ever, vouch for it. Otherwise it is tested first.
STINT_EXPORT bool Attach(const TensorHooks* hooks) noexcept;

STINT_EXPORT bool HasTensorHooks() noexcept;

}  // namespace stint::libtorch

// For dlsym(). Both attach: the first is in the main library, and the second in stint::torch.
extern "C" {
STINT_EXPORT void stint_torch_attach() noexcept;
STINT_EXPORT void stint_torch_attach_with_tensors() noexcept;
}
