#pragma once

namespace stint::cuda {

// Gives CUDA its tracer, unless it has one. `is_cuda_starting` says that the caller is inside the
// driver's initialisation.
void RegisterCuptiTracer(bool is_cuda_starting) noexcept;

}  // namespace stint::cuda
