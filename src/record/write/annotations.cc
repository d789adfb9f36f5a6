// The library's half of <stint/record_event.h>: everything that the inline code hands over.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>

#include "record/write/late_argument_list.h"
#include "record/write/observers.h"
#include "record/write/selection.h"
#include "record/write/thread_state.h"
#include "stint/detail/hot_path.h"

namespace stint::detail {
namespace {

// A flagged token matches no open scope, so its end comes here.
constexpr uint64_t kAdopting = uint64_t{1} << 62;
constexpr uint64_t kHasLateList = uint64_t{1} << 57;  // See LateArgumentList.

bool IsDetached(ScopeHandle scope) { return (scope.token & kDetachedToken) != 0; }

// These two undo DetachedHandle().
uint32_t SlotNumberOf(ScopeHandle scope) {
  return IsDetached(scope) ? static_cast<uint32_t>(reinterpret_cast<uintptr_t>(scope.lane)) : 0;
}
uint32_t LateCountOf(ScopeHandle scope) {
  return IsDetached(scope) ? reinterpret_cast<uintptr_t>(scope.lane) >> 32 : 0;
}

bool IsObserved(const InsideStint& inside) {
  return switches.observed.load(std::memory_order_relaxed) && !inside.is_nested();
}

TracerEventType TypeOf(uint32_t kind) { return Site::FromKind({}, kind, 0).type; }

uint64_t TokenOf(ScopeHandle scope) {
  return scope.token & ~(kDetachedToken | kAdopting | kHasLateList | kStepMarks);
}

// The recording that the scope began in, if that is still open.
Recorder* RecorderOf(InsideStint& inside, ScopeHandle scope) {
  Recorder* const recorder = inside.recorder();
  return recorder != nullptr && recorder->Began(TokenOf(scope)) ? recorder : nullptr;
}

// The thread's lane. Without one, `count` events are counted as lost.
Lane* LaneOrCount(InsideStint& inside, std::atomic<uint64_t> Losses::*counter, uint64_t count = 1) {
  Lane* const lane = inside.lane();
  // Not recorder(), which could find a recording that has opened only since.
  if (Recorder* const recorder = inside.joined_recorder(); lane == nullptr && recorder != nullptr) {
    (recorder->losses().*counter).fetch_add(count, std::memory_order_relaxed);
  }
  return lane;
}

// Only the first of several special scopes adopts.
bool StartAdopting(Recorder& recorder, NameRef name) {
  NameRef none = 0;
  if (name == 0 || !recorder.workspace().adopter.compare_exchange_strong(none, name)) return false;
  recorder.InterruptLanes();
  return true;
}

void StopAdopting(Recorder& recorder, ScopeHandle& scope) {
  if ((scope.token & kAdopting) == 0) return;
  scope.token &= ~kAdopting;
  recorder.workspace().adopter.store(0);
  recorder.InterruptLanes();
}

// "x: [8, 64], w: [64, 4]"
void FormatShapes(InputShapes shapes, fmt::memory_buffer& text) {
  for (const InputShape& shape : shapes) {
    if (text.size() > chunk::kMaxValueBytes) return;
    fmt::format_to(std::back_inserter(text), "{}{}{}[{}]", text.size() == 0 ? "" : ", ",
                   shape.name.view.substr(0, chunk::kMaxValueBytes + 1),
                   shape.name.view.empty() ? "" : ": ",
                   fmt::join(shape.dims.begin(), shape.dims.end(), ", "));
  }
}

ScopeHandle Begin(InsideStint& inside, std::string_view name, uint32_t kind, SourceLine where,
                  Args args) {
  Lane* const lane = LaneOrCount(inside, &Losses::scopes);
  if (lane == nullptr) return {};
  ScopeHandle scope{lane->Begin(name, kind, where, args), &lane->head()};
  if (scope.token != 0 && kind >= ScopeKind({}, EventRole::kSpecial) &&
      StartAdopting(*inside.recorder(), lane->last_name())) {
    scope.token |= kAdopting;
  }
  return scope;
}

ScopeHandle BeginIfSelected(InsideStint& inside, std::string_view name, uint32_t kind, int level,
                            SourceLine where, Args args) {
  const TracerEventType type = TypeOf(kind);
  const CountedStep step =
      type == TracerEventType::ProfileStep && !inside.is_nested() ? BeginStep() : CountedStep{};
  ScopeHandle scope = !step.is_skipped && IsSelected(type, level)
                          ? Begin(inside, name, kind, where, args)
                          : ScopeHandle{};
  scope.token |= step.mark;
  return scope;
}

void End(InsideStint& inside, ScopeHandle scope) {
  Recorder* const recorder = RecorderOf(inside, scope);
  if (recorder == nullptr) return;
  const uint64_t ticks = recorder->workspace().clock.Now();
  const uint64_t token = TokenOf(scope);
  StopAdopting(*recorder, scope);

  if (!IsDetached(scope)) {
    Lane* const own = inside.held_lane();
    if (own != nullptr && &own->head() == scope.lane && own->End(token, ticks)) return;
    Lane* const origin = recorder->FindLane(scope.lane);
    if (origin == nullptr || origin->EndFromElsewhere(token, ticks)) return;
  }
  DetachedTable& table = recorder->workspace().detached;
  std::array<char, 2 * sizeof(DetachedTable::Buffer)> restated;
  size_t bytes = 0;
  const auto take = [&, has_lasted = recorder->workspace().HasLasted(token)](uint64_t key) {
    bytes += table.Take(key, has_lasted ? &restated[bytes] : nullptr);
  };
  if (!table.ClearSlot(SlotNumberOf(scope), token)) take(token);
  if ((scope.token & kHasLateList) != 0) take(LateArgumentList::KeyOf(token));
  Lane* const lane = inside.lane();
  if (lane == nullptr ||
      !lane->EndDetached(token, ticks, {restated.data(), bytes}, LateCountOf(scope)))
    recorder->NoteLostDetachedEnd(ticks);
}

ScopeHandle Detach(InsideStint& inside, ScopeHandle scope) {
  Recorder* const recorder = RecorderOf(inside, scope);
  if (recorder == nullptr) return scope;
  StopAdopting(*recorder, scope);
  Lane* const own = inside.held_lane();
  const bool is_own = own != nullptr && &own->head() == scope.lane;
  return is_own && own->Detach(TokenOf(scope)) ? DetachedHandle(scope.token, 0, 0) : scope;
}

ScopeHandle AddArguments(InsideStint& inside, ScopeHandle scope, Args args) {
  if (args.empty() || RecorderOf(inside, scope) == nullptr) return scope;
  Lane* const lane = LaneOrCount(inside, &Losses::details, args.size());
  if (lane == nullptr) return scope;
  if (!IsDetached(scope)) {
    lane->AddArguments(TokenOf(scope), args);
    return scope;
  }
  bool is_listed = (scope.token & kHasLateList) != 0;
  const uint32_t count =
      lane->AddLateArguments(TokenOf(scope), LateCountOf(scope), args, is_listed);
  return DetachedHandle((scope.token & ~kHasLateList) | (is_listed ? kHasLateList : 0),
                        SlotNumberOf(scope), count);
}

}  // namespace

ScopeHandle BeginInLibrary(std::string_view name, uint32_t kind, int level,
                           SourceLine where) noexcept {
  // Most come here only for a long name, or for one that is not in its first slot.
  if (Lane* const lane = InlineLane(); lane != nullptr && MayBeginInline(kind)) {
    if (const uint64_t token = lane->TryBegin(name, kind, where.tag)) return {token, &lane->head()};
  }
  return BeginInLibrary(name, kind, level, where, Args());
}

ScopeHandle BeginInLibrary(std::string_view name, uint32_t kind, int level, SourceLine where,
                           Args args) noexcept {
  InsideStint inside;
  ObservedStack* const stack = IsObserved(inside) ? OwnObservedStack(/*may_make=*/true) : nullptr;
  ObservedScope* const observed = stack == nullptr ? nullptr : stack->Begin(name, TypeOf(kind));
  const ScopeHandle scope = BeginIfSelected(inside, name, kind, level, where, args);
  if (observed == nullptr) return scope;
  observed->recorded = scope;
  return {kObservedToken, reinterpret_cast<LaneHead*>(observed)};
}

void EndInLibrary(ScopeHandle scope) noexcept {
  if (const uint64_t token = TokenOf(scope); scope.token == (token | kDetachedToken)) {
    Lane* const lane = InlineLane(token);
    if (lane != nullptr && lane->TryEndDetached(token, SlotNumberOf(scope), LateCountOf(scope)))
      return;
  }
  InsideStint inside;
  ObservedScope* const observed = ObservedOf(scope);
  if (observed != nullptr) scope = observed->recorded;
  End(inside, scope);
  if ((scope.token & kStepMarks) != 0) EndStep(scope.token & kStepMarks);
  if (observed != nullptr) ObservedStack::End(*observed, OwnObservedStack(/*may_make=*/false));
}

ScopeHandle DetachInLibrary(ScopeHandle scope) noexcept {
  InsideStint inside;
  ObservedScope* const observed = ObservedOf(scope);
  if (observed == nullptr) return Detach(inside, scope);
  observed->recorded = Detach(inside, observed->recorded);
  if (ObservedStack* const stack = OwnObservedStack(/*may_make=*/false)) stack->Detach(*observed);
  return scope;
}

ScopeHandle AddScopeArgs(ScopeHandle scope, Args args) noexcept {
  InsideStint inside;
  ObservedScope* const observed = ObservedOf(scope);
  if (observed == nullptr) return AddArguments(inside, scope, args);
  observed->recorded = AddArguments(inside, observed->recorded, args);
  return scope;
}

void CountStrayPop() noexcept {
  if (!IsLevelRecorded(0)) return;
  InsideStint inside;
  if (Recorder* const recorder = inside.recorder()) recorder->CountStrayPop();
}

void WriteInstant(std::string_view name, uint32_t kind, int level, SourceLine where,
                  Args args) noexcept {
  InsideStint inside;
  if (IsObserved(inside)) MarkForObservers(name, TypeOf(kind));
  if (!IsSelected(TypeOf(kind), level)) return;
  Lane* const lane = LaneOrCount(inside, &Losses::scopes);
  const uint64_t token =
      lane == nullptr ? 0 : lane->Begin(name, kind, where, args, /*is_instant=*/true);
  if (token != 0) lane->EndInstant(token);
}

void WriteOpInfo(std::string_view op_type, InputShapes shapes, Args args, int level) noexcept {
  if (!IsSelected(TracerEventType::Operator, level)) return;
  InsideStint inside;
  Lane* const lane = LaneOrCount(inside, &Losses::details, 2 + args.size());
  if (lane == nullptr) return;
  fmt::memory_buffer text;
  try {
    FormatShapes(shapes, text);
  } catch (const std::exception&) {
    inside.recorder()->losses().details.fetch_add(2 + args.size(), std::memory_order_relaxed);
    return;
  }

  const uint32_t kind = ScopeKind(TracerEventType::Operator, EventRole::kOrdinary);
  const uint64_t instant =
      lane->HasOpenScope() ? 0 : lane->Begin(op_type, kind, {}, {}, /*is_instant=*/true);
  lane->AddOperatorInfo(op_type, {text.data(), text.size()}, args);
  if (instant != 0) lane->EndInstant(instant);
}

void WriteMemory(const void* address, std::string_view place, size_t bytes,
                 TracerMemEventType type) noexcept {
  InsideStint inside;
  Lane* const lane = LaneOrCount(inside, &Losses::details);
  if (lane == nullptr) return;
  Recorder& recorder = *inside.recorder();
  chunk::Memory event{};
  event.ticks = recorder.workspace().clock.Now();
  event.type = static_cast<uint64_t>(type) & 3;
  event.address = reinterpret_cast<uintptr_t>(address);
  event.bytes = static_cast<int64_t>(std::min<size_t>(bytes, std::numeric_limits<int64_t>::max()));
  const Label label(place);
  const std::string_view kept_place = recorder.memory_ledger().Enter(label.view(), event);
  lane->AddMemoryEvent(event, kept_place);
}

void NameThisThread(std::string_view name) noexcept {
  try {
    SetOwnThreadName(name);
  } catch (const std::bad_alloc&) {
    // The thread keeps the system's name.
  }
}

}  // namespace stint::detail
