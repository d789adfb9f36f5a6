#pragma once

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
  char* CopyTo(char* out) const {
    out += kept.copy(out, kept.size());
    return out + mark.copy(out, mark.size());
  }

  std::string_view kept;
  std::string_view mark;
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
    if (chunk::kIsDetail<Record>) ++details_;
    if (Record::kKind == chunk::Kind::kPoint) ++points_;
    return true;
  }

  bool WriteArgument(chunk::Argument record, const BoundedText& key, const BoundedText& value);

  // Reads the clock last, and returns the scope's token. The text is for a name with no reference.
  uint64_t Begin(NameRef name, const BoundedText& text, uint32_t kind, bool is_instant);
  bool End(size_t position, uint64_t ticks);
  // Unlike End(), keeps a time from before the lane's latest record.
  bool EndAt(size_t position, uint64_t ticks);
  bool Detach(size_t position, uint64_t ticks);
  // `restated` is the scope's record from the table of detached scopes, if it had one.
  bool EndDetached(uint64_t token, uint64_t ticks, std::string_view restated);

  bool SetThread(const ThreadIdentity& thread);
  bool SetAdopter(NameRef name);
  bool MakeRoomForThreadEnd() { return MakeRoom(chunk::BytesOf<chunk::ThreadEnd>()); }
  void EndThread(uint64_t ticks);  // After MakeRoomForThreadEnd().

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
  template <typename Record>
  void Append(const Record& record, const BoundedText& first = {}, const BoundedText& second = {}) {
    const size_t text_bytes = first.size() + second.size();
    const uint64_t position = cursor();
    second.CopyTo(first.CopyTo(chunk::Put(record, text_bytes, AddressOf(position))));
    long_bytes_ += chunk::BytesOf<Record>(text_bytes);
    head_.cursor.store(position + chunk::BytesOf<Record>(text_bytes), std::memory_order_release);
  }

  char* AddressOf(uint64_t position) const { return chunk_->data + (position - start_); }
  bool MakeRoom(size_t bytes) { return cursor() + bytes <= end_ || NextChunk(); }
  bool NextChunk();
  void OpenChunk(Chunk& chunk);
  void AppendThread();
  void RestateArguments();
  void NoteDetached(size_t position);
  uint64_t TicksInWindow(uint64_t ticks);
  void SettleOpenScopes();
  void RemoveByLongRecord(size_t position);
  uint64_t ScopesInChunk() const;

  // One that was given to a scope which may still be open. Its bytes are in the current chunk.
  struct OpenArgument {
    uint64_t token;
    chunk::RestatedArgument record;
    std::string_view text;
  };

  detail::LaneHead& head_;
  Workspace& workspace_;
  ScopeStack stack_;
  ThreadIdentity thread_;
  NameRef adopter_ = 0;
  uint64_t details_ = 0;
  uint64_t points_ = 0;
  uint64_t last_begin_ticks_ = 0;
  uint64_t last_detached_end_ticks_ = 0;

  std::array<OpenArgument, 16> open_arguments_;
  size_t open_argument_count_ = 0;

  Chunk* chunk_ = nullptr;
  uint64_t start_ = 0;
  uint64_t end_ = 0;
  uint64_t window_start_ = 0;  // Open scopes from this position on have only their token.

  // The inline code counts nothing, so the scopes in a chunk are worked out from these.
  uint64_t scopes_before_ = 0;
  uint64_t long_bytes_ = 0;
  uint64_t long_begins_ = 0;
  int64_t depth_without_short_records_ = 0;

  std::atomic<Chunk*> current_chunk_{nullptr};
};

}  // namespace stint
