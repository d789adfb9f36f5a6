// The one parser of a chunk's records, whoever reads them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/byte_io.h"
#include "trace/chunk/chunk_layout.h"
#include "trace/file/argument_codec.h"

namespace stint::chunk {

// The two short records.
struct Begin {
  NameRef name;
  uint32_t ticks;
};
struct End {
  uint32_t ticks;
};
// One that a newer Stint wrote.
struct Unknown {};

inline constexpr size_t kLeafBytes = detail::kBeginBytes + detail::kEndBytes;

// Throws MalformedData.
template <typename Record>
STINT_FOLDED Record TakeFields(ByteReader& in) {
  Record record{};
  const char* bytes = in.Bytes(kFieldBytes<Record>).data();
  std::apply(
      [&bytes](auto&... field) {
        ((std::memcpy(&field, bytes, sizeof field), bytes += sizeof field), ...);
      },
      record.Fields());
  return record;
}

// From the text of a Prologue.
inline std::vector<Restated> RestatedScopes(std::string_view text) {
  std::vector<Restated> scopes;
  for (ByteReader in(text); !in.empty();) scopes.push_back(TakeFields<Restated>(in));
  return scopes;
}

// From the text of a States.
inline StateFigures FiguresIn(std::string_view text) {
  ByteReader in(text);
  return text.empty() ? StateFigures{} : TakeFields<StateFigures>(in);
}

// Walks over whole words. As a local variable, it keeps its state in registers.
class Records {
 public:
  // `position` is that of the first.
  explicit Records(std::string_view bytes, uint64_t position = 0)
      : next_(bytes.data()),
        end_(bytes.data() + bytes.size()),
        bias_(position - reinterpret_cast<uintptr_t>(next_)) {}

  bool empty() const { return next_ >= end_; }
  uint64_t position() const { return reinterpret_cast<uintptr_t>(next_) + bias_; }

  // Calls visit(record, text) with the next one, as its own type, and moves past it. Throws
  // MalformedData if it does not fit.
  template <typename Visitor>
  STINT_INLINE void VisitNext(Visitor&& visit) {
    if (AtEnd()) {
      visit(end(), std::string_view());
      Skip(detail::kEndBytes);
    } else if (AtBegin()) {
      if (remaining() < detail::kBeginBytes) throw MalformedData("a record is cut off");
      visit(begin(), std::string_view());
      Skip(detail::kBeginBytes);
    } else {
      const uint32_t word = WordAt(0);
      const size_t bytes = LongRecordBytes(word & 0xFFFF);
      if (remaining() < bytes) throw MalformedData("a record is cut off");
      VisitLong(word, ByteReader({next_ + 4, word & 0xFFFF}), visit);
      Skip(bytes);
    }
  }

  // For loops over short records that can be trusted. A leaf is a begin and then its end.
  bool AtEnd() const { return WordAt(0) < detail::kBeginTag; }
  bool AtBegin() const { return WordAt(0) >> 30 == detail::kBeginTag >> 30; }
  bool AtLeaf() const {
    return remaining() >= kLeafBytes && AtBegin() && LeafEnd().ticks < detail::kBeginTag;
  }
  bool AtValues() const { return WordAt(0) >> 16 == detail::kValuesWord >> 16; }
  bool AtInstantEnd() const {
    return WordAt(0) == detail::kInstantWord && remaining() > 4 && WordAt(4) < detail::kBeginTag;
  }
  Values values() const { return {WordAt(4)}; }
  std::string_view ValuesText() const {
    return {next_ + detail::kValuesHeaderBytes, (WordAt(0) & 0xFFFF) - kFieldBytes<Values>};
  }
  void SkipLong() { Skip(LongRecordBytes(WordAt(0) & 0xFFFF)); }
  End end() const { return {WordAt(0)}; }
  Begin begin() const { return {WordAt(0) - detail::kBeginTag, WordAt(4)}; }
  End LeafEnd() const { return {WordAt(detail::kBeginBytes)}; }
  void Skip(size_t bytes) { next_ += bytes; }
  const char* next() const { return next_; }
  size_t remaining() const { return static_cast<size_t>(end_ - next_); }
  // Another core has just written them.
  void Prefetch() const { __builtin_prefetch(next_ + 512); }

 private:
  uint32_t WordAt(size_t offset) const {
    return static_cast<uint32_t>(detail::LoadWord<uint32_t>(next_ + offset));
  }

  template <typename Record, typename Visitor>
  static bool VisitIf(uint32_t word, ByteReader& body, Visitor& visit) {
    if ((word >> 24 & 0x3F) != static_cast<uint32_t>(Record::kKind)) return false;
    const auto record = TakeFields<Record>(body);
    // Version 1 of the ring file gives no count, and has just the fields that we know.
    if (const size_t words = word >> 16 & 0xFF) body.Bytes(4 * words - kFieldBytes<Record>);
    visit(record, body.Rest());
    return true;
  }

  template <typename... Record, typename Visitor>
  static bool VisitOneOf(uint32_t word, ByteReader& body, Visitor& visit) {
    return (VisitIf<Record>(word, body, visit) || ...);
  }

  template <typename Visitor>
  static void VisitLong(uint32_t word, ByteReader body, Visitor& visit) {
    if (!VisitOneOf<Values, Argument, Call, Op, HostPosition, InstantMark, Detach, DetachedEnd,
                    NamedBegin, EndAt, Memory, Point, Window, Prologue, Thread, ThreadEnd, Adopter,
                    GraphNode, RestatedArgument, RestatedDetach, LateArgument, LateCount, States,
                    Sample, RestatedLateArguments>(word, body, visit)) {
      visit(Unknown{}, std::string_view());
    }
  }

  const char* next_;
  const char* end_;
  uint64_t bias_;
};

// Removes from a device lane's records, which must not be empty, the first that came at one
// position of the other lanes. It raises `host_position` to that.
std::string_view TakeDeviceTurn(std::string_view& records, uint64_t& host_position);

// Calls visit(record, text) for those of one type.
template <typename Record, typename Visitor>
void ForEach(std::string_view bytes, Visitor visit) {
  for (Records records(bytes); !records.empty();) {
    records.VisitNext([&visit](const auto& record, std::string_view text) {
      if constexpr (std::is_same_v<decltype(record), const Record&>) visit(record, text);
    });
  }
}

// Calls visit(ArgData) for each argument in a record of any type, but those of unknown types.
// Throws MalformedData.
template <typename Record, typename Visitor>
void ForEachArgument(const Record& record, std::string_view text, NameEntries names,
                     Visitor&& visit) {
  [[maybe_unused]] ByteReader in(text);
  if constexpr (std::is_same_v<Record, Values>) {
    const NameEntries::Name keys = names.Get(record.keys());
    ForEachKey(keys.text, keys.tag_text, [&](detail::ArgData arg) {
      if (arg.type == detail::ArgType::kString) arg.text = in.Bytes(in.Fixed<uint16_t>());
      if (arg.type != detail::ArgType::kString) arg.bits = in.Fixed<uint64_t>();
      visit(arg);
    });
  } else if constexpr (std::is_base_of_v<Argument, Record>) {
    if (!record.has_known_type()) return;
    detail::ArgData arg{
        in.Bytes(record.key_size), {}, 0, static_cast<detail::ArgType>(record.type)};
    if (arg.type == detail::ArgType::kString) arg.text = in.Rest();
    if (arg.type != detail::ArgType::kString) arg.bits = in.Fixed<uint64_t>();
    visit(arg);
  }
}

// The time of the first of a thread's records that has one. They are those after a Prologue.
std::optional<uint64_t> FirstTicks(Records records);

// What a lane had put behind it by some point.
struct LaneCounts {
  uint64_t scopes = 0;  // Those that have ended, or have been detached.
  uint64_t details = 0;
  uint64_t points = 0;
};
LaneCounts CountsOf(const Prologue& prologue);
// By this offset in a chunk's records.
LaneCounts CountsAt(std::string_view records, size_t offset);

}  // namespace stint::chunk
