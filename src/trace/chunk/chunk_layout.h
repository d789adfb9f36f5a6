// The records in a chunk, which is a run of 32-bit words. A record's first word says what it is:
//
//   0 ticks:31           the newest open scope ends (detail::WriteEnd)
//   1 0 name:30, ticks   a scope begins (detail::WriteBegin)
//   1 1 kind:6 size:24   one of the structs below, then `size - sizeof` bytes of text, then padding
//
// Short ticks count from the latest Window. A chunk opens with the lane's Thread, a Prologue, its
// Adopter and a Window, so it decodes without the chunks before it, given the names and the clock.
#pragma once

#include <stint/device_tracer.h>

#include <cstddef>
#include <cstdint>

#include "base/name_table.h"
#include "stint/detail/hot_path.h"

namespace stint::chunk {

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
  kArgument,  // From here on, those that a Prologue counts as details.
  kMemory,
  kDeviceCall,
  kDeviceOp,
  kGraphNode,
};

constexpr bool IsDetail(Kind kind) { return kind >= Kind::kArgument; }

inline constexpr uint32_t kLongTag = 3U << 30;
constexpr uint32_t LongWord(Kind kind, size_t size) {
  return kLongTag | static_cast<uint32_t>(kind) << 24 | static_cast<uint32_t>(size);
}
constexpr Kind KindOf(uint32_t word) { return static_cast<Kind>(word >> 24 & 0x3F); }
constexpr size_t SizeOf(uint32_t word) { return word & 0xFFFFFF; }
constexpr size_t RecordBytes(size_t size) { return 4 + (size + 3) / 4 * 4; }

inline constexpr size_t kMaxRestatedScopes = 64;
inline constexpr size_t kMaxLabelBytes = 255;  // Keys, thread names and places.
inline constexpr size_t kMaxValueBytes = NameTable::kMaxNameBytes;
inline constexpr size_t kMinChunkBytes = 8192;  // Fits the longest opening and the longest record.

// Followed by the outermost open scopes, as detail::OpenScope. Name 0 was not in the table.
struct Prologue {
  static constexpr Kind kKind = Kind::kPrologue;
  uint64_t scopes_before;            // How many the lane had begun.
  uint64_t details_before;           // Its arguments and memory events, or its device records.
  uint64_t last_detached_end_ticks;  // Or 0, if it had ended none.
  uint64_t depth;
  uint64_t points_before;
};

struct Window {
  static constexpr Kind kKind = Kind::kWindow;
  uint64_t ticks;
};

// Followed by the name.
struct Thread {
  static constexpr Kind kKind = Kind::kThread;
  uint64_t id;
  uint64_t os_id;
};

struct ThreadEnd {
  static constexpr Kind kKind = Kind::kThreadEnd;
  uint64_t ticks;
};

struct Adopter {
  static constexpr Kind kKind = Kind::kAdopter;
  NameRef name;  // Or 0.
};

// A begin whose name found the table full, and follows.
struct NamedBegin {
  static constexpr Kind kKind = Kind::kNamedBegin;
  uint64_t ticks;
  uint64_t kind;
};

// Positions count the thread's open scopes from the oldest.
struct EndAt {
  static constexpr Kind kKind = Kind::kEndAt;
  uint64_t ticks;
  uint64_t position;
};

struct Detach {
  static constexpr Kind kKind = Kind::kDetach;
  uint64_t ticks;
  uint64_t position;
};

struct DetachedEnd {
  static constexpr Kind kKind = Kind::kDetachedEnd;
  uint64_t ticks;
  uint64_t token;
};

// The newest open scope is an instant.
struct InstantMark {
  static constexpr Kind kKind = Kind::kInstantMark;
};

// Followed by the key, then by the text or the 8 bytes of the value.
struct Argument {
  static constexpr Kind kKind = Kind::kArgument;
  // In place of a position: the first argument of an operator's details, and those after it.
  static constexpr uint32_t kOperatorType = 0xFFFFFFFE;
  static constexpr uint32_t kOperatorDetail = 0xFFFFFFFF;
  uint32_t position;
  uint16_t key_size;
  uint16_t type;  // A detail::ArgType.
};

// Followed by the place.
struct Memory {
  static constexpr Kind kKind = Kind::kMemory;
  uint64_t ticks;
  uint64_t type;
  uint64_t address;
  int64_t bytes;
  int64_t current_bytes;
  int64_t peak_bytes;
};

// The rest are in the device lane, which has no thread. Their times are nanoseconds already.

// The scopes around the calls that follow are in chunks that start before this position.
struct HostPosition {
  static constexpr Kind kKind = Kind::kHostPosition;
  uint64_t position;
};

struct Point {
  static constexpr Kind kKind = Kind::kPoint;
  int64_t time_ns;
  uint64_t bits;
  NameRef name;
  uint32_t is_metric;
};

struct Call {
  static constexpr Kind kKind = Kind::kDeviceCall;
  DeviceCall call;
  NameRef name;
};

struct Op {
  static constexpr Kind kKind = Kind::kDeviceOp;
  DeviceOp op;
  NameRef name;
  NameRef device;
  NameRef origin;  // Or 0.
};

struct GraphNode {
  static constexpr Kind kKind = Kind::kGraphNode;
  uint64_t node;
  uint64_t thread;
  int64_t time_ns;
};

// Ring files store them as they are.
static_assert(sizeof(detail::OpenScope) == 24 && sizeof(Call) == 40 && sizeof(Op) == 104);

}  // namespace stint::chunk
