// The inline part of the recorder. Not public API.
//
// A thread appends to a lane: 8 bytes when a scope begins, then any values, and 4 when it ends.
// Anything unusual fails one of the checks here and goes to the library. docs/architecture.md has
// the whole picture.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include "stint/arg.h"
#include "stint/detail/compiler.h"
#include "stint/detail/cycle_counter.h"
#include "stint/detail/name_key.h"
#include "stint/detail/values.h"

namespace stint::detail {

inline constexpr uint32_t kBeginTag = 1U << 31;
inline constexpr uint64_t kMaxWindowTicks = (1U << 31) - 1;
inline constexpr size_t kBeginBytes = 8;
inline constexpr size_t kEndBytes = 4;
inline constexpr uint32_t kInstantWord = 3U << 30 | 9U << 24;  // A record with nothing in it.
inline constexpr uint32_t kDetachWord = 3U << 30 | 7U << 24 | 4U << 16 | 16;
inline constexpr size_t kDetachBytes = 20;
inline constexpr uint32_t kDetachedSlots = 16;  // Of each lane.
inline constexpr uint64_t kDetachedToken = uint64_t{1} << 63;

struct OpenScope {
  uint64_t token;
  // Filled in by the library, and only when the scope outlives its window.
  uint64_t begin_ticks;
  NameRef name;
};

// Only the thread that holds the lane writes these fields, except `limit`.
struct LaneHead {
  // Where the next record goes. Positions are never reused within a process, so the position of a
  // scope's begin is also its identity, its token.
  std::atomic<uint64_t> cursor{0};
  // Records may start below this. Any thread zeroes it to send the holder to the library.
  std::atomic<uint64_t> limit{0};
  uintptr_t address_bias = 0;  // A position plus this is an address.
  uint64_t window = 0;         // Records hold their time as ticks after this.
  OpenScope* top = nullptr;    // The newest open scope, or a sentinel with token 0.
  OpenScope* top_limit = nullptr;
  NameIndex names;
  // In this chunk: the arguments times 2^32, plus the bytes of all but plain begins and ends.
  uint64_t extras = 0;

  OpenScope* sentinel = nullptr;
  uint64_t detach_from = 0;  // The library detaches scopes that began before this position.
  // The tokens of scopes that were just detached, or 0. Whoever ends one clears its slot.
  std::atomic<uint64_t>* detached_slots = nullptr;
  uint32_t first_slot = 0;  // Its number among those of all lanes.
  uint32_t detaches = 0;
};

struct ScopeHandle {
  uint64_t token = 0;  // 0 when there is nothing to end.
  LaneHead* lane = nullptr;
};

// A detached scope has no lane. In its place are the number of its slot, or 0, and how many
// arguments it has got since. The flag makes its token match no open scope.
STINT_INLINE ScopeHandle DetachedHandle(uint64_t token, uint32_t slot,
                                        uint32_t late_count) noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {token | kDetachedToken, reinterpret_cast<LaneHead*>(uint64_t{late_count} << 32 | slot)};
}

inline constexpr int kNothingRecorded = -2147483647 - 1;

struct TypeSwitch {
  std::atomic<int> level{kNothingRecorded};
};

// On cache lines of its own, since every thread reads it in every scope.
struct alignas(64) Switches {
  static constexpr uint8_t kTypes = 27;

  // More than is recorded passes the first two where the library must see it: for an observer, or
  // to count steps.
  std::atomic<int> level{kNothingRecorded};
  TypeSwitch of_type[kTypes];
  std::atomic<int> recorded_level{kNothingRecorded};
  std::atomic<uint32_t> recorded_types{0};  // A bit for each.
  std::atomic<bool> observed{false};
  std::atomic<bool> op_info{false};
  std::atomic<bool> memory_events{false};
};

// Pushes are counted even while nothing is recorded, so that pairs may straddle a start.
struct Pushes {
  struct Recorded {
    uint64_t outer_recorded_depth;
    ScopeHandle scope;
  };

  uint64_t depth;
  uint64_t recorded_depth;  // Of the newest push that has a scope, or 0.
  Recorded* next;           // In a stack of those, which the library provides.
  Recorded* limit;
};

STINT_EXPORT extern Switches switches;
STINT_EXPORT extern STINT_THREAD_LOCAL Pushes pushes;
// Never null: a thread without a lane points at one whose limit is 0.
STINT_EXPORT extern STINT_THREAD_LOCAL LaneHead* current_lane;

STINT_EXPORT ScopeHandle BeginInLibrary(std::string_view name, uint32_t kind, int level,
                                        SourceLine where) noexcept;
STINT_EXPORT ScopeHandle BeginInLibrary(std::string_view name, uint32_t kind, int level,
                                        SourceLine where, Args args) noexcept;
STINT_EXPORT void EndInLibrary(ScopeHandle scope) noexcept;
STINT_EXPORT ScopeHandle DetachInLibrary(ScopeHandle scope) noexcept;
// A detached scope's handle changes, and must be replaced by the result.
STINT_EXPORT ScopeHandle AddScopeArgs(ScopeHandle scope, Args args) noexcept;
STINT_EXPORT bool MakeRoomForPush() noexcept;
STINT_EXPORT void CountStrayPop() noexcept;
STINT_EXPORT void WriteInstant(std::string_view name, uint32_t kind, int level, SourceLine where,
                               Args args) noexcept;
STINT_EXPORT void WriteOpInfo(std::string_view op_type, InputShapes shapes, Args args,
                              int level) noexcept;
STINT_EXPORT void WriteMemory(const void* address, std::string_view place, size_t bytes,
                              TracerMemEventType type) noexcept;
STINT_EXPORT void NameThisThread(std::string_view name) noexcept;
STINT_EXPORT void OverrideOpInfo(bool enabled) noexcept;
STINT_EXPORT void OverrideMemoryEvents(bool enabled) noexcept;

// Relaxed: a stale answer costs one trip to the library, or misses a scope that raced the start.
STINT_INLINE bool IsLevelRecorded(int level) noexcept {
  return level <= switches.level.load(std::memory_order_relaxed);
}

// For a constant type, this too is one load and one branch.
STINT_INLINE bool IsTypeRecorded(TracerEventType type, int level) noexcept {
  const auto index = static_cast<uint8_t>(type);
  const TypeSwitch& own = switches.of_type[index < Switches::kTypes ? index : Switches::kTypes - 1];
  return level <= own.level.load(std::memory_order_relaxed);
}

STINT_INLINE char* AddressIn(const LaneHead& lane, uint64_t position) noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<char*>(lane.address_bias + position);
}

// Any address is harmless. The compiler's own would ask x86-64 for a shared copy only.
STINT_INLINE void PrefetchForWriting(uintptr_t address) noexcept {
#if defined(__x86_64__)
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(reinterpret_cast<const void*>(address), 1);
#endif
}

STINT_INLINE void StoreWord(char* out, uint64_t word) noexcept {
  *reinterpret_cast<uint32_t*>(out) = static_cast<uint32_t>(word);
}

// The `more_bytes` after the record must have been written already.
STINT_INLINE void WriteBegin(LaneHead& lane, uint64_t cursor, char* out, OpenScope* top,
                             NameRef name, uint64_t ticks_in_window, size_t more_bytes) noexcept {
  StoreWord(out, kBeginTag | name);
  StoreWord(out + 4, ticks_in_window);
  top[1].token = cursor;
  lane.top = top + 1;
  // Release publishes the record to whoever reads the lane (Lane::Published).
  lane.cursor.store(cursor + kBeginBytes + more_bytes, std::memory_order_release);
}

STINT_INLINE void WriteEnd(LaneHead& lane, uint64_t cursor, OpenScope* top,
                           uint64_t ticks_in_window) noexcept {
  StoreWord(AddressIn(lane, cursor), ticks_in_window);
  lane.top = top - 1;
  lane.cursor.store(cursor + kEndBytes, std::memory_order_release);  // As in WriteBegin.
}

// Where a scope's time comes from: the counter, or a reading that the caller has just made.
struct ReadNow {
  STINT_INLINE uint64_t operator()() const noexcept { return ReadCycleCounter(); }
};
struct JustRead {
  STINT_INLINE uint64_t operator()() const noexcept { return ticks; }
  uint64_t ticks;
};

// The library must hear of special scopes, and of steps.
STINT_INLINE constexpr bool MayBeginInline(uint32_t kind) noexcept {
  return kind < ScopeKind({}, EventRole::kSpecial) &&
         static_cast<TracerEventType>(kind & 0xFF) != TracerEventType::ProfileStep;
}

// Does all that comes before a begin reads the clock: checks that its records and `spare_bytes`
// fit, finds its name, and writes its values after the place of its own record.
//
// The limit is read relaxed: after a stale read the record still goes to memory that the lane
// holds, and the thread notices at its next event.
template <typename List>
STINT_INLINE bool PrepareBegin(LaneHead& lane, uint64_t cursor, std::string_view name,
                               uint32_t kind, SourceLine where, const List& args,
                               size_t spare_bytes, NameRef& ref, uint64_t& extras) noexcept {
  if (STINT_UNLIKELY(!MayBeginInline(kind))) return false;
  const uint64_t limit = lane.limit.load(std::memory_order_relaxed);
  PrefetchForWriting(lane.address_bias + cursor + 768);  // The collector's core may have it.
  if constexpr (std::is_same_v<List, NoArgs>) {
    if (STINT_UNLIKELY(cursor + spare_bytes >= limit)) return false;
  } else {
    ValuesPlan plan;
    ForEachArg(args, plan);
    NameRef keys = 0;
    if (STINT_UNLIKELY(!plan.fits()) ||
        STINT_UNLIKELY(cursor + plan.record_bytes() + spare_bytes >= limit) ||
        STINT_UNLIKELY(
            !FindShortName(lane.names, plan.types, plan.count, kKeysKind, keys, plan.tag))) {
      return false;
    }
    ForEachArg(args, ValuesWriter(AddressIn(lane, cursor + kBeginBytes), plan, keys));
    extras = (uint64_t{plan.count} << 32) + plan.record_bytes();
  }
  return FindShortName(lane.names, name.data(), name.size(), kind, ref, where.tag);
}

// The library gets a copy of a braced list, so that the inline code need not lay it out in memory.
template <size_t kCount, typename Call, size_t... kEach>
STINT_INLINE auto WithCopy(const Arg (&args)[kCount], Call call,
                           std::index_sequence<kEach...> /*each*/) noexcept {
  const Arg copy[] = {Internals::Make<Arg>(Internals::DataOf(args[kEach]))...};
  return call(Args(copy, kCount));
}
template <typename List, typename Call>
STINT_INLINE auto WithArgs(const List& args, Call call) noexcept {
  if constexpr (std::is_array_v<List>) {
    return WithCopy(args, call, std::make_index_sequence<std::extent_v<List>>());
  } else if constexpr (std::is_same_v<List, NoArgs>) {
    return call(Args());
  } else {
    return call(args);
  }
}

// `args` is NoArgs, an array or Args.
template <typename Now = ReadNow, typename List = NoArgs>
STINT_INLINE ScopeHandle BeginScope(std::string_view name, uint32_t kind, int level, Now now = {},
                                    SourceLine where = {}, const List& args = {}) noexcept {
  if constexpr (!std::is_same_v<List, Args>) {
    LaneHead& lane = *current_lane;
    const uint64_t cursor = lane.cursor.load(std::memory_order_relaxed);
    OpenScope* const top = lane.top;
    NameRef ref = 0;
    uint64_t extras = 0;
    if (STINT_LIKELY(top != lane.top_limit) &&
        STINT_LIKELY(PrepareBegin(lane, cursor, name, kind, where, args, 0, ref, extras))) {
      const uint64_t ticks = now() - lane.window;
      if (STINT_LIKELY(ticks <= kMaxWindowTicks)) {
        if constexpr (std::is_array_v<List>) lane.extras += extras;
        WriteBegin(lane, cursor, AddressIn(lane, cursor), top, ref, ticks,
                   static_cast<uint32_t>(extras));
        return {cursor, &lane};
      }
    }
  }
  if constexpr (std::is_same_v<List, NoArgs>) {
    return BeginInLibrary(name, kind, level, where);
  } else {
    return WithArgs(
        args, [=](Args all) __attribute__((always_inline)) {
          return BeginInLibrary(name, kind, level, where, all);
        });
  }
}

// An instant is a begin, a mark and an end, which share one reading of the clock.
template <typename List>
STINT_INLINE void MarkInstant(std::string_view name, uint32_t kind, int level, SourceLine where,
                              const List& args) noexcept {
  if constexpr (!std::is_same_v<List, Args>) {
    constexpr size_t kMarkBytes = sizeof kInstantWord;
    LaneHead& lane = *current_lane;
    const uint64_t cursor = lane.cursor.load(std::memory_order_relaxed);
    NameRef ref = 0;
    uint64_t extras = 0;
    if (STINT_LIKELY(PrepareBegin(lane, cursor, name, kind, where, args, kMarkBytes + kEndBytes,
                                  ref, extras))) {
      const uint64_t ticks = ReadCycleCounter() - lane.window;
      if (STINT_LIKELY(ticks <= kMaxWindowTicks)) {
        char* const out = AddressIn(lane, cursor);
        const size_t mark = kBeginBytes + static_cast<uint32_t>(extras);
        StoreWord(out, kBeginTag | ref);
        StoreWord(out + 4, ticks);
        StoreWord(out + mark, kInstantWord);
        StoreWord(out + mark + kMarkBytes, ticks);
        lane.extras += extras + kMarkBytes;
        lane.cursor.store(cursor + mark + kMarkBytes + kEndBytes, std::memory_order_release);
        return;
      }
    }
  }
  WithArgs(
      args, [=](Args all)
                __attribute__((always_inline)) { WriteInstant(name, kind, level, where, all); });
}

// One comparison of tokens rules out another thread, another recording and an end out of order.
template <typename Now = ReadNow>
STINT_INLINE void EndScope(ScopeHandle scope, Now now = {}) noexcept {
  LaneHead& lane = *current_lane;
  const uint64_t cursor = lane.cursor.load(std::memory_order_relaxed);
  OpenScope* const top = lane.top;
  if (STINT_LIKELY(cursor < lane.limit.load(std::memory_order_relaxed)) &&
      STINT_LIKELY(top->token == scope.token)) {
    const uint64_t ticks = now() - lane.window;
    if (STINT_LIKELY(ticks <= kMaxWindowTicks)) {
      WriteEnd(lane, cursor, top, ticks);
      return;
    }
  }
  EndInLibrary(scope);
}

STINT_INLINE ScopeHandle DetachScope(ScopeHandle scope) noexcept {
  LaneHead& lane = *current_lane;
  const uint64_t cursor = lane.cursor.load(std::memory_order_relaxed);
  OpenScope* const top = lane.top;
  const uint32_t slot = lane.detaches % kDetachedSlots;
  if (STINT_LIKELY(cursor + kDetachBytes < lane.limit.load(std::memory_order_relaxed)) &&
      STINT_LIKELY(top->token == scope.token) && STINT_LIKELY(scope.token >= lane.detach_from) &&
      STINT_LIKELY(lane.detached_slots[slot].load(std::memory_order_relaxed) == 0)) {
    const uint64_t ticks = ReadCycleCounter();
    if (STINT_LIKELY(ticks - lane.window <= kMaxWindowTicks)) {
      char* const out = AddressIn(lane, cursor);
      StoreWord(out, kDetachWord);
      StoreAt(out + 4, ticks);
      StoreAt(out + 12, static_cast<uint64_t>(top - lane.sentinel - 1));
      lane.top = top - 1;
      lane.extras += kDetachBytes - kEndBytes;  // The rest counts as the end that it stands for.
      ++lane.detaches;
      lane.detached_slots[slot].store(scope.token, std::memory_order_relaxed);
      lane.cursor.store(cursor + kDetachBytes, std::memory_order_release);  // As in WriteBegin.
      return DetachedHandle(scope.token, lane.first_slot + slot, 0);
    }
  }
  return DetachInLibrary(scope);
}

// If there is no room to remember a scope, it will show as unfinished.
STINT_INLINE void PushScope(ScopeHandle scope) noexcept {
  ++pushes.depth;
  if (scope.token == 0 || (STINT_UNLIKELY(pushes.next == pushes.limit) && !MakeRoomForPush()))
    return;
  *pushes.next++ = {std::exchange(pushes.recorded_depth, pushes.depth), scope};
}

STINT_INLINE void PopScope() noexcept {
  if (STINT_UNLIKELY(pushes.depth == 0)) return CountStrayPop();
  if (pushes.depth-- > pushes.recorded_depth) return;
  const Pushes::Recorded& push = *--pushes.next;
  pushes.recorded_depth = push.outer_recorded_depth;
  EndScope(push.scope);
}

}  // namespace stint::detail
