// What stint::cuda registers as it is loaded. None touches the driver. Each throws Error.
#pragma once

namespace stint::cuda {

void RegisterCudaEvents();    // The event backend, and the three waits that involve it.
void RegisterCudaMemory();    // Lets tensors live on CUDA devices.
void RegisterNvtxObserver();  // Makes scopes NVTX ranges while --stint_nvtx is on.
void RegisterCublasCalls();   // cublas_gemm, cublas_matmul and mul.
void RegisterCudnnCalls();    // conv2d, depthwise_conv2d, pool2d and softmax.

}  // namespace stint::cuda
