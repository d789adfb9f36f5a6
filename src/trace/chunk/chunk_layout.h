// The records in a chunk, which is a run of 32-bit words. A record's first word says what it is:
//
//   0 ticks:31                      the newest open scope ends (detail::WriteEnd)
//   1 0 name:30, then ticks         a scope begins (detail::WriteBegin)
//   1 1 kind:6 words:8 bytes:16     `bytes` follow: `words` words of fields, then any text
//
// So a reader can skip a kind that it does not know, and fields that were added to one that it
// does. A new kind must therefore neither open nor close a scope.
//
// Short ticks count from the latest Window. A chunk opens with the lane's Thread, a Prologue, its
// Adopter and a Window, so it decodes without the chunks before it, given the names and the clock.
#pragma once

#include <stint/device_tracer.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <type_traits>

#include "base/name_table.h"
#include "stint/detail/hot_path.h"

namespace stint::chunk {

// The lane that has no thread, and holds device records and points.
inline constexpr size_t kDeviceLane = 0;

inline constexpr size_t kMaxRestatedScopes = 64;
inline constexpr size_t kMaxRestatedArgumentBytes = 1024;  // In a chunk's opening.
inline constexpr size_t kMaxLabelBytes = 255;              // Keys, thread names and places.
inline constexpr size_t kMaxValueBytes = NameTable::kMaxNameBytes;
inline constexpr size_t kMinChunkBytes = 8192;  // Fits the longest opening and the longest record.

// Ring files store the values, so add a new one at the end.
enum class Kind : uint8_t {
  kPrologue,
  kWindow,
  kThread,
  kThreadEnd,
  kAdopter,
  kNamedBegin,
  kEndAt,
  kDetach,
  kDetachedEnd,
  kInstantMark,
  kHostPosition,
  kPoint,
  kArgument,
  kMemory,
  kDeviceCall,
  kDeviceOp,
  kGraphNode,
  kRestatedArgument,
  kRestatedDetach,
  kValues,
  kLateArgument,
  kLateCount,
  kRestatedLateArguments,
  kStates = 32,
  kSample,
};

// Each record's Fields() are what is stored of it, in that order and with nothing between them.

// Followed by the outermost open scopes.
struct Prologue {
  static constexpr Kind kKind = Kind::kPrologue;
  auto Fields() {
    return std::tie(scopes_before, details_before, last_detached_end_ticks, depth, points_before);
  }
  uint64_t scopes_before;            // How many the lane had begun.
  uint64_t details_before;           // Its arguments and memory events, or its device records.
  uint64_t last_detached_end_ticks;  // Or 0, if it had ended none.
  uint64_t depth;
  uint64_t points_before;
};

// One of a Prologue's open scopes.
struct Restated {
  auto Fields() { return std::tie(token, begin_ticks, name, padding); }
  uint64_t token;
  uint64_t begin_ticks;
  NameRef name;  // 0 if it was not in the table.
  uint32_t padding = 0;
};

struct Window {
  static constexpr Kind kKind = Kind::kWindow;
  auto Fields() { return std::tie(ticks); }
  uint64_t ticks;
};

// Followed by the name.
struct Thread {
  static constexpr Kind kKind = Kind::kThread;
  auto Fields() { return std::tie(id, os_id); }
  uint64_t id;
  uint64_t os_id;
};

struct ThreadEnd {
  static constexpr Kind kKind = Kind::kThreadEnd;
  auto Fields() { return std::tie(ticks); }
  uint64_t ticks;
};

struct Adopter {
  static constexpr Kind kKind = Kind::kAdopter;
  auto Fields() { return std::tie(name); }
  NameRef name;  // Or 0.
};

// A begin whose name found the table full, and follows.
struct NamedBegin {
  static constexpr Kind kKind = Kind::kNamedBegin;
  auto Fields() { return std::tie(ticks, kind); }
  uint64_t ticks;
  uint64_t kind;
};

// Positions count the thread's open scopes from the oldest.
template <Kind kOwnKind>
struct Removal {
  static constexpr Kind kKind = kOwnKind;
  auto Fields() { return std::tie(ticks, position); }
  uint64_t ticks;
  uint64_t position;
};
using EndAt = Removal<Kind::kEndAt>;
using Detach = Removal<Kind::kDetach>;

struct DetachedEnd {
  static constexpr Kind kKind = Kind::kDetachedEnd;
  auto Fields() { return std::tie(ticks, token); }
  uint64_t ticks;
  uint64_t token;
};

// The newest open scope is an instant.
struct InstantMark {
  static constexpr Kind kKind = Kind::kInstantMark;
  static auto Fields() { return std::tie(); }
};

// Followed by the key, then by the text or the 8 bytes of the value.
struct Argument {
  static constexpr Kind kKind = Kind::kArgument;
  // In place of a position: the first argument of an operator's details, and those after it.
  static constexpr uint32_t kOperatorType = 0xFFFFFFFE;
  static constexpr uint32_t kOperatorDetail = 0xFFFFFFFF;
  auto Fields() { return std::tie(position, key_size, type); }
  bool has_known_type() const { return type <= static_cast<uint16_t>(detail::ArgType::kString); }
  uint32_t position;
  uint16_t key_size;
  uint16_t type;  // A detail::ArgType.
};

// Arguments of the newest open scope, as detail/values.h stores them.
struct Values {
  static constexpr Kind kKind = Kind::kValues;
  auto Fields() { return std::tie(count_and_keys); }
  NameRef keys() const { return count_and_keys % (1U << detail::kValueCountShift); }
  uint32_t count() const { return count_and_keys >> detail::kValueCountShift; }
  uint32_t count_and_keys;
};

// One for a scope that has been detached, by any thread. In place of a position, it has how many
// came before it.
struct LateArgument : Argument {
  static constexpr Kind kKind = Kind::kLateArgument;
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): each kind has its own.
  auto Fields() { return std::tie(position, key_size, type, token); }
  uint64_t token;
};

// Before the end of such a scope: how many it got. Some may be in lanes that are read later.
struct LateCount {
  static constexpr Kind kKind = Kind::kLateCount;
  auto Fields() { return std::tie(token, count); }
  uint64_t token;
  uint64_t count;
};

// In a chunk's opening: an argument that an open scope was given in an earlier chunk.
struct RestatedArgument : Argument {
  static constexpr Kind kKind = Kind::kRestatedArgument;
};

// All that is known of a detached scope whose own records a ring may have overwritten. It is in the
// table of those that are open, and comes before the end of one that took long. Followed by a
// RestatedArgument for each of its arguments.
struct RestatedDetach {
  static constexpr Kind kKind = Kind::kRestatedDetach;
  auto Fields() { return std::tie(token, begin_ticks, detached_at, lane, name); }
  uint64_t token;
  uint64_t begin_ticks;
  uint64_t detached_at;  // A position in its Detach.
  uint32_t lane;
  NameRef name;  // Or 0.
};

// Likewise for what a scope has got since it was detached. Followed by a RestatedArgument for each,
// with the position that its LateArgument has.
struct RestatedLateArguments {
  static constexpr Kind kKind = Kind::kRestatedLateArguments;
  auto Fields() { return std::tie(token); }
  uint64_t token;
};

// Followed by the place.
struct Memory {
  static constexpr Kind kKind = Kind::kMemory;
  auto Fields() { return std::tie(ticks, type, address, bytes, current_bytes, peak_bytes); }
  uint64_t ticks;
  uint64_t type;
  uint64_t address;
  int64_t bytes;
  int64_t current_bytes;
  int64_t peak_bytes;
};

// The time between two readings of the thread's clocks. Followed by its StateFigures, unless those
// are all 0.
struct States {
  static constexpr Kind kKind = Kind::kStates;
  auto Fields() { return std::tie(from_ticks, ticks); }
  uint64_t from_ticks;
  uint64_t ticks;
};

struct StateFigures {
  auto Fields() {
    return std::tie(runnable_ns, blocked_ns, unsplit_ns, page_faults, holder, wait,
                    hides_page_faults);
  }
  int64_t runnable_ns;
  int64_t blocked_ns;
  int64_t unsplit_ns;
  int64_t page_faults;
  NameRef holder;  // Or 0.
  uint16_t wait;   // A WaitKind.
  uint16_t hides_page_faults;
};

// Followed by its scopes, outermost first, and then its frames, innermost first.
struct Sample {
  static constexpr Kind kKind = Kind::kSample;
  auto Fields() { return std::tie(ticks, ns, scopes); }
  uint64_t ticks;
  int64_t ns;
  uint32_t scopes;
};

struct SampleScope {
  auto Fields() { return std::tie(name); }
  NameRef name;  // Or 0.
};

struct SampleFrame {
  auto Fields() { return std::tie(address, module); }
  uint64_t address;
  NameRef module;
};

// The rest are in the device lane. Their times are nanoseconds already.

// The scopes around the calls that follow are in chunks that start before this position.
struct HostPosition {
  static constexpr Kind kKind = Kind::kHostPosition;
  auto Fields() { return std::tie(position); }
  uint64_t position;
};

struct Point {
  static constexpr Kind kKind = Kind::kPoint;
  auto Fields() { return std::tie(time_ns, bits, name, is_metric); }
  int64_t time_ns;
  uint64_t bits;
  NameRef name;
  uint32_t is_metric;
};

struct Call {
  static constexpr Kind kKind = Kind::kDeviceCall;
  auto Fields() {
    return std::tie(call.thread, padding, call.begin_ns, call.end_ns, call.correlation, name,
                    padding);
  }
  DeviceCall call;
  NameRef name;
  uint32_t padding = 0;
};

struct Op {
  static constexpr Kind kKind = Kind::kDeviceOp;
  auto Fields() {
    return std::tie(op.kind, after_kind, op.stream, op.begin_ns, op.end_ns, op.correlation,
                    op.graph_node, op.bytes, op.shape.grid, op.shape.block, op.shape.registers,
                    op.shape.shared_bytes, name, device, origin, padding);
  }
  DeviceOp op;
  NameRef name;
  NameRef device;
  NameRef origin;  // Or 0.
  uint32_t padding = 0;
  std::array<uint8_t, 7> after_kind{};
};

struct GraphNode {
  static constexpr Kind kKind = Kind::kGraphNode;
  auto Fields() { return std::tie(node, thread, time_ns); }
  uint64_t node;
  uint64_t thread;
  int64_t time_ns;
};

template <typename Record, typename... Candidates>
inline constexpr bool kIsOneOf = (std::is_same_v<Record, Candidates> || ...);
// Those that a Prologue counts as one detail. Values count as many.
template <typename Record>
inline constexpr bool kIsDetail =
    kIsOneOf<Record, Argument, LateArgument, Memory, Call, Op, GraphNode>;

template <typename Tuple>
inline constexpr size_t kTupleBytes = 0;
template <typename... Field>
inline constexpr size_t kTupleBytes<std::tuple<Field&...>> = (sizeof(Field) + ... + 0);
template <typename Record>
inline constexpr size_t kFieldBytes = kTupleBytes<decltype(Record{}.Fields())>;
static_assert(kFieldBytes<Restated> == 24 && kFieldBytes<Call> == 40 && kFieldBytes<Op> == 104);

inline constexpr uint32_t kLongTag = 3U << 30;

// With its first word and its padding.
constexpr size_t LongRecordBytes(size_t body_bytes) { return 4 + (body_bytes + 3) / 4 * 4; }
template <typename Record>
constexpr size_t BytesOf(size_t text_bytes = 0) {
  return LongRecordBytes(kFieldBytes<Record> + text_bytes);
}

template <typename Record>
STINT_FOLDED char* PutFields(Record record, char* out) {
  std::apply(
      [&out](const auto&... field) {
        ((std::memcpy(out, &field, sizeof field), out += sizeof field), ...);
      },
      record.Fields());
  return out;
}

// A record's first word, less its size.
template <typename Record>
inline constexpr uint32_t kFirstWord =
    kLongTag | static_cast<uint32_t>(Record::kKind) << 24 | kFieldBytes<Record> / 4 << 16;
static_assert(kFirstWord<Values> == detail::kValuesWord &&
              kFirstWord<InstantMark> == detail::kInstantWord &&
              (kFirstWord<Detach> | kFieldBytes<Detach>) == detail::kDetachWord);

// Writes all but the text, and returns where that goes.
template <typename Record>
STINT_FOLDED char* Put(const Record& record, size_t text_bytes, char* out) {
  const auto word = static_cast<uint32_t>(kFirstWord<Record> | (kFieldBytes<Record> + text_bytes));
  std::memcpy(out, &word, sizeof word);
  return PutFields(record, out + sizeof word);
}

}  // namespace stint::chunk
