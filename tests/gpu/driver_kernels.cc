// A program that uses CUDA's driver, and neither its runtime nor Stint. It launches ten kernels.

#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace {

constexpr const char* kPtx =
    ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }\n";

// The driver is loaded by name, so that the program builds where there is none.
template <typename Function, typename... Arguments>
void Call(const char* name, Arguments... arguments) {
  static void* const kDriver = dlopen("libcuda.so.1", RTLD_NOW);
  void* const function = kDriver == nullptr ? nullptr : dlsym(kDriver, name);
  if (function != nullptr && reinterpret_cast<Function*>(function)(arguments...) == CUDA_SUCCESS)
    return;
  std::fprintf(stderr, "%s failed\n", name);
  std::exit(1);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace

int main() {
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  Call<decltype(cuInit)>("cuInit", 0U);
  Call<decltype(cuDeviceGet)>("cuDeviceGet", &device, 0);
  Call<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain", &context, device);
  Call<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent", context);
  Call<decltype(cuModuleLoadData)>("cuModuleLoadData", &module, kPtx);
  Call<decltype(cuModuleGetFunction)>("cuModuleGetFunction", &kernel, module, "empty");
  for (int i = 0; i < 10; ++i) {
    Call<decltype(cuLaunchKernel)>("cuLaunchKernel", kernel, 1U, 1U, 1U, 1U, 1U, 1U, 0U, nullptr,
                                   nullptr, nullptr);
  }
  Call<decltype(cuStreamSynchronize)>("cuStreamSynchronize", nullptr);
  Call<decltype(cuDevicePrimaryCtxRelease)>("cuDevicePrimaryCtxRelease_v2", device);
  return 0;
}
