#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/text/text.h"
#include "record/pool/workspace.h"
#include "record/write/scope_stack.h"
#include "record/write/thread_identity.h"
#include "trace/chunk/chunk_layout.h"

namespace stint {

// Text on its way into a record, cut at a limit without a copy.
struct BoundedText {
  BoundedText() = default;
  BoundedText(std::string_view text, size_t limit)
      : kept(KeptPrefix(text, limit)), mark(kept.size() < text.size() ? kCutMark : "") {}

  size_t size() const { return kept.size() + mark.size(); }
  STINT_INLINE char* CopyTo(char* out) const {
    out += kept.copy(out, kept.size());
    return out + mark.copy(out, mark.size());
  }

  std::string_view kept;
  std::string_view mark;
};

// One argument as the two texts of a chunk::Argument. It borrows from `arg`.
struct ArgumentTexts {
  explicit ArgumentTexts(const detail::ArgData& arg)
      : key(arg.key, chunk::kMaxLabelBytes),
        value(arg.type == detail::ArgType::kString
                  ? arg.text
                  : std::string_view(reinterpret_cast<const char*>(&arg.bits), sizeof arg.bits),
              chunk::kMaxValueBytes),
        type(static_cast<uint16_t>(arg.type)) {}

  size_t size() const { return key.size() + value.size(); }
  chunk::Argument At(size_t position) const {
    return {static_cast<uint32_t>(position), static_cast<uint16_t>(key.size()), type};
  }

  BoundedText key;
  BoundedText value;
  uint16_t type;
};

// Adds a chunk::RestatedArgument to the `size` bytes in the buffer, if it fits.
void AppendRestated(const chunk::Argument& argument, const BoundedText& key,
                    const BoundedText& value, DetachedTable::Buffer& buffer, size_t& size);

// Arguments on their way into a chunk::Values.
struct PlannedValues {
  Args args;
  detail::ValuesPlan plan;
  NameRef keys = 0;  // Not 0 if there are any, and they can be stored so.
};

// Lays a lane's records out in chunks, and opens each chunk with what is needed to decode it alone.
// Whatever returns false or 0 found no room and changed nothing. One thread at a time may write.
class LaneWriter {
 public:
  LaneWriter(detail::LaneHead& head, Workspace& workspace);

  // For a record that leaves the open scopes as they are.
  template <typename Record>
  bool Write(const Record& record, const BoundedText& first = {}, const BoundedText& second = {}) {
    if (!MakeRoom(chunk::BytesOf<Record>(first.size() + second.size()))) return false;
    Append(record, first, second);
    if (chunk::kIsDetail<Record>) head_.extras += kOneDetail;
    if (Record::kKind == chunk::Kind::kPoint) ++points_;
    return true;
  }

  bool WriteArgument(size_t position, const ArgumentTexts& argument);
  bool WriteValues(const PlannedValues& values);  // For the newest open scope.

  // Reads the clock last, and returns the scope's token. The text is for a name with no reference,
  // which cannot have values.
  uint64_t Begin(NameRef name, const BoundedText& text, uint32_t kind, const PlannedValues& values,
                 bool is_instant);
  bool End(size_t position, uint64_t ticks);
  // Unlike End(), keeps a time from before the lane's latest record.
  bool EndAt(size_t position, uint64_t ticks);
  bool Detach(size_t position, uint64_t ticks);
  // `restated` has the scope's records from the table of detached scopes, if it needs them.
  bool EndDetached(uint64_t token, uint64_t ticks, std::string_view restated, uint64_t late_count);
  // For a caller that knows that there is room.
  void AppendDetachedEnd(uint64_t token, uint64_t ticks, uint64_t late_count) {
    if (late_count != 0) Append(chunk::LateCount{token, late_count});
    Append(chunk::DetachedEnd{ticks, token});
    last_detached_end_ticks_ = std::max<uint64_t>(ticks, 1);
  }

  bool SetThread(const ThreadIdentity& thread);
  bool SetAdopter(NameRef name);
  bool MakeRoom(size_t bytes) { return cursor() + bytes <= end_ || NextChunk(); }
  bool MakeRoomForThreadEnd() { return MakeRoom(chunk::BytesOf<chunk::ThreadEnd>()); }
  void EndThread(uint64_t ticks);  // After MakeRoomForThreadEnd().

  // From its next record with a time on, the inline code comes to the library at this time at the
  // latest.
  void EndWindowsBefore(uint64_t ticks) { deadline_ticks_ = ticks; }
  std::string_view CurrentRecords() const { return Published(*chunk_); }

  // Of the newest open scope, of which there must be one.
  NameRef InnermostName() {
    SettleOpenScopes();
    return head_.top->name;
  }
  ScopeStack& stack() { return stack_; }
  const ThreadIdentity& thread() const { return thread_; }
  uint64_t last_begin_ticks() const { return last_begin_ticks_; }
  uint64_t cursor() const { return head_.cursor.load(std::memory_order_relaxed); }
  // Below this position a record of the inline code fits.
  uint64_t inline_limit() const { return end_ == 0 ? 0 : end_ - detail::kBeginBytes + 1; }

  // For readers, on any thread.
  // Sequentially consistent, as ChunkPool::Seal() needs of whoever makes a cut.
  uint64_t published_cursor() const { return head_.cursor.load(); }
  PinnedChunk PinCurrentChunk() const;  // Null if it has none yet.
  // The whole records so far in one of this lane's chunks, which must not be reused meanwhile.
  std::string_view Published(const Chunk& chunk) const;

 private:
  static constexpr uint64_t kOneDetail = uint64_t{1} << 32;  // In LaneHead::extras.

  // The records in one chunk that gave arguments to scopes which may still be open. It leaves out
  // values that follow a begin at once, which the inline code writes and does not note.
  struct OpenArguments {
    struct Record {
      uint64_t token;
      uint64_t position;
    };

    std::array<Record, 32> records;
    size_t count = 0;
    uint64_t chunk_start = 0;
    std::string_view chunk;
  };

  template <typename Record>
  STINT_INLINE void Append(const Record& record, const BoundedText& first = {},
                           const BoundedText& second = {}) {
    const size_t text_bytes = first.size() + second.size();
    second.CopyTo(first.CopyTo(chunk::Put(record, text_bytes, AddressOf(cursor()))));
    Publish(chunk::BytesOf<Record>(text_bytes));
  }
  void Publish(size_t long_bytes) {
    head_.extras += long_bytes;
    head_.cursor.store(cursor() + long_bytes, std::memory_order_release);
  }
  void PutValues(const PlannedValues& values, uint64_t position) const;
  void PublishValues(const PlannedValues& values);

  char* AddressOf(uint64_t position) const { return chunk_->data + (position - start_); }
  bool NextChunk();
  void OpenChunk(Chunk& chunk);
  void AppendThread();
  void NoteArguments(uint64_t token, uint64_t position);
  template <typename Visitor>
  void ForEachArgumentOf(uint64_t token, const OpenArguments& noted, Visitor visit) const;
  void RestateArguments(const OpenArguments& noted);
  void ListDetached(const detail::OpenScope& scope);
  uint64_t TicksInWindow(uint64_t ticks);
  void Settle(detail::OpenScope& scope) const;
  void SettleOpenScopes();
  void LeaveWindow();
  void RemoveByLongRecord(size_t position);
  uint64_t ScopesInChunk() const;

  detail::LaneHead& head_;
  Workspace& workspace_;
  const uint32_t index_;  // Among the log's lanes.
  ScopeStack stack_;
  ThreadIdentity thread_;
  NameRef adopter_ = 0;
  uint64_t details_before_ = 0;
  uint64_t points_ = 0;
  uint64_t last_begin_ticks_ = 0;
  uint64_t deadline_ticks_ = 0;  // Or 0 for none.
  uint64_t last_detached_end_ticks_ = 0;

  OpenArguments open_arguments_;

  Chunk* chunk_ = nullptr;
  uint64_t start_ = 0;
  uint64_t end_ = 0;
  uint64_t window_start_ = 0;  // Open scopes from this position on have only their token.

  // The inline code counts nothing, so the scopes in a chunk are worked out from these and
  // `extras`.
  uint64_t scopes_before_ = 0;
  uint64_t long_begins_ = 0;
  int64_t depth_without_short_records_ = 0;

  std::atomic<Chunk*> current_chunk_{nullptr};
};

}  // namespace stint
