// Brings stint::cuda to life when it is loaded. Nothing here touches the driver, unless a recording
// with --stint_gpu is running.

#include <stint/error.h>

#include "cuda/backends.h"
#include "cuda/cupti_tracer.h"

// The CMake target asks the linker for this, which takes this file out of a static library.
extern "C" {
STINT_EXPORT extern const bool stint_cuda_anchor;
const bool stint_cuda_anchor = true;
}

namespace stint::cuda {
namespace {

// After Stint's own, and before the host's.
__attribute__((constructor(102))) void OnLoad() noexcept {
  for (const auto add : {
           &RegisterCudaEvents,
           &RegisterCudaMemory,
           &RegisterNvtxObserver,
#ifdef STINT_TOOLKIT_CUBLAS
           &RegisterCublasCalls,
#endif
#ifdef STINT_TOOLKIT_CUDNN
           &RegisterCudnnCalls,
#endif
       }) {
    try {
      add();
    } catch (const std::exception&) {
      // A second copy of this library in the process has registered the same.
    }
  }
  RegisterCuptiTracer(/*is_cuda_starting=*/false);
}

}  // namespace
}  // namespace stint::cuda
