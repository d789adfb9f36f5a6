// Annotations: scopes, instants, memory events, operator details and thread names.
//
//   void Step(int batch) {
//     STINT_SCOPE("step", {{"batch", batch}});
//     stint::RecordEvent load("load", stint::TracerEventType::Dataloader);
//     Load();
//     load.End();
//     Train();
//   }
//
// Everything here may be called on any thread at any time, before and after main() too, but not in
// a signal handler. Nothing here throws or waits on I/O, and every string is copied. Define
// STINT_DISABLE to compile it all away; such a file needs no library.
//
// A name, or an `attr`, is a C string (null reads "(null)"), anything that converts to
// std::string_view, or a callable that returns one of those and is called only while recording.
// What such a callable throws passes through.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "stint/arg.h"
#include "stint/detail/compiler.h"
#include "stint/detail/hot_path.h"
#include "stint/detail/internals.h"
#include "stint/event_types.h"

namespace stint {
namespace detail {

template <typename T>
using IfName = std::enable_if_t<kIsText<std::decay_t<T>> || std::is_invocable_v<T&>, int>;

template <typename Name>
STINT_INLINE decltype(auto) Evaluate(Name& name) {
  if constexpr (kIsText<std::decay_t<Name>>) {
    return name;
  } else {
    return name();
  }
}

// Arguments other than a braced list, which has overloads of its own: Args, a container, or `{}`.
template <typename T>
using IfArgs =
    std::enable_if_t<std::is_convertible_v<const T&, Args> || std::is_same_v<T, NoArgs>, int>;

template <typename T>
STINT_INLINE auto ToArgs(const T& args) noexcept {
  return std::conditional_t<std::is_same_v<T, NoArgs>, NoArgs, Args>(args);
}

template <typename Name, typename List>
STINT_INLINE void Instant(Name& name, const List& args, TracerEventType type, int level,
                          SourceLine where) {
  if (!IsTypeRecorded(type, level)) return;
  MarkInstant(ToView(Evaluate(name)), ScopeKind(type, EventRole::kOrdinary), level, where, args);
}

struct InactiveScope {};

}  // namespace detail

inline namespace STINT_INLINE_NAMESPACE {

// Leave out the last parameter of what follows, `where`, which then takes the caller's line.

// Times the code from its construction to End() or its destruction. It is recorded if `level` is
// at most the recording's level, and the recording wants its type. One object must not be used by
// two threads at once.
class RecordEvent {
 public:
  template <typename Name, detail::IfName<Name> = 0>
  [[nodiscard]] STINT_INLINE explicit RecordEvent(
      Name&& name, TracerEventType type = TracerEventType::UserDefined, int level = 1,
      EventRole role = EventRole::kOrdinary,
      detail::SourceLine where = detail::SourceLine::Here()) {
    Begin(name, detail::NoArgs(), type, level, role, where);
  }

  template <typename Name, size_t kCount, detail::IfName<Name> = 0>
  [[nodiscard]] STINT_INLINE RecordEvent(Name&& name, const Arg (&args)[kCount],
                                         TracerEventType type = TracerEventType::UserDefined,
                                         int level = 1, EventRole role = EventRole::kOrdinary,
                                         detail::SourceLine where = detail::SourceLine::Here()) {
    Begin(name, args, type, level, role, where);
  }

  template <typename Name, typename List = detail::NoArgs, detail::IfName<Name> = 0,
            detail::IfArgs<List> = 0>
  [[nodiscard]] STINT_INLINE RecordEvent(Name&& name, const List& args,
                                         TracerEventType type = TracerEventType::UserDefined,
                                         int level = 1, EventRole role = EventRole::kOrdinary,
                                         detail::SourceLine where = detail::SourceLine::Here()) {
    Begin(name, detail::ToArgs(args), type, level, role, where);
  }

  // Any other way to write Args. Its name needs a conversion, so the two above win where they fit.
  [[nodiscard]] STINT_INLINE RecordEvent(detail::Text name, Args args,
                                         TracerEventType type = TracerEventType::UserDefined,
                                         int level = 1, EventRole role = EventRole::kOrdinary,
                                         detail::SourceLine where = detail::SourceLine::Here()) {
    Begin(name.view, args, type, level, role, where);
  }

  // `attr` is kept as the argument "attr".
  template <typename Name, typename Attr, detail::IfName<Name> = 0, detail::IfName<Attr> = 0>
  [[nodiscard]] STINT_INLINE RecordEvent(Name&& name, Attr&& attr,
                                         TracerEventType type = TracerEventType::UserDefined,
                                         int level = 1, EventRole role = EventRole::kOrdinary,
                                         detail::SourceLine where = detail::SourceLine::Here()) {
    if constexpr (STINT_COMPILED_IN) {
      if (!detail::IsTypeRecorded(type, level)) return;
      const auto& value = detail::Evaluate(attr);
      const Arg args[] = {{"attr", value}};
      Begin(name, args, type, level, role, where);
    }
  }

  // For STINT_SCOPE. Not public API.
  STINT_INLINE explicit RecordEvent(detail::InactiveScope /*unused*/) noexcept {}

  // One that was moved from has nothing to end.
  STINT_INLINE RecordEvent(RecordEvent&& other) noexcept : scope_(other.Release()) {}
  // Ends this scope, then takes over the other.
  STINT_INLINE RecordEvent& operator=(RecordEvent&& other) noexcept {
    if (this != &other) {
      End();
      scope_ = other.Release();
    }
    return *this;
  }
  RecordEvent(const RecordEvent&) = delete;
  RecordEvent& operator=(const RecordEvent&) = delete;

  STINT_INLINE ~RecordEvent() { End(); }

  // Ends the scope now, in any order with others. Later calls do nothing.
  STINT_INLINE void End() noexcept {
    if constexpr (STINT_COMPILED_IN) {
      if (scope_.token != 0) detail::EndScope(Release());
    }
  }

  // Takes the scope off its thread, so that it is nobody's parent and may end anywhere, as in a
  // coroutine. Call it on the thread that began the scope.
  STINT_INLINE void Detach() noexcept {
    if constexpr (STINT_COMPILED_IN) {
      if (scope_.token != 0) scope_ = detail::DetachScope(scope_);
    }
  }

  // Adds what is only known by now, such as a result's size. A repeated key keeps its last value.
  // Call it on the thread that began the scope or, after Detach(), on any.
  STINT_INLINE void AddArgs([[maybe_unused]] Args args) const noexcept {
    if constexpr (STINT_COMPILED_IN) {
      if (scope_.token != 0) scope_ = detail::AddScopeArgs(scope_, args);
    }
  }

  // Whether a scope of this level would be recorded now, or be an NVTX range.
  STINT_INLINE static bool IsEnabled([[maybe_unused]] int level = 1) noexcept {
    if constexpr (STINT_COMPILED_IN) return detail::IsLevelRecorded(level);
    return false;
  }

 private:
  friend struct detail::Internals;

  template <typename Name, typename List>
  STINT_INLINE void Begin(Name& name, const List& args, TracerEventType type, int level,
                          EventRole role, detail::SourceLine where) {
    if constexpr (STINT_COMPILED_IN) {
      if (detail::IsTypeRecorded(type, level)) {
        scope_ = detail::BeginScope(detail::ToView(detail::Evaluate(name)),
                                    detail::ScopeKind(type, role), level, {}, where, args);
      }
    }
  }

  STINT_INLINE detail::ScopeHandle Release() noexcept {
    const detail::ScopeHandle scope = scope_;
    scope_.token = 0;
    return scope;
  }

  mutable detail::ScopeHandle scope_;
};

// Begins a scope that the matching PopEvent() on this thread ends. Pairs may straddle a start or a
// stop. A pop with nothing pushed is counted and shown in the report.
template <typename Name, typename List, detail::IfName<Name> = 0, detail::IfArgs<List> = 0>
STINT_INLINE void PushEvent(Name&& name, const List& args,
                            TracerEventType type = TracerEventType::UserDefined, int level = 1,
                            EventRole role = EventRole::kOrdinary,
                            detail::SourceLine where = detail::SourceLine::Here()) {
  if constexpr (STINT_COMPILED_IN)
    detail::PushScope(
        detail::Internals::Release(RecordEvent(name, args, type, level, role, where)));
}

template <typename Name, size_t kCount, detail::IfName<Name> = 0>
STINT_INLINE void PushEvent(Name&& name, const Arg (&args)[kCount],
                            TracerEventType type = TracerEventType::UserDefined, int level = 1,
                            EventRole role = EventRole::kOrdinary,
                            detail::SourceLine where = detail::SourceLine::Here()) {
  if constexpr (STINT_COMPILED_IN)
    detail::PushScope(
        detail::Internals::Release(RecordEvent(name, args, type, level, role, where)));
}

template <typename Name, detail::IfName<Name> = 0>
STINT_INLINE void PushEvent(Name&& name, TracerEventType type = TracerEventType::UserDefined,
                            int level = 1, EventRole role = EventRole::kOrdinary,
                            detail::SourceLine where = detail::SourceLine::Here()) {
  PushEvent(name, detail::NoArgs(), type, level, role, where);
}

STINT_INLINE void PopEvent() noexcept {
  if constexpr (STINT_COMPILED_IN) detail::PopScope();
}

// Marks a moment. Reports count it as a call that takes no time.
template <typename Name, typename List = detail::NoArgs, detail::IfName<Name> = 0,
          detail::IfArgs<List> = 0>
STINT_INLINE void RecordInstantEvent(Name&& name, const List& args,
                                     TracerEventType type = TracerEventType::UserDefined,
                                     int level = 1,
                                     detail::SourceLine where = detail::SourceLine::Here()) {
  if constexpr (STINT_COMPILED_IN) detail::Instant(name, detail::ToArgs(args), type, level, where);
}

template <typename Name, size_t kCount, detail::IfName<Name> = 0>
STINT_INLINE void RecordInstantEvent(Name&& name, const Arg (&args)[kCount],
                                     TracerEventType type = TracerEventType::UserDefined,
                                     int level = 1,
                                     detail::SourceLine where = detail::SourceLine::Here()) {
  if constexpr (STINT_COMPILED_IN) detail::Instant(name, args, type, level, where);
}

STINT_INLINE void RecordInstantEvent(detail::Text name, Args args,
                                     TracerEventType type = TracerEventType::UserDefined,
                                     int level = 1,
                                     detail::SourceLine where = detail::SourceLine::Here()) {
  RecordInstantEvent(name.view, args, type, level, where);
}

template <typename Name, detail::IfName<Name> = 0>
STINT_INLINE void RecordInstantEvent(Name&& name,
                                     TracerEventType type = TracerEventType::UserDefined,
                                     int level = 1,
                                     detail::SourceLine where = detail::SourceLine::Here()) {
  RecordInstantEvent(name, detail::NoArgs(), type, level, where);
}

// Whether RecordMemEvent() and RecordOpInfoSupplement() would record now.
STINT_INLINE bool IsMemoryRecorderEnabled() noexcept {
  if constexpr (STINT_COMPILED_IN) {
    return detail::switches.memory_events.load(std::memory_order_relaxed);
  }
  return false;
}

STINT_INLINE bool IsOpInfoRecorderEnabled() noexcept {
  if constexpr (STINT_COMPILED_IN) return detail::switches.op_info.load(std::memory_order_relaxed);
  return false;
}

// Notes that `bytes` at `address` were allocated or freed in `place`, such as "cpu" or "gpu:0".
// It may be called from inside the host's allocator.
STINT_INLINE void RecordMemEvent(
    [[maybe_unused]] const void* address, [[maybe_unused]] detail::Text place,
    [[maybe_unused]] size_t bytes,
    [[maybe_unused]] TracerMemEventType type = TracerMemEventType::Allocate) noexcept {
  if constexpr (STINT_COMPILED_IN) {
    if (IsMemoryRecorderEnabled()) detail::WriteMemory(address, place.view, bytes, type);
  }
}

// Describes this thread's innermost open scope of type Operator, or else its innermost scope. With
// no scope open it makes an instant named `op_type`. Pass the level of the operator's own scope.
//
//   stint::RecordOpInfoSupplement("matmul", {{"x", {8, 64}}, {"w", {64, 4}}}, {{"bias", true}});
STINT_INLINE void RecordOpInfoSupplement([[maybe_unused]] detail::Text op_type,
                                         [[maybe_unused]] InputShapes input_shapes,
                                         [[maybe_unused]] Args attributes = {},
                                         [[maybe_unused]] int level = 1) noexcept {
  if constexpr (STINT_COMPILED_IN) {
    if (IsOpInfoRecorderEnabled() && RecordEvent::IsEnabled(level)) {
      detail::WriteOpInfo(op_type.view, input_shapes, attributes, level);
    }
  }
}

// These override --stint_op_info and --stint_memory_events, now and in later recordings.
inline void EnableOpInfoRecorder() noexcept {
  if constexpr (STINT_COMPILED_IN) detail::OverrideOpInfo(true);
}
inline void DisableOpInfoRecorder() noexcept {
  if constexpr (STINT_COMPILED_IN) detail::OverrideOpInfo(false);
}
inline void EnableMemoryRecorder() noexcept {
  if constexpr (STINT_COMPILED_IN) detail::OverrideMemoryEvents(true);
}
inline void DisableMemoryRecorder() noexcept {
  if constexpr (STINT_COMPILED_IN) detail::OverrideMemoryEvents(false);
}

// Names the calling thread in this and later recordings. The default is the system's name for it.
inline void SetThreadName([[maybe_unused]] detail::Text name) noexcept {
  if constexpr (STINT_COMPILED_IN) detail::NameThisThread(name.view);
}

}  // namespace STINT_INLINE_NAMESPACE
}  // namespace stint

// Times the rest of the block. It takes RecordEvent's arguments, and evaluates none of them while
// nothing is being recorded.
#define STINT_SCOPE(...)                                                     \
  const ::stint::RecordEvent STINT_JOIN(stint_scope_, __COUNTER__) =         \
      ::stint::RecordEvent::IsEnabled(0) ? ::stint::RecordEvent(__VA_ARGS__) \
                                         : ::stint::RecordEvent(::stint::detail::InactiveScope{})
