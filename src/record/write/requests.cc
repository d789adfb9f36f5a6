// The library's half of <stint/request.h>. trace/model/request.h says what it writes.

#include <algorithm>
#include <array>
#include <charconv>
#include <new>
#include <optional>
#include <utility>

#include "base/text/text.h"
#include "record/write/request_table.h"
#include "record/write/thread_state.h"
#include "stint/detail/bindings.h"
#include "stint/request.h"
#include "trace/model/request.h"

namespace stint::detail {
namespace {

// Scopes are recorded only outside `use`, since those of Stint's own making are ignored.
template <typename Use>
void WithRecorder(Use use) {
  InsideStint inside;
  if (Recorder* const recorder = inside.recorder()) use(*recorder);
}

uint64_t BitsOfId(RequestId id) { return Internals::DataOf(id); }
uint64_t NumberOfId(RequestId id) { return RequestTable::NumberOf(BitsOfId(id)); }

// Notes in `work` the requests that are open, oldest first and each once.
RequestLabel EnterAll(Recorder& recorder, RequestIds ids, WorkHandle& work) {
  RequestLabel shared;
  if (ids.size() <= 1) {
    if (ids.size() == 1 && recorder.requests().Enter(BitsOfId(*ids.begin()), shared)) {
      work.only = *ids.begin();
      work.count = 1;
    }
    return shared;
  }
  RequestId* const own = work.batch = new (std::nothrow) RequestId[ids.size()];
  if (own == nullptr) {
    recorder.losses().scopes.fetch_add(1, std::memory_order_relaxed);
    return shared;
  }
  RequestId* end = std::copy(ids.begin(), ids.end(), own);
  std::sort(own, end, [](RequestId a, RequestId b) { return BitsOfId(a) < BitsOfId(b); });
  end = std::unique(own, end);
  RequestLabel label;
  for (const RequestId* id = own; id != end; ++id) {
    if (!recorder.requests().Enter(BitsOfId(*id), work.count == 0 ? shared : label)) continue;
    if (work.count != 0) shared.KeepShared(label);
    own[work.count++] = *id;
  }
  if (work.count == 0) delete[] std::exchange(work.batch, nullptr);
  return shared;
}

std::optional<RequestTable::Totals> CloseRequest(RequestId id) {
  std::optional<RequestTable::Totals> totals;
  WithRecorder([&](Recorder& recorder) { totals = recorder.requests().Close(BitsOfId(id)); });
  return totals;
}

RequestIds IdsOfWork(const WorkHandle& work) {
  return {work.batch != nullptr ? work.batch : &work.only, work.count};
}

template <size_t... kEach>
std::array<Arg, sizeof...(kEach)> BlankArgs(std::index_sequence<kEach...> /*each*/) {
  return {Arg("", kEach)...};
}

// A value's length has a limit, so a long list takes several arguments.
void AddBatchArgs(RecordEvent& event, RequestIds ids) {
  constexpr size_t kMaxNumberBytes = 21;
  std::array<char, 32> key;
  std::array<char, 1024> list;
  size_t part = 0;
  for (const RequestId* id = ids.begin(); id != ids.end();) {
    char* list_end = list.data();
    for (; id != ids.end() && list_end + kMaxNumberBytes <= list.data() + list.size(); ++id) {
      list_end = std::to_chars(list_end, list_end + kMaxNumberBytes - 1, NumberOfId(*id)).ptr;
      *list_end++ = ',';
    }
    char* key_end = key.data() + kBatchKey.copy(key.data(), key.size());
    if (++part > 1) key_end = std::to_chars(key_end, key.data() + key.size(), part).ptr;
    event.AddArgs(
        {{std::string_view(key.data(), static_cast<size_t>(key_end - key.data())),
          std::string_view(list.data(), static_cast<size_t>(list_end - 1 - list.data()))}});
  }
}

}  // namespace

RequestHandle BeginRequest(std::string_view name, Args args, int level, SourceLine where) noexcept {
  std::array<char, RequestLabel::kMaxNameBytes> buffer;
  name = CutToLimit(name, buffer.size(), buffer.data());
  RequestHandle request;
  request.scope = Internals::Release(
      RecordEvent(name, TracerEventType::Request, level, EventRole::kOrdinary, where));
  if (request.scope.token == 0) return {};

  RequestLabel label(name, level);
  label.Set(args);
  WithRecorder([&](Recorder& recorder) {
    request.id = Internals::Make<RequestId>(recorder.requests().Open(label));
    if (request.id == RequestId())
      recorder.losses().details.fetch_add(1, std::memory_order_relaxed);
  });
  // First, since a ring keeps only the first few arguments of a scope whose begin it overwrites.
  if (request.id != RequestId())
    request.scope = AddScopeArgs(request.scope, {{kRequestKey, NumberOfId(request.id)}});
  request.scope = AddScopeArgs(request.scope, args);
  request.scope = DetachScope(request.scope);
  return request;
}

void AddRequestArgs(RequestHandle& request, Args args) noexcept {
  WithRecorder(
      [&](Recorder& recorder) { recorder.requests().AddArgs(BitsOfId(request.id), args); });
  request.scope = AddScopeArgs(request.scope, args);
}

void EndRequest(RequestHandle request) noexcept {
  if (const auto totals = CloseRequest(request.id)) {
    request.scope = AddScopeArgs(
        request.scope, {{kStretchesKey, totals->stretches}, {kQueuedKey, totals->queued_ns}});
  }
  EndScope(request.scope);
}

void EndPartlySeenRequest(RequestHandle request) noexcept {
  CloseRequest(request.id);
  EndScope(request.scope);
}

WorkHandle BeginWork(RequestIds ids, SourceLine where) noexcept {
  WorkHandle work;
  RequestLabel label;
  WithRecorder([&](Recorder& recorder) { label = EnterAll(recorder, ids, work); });
  if (work.count == 0) return work;

  // As many as go into one record.
  auto args = BlankArgs(std::make_index_sequence<kMaxValues>());
  size_t count = 0;
  if (work.count == 1) args[count++] = {kRequestKey, NumberOfId(*IdsOfWork(work).begin())};
  label.ForEachArg([&](const Arg& arg) {
    if (count != args.size()) args[count++] = arg;
  });
  RecordEvent event(label.work_name(), Args(args.data(), count), TracerEventType::Request,
                    label.level(), kWorkRole, where);
  if (work.count > 1) AddBatchArgs(event, IdsOfWork(work));
  work.scope = Internals::Release(event);
  return work;
}

void EndWork(const WorkHandle& work) noexcept {
  if (work.scope.token != 0) EndScope(work.scope);
  InsideStint inside;
  if (Recorder* const recorder = inside.recorder()) {
    for (const RequestId id : IdsOfWork(work)) recorder->requests().Leave(BitsOfId(id));
  }
  delete[] work.batch;
}

}  // namespace stint::detail
