#pragma once

#include "integrations/torch/libtorch_calls.h"

namespace stint::libtorch {

// Adds callbacks, runs an operator and checks what they saw, all in a copy of this process, where a
// crash harms nobody. Throws Failure unless libtorch behaved as libtorch_calls.h says.
void TryInCopyOfProcess(const LibtorchCalls& calls);

}  // namespace stint::libtorch
