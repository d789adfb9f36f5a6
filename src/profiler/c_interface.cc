// The functions of <stint/stint.h>. Each does what its C++ counterpart does.

#include <stint/metrics.h>
#include <stint/request.h>
#include <stint/stint.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory_resource>
#include <new>
#include <utility>
#include <vector>

namespace stint::detail {
namespace {

// Copies between a handle of the C interface and the library's own, which may be smaller.
template <typename To, typename From>
STINT_INLINE To AsHandle(const From& from) {
  To to{};
  std::memcpy(static_cast<void*>(&to), &from, std::min(sizeof to, sizeof from));
  return to;
}
static_assert(sizeof(ScopeHandle) <= sizeof(stint_scope));
static_assert(sizeof(WorkHandle) <= sizeof(stint_work));
static_assert(sizeof(RequestId) == sizeof(uint64_t));

Arg FromCArg(const stint_arg& arg) {
  switch (arg.kind) {
    case STINT_ARG_BOOL:
      return {arg.key, arg.value.as_int != 0};
    case STINT_ARG_INT:
      return {arg.key, arg.value.as_int};
    case STINT_ARG_UINT:
      return {arg.key, arg.value.as_uint};
    case STINT_ARG_DOUBLE:
      return {arg.key, arg.value.as_double};
    case STINT_ARG_TEXT:
      return {arg.key, arg.value.as_text};
    default:
      return {arg.key, "(unknown kind)"};
  }
}

// A caller's arguments as Args. Only a long list takes memory from the heap.
class CArgs {
 public:
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
  CArgs(const stint_arg* args, size_t count) noexcept {
    if (args == nullptr) return;
    try {
      args_.reserve(count);
      for (size_t index = 0; index < count; ++index) args_.push_back(FromCArg(args[index]));
    } catch (const std::exception&) {
      list_ = {&refusal_, 1};
      return;
    }
    list_ = args_;
  }

  Args list() const { return list_; }

 private:
  alignas(Arg) std::array<std::byte, kMaxValues * sizeof(Arg)> buffer_;
  std::pmr::monotonic_buffer_resource memory_{buffer_.data(), buffer_.size(),
                                              std::pmr::new_delete_resource()};
  std::pmr::vector<Arg> args_{&memory_};
  Arg refusal_{"stint_error", "no memory for the arguments"};
  Args list_;
};

RequestHandle FromCRequest(const stint_request& request) {
  return {AsHandle<ScopeHandle>(request.opaque), Internals::Make<RequestId>(request.id)};
}

stint_request ToCRequest(const RequestHandle& request) {
  const auto scope = AsHandle<stint_scope>(request.scope);
  return {Internals::DataOf(request.id), {scope.opaque[0], scope.opaque[1]}};
}

// Requests have their own functions, and a later version may have more types.
TracerEventType FromCType(int type) {
  return type >= 0 && type < static_cast<int>(TracerEventType::Request)
             ? static_cast<TracerEventType>(type)
             : TracerEventType::UserDefined;
}

constexpr uint32_t kKindFromC = ScopeKind(TracerEventType::UserDefined, EventRole::kOrdinary);

}  // namespace

#pragma GCC visibility push(default)  // In a namespace, g++ ignores what the header says.
extern "C" {

int stint_is_enabled(int level) { return IsLevelRecorded(level) ? 1 : 0; }

stint_scope stint_begin(const char* name) {
  if (!IsTypeRecorded(TracerEventType::UserDefined, 1)) return {};
  return AsHandle<stint_scope>(BeginScope(ToView(name), kKindFromC, 1));
}

stint_scope stint_begin_with(const char* name, int type, int level, const stint_arg* args,
                             size_t count) {
  if (!IsTypeRecorded(FromCType(type), level)) return {};
  const uint32_t kind = ScopeKind(FromCType(type), EventRole::kOrdinary);
  return AsHandle<stint_scope>(
      count == 0 ? BeginScope(ToView(name), kind, level)
                 : BeginInLibrary(ToView(name), kind, level, {}, CArgs(args, count).list()));
}

void stint_end(stint_scope scope) {
  if (const auto handle = AsHandle<ScopeHandle>(scope); handle.token != 0) EndScope(handle);
}

void stint_add_args(stint_scope* scope, const stint_arg* args, size_t count) {
  if (const auto handle = AsHandle<ScopeHandle>(*scope); handle.token != 0)
    *scope = AsHandle<stint_scope>(AddScopeArgs(handle, CArgs(args, count).list()));
}

void stint_detach(stint_scope* scope) {
  if (const auto handle = AsHandle<ScopeHandle>(*scope); handle.token != 0)
    *scope = AsHandle<stint_scope>(DetachScope(handle));
}

void stint_instant(const char* name, const stint_arg* args, size_t count) {
  if (IsTypeRecorded(TracerEventType::UserDefined, 1))
    WriteInstant(ToView(name), kKindFromC, 1, {}, CArgs(args, count).list());
}

void stint_set_thread_name(const char* name) { NameThisThread(ToView(name)); }

stint_request stint_request_begin(const char* name, const stint_arg* args, size_t count) {
  if (!IsTypeRecorded(TracerEventType::Request, 1)) return {};
  return ToCRequest(BeginRequest(ToView(name), CArgs(args, count).list(), 1, {}));
}

void stint_request_add_args(stint_request* request, const stint_arg* args, size_t count) {
  RequestHandle handle = FromCRequest(*request);
  if (handle.scope.token == 0) return;
  AddRequestArgs(handle, CArgs(args, count).list());
  *request = ToCRequest(handle);
}

void stint_request_end(stint_request* request) {
  const RequestHandle handle = FromCRequest(std::exchange(*request, {}));
  if (handle.scope.token != 0) EndRequest(handle);
}

stint_work stint_work_begin(const uint64_t* request_ids, size_t count) {
  if (request_ids == nullptr || !IsLevelRecorded(kNothingRecorded + 1)) return {};
  return AsHandle<stint_work>(
      BeginWork({reinterpret_cast<const RequestId*>(request_ids), count}, {}));
}

void stint_work_end(stint_work* work) {
  const auto handle = AsHandle<WorkHandle>(std::exchange(*work, {}));
  if (handle.count != 0) EndWork(handle);
}

stint_counter stint_counter_named(const char* name) { return RegisterCounter(ToView(name)); }

void stint_counter_add(stint_counter counter, int64_t value) {
  if (counter == 0 || counter >= kEntryIdCount) return;
  if (own_shard == nullptr) return AddValueInLibrary(counter, value);
  AddToSlot(own_shard->counters[counter], value);
}

int64_t stint_counter_value(stint_counter counter) {
  return counter != 0 && counter < kEntryIdCount ? CounterValue(counter) : 0;
}

stint_metric stint_metric_named(const char* name, int unit) {
  const ReprPointer repr = unit == STINT_UNIT_BYTES         ? &MetricFnBytes
                           : unit == STINT_UNIT_NANOSECONDS ? &MetricFnTime
                                                            : &MetricFnValue;
  return RegisterMetric(ToView(name), repr, 0);
}

void stint_metric_add(stint_metric metric, double sample) {
  if (metric != 0 && metric < kEntryIdCount) AddSample(metric, StampOfNow(), sample);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace stint::detail
