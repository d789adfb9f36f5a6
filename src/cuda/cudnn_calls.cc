#include "cuda/backends.h"
#include "cuda/cudnn_api.h"
#include "cuda/runtime_calls.h"

namespace stint::cuda {
namespace {

constexpr size_t kMostWorkspaceBytes = size_t{256} << 20;

// Taken and given back in the stream's order, so nothing waits and no instruction keeps any.
class Workspace {
 public:
  Workspace(size_t bytes, void* stream) : stream_(static_cast<cudaStream_t>(stream)) {
    if (bytes != 0) Check(cudaMallocAsync(&data_, bytes, stream_), "cudaMallocAsync");
  }
  ~Workspace() {
    if (data_ != nullptr) cudaFreeAsync(data_, stream_);
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  void* get() const { return data_; }

 private:
  cudaStream_t stream_;
  void* data_ = nullptr;
};

// Each plan below holds cuDNN's form of one checked problem.
class ConvPlan {
 public:
  using Problem = Convolution;
  static auto Key(const Convolution& conv) { return std::tuple_cat(conv.x.Key(), conv.w.Key()); }

  ConvPlan(const Cudnn& cudnn, const Convolution& conv)
      : direction_(conv.direction),
        x_(cudnn.DescribeImages(conv.x)),
        w_(cudnn.DescribeFilters(conv.w)),
        y_(cudnn.DescribeImages(conv.y)),
        conv_(cudnn.DescribeConvolution(conv)) {}

  void Run(const Cudnn& cudnn, cudnnHandle_t handle, const Value* args, void* stream) {
    switch (direction_) {
      case ConvDirection::kForward:
        return Convolve<cudnnConvolutionFwdAlgoPerf_t>(
            cudnn.GetConvolutionForwardAlgorithm_v7, cudnn.GetConvolutionForwardWorkspaceSize,
            cudnn.ConvolutionForward, x_.get(), w_.get(), y_.get(), handle, args, stream);
      case ConvDirection::kBackwardData:
        return Convolve<cudnnConvolutionBwdDataAlgoPerf_t>(
            cudnn.GetConvolutionBackwardDataAlgorithm_v7,
            cudnn.GetConvolutionBackwardDataWorkspaceSize, cudnn.ConvolutionBackwardData, w_.get(),
            y_.get(), x_.get(), handle, args, stream);
      case ConvDirection::kBackwardFilter:
        return Convolve<cudnnConvolutionBwdFilterAlgoPerf_t>(
            cudnn.GetConvolutionBackwardFilterAlgorithm_v7,
            cudnn.GetConvolutionBackwardFilterWorkspaceSize, cudnn.ConvolutionBackwardFilter,
            x_.get(), y_.get(), w_.get(), handle, args, stream);
    }
  }

 private:
  // cuDNN's three directions take their descriptors in the same pattern: two inputs, the
  // convolution, the output. The first run picks the best-ranked algorithm that fits.
  template <typename Ranked, typename Rank, typename Measure, typename Launch, typename First,
            typename Second, typename Result>
  void Convolve(const Rank& rank, const Measure& measure, const Launch& launch, First first,
                Second second, Result result, cudnnHandle_t handle, const Value* args,
                void* stream) {
    if (!algorithm_) {
      std::array<Ranked, 16> ranking{};
      int count = 0;
      rank(handle, first, second, conv_.get(), result, static_cast<int>(ranking.size()), &count,
           ranking.data());
      for (int i = 0; i < count && !algorithm_; ++i) {
        if (ranking[i].status == CUDNN_STATUS_SUCCESS &&
            measure.unchecked(handle, first, second, conv_.get(), result, ranking[i].algo,
                              &workspace_bytes_) == CUDNN_STATUS_SUCCESS &&
            workspace_bytes_ <= kMostWorkspaceBytes) {
          algorithm_ = ranking[i].algo;
        }
      }
      if (!algorithm_) {
        throw Error(ErrorCode::kDeviceFailure,
                    "cuDNN has no algorithm for these tensors within 256 MiB of workspace");
      }
    }
    const Workspace workspace(workspace_bytes_, stream);
    const DataType dtype = args[0].tensor().dtype();
    launch(handle, Scale(1, dtype).get(), first, args[0].tensor().raw_data(), second,
           args[1].tensor().raw_data(), conv_.get(),
           static_cast<decltype(Ranked::algo)>(*algorithm_), workspace.get(), workspace_bytes_,
           Scale(0, dtype).get(), result, args[2].tensor().raw_data());
  }

  ConvDirection direction_;
  Owned<cudnnTensorDescriptor_t> x_;
  Owned<cudnnFilterDescriptor_t> w_;
  Owned<cudnnTensorDescriptor_t> y_;
  Owned<cudnnConvolutionDescriptor_t> conv_;
  std::optional<int> algorithm_;
  size_t workspace_bytes_ = 0;
};

class PoolPlan {
 public:
  using Problem = Pooling;
  static auto Key(const Pooling& pooling) { return pooling.x.Key(); }

  PoolPlan(const Cudnn& cudnn, const Pooling& pooling)
      : x_(cudnn.DescribeImages(pooling.x)),
        y_(cudnn.DescribeImages(pooling.y)),
        pooling_(cudnn.DescribePooling(pooling)) {}

  void Run(const Cudnn& cudnn, cudnnHandle_t handle, const Value* args, void* /*stream*/) const {
    const Tensor& x = args[0].tensor();
    cudnn.PoolingForward(handle, pooling_.get(), Scale(1, x.dtype()).get(), x_.get(), x.raw_data(),
                         Scale(0, x.dtype()).get(), y_.get(), args[1].tensor().raw_data());
  }

 private:
  Owned<cudnnTensorDescriptor_t> x_;
  Owned<cudnnTensorDescriptor_t> y_;
  Owned<cudnnPoolingDescriptor_t> pooling_;
};

class SoftmaxPlan {
 public:
  using Problem = Images;
  static auto Key(const Images& images) { return images.Key(); }

  SoftmaxPlan(const Cudnn& cudnn, const Images& images) : both_(cudnn.DescribeImages(images)) {}

  void Run(const Cudnn& cudnn, cudnnHandle_t handle, const Value* args, void* /*stream*/) const {
    const Tensor& x = args[0].tensor();
    cudnn.SoftmaxForward(handle, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_CHANNEL,
                         Scale(1, x.dtype()).get(), both_.get(), x.raw_data(),
                         Scale(0, x.dtype()).get(), both_.get(), args[1].tensor().raw_data());
  }

 private:
  Owned<cudnnTensorDescriptor_t> both_;
};

// The plan lasts until the tensors' types or shapes change.
template <typename Checker, typename Plan>
class CudnnCall final : public LibraryCall {
 public:
  explicit CudnnCall(Checker checker) : checker_(std::move(checker)) {}

  void Check(const Value* args) override {
    const typename Plan::Problem problem = checker_.Check(args);
    if (Plan::Key(problem) != Plan::Key(problem_)) plan_.reset();
    problem_ = problem;
  }

  bool OverwritesOutputs() const override { return true; }

  void Run(const Value* args, void* stream) override {
    if (checker_.operands().HasNothingToDo()) return;
    Cudnn& cudnn = Cudnn::Get();
    const int device = checker_.operands().device();
    const OnDevice on_device(device);
    cudnn.WithHandle(device, stream, [&](cudnnHandle_t handle) {
      if (!plan_) plan_ = std::make_unique<Plan>(cudnn, problem_);
      plan_->Run(cudnn, handle, args, stream);
    });
  }

 private:
  Checker checker_;
  typename Plan::Problem problem_;
  std::unique_ptr<Plan> plan_;
};

template <typename Checker, typename Plan, typename... Extra>
void AddCudnnCall(const char* name, Extra... extra) {
  RegisterLibraryCall(kCuda, name, [extra...](const LibraryCallSpec& spec) {
    return std::make_unique<CudnnCall<Checker, Plan>>(Checker(spec, extra...));
  });
}

}  // namespace

void RegisterCudnnCalls() {
  AddCudnnCall<ConvChecker, ConvPlan>("conv2d", /*is_depthwise=*/false);
  AddCudnnCall<ConvChecker, ConvPlan>("depthwise_conv2d", /*is_depthwise=*/true);
  AddCudnnCall<PoolChecker, PoolPlan>("pool2d");
  AddCudnnCall<SoftmaxChecker, SoftmaxPlan>("softmax");
}

}  // namespace stint::cuda
