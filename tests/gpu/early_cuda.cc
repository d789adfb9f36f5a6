// A library that uses CUDA as it is loaded, before main(), if EARLY_CUDA is set.

#include <cuda_runtime_api.h>

#include <cstdlib>

namespace {

__attribute__((constructor)) void OnLoad() {
  if (std::getenv("EARLY_CUDA") == nullptr) return;  // NOLINT(concurrency-mt-unsafe)
  void* memory = nullptr;
  if (cudaMalloc(&memory, 4096) != cudaSuccess || cudaMemset(memory, 0, 4096) != cudaSuccess)
    std::abort();
}

}  // namespace
