#include <cublas_v2.h>

#include <algorithm>

#include "cuda/backends.h"
#include "cuda/matrix_product.h"
#include "cuda/runtime_calls.h"
#include "cuda/vendor_library.h"

namespace stint::cuda {
namespace {

// The header overloads this name. The cast compiles only if the library's own is of this type.
using GemmFunction =  // NOLINTNEXTLINE(readability-redundant-casting)
    decltype(static_cast<cublasStatus_t (*)(
                 cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*,
                 const void*, cudaDataType, int, long long, const void*, cudaDataType, int,
                 long long, const void*, void*, cudaDataType, int, long long, int,
                 cublasComputeType_t, cublasGemmAlgo_t)>(&cublasGemmStridedBatchedEx));

struct Cublas {
  // Throws Error, and then tries again the next time.
  static Cublas& Get() {
    static auto* const kCublas = new Cublas;
    return *kCublas;
  }

  void Check(cublasStatus_t status, const char* call) const {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    throw Error(ErrorCode::kDeviceFailure, std::string(call) + " gave " + status_name(status));
  }

  cublasHandle_t NewHandle() const {
    cublasHandle_t handle = nullptr;
    Check(create(&handle), "cublasCreate");
    // By default it may add partial sums in a 16-bit output's type, whatever the compute type.
    Check(set_math_mode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
          "cublasSetMathMode");
    return handle;
  }

  const VendorLibrary library{
      "cuBLAS",
      "STINT_CUBLAS_LIBRARY",
      {CUBLAS_VER_MAJOR >= 13 ? "libcublas.so.13" : "libcublas.so.12", STINT_TOOLKIT_CUBLAS,
       CUBLAS_VER_MAJOR >= 13 ? "libcublas.so.12" : "libcublas.so.13"}};
  const decltype(&cublasCreate_v2) create = library.Find<decltype(create)>("cublasCreate_v2");
  const decltype(&cublasSetStream_v2) set_stream =
      library.Find<decltype(set_stream)>("cublasSetStream_v2");
  const decltype(&cublasSetMathMode) set_math_mode =
      library.Find<decltype(set_math_mode)>("cublasSetMathMode");
  const decltype(&cublasGetStatusName) status_name =
      library.Find<decltype(status_name)>("cublasGetStatusName");
  const GemmFunction gemm = library.Find<GemmFunction>("cublasGemmStridedBatchedEx");
  HandlePool<cublasHandle_t> handles;
};

cudaDataType CublasTypeOf(DataType dtype) {
  if (dtype == DataType::kFloat16) return CUDA_R_16F;
  if (dtype == DataType::kBFloat16) return CUDA_R_16BF;
  return dtype == DataType::kDouble ? CUDA_R_64F : CUDA_R_32F;
}

// Each copy doubles what is there, which needs no kernel of our own.
void FillWithCopies(const Tensor& result, const Tensor& bias, cudaStream_t stream) {
  auto* const begin = static_cast<char*>(result.raw_data());
  const auto copy = [stream](void* to, const void* from, size_t bytes) {
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream), "cudaMemcpyAsync");
  };
  if (bias.raw_data() != begin) copy(begin, bias.raw_data(), bias.bytes());
  for (size_t filled = bias.bytes(); filled < result.bytes(); filled *= 2) {
    copy(begin + filled, begin, std::min(filled, result.bytes() - filled));
  }
}

class CublasCall final : public LibraryCall {
 public:
  CublasCall(const LibraryCallSpec& spec, ProductKind kind) : checker_(spec, kind) {}

  void Check(const Value* args) override { product_ = checker_.Check(args); }

  bool OverwritesOutputs() const override { return true; }

  void Run(const Value* args, void* stream) override {
    const Operands& operands = checker_.operands();
    if (operands.HasNothingToDo()) return;
    Cublas& cublas = Cublas::Get();
    const OnDevice on_device(operands.device());
    const Tensor& result = args[operands.output()].tensor();
    auto* const queue = static_cast<cudaStream_t>(stream);
    cublas.handles.With(
        operands.device(), [&] { return cublas.NewHandle(); },
        [&](cublasHandle_t handle) {
          cublas.Check(cublas.set_stream(handle, queue), "cublasSetStream");
          if (product_.beta != 0) FillWithCopies(result, args[2].tensor(), queue);
          Multiply(cublas, handle, args[0].tensor(), args[1].tensor(), result);
        });
  }

 private:
  // cuBLAS is column-major, and so sees each matrix transposed: it is asked for op(b)' op(a)'.
  void Multiply(const Cublas& cublas, cublasHandle_t handle, const Tensor& a, const Tensor& b,
                const Tensor& result) const {
    const MatrixProduct& p = product_;
    const cudaDataType type = CublasTypeOf(a.dtype());
    const Scale alpha(p.alpha, a.dtype());
    const Scale beta(p.beta, a.dtype());
    const auto operation = [](bool transposes) { return transposes ? CUBLAS_OP_T : CUBLAS_OP_N; };
    cublas.Check(cublas.gemm(handle, operation(p.trans_b), operation(p.trans_a), p.n, p.m, p.k,
                             alpha.get(), b.raw_data(), type, p.trans_b ? p.k : p.n, p.b_stride,
                             a.raw_data(), type, p.trans_a ? p.m : p.k, p.a_stride, beta.get(),
                             result.raw_data(), type, p.n, int64_t{p.m} * p.n, p.batch,
                             type == CUDA_R_64F ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                             CUBLAS_GEMM_DEFAULT),
                 "cublasGemmStridedBatchedEx");
  }

  ProductChecker checker_;
  MatrixProduct product_;
};

}  // namespace

void RegisterCublasCalls() {
  const auto add = [](const char* name, ProductKind kind) {
    RegisterLibraryCall(kCuda, name, [kind](const LibraryCallSpec& spec) {
      return std::make_unique<CublasCall>(spec, kind);
    });
  };
  add("cublas_gemm", ProductKind::kGemm);
  add("cublas_matmul", ProductKind::kMatmul);
  add("mul", ProductKind::kMul);
}

}  // namespace stint::cuda
