#include "cuda/fakes/fake_cupti.h"

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bitset>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

namespace stint::test {
namespace {

#if CUPTI_API_VERSION >= 130100
using KernelRecord = CUpti_ActivityKernel11;
#elif CUPTI_API_VERSION >= 130000
using KernelRecord = CUpti_ActivityKernel10;
#else
using KernelRecord = CUpti_ActivityKernel9;
#endif
#if CUPTI_API_VERSION >= 26
using CopyRecord = CUpti_ActivityMemcpy6;
using SyncRecord = CUpti_ActivitySynchronization2;
#else
using CopyRecord = CUpti_ActivityMemcpy5;
using SyncRecord = CUpti_ActivitySynchronization;
#endif

struct Buffer {
  uint8_t* data = nullptr;
  size_t size = 0;
  size_t used = 0;
  std::vector<std::pair<KernelRecord*, uint64_t>> running;  // With their ends.
};

std::string_view HowCudaStarts() {
  const char* const how = std::getenv("FAKE_CUDA");  // NOLINT(concurrency-mt-unsafe)
  return how == nullptr ? "" : how;
}

struct Fake {
  void ReturnOldest() {
    const Buffer buffer = std::move(buffers.front());
    buffers.pop_front();
    buffer_bytes -= buffer.size;
    complete(nullptr, 0, buffer.data, buffer.size, buffer.used);
  }

  bool MakeRoom(size_t size) {
    if (!buffers.empty() && buffers.back().used + size <= buffers.back().size) return true;
    while (buffers.size() > settings.held_buffers) ReturnOldest();
    Buffer buffer;
    size_t max_records = 0;
    request(&buffer.data, &buffer.size, &max_records);
    if (buffer.data == nullptr) {
      ++state.refusals;
      return false;
    }
    buffers.push_back(buffer);
    buffer_bytes += buffer.size;
    state.peak_buffer_bytes = std::max(state.peak_buffer_bytes, buffer_bytes);
    return true;
  }

  void Detach() {
    state.is_subscribed = false;
    domains.clear();
    callbacks.clear();
  }

  std::recursive_mutex mutex;
  uint32_t version = CUPTI_API_VERSION;
  int driver_version = CUDA_VERSION;
  FakeCuptiSettings settings;
  FakeCuptiState state;
  CUpti_CallbackFunc callback = nullptr;
  std::set<CUpti_CallbackDomain> domains;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> callbacks;
  std::set<std::pair<CUpti_ActivityKind, CUpti_CallbackId>> muted_calls;
  std::atomic<bool> has_cuda_started{HowCudaStarts().empty()};
  bool has_shut_down = false;
  pid_t worker_process = 0;  // The one that has CUPTI's thread.
  CUpti_ActivityThreadIdType thread_id_type = CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT;
  std::atomic<int64_t (*)()> clock{nullptr};
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  std::bitset<CUPTI_ACTIVITY_KIND_COUNT> kinds;
  std::deque<Buffer> buffers;
  size_t buffer_bytes = 0;
  size_t dropped = 0;
  std::vector<char> unread = std::vector<char>(400'000);
  size_t unread_used = 0;
};

Fake& TheFake() {
  static auto* const kFake = new Fake;
  return *kFake;
}

template <typename Action>
CUptiResult AsSubscriber(Action action) {
  Fake& fake = TheFake();
  const std::lock_guard lock(fake.mutex);
  if (fake.has_shut_down) std::abort();
  if (!fake.state.is_subscribed) ++fake.state.calls_without_subscription;
  action(fake);
  return CUPTI_SUCCESS;
}

template <typename Id>
void Switch(std::set<Id>& enabled, Id id, uint32_t enable) {
  enable != 0 ? static_cast<void>(enabled.insert(id)) : static_cast<void>(enabled.erase(id));
}

void Notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  Fake& fake = TheFake();
  std::unique_lock lock(fake.mutex);
  if (fake.callbacks.count({domain, id}) == 0 && fake.domains.count(domain) == 0) return;
  const CUpti_CallbackFunc callback = fake.callback;
  lock.unlock();
  callback(nullptr, domain, id, data);
}

void NotifyOfCall(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_ApiCallbackSite site) {
  CUpti_CallbackData data{};
  data.callbackSite = site;
  Notify(domain, id, &data);
}

CUptiResult Mute(CUpti_ActivityKind kind, CUpti_CallbackId id, uint8_t enable) {
  return AsSubscriber([=](Fake& fake) {
    if (fake.settings.can_mute_calls) Switch(fake.muted_calls, {kind, id}, enable == 0 ? 1 : 0);
  });
}

__attribute__((constructor)) void OnLoad() {
  if (HowCudaStarts() != "early") return;
  fake_cupti::StartCuda();
  fake_cupti::LaunchNow("before main", 100);
}

void AnnounceNode(CUpti_CallbackId id, uint64_t node, uint64_t original) {
  CUpti_GraphData graph{};
  graph.node = reinterpret_cast<CUgraphNode>(&node);
  graph.originalNode = reinterpret_cast<CUgraphNode>(&original);
  CUpti_ResourceData resource{};
  resource.resourceDescriptor = &graph;
  Notify(CUPTI_CB_DOMAIN_RESOURCE, id, &resource);
}

}  // namespace

namespace fake_cupti {

void Install(int64_t (*clock)(), uint32_t version) {
  TheFake().clock = clock;
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&AnnounceNode), &self);
  setenv("STINT_CUPTI_LIBRARY", self.dli_fname, 1);  // NOLINT(concurrency-mt-unsafe)
  TheFake().version = version;
}

void SetDriverVersion(int version) { TheFake().driver_version = version; }

void Set(const FakeCuptiSettings& settings) {
  const std::lock_guard lock(TheFake().mutex);
  TheFake().settings = settings;
}

FakeCuptiState State() {
  const std::lock_guard lock(TheFake().mutex);
  TheFake().state.enabled_kinds = TheFake().kinds.count();
  return TheFake().state;
}

uint64_t Now() {
  const auto clock = TheFake().clock.load();
  if (clock != nullptr) return clock();
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

void Emit(const void* record, size_t size) {
  Fake& fake = TheFake();
  const std::lock_guard lock(fake.mutex);
  if (fake.settings.only_writes) {
    if (fake.unread_used + size > fake.unread.size()) fake.unread_used = 0;
    std::memcpy(&fake.unread[std::exchange(fake.unread_used, fake.unread_used + size)], record,
                size);
    return;
  }
  const CUpti_ActivityKind kind = static_cast<const CUpti_Activity*>(record)->kind;
  const bool is_call = kind == CUPTI_ACTIVITY_KIND_RUNTIME || kind == CUPTI_ACTIVITY_KIND_DRIVER;
  if (!fake.kinds[kind] ||
      (is_call &&
       fake.muted_calls.count({kind, static_cast<const CUpti_ActivityAPI*>(record)->cbid}) != 0)) {
    return;
  }
  if (!fake.MakeRoom(size)) {
    ++fake.dropped;
    return;
  }
  Buffer& buffer = fake.buffers.back();
  std::memcpy(buffer.data + buffer.used, record, size);
  buffer.used += size;
  ++fake.state.records;
}

void Call(CUpti_CallbackId id, uint64_t start, uint64_t end, uint32_t correlation, uint32_t thread,
          CUpti_ActivityKind kind) {
  static thread_local auto own_thread = static_cast<uint32_t>(gettid());
  [[maybe_unused]] static const int kResult =
      pthread_atfork(nullptr, nullptr, [] { own_thread = static_cast<uint32_t>(gettid()); });
  const bool is_system = TheFake().thread_id_type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
  if (thread == 0) thread = is_system ? own_thread : static_cast<uint32_t>(pthread_self());
  Emit(CUpti_ActivityAPI{kind, id, start, end, 1, thread, correlation, 0});
}

void Kernel(const ScriptedKernel& kernel) {
  KernelRecord record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = kernel.name;
  record.start = kernel.start;
  record.end = kernel.end;
  record.correlationId = kernel.correlation;
  record.deviceId = kernel.device;
  record.contextId = kernel.device + 1;
  record.streamId = kernel.stream;
  record.graphNodeId = kernel.graph_node;
  record.gridX = 1, record.gridY = 2, record.gridZ = 3;
  record.blockX = 4, record.blockY = 5, record.blockZ = 6;
  record.registersPerThread = 32;
  record.staticSharedMemory = 1024;
  record.dynamicSharedMemory = 512;
  Emit(record);
}

void Copy(CUpti_ActivityMemcpyKind kind, uint64_t bytes, uint64_t start, uint64_t end,
          uint32_t correlation, uint32_t stream) {
  CopyRecord record{};
  record.kind = CUPTI_ACTIVITY_KIND_MEMCPY;
  record.copyKind = kind;
  record.bytes = bytes;
  record.start = start;
  record.end = end;
  record.contextId = 1;
  record.streamId = stream;
  record.correlationId = correlation;
  Emit(record);
}

void BeginKernel(const ScriptedKernel& kernel) {
  Fake& fake = TheFake();
  const std::lock_guard lock(fake.mutex);
  const uint64_t records = fake.state.records;
  Kernel(kernel);
  if (fake.state.records == records) return;
  Buffer& buffer = fake.buffers.back();
  auto* const record = reinterpret_cast<KernelRecord*>(buffer.data + buffer.used) - 1;
  buffer.running.emplace_back(record, kernel.end);
  record->end = 0;
}

void FinishKernels() {
  const std::lock_guard lock(TheFake().mutex);
  for (Buffer& buffer : TheFake().buffers) {
    for (const auto& [record, end] : std::exchange(buffer.running, {})) record->end = end;
  }
}

void LaunchNow(const char* name, uint64_t duration_ns, CUpti_ActivityKind api) {
  static std::atomic<uint32_t> last_id{1'000'000};
  const uint32_t id = ++last_id;
  const uint64_t start = Now();
  const CUpti_CallbackId runtime_call = CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000;
  const CUpti_CallbackId driver_call = CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel;
  Call(api == CUPTI_ACTIVITY_KIND_DRIVER ? driver_call : runtime_call, start, Now(), id, 0, api);
  Kernel({name, start, start + duration_ns, id});
}

void Sync(uint64_t start, uint64_t end, uint32_t correlation,
          CUpti_ActivitySynchronizationType type) {
  SyncRecord record{};
  record.kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION;
  record.type = type;
  record.start = start;
  record.end = end;
  record.correlationId = correlation;
  record.contextId = 1;
  record.streamId = ~uint32_t{0};
  Emit(record);
}

void CreateGraphNode(uint64_t node) {
  AnnounceNode(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, node, 0);
}

void CloneGraphNode(uint64_t copy, uint64_t original) {
  CreateGraphNode(copy);
  AnnounceNode(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, copy, original);
}

void ReturnFromACudaCall(CUpti_CallbackDomain domain) { NotifyOfCall(domain, 0, CUPTI_API_EXIT); }

void StartCuda() {
  if (TheFake().has_cuda_started) return;
  // NOLINTNEXTLINE(concurrency-mt-unsafe)
  if (const char* const path = std::getenv("CUDA_INJECTION64_PATH")) {
    reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  }
  TheFake().has_cuda_started = true;
  const CUpti_ResourceData resource{};
  Notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, &resource);
  Notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &resource);
}

void ShutDownAtExit() {
  std::atexit([] {
    const std::lock_guard lock(TheFake().mutex);
    TheFake().has_shut_down = true;
  });
}

void DestroyContext(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  NotifyOfCall(domain, id, CUPTI_API_ENTER);
  {
    const std::lock_guard lock(TheFake().mutex);
    for (Buffer& buffer : TheFake().buffers) buffer.used = 0;
  }
  NotifyOfCall(domain, id, CUPTI_API_EXIT);
}

void FailFatally(CUptiResult result, const char* message) {
  Fake& fake = TheFake();
  const std::lock_guard lock(fake.mutex);
#if CUDA_VERSION >= 12030
  CUpti_StateData data{};
  data.notification.result = result;
  data.notification.message = message;
  Notify(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &data);
#else
  const std::pair data(result, message);
  Notify(static_cast<CUpti_CallbackDomain>(6), 1, &data);
#endif
  while (!fake.buffers.empty()) fake.ReturnOldest();
  fake.kinds.reset();
  fake.Detach();
}

}  // namespace fake_cupti
}  // namespace stint::test

using stint::test::AsSubscriber;
using stint::test::Fake;
using stint::test::Switch;
using stint::test::TheFake;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuDriverGetVersion(int* version) {
  *version = TheFake().driver_version;
  return *version == 0 ? CUDA_ERROR_STUB_LIBRARY : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = nullptr;
  return TheFake().has_cuda_started ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

// These three are for the stand-in for PyTorch, which is Python.
extern "C" void FakeNvtxPush(const char* name) { nvtxRangePushA(name); }
extern "C" void FakeNvtxPop() { nvtxRangePop(); }
extern "C" void FakeCudaLaunch(const char* name, uint64_t duration_ns) {
  static auto* const kNames = new std::set<std::string>;
  stint::test::fake_cupti::StartCuda();
  stint::test::fake_cupti::LaunchNow(kNames->insert(name).first->c_str(), duration_ns);
}

extern "C" CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, uint8_t enable) {
  return stint::test::Mute(CUPTI_ACTIVITY_KIND_RUNTIME, id, enable);
}

extern "C" CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId id, uint8_t enable) {
  return stint::test::Mute(CUPTI_ACTIVITY_KIND_DRIVER, id, enable);
}

CUptiResult cuptiGetVersion(uint32_t* version) {
  if (TheFake().driver_version < 12000) std::abort();  // As CUPTI 13.2 crashes without a driver.
  *version = TheFake().version;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback,
                           void* /*data*/) {
  Fake& fake = TheFake();
  const std::lock_guard lock(fake.mutex);
  if (fake.settings.is_held_by_another_tool || std::exchange(fake.state.is_subscribed, true)) {
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  }
  fake.callback = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  return AsSubscriber([](Fake& fake) { fake.Detach(); });
}

CUptiResult cuptiFinalize() {
  const std::lock_guard lock(TheFake().mutex);
  ++TheFake().state.finalizations;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return AsSubscriber([=](Fake& fake) { Switch(fake.callbacks, {domain, id}, enable); });
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle /*handle*/,
                              CUpti_CallbackDomain domain) {
  return AsSubscriber([=](Fake& fake) { Switch(fake.domains, domain, enable); });
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t* id) {
  *id = *reinterpret_cast<uint64_t*>(node);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetThreadIdType(CUpti_ActivityThreadIdType* type) {
  return AsSubscriber([=](Fake& fake) { *type = fake.thread_id_type; });
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
  return AsSubscriber([=](Fake& fake) { fake.thread_id_type = type; });
}

CUptiResult cuptiGetTimestamp(uint64_t* time) {
  *time = stint::test::fake_cupti::Now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return AsSubscriber([=](Fake& fake) {
    if (fake.worker_process == 0) fake.worker_process = getpid();
    fake.request = request;
    fake.complete = complete;
    fake.state.peak_buffer_bytes = 0;
  });
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  CUptiResult result = CUPTI_SUCCESS;
  AsSubscriber([&](Fake& fake) {
    result = fake.settings.enable_result;
    fake.kinds.set(kind, result == CUPTI_SUCCESS);
    fake.muted_calls.erase(fake.muted_calls.lower_bound({kind, 0}),
                           fake.muted_calls.upper_bound({kind, ~0U}));
  });
  return result;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return AsSubscriber([=](Fake& fake) { fake.kinds.reset(kind); });
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  CUptiResult result = CUPTI_SUCCESS;
  AsSubscriber([&](Fake& fake) {
    if (fake.worker_process != getpid()) std::abort();
    if (fake.settings.before_flush) fake.settings.before_flush();
    result = fake.settings.flush_result;
    if (result != CUPTI_SUCCESS || fake.settings.keeps_buffers) return;
    while (!fake.buffers.empty() && (flag != 0 || (!fake.settings.has_running_work &&
                                                   fake.buffers.front().running.empty()))) {
      fake.ReturnOldest();
    }
  });
  return result;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/,
                                              size_t* dropped) {
  return AsSubscriber([=](Fake& fake) { *dropped = std::exchange(fake.dropped, 0); });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
