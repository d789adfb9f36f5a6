#include "cuda/cupti_tracer.h"

#include <pthread.h>
#include <stint/detail/host_hooks.h>
#include <stint/device_tracer.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <thread>

#include "cuda/activity_buffers.h"
#include "cuda/cupti_api.h"
#include "cuda/cupti_calls.h"
#include "cuda/cupti_decoder.h"

namespace stint::cuda {
namespace {

constexpr std::chrono::seconds kWaitForKernels(2);
constexpr std::chrono::milliseconds kWaitForDelivery(200);

// Calls are turned on before work and off after it, so that no work is seen without its launch.
constexpr std::array<CUpti_ActivityKind, 8> kKinds = {
    CUPTI_ACTIVITY_KIND_CONTEXT, CUPTI_ACTIVITY_KIND_RUNTIME,
    CUPTI_ACTIVITY_KIND_DRIVER,  CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
    CUPTI_ACTIVITY_KIND_MEMCPY,  CUPTI_ACTIVITY_KIND_MEMCPY2,
    CUPTI_ACTIVITY_KIND_MEMSET,  CUPTI_ACTIVITY_KIND_SYNCHRONIZATION};

constexpr std::array<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>, 8> kCallbacks = {{
    {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED},
    {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED},
    {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED},
    {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED},
    // These may destroy a context, which records must not outlive.
    {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020},
    {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2},
    {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxRelease_v2},
    {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuCtxDestroy_v2},
}};

// CUPTI's callbacks take no pointer, so there is one tracer, and it is never destroyed.
//
// Until CUDA starts it only subscribes to callbacks. Collecting records gives CUPTI a thread, which
// a forked child would lack and wait for, and children forked before that point can use CUDA.
class CuptiTracer final : public DeviceTracer {
 public:
  static inline CuptiTracer* instance = nullptr;

  explicit CuptiTracer(bool is_cuda_starting) : has_cuda_started_(is_cuda_starting) {}

  Status Start(DeviceTraceWriter& writer) override {
    if (is_cut_off_) return {};
    const std::lock_guard lock(control_mutex_);
    if (is_exiting_) return Status("the process is exiting");
    if (std::string error = api_.Load(); !error.empty()) return Status(std::move(error));
    if (Status status = Subscribe(); !status.ok()) return status;
    AwaitExit();
    buffers_.Open(writer.buffer_bytes() / 8 * 7, /*may_refuse=*/api_.version >= kCupti12_9);
    SetWriter(&writer);
    state_ = kAwaitingCuda;
    Status status = EnableCallbacks();
    if (status.ok() && (has_cuda_started_ || api_.IsCudaInitialised())) status = BeginCollecting();
    if (!status.ok()) End();
    return status;
  }

  void Flush() override {
    if (is_cut_off_ || state_ != kCollecting) return;
    const std::lock_guard lock(control_mutex_);
    if (state_ == kCollecting) FlushBuffers(0);
  }

  void Stop() override {
    if (is_cut_off_) return;
    const std::lock_guard lock(control_mutex_);
    End();
  }

  bool RestartsAfterFork() const override { return true; }

  static void AfterForkInChild() {
    if (instance == nullptr) return;
    CuptiTracer& self = *instance;
    const std::unique_lock lock(self.control_mutex_, std::try_to_lock);
    self.is_cut_off_ = self.is_cut_off_ || self.has_cuda_started_ || !lock;
    if (self.is_cut_off_) return;
    self.SetWriter(nullptr);
    if (self.state_ == kAwaitingCuda) self.state_ = kInherited;
  }

 private:
  enum State : uint8_t {
    kOff,
    kInherited,  // A forked child has its parent's subscription, and no recording yet.
    kAwaitingCuda,
    kEnabling,
    kCollecting,
    kLeaving,  // The next CUDA call to return finalises CUPTI.
    kFinalizing,
  };

  bool Change(State from, State to) { return state_.compare_exchange_strong(from, to); }

  Status Check(const char* call, CUptiResult result) const {
    return result == CUPTI_SUCCESS ? Status() : Status(api_.Explain(call, result));
  }

  // After a refusal it makes no other call, which would disturb the tool that holds CUPTI.
  Status Subscribe() {
    const bool was_leaving = Change(kLeaving, kOff);
    while (state_ == kFinalizing) std::this_thread::yield();
    if (!has_died_.exchange(false)) {
      if (was_leaving) WatchAllCalls(false);
      if (was_leaving || state_ == kInherited) return {};
    }
    return Check("cuptiSubscribe", api_.subscribe(&subscriber_, &OnCallback, nullptr));
  }

  Status EnableCallbacks() {
    api_.enable_callback(1, subscriber_, kStateDomain, kFatalError);  // The oldest refuse it.
    for (const auto& [domain, id] : kCallbacks) {
      const CUptiResult result = api_.enable_callback(1, subscriber_, domain, id);
      if (result != CUPTI_SUCCESS) return Check("cuptiEnableCallback", result);
    }
    return {};
  }

  // A callback may call it, so the state stands in for the control mutex.
  Status BeginCollecting() {
    has_cuda_started_ = true;
    if (!Change(kAwaitingCuda, kEnabling)) return {};
    api_.thread_id_type(&thread_id_type_before_);
    const char* call = "cuptiSetThreadIdType";
    CUptiResult result = api_.set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    if (result == CUPTI_SUCCESS) {
      call = "cuptiActivityRegisterCallbacks";
      result = api_.register_buffers(&OnRequest, &OnComplete);
    }
    for (const CUpti_ActivityKind kind : kKinds) {
      if (result != CUPTI_SUCCESS) break;
      call = "cuptiActivityEnable";
      result = api_.enable(kind);
    }
    if (result == CUPTI_SUCCESS) {
      MuteIdleCalls(api_);
      // This tells which device each existing context is on.
      if (api_.enable_and_dump != nullptr) api_.enable_and_dump(CUPTI_ACTIVITY_KIND_CONTEXT);
      if (api_.report_every_query != nullptr) api_.report_every_query(0);
    }
    state_ = kCollecting;
    return Check(call, result);
  }

  bool FlushBuffers(uint32_t flags) {
    if (has_died_) return false;
    const CUptiResult result = api_.flush_all(flags);
    if (result != CUPTI_SUCCESS) Fail(api_.Explain("cuptiActivityFlushAll", result));
    CountDropped(nullptr, 0);
    return result == CUPTI_SUCCESS;
  }

  // Flushes until every buffer is back. To synchronise instead would break another thread's stream
  // capture, and hang on a kernel that never ends.
  void AwaitBuffers(uint32_t flags, std::chrono::milliseconds limit) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (FlushBuffers(flags) && buffers_.OutCount() != 0 &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  // The kinds go off first, so that it waits only for work that was launched before.
  void EndCollecting() {
    for (auto kind = kKinds.rbegin(); kind != kKinds.rend(); ++kind) api_.disable(*kind);
    AwaitBuffers(0, kWaitForKernels);
    AwaitBuffers(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED, kWaitForDelivery);
    if (!has_died_) api_.set_thread_id_type(thread_id_type_before_);
  }

  void End() {
    if (writer_ == nullptr) return;
    while (!Change(kAwaitingCuda, kOff) && state_ != kCollecting) std::this_thread::yield();
    const bool was_collecting = Change(kCollecting, kOff);
    // At exit, a CUPTI that has never taken a buffer may have shut down already.
    if (was_collecting && !has_died_ && (!is_exiting_ || buffers_.HasLent())) EndCollecting();
    if (const size_t out = buffers_.OutCount(); out != 0) {
      Fail("CUPTI did not give back " + std::to_string(out) + " of its buffers by the stop");
    }
    SetWriter(nullptr);
    buffers_.Close();
    if (has_died_ || is_exiting_) return;
    if (was_collecting && WantsFinalize()) {
      WatchAllCalls(true);
      state_ = kLeaving;
    } else {
      api_.unsubscribe(subscriber_);
    }
  }

  // Only cuptiFinalize takes away all of CUPTI's overhead. But it may synchronise the device, and
  // is known to crash, above all with graphs before 12.6, so the user must ask for it.
  bool WantsFinalize() const {
    const char* const value = secure_getenv("STINT_CUPTI_FINALIZE");
    return value != nullptr && std::string_view(value) == "1" && api_.version >= kCupti12_6;
  }

  void WatchAllCalls(bool watches) {
    api_.enable_domain(watches ? 1 : 0, subscriber_, CUPTI_CB_DOMAIN_RUNTIME_API);
    api_.enable_domain(watches ? 1 : 0, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API);
  }

  void SetWriter(DeviceTraceWriter* writer) {
    const std::unique_lock lock(writer_mutex_);
    writer_ = writer;
    decoder_.reset();
    if (writer != nullptr) decoder_.emplace(api_, *writer);
  }

  template <typename Use>
  void WithWriter(Use use) {
    const std::shared_lock lock(writer_mutex_);
    if (writer_ != nullptr) use(*writer_);
  }

  void Fail(const std::string& why) {
    WithWriter([&](DeviceTraceWriter& writer) { writer.ReportFailure(why); });
  }

  void CountDropped(CUcontext context, uint32_t stream) {
    size_t dropped = 0;
    if (has_died_ || api_.take_dropped(context, stream, &dropped) != CUPTI_SUCCESS) return;
    if (dropped != 0) WithWriter([=](DeviceTraceWriter& writer) { writer.CountDropped(dropped); });
  }

  void OnCudaStarted() {
    has_cuda_started_ = true;
    detail::BeginInheritedRecording();
    if (const Status status = BeginCollecting(); !status.ok()) Fail(status.message());
  }

  void OnGraphNode(const CUpti_GraphData& graph, bool is_copy) {
    uint64_t node = 0;
    uint64_t original = 0;
    if (api_.graph_node_id(graph.node, &node) != CUPTI_SUCCESS ||
        (is_copy && api_.graph_node_id(graph.originalNode, &original) != CUPTI_SUCCESS)) {
      return;
    }
    WithWriter([&](DeviceTraceWriter& writer) {
      is_copy ? writer.AddGraphNodeCopy(node, original) : writer.AddGraphNode(node);
    });
  }

  // While collecting, only the calls that destroy a context come here. While leaving, all do: with
  // other threads inside CUDA, the end of a call is the one place where CUPTI may be finalised.
  void OnCall(CUpti_ApiCallbackSite site) {
    if (site == CUPTI_API_ENTER && state_ == kCollecting) FlushBuffers(0);
    if (site == CUPTI_API_EXIT && Change(kLeaving, kFinalizing)) {
      api_.unsubscribe(subscriber_);
      api_.finalize();
      state_ = kOff;
    }
  }

  // CUPTI finalises itself after this, and any further call would attach it again.
  void OnFatalError(const CuptiNotice& notice) {
    has_died_ = true;
    Fail("tracing ended early: " + api_.Explain("CUPTI", notice.result) +
         (notice.message != nullptr ? std::string(": ") + notice.message : ""));
  }

  static void CUPTIAPI OnCallback(void* /*unused*/, CUpti_CallbackDomain domain,
                                  CUpti_CallbackId id, const void* data) try {
    CuptiTracer& self = *instance;
    if (self.is_cut_off_) return;
    if (domain == kStateDomain) {
      self.OnFatalError(*static_cast<const CuptiNotice*>(data));
    } else if (domain != CUPTI_CB_DOMAIN_RESOURCE) {
      self.OnCall(static_cast<const CUpti_CallbackData*>(data)->callbackSite);
    } else if (id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED ||
               id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
      self.OnCudaStarted();
    } else {
      const void* const graph = static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor;
      self.OnGraphNode(*static_cast<const CUpti_GraphData*>(graph),
                       /*is_copy=*/id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
    }
  } catch (const std::bad_alloc&) {
    instance->WithWriter([](DeviceTraceWriter& writer) { writer.CountDropped(1); });
  }

  static void CUPTIAPI OnRequest(uint8_t** data, size_t* size, size_t* max_records) {
    // By now CUDA has added its own exit handlers, so this one runs before them.
    [[maybe_unused]] static const int kResult = std::atexit(&OnExit);
    const ActivityBuffers::Buffer buffer = instance->buffers_.Lend();
    *data = buffer.data;
    *size = buffer.size;
    *max_records = 0;
  }

  static void CUPTIAPI OnComplete(CUcontext context, uint32_t stream, uint8_t* data,
                                  size_t /*size*/, size_t valid_size) {
    CuptiTracer& self = *instance;
    self.WithWriter([&](DeviceTraceWriter& /*writer*/) {
      const std::lock_guard lock(self.decoder_mutex_);
      const ActivityBuffers::Use use = self.buffers_.UseOf(data);
      if (use == ActivityBuffers::Use::kSpare) return self.decoder_->Discard(data, valid_size);
      self.decoder_->Decode(data, valid_size, /*is_old=*/use == ActivityBuffers::Use::kOld);
    });
    self.CountDropped(context, stream);
    self.buffers_.TakeBack(data);
  }

  // The recording ends after CUDA has shut down, so tracing must end earlier. Exit handlers run
  // newest first, and after the exiting thread's objects have gone, so one of those adds the
  // newest. It does not end the tracing itself: a forked child may outlive its first thread.
  static void AwaitExit() {
    struct ExitWatch {
      ~ExitWatch() { std::atexit(&OnExit); }
    };
    [[maybe_unused]] static const int kResult = std::atexit(&OnExit);
    if (gettid() == getpid()) {
      thread_local const ExitWatch kWatch;
    }
  }

  static void OnExit() {
    CuptiTracer& self = *instance;
    if (self.is_cut_off_) return;
    const std::lock_guard lock(self.control_mutex_);
    self.is_exiting_ = true;
    self.End();
  }

  CuptiApi api_;
  ActivityBuffers buffers_;
  std::atomic<State> state_{kOff};
  std::atomic<bool> has_cuda_started_;
  std::atomic<bool> has_died_{false};
  // In a child that was forked after CUDA started. It cannot use CUDA, and so misses nothing.
  bool is_cut_off_ = false;

  std::mutex control_mutex_;  // Held across CUPTI's calls, so their callbacks must not take it.
  CUpti_SubscriberHandle subscriber_ = nullptr;
  CUpti_ActivityThreadIdType thread_id_type_before_ = CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT;
  bool is_exiting_ = false;

  std::shared_mutex writer_mutex_;
  DeviceTraceWriter* writer_ = nullptr;  // Changed under the control mutex too.
  std::mutex decoder_mutex_;
  std::optional<CuptiDecoder> decoder_;
};

}  // namespace

void RegisterCuptiTracer(bool is_cuda_starting) noexcept {
  if (CuptiTracer::instance != nullptr) return;
  try {
    auto tracer = std::make_unique<CuptiTracer>(is_cuda_starting);
    CuptiTracer::instance = tracer.get();
    pthread_atfork(nullptr, nullptr, &CuptiTracer::AfterForkInChild);
    RegisterDeviceTracer(kCuda, std::move(tracer));
  } catch (const std::exception&) {
    CuptiTracer::instance = nullptr;  // `stint run` and stint::cuda each bring one.
  }
}

}  // namespace stint::cuda
