#include "cuda/cupti_decoder.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>

namespace stint::cuda {
namespace {

constexpr size_t kMaxKernelNameBytes = size_t{2} << 20;
constexpr size_t kBatchSize = 64;
constexpr size_t kMaxUnpaired = 256;
constexpr size_t kMaxContexts = 4096;
constexpr uint32_t kMaxCallbackId = 8192;

template <typename Record>
const Record& As(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

// A wait's two records are written together, so few others can come between them.
template <typename Record>
void Remember(std::deque<Record>& recent, const Record& record) {
  if (recent.size() == kMaxUnpaired) recent.pop_front();
  recent.push_back(record);
}

template <typename Record>
std::optional<Record> Take(std::deque<Record>& recent, uint64_t correlation) {
  const auto found = std::find_if(recent.begin(), recent.end(), [=](const Record& each) {
    return each.correlation == correlation;
  });
  if (found == recent.end()) return std::nullopt;
  const Record record = *found;
  recent.erase(found);
  return record;
}

std::string Demangled(const char* name) {
  // Without the prefix, a C kernel named "i" would read as the type int.
  if (std::strncmp(name, "_Z", 2) != 0) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), &std::free);
  return text ? text.get() : name;
}

}  // namespace

CuptiDecoder::CuptiDecoder(const CuptiApi& api, DeviceTraceWriter& writer)
    : api_(api), writer_(writer), clock_(api, writer.clock()), started_ns_(writer.clock()()) {}

template <typename Visitor>
void CuptiDecoder::ForEachRecord(uint8_t* buffer, size_t size, Visitor visit) {
  if (size == 0) return;
  CUpti_Activity* record = nullptr;
  CUptiResult result = CUPTI_SUCCESS;
  while ((result = api_.next_record(buffer, size, &record)) == CUPTI_SUCCESS) visit(*record);
  // An unfinished record ends the buffer, and how many followed it is unknown.
  if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) writer_.CountInvalid(1);
}

void CuptiDecoder::Decode(uint8_t* buffer, size_t size, bool is_old) {
  is_old_ = is_old;
  clock_.Update();
  ForEachRecord(buffer, size, [this](const CUpti_Activity& record) {
    try {
      DecodeRecord(record);
    } catch (const std::bad_alloc&) {
      writer_.CountDropped(1);
    }
    if (new_calls_.size() == kBatchSize || new_ops_.size() == kBatchSize) HandOver();
  });
  HandOver();
}

void CuptiDecoder::HandOver() {
  if (!new_calls_.empty()) writer_.AddCalls(new_calls_);
  if (!new_ops_.empty()) writer_.AddOps(new_ops_);
  new_calls_.clear();
  new_ops_.clear();
}

void CuptiDecoder::Discard(uint8_t* buffer, size_t size) {
  uint64_t count = 0;
  ForEachRecord(buffer, size, [&count](const CUpti_Activity& /*record*/) { ++count; });
  writer_.CountDropped(count);
}

void CuptiDecoder::DecodeRecord(const CUpti_Activity& record) {
  const auto add_transfer = [this](const auto& transfer, DeviceOpKind kind, DeviceName name) {
    if (TracedOp* const op = AddWork(transfer, kind, name)) {
      op->bytes = static_cast<int64_t>(transfer.bytes);
    }
  };
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
      return DecodeCall(As<CUpti_ActivityAPI>(record));
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    case CUPTI_ACTIVITY_KIND_KERNEL:
      return DecodeKernel(As<CUpti_ActivityKernel9>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = As<CUpti_ActivityMemcpy5>(record);
      return add_transfer(copy, DeviceOpKind::kMemcpy, CopyName(copy.copyKind));
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return add_transfer(As<CUpti_ActivityMemcpyPtoP4>(record), DeviceOpKind::kMemcpy,
                          CopyName(CUPTI_ACTIVITY_MEMCPY_KIND_PTOP));
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return add_transfer(As<CUpti_ActivityMemset4>(record), DeviceOpKind::kMemset,
                          Fixed("Memset"));
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
      return DecodeSync(As<CUpti_ActivitySynchronization>(record));
    case CUPTI_ACTIVITY_KIND_CONTEXT:
      DeviceOf(As<CUpti_ActivityContext>(record).contextId,
               As<CUpti_ActivityContext>(record).deviceId);
      return;
    default:
      return;  // Another tool has asked for it.
  }
}

// An end of 0 was never filled in. The writer checks the rest.
bool CuptiDecoder::IsUsable(uint64_t start, uint64_t end) {
  if (is_old_ && clock_.ToHost(start) < started_ns_) return false;
  if (end == 0) writer_.CountInvalid(1);
  return end != 0;
}

void CuptiDecoder::DecodeCall(const CUpti_ActivityAPI& call) {
  const KnownCall known = KnowCall(call);
  if (known.role == CallRole::kIdle || !IsUsable(call.start, call.end)) return;
  TracedCall& traced = new_calls_.emplace_back();
  traced.name = known.name;
  traced.thread = call.threadId;
  traced.begin_ns = clock_.ToHost(call.start);
  traced.end_ns = clock_.ToHost(call.end);
  traced.correlation = known.role == CallRole::kOrdinary ? 0 : call.correlationId;
  if (known.role != CallRole::kWait) return;
  const std::optional<TracedOp> wait = Take(possible_waits_, call.correlationId);
  wait ? new_ops_.push_back(*wait) : Remember(waiting_calls_, traced);
}

void CuptiDecoder::DecodeKernel(const CUpti_ActivityKernel9& kernel) {
  TracedOp* const op = AddWork(kernel, DeviceOpKind::kKernel, KernelName(kernel.name));
  if (op == nullptr) return;
  const auto size = [](int32_t value) { return static_cast<uint32_t>(value); };
  op->shape = {{size(kernel.gridX), size(kernel.gridY), size(kernel.gridZ)},
               {size(kernel.blockX), size(kernel.blockY), size(kernel.blockZ)},
               kernel.registersPerThread,
               size(kernel.staticSharedMemory) + size(kernel.dynamicSharedMemory)};
}

template <typename Record>
TracedOp* CuptiDecoder::AddWork(const Record& record, DeviceOpKind kind, DeviceName name) {
  if (!IsUsable(record.start, record.end)) return nullptr;
  const DeviceName device = DeviceOf(record.contextId, record.deviceId);
  TracedOp& op = new_ops_.emplace_back();
  op.kind = kind;
  op.name = name;
  op.device = device;
  op.stream = record.streamId;
  op.begin_ns = clock_.ToHost(record.start);
  op.end_ns = clock_.ToHost(record.end);
  op.correlation = record.correlationId;
  op.graph_node = record.graphNodeId;
  return &op;
}

void CuptiDecoder::DecodeSync(const CUpti_ActivitySynchronization& sync) {
  static constexpr std::array<const char*, 5> kNames = {"Sync", "Event Sync", "Stream Wait Event",
                                                        "Stream Sync", "Context Sync"};
  if (!IsUsable(sync.start, sync.end)) return;
  DeviceOp op;
  op.kind = DeviceOpKind::kSync;
  op.stream = sync.streamId == ~uint32_t{0} ? DeviceOp::kNoStream : sync.streamId;
  op.begin_ns = clock_.ToHost(sync.start);
  op.end_ns = clock_.ToHost(sync.end);
  op.correlation = sync.correlationId;
  const auto type = static_cast<size_t>(sync.type);
  const auto known = devices_by_context_.find(sync.contextId);
  const TracedOp wait{op, Fixed(kNames[type < kNames.size() ? type : 0]),
                      known != devices_by_context_.end() ? known->second : writer_.Device(-1)};
  const bool may_be_query = sync.type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE ||
                            sync.type == CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE;
  const bool is_wait = Take(waiting_calls_, sync.correlationId) || !may_be_query;
  is_wait ? new_ops_.push_back(wait) : Remember(possible_waits_, wait);
}

CuptiDecoder::KnownCall CuptiDecoder::KnowCall(const CUpti_ActivityAPI& call) {
  const bool is_runtime = call.kind == CUPTI_ACTIVITY_KIND_RUNTIME;
  std::vector<std::optional<KnownCall>>& known = calls_[is_runtime ? 1 : 0];
  const uint32_t id = std::min(call.cbid, kMaxCallbackId);
  if (id >= known.size()) known.resize(id + 1);
  if (known[id]) return *known[id];
  const auto [name, role] =
      DescribeCall(api_, is_runtime ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API, id);
  return *(known[id] = {role == CallRole::kIdle ? DeviceName{} : writer_.Name(name), role});
}

// Records of one kernel share a pointer, but the address may be reused once its module is gone.
DeviceName CuptiDecoder::KernelName(const char* mangled) {
  if (mangled == nullptr) return Fixed("(unnamed kernel)");
  const Kernels::value_type*& recent =
      recent_kernels_[reinterpret_cast<uintptr_t>(mangled) * 0x9e3779b97f4a7c15 >> 56];
  if (recent == nullptr || recent->first != mangled) {
    const auto known = kernels_.find(mangled);
    recent = known == kernels_.end() ? nullptr : &*known;
  }
  if (recent != nullptr && std::strcmp(recent->second.mangled.c_str(), mangled) == 0) {
    return recent->second.name;
  }
  if (kernel_bytes_ > std::min(kMaxKernelNameBytes, writer_.buffer_bytes() / 8)) {
    kernels_.clear();
    recent_kernels_.fill(nullptr);
    kernel_bytes_ = 0;
  }
  KnownKernel known{mangled, writer_.Name(Demangled(mangled))};
  kernel_bytes_ += known.mangled.size() + 2 * sizeof known;
  return (kernels_[mangled] = std::move(known)).name;
}

DeviceName CuptiDecoder::CopyName(uint8_t kind) {
  static constexpr std::array<const char*, 11> kNames = {
      "Memcpy",      "Memcpy HtoD", "Memcpy DtoH", "Memcpy HtoA", "Memcpy AtoH", "Memcpy AtoA",
      "Memcpy AtoD", "Memcpy DtoA", "Memcpy DtoD", "Memcpy HtoH", "Memcpy PtoP"};
  return Fixed(kNames[kind < kNames.size() ? kind : 0]);
}

// It also notes whose the context is, which a synchronisation's record does not say.
DeviceName CuptiDecoder::DeviceOf(uint32_t context, uint32_t device) {
  const uint64_t key = uint64_t{context} << 32 | device;
  if (last_device_ && last_device_->first == key) return last_device_->second;
  if (devices_by_context_.size() == kMaxContexts) devices_by_context_.clear();
  last_device_.emplace(key, writer_.Device(static_cast<int>(device)));
  return devices_by_context_[context] = last_device_->second;
}

DeviceName CuptiDecoder::Fixed(const char* name) {
  const auto [known, is_new] = fixed_names_.try_emplace(name);
  if (is_new) known->second = writer_.Name(name);
  return known->second;
}

}  // namespace stint::cuda
