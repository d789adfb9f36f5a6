#include <stint/device_memory.h>

#include "cuda/backends.h"
#include "cuda/runtime_calls.h"

namespace stint::cuda {
namespace {

class CudaMemory final : public DeviceMemory {
 public:
  int DeviceCount() noexcept override {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
  }

  void* Allocate(int device, size_t bytes) override {
    const OnDevice on_device(device);
    void* data = nullptr;
    Check(cudaMalloc(&data, bytes), "cudaMalloc");
    std::unique_ptr<void, decltype(&cudaFree)> owner(data, &cudaFree);
    FillWithZeros(data, bytes);
    return owner.release();
  }

  void Free(int device, void* data) noexcept override {
    try {
      const OnDevice on_device(device);
      cudaFree(data);
    } catch (const std::exception&) {
      // The runtime has shut down, and its memory with it.
    }
  }

  void CopyToHost(void* to, const void* from, size_t bytes, const DeviceContext& context) override {
    Copy(to, from, bytes, cudaMemcpyDeviceToHost, context);
  }
  void CopyFromHost(void* to, const void* from, size_t bytes,
                    const DeviceContext& context) override {
    Copy(to, from, bytes, cudaMemcpyHostToDevice, context);
  }

  void Synchronize(const DeviceContext& context) override {
    const OnDevice on_device(context.place.device);
    Check(cudaStreamSynchronize(StreamOf(context)), "cudaStreamSynchronize");
  }

  bool IsCapturing(const DeviceContext& context) override {
    const OnDevice on_device(context.place.device);
    return cuda::IsCapturing(StreamOf(context));
  }

 private:
  // It waits, or another stream could write before the zeros land. The default stream would wait
  // for every blocking one, and to use it while one of those is captured is an error.
  static void FillWithZeros(void* data, size_t bytes) {
    cudaStream_t stream = nullptr;
    Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
    const std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> owner(stream,
                                                                           &cudaStreamDestroy);
    Check(cudaMemsetAsync(data, 0, bytes, stream), "cudaMemsetAsync");
    Check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  }

  static void Copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                   const DeviceContext& context) {
    const OnDevice on_device(context.place.device);
    if (cuda::IsCapturing(StreamOf(context))) {
      throw Error(ErrorCode::kPreconditionNotMet,
                  "cannot wait for a copy on a cuda stream that is being captured");
    }
    Check(cudaMemcpyAsync(to, from, bytes, kind, StreamOf(context)), "cudaMemcpyAsync");
    Check(cudaStreamSynchronize(StreamOf(context)), "cudaStreamSynchronize");
  }
};

}  // namespace

void RegisterCudaMemory() { RegisterDeviceMemory(kCuda, std::make_unique<CudaMemory>()); }

}  // namespace stint::cuda
