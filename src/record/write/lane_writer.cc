#include "record/write/lane_writer.h"

#include <algorithm>
#include <array>
#include <utility>

namespace stint {
namespace {

constexpr size_t kWindowBytes = chunk::BytesOf<chunk::Window>();

}  // namespace

LaneWriter::LaneWriter(detail::LaneHead& head, Workspace& workspace)
    : head_(head), workspace_(workspace), stack_(head) {}

bool LaneWriter::WriteArgument(chunk::Argument record, const BoundedText& key,
                               const BoundedText& value) {
  if (!Write(record, key, value)) return false;
  if (record.position >= chunk::Argument::kOperatorType) return true;
  const uint64_t token = stack_[record.position].token;
  size_t& count = open_argument_count_;
  while (count != 0 && open_arguments_[count - 1].token != token &&
         !stack_.Find(open_arguments_[count - 1].token))
    --count;
  if (count == open_arguments_.size()) return true;
  const size_t size = key.size() + value.size();
  const uint64_t start =
      cursor() - chunk::BytesOf<chunk::Argument>(size) + chunk::BytesOf<chunk::Argument>();
  open_arguments_[count++] = {token, {record}, {AddressOf(start), size}};
  return true;
}

uint64_t LaneWriter::Begin(NameRef name, const BoundedText& text, uint32_t kind, bool is_instant) {
  const size_t bytes = name != 0 ? kWindowBytes + detail::kBeginBytes
                                 : chunk::BytesOf<chunk::NamedBegin>(text.size());
  if (!MakeRoom(bytes + chunk::BytesOf<chunk::InstantMark>()) ||
      !stack_.Reserve(workspace_.deep_stack_bytes)) {
    return 0;
  }
  last_begin_ticks_ = workspace_.clock.Now();
  if (name != 0) {
    const uint64_t ticks_in_window = TicksInWindow(last_begin_ticks_);
    detail::WriteBegin(head_, cursor(), head_.top, name, ticks_in_window);
  } else {
    *++head_.top = {cursor(), last_begin_ticks_, 0};
    ++long_begins_;
    ++depth_without_short_records_;
    Append(chunk::NamedBegin{last_begin_ticks_, kind}, text);
  }
  if (is_instant) Append(chunk::InstantMark{});
  return head_.top->token;
}

bool LaneWriter::End(size_t position, uint64_t ticks) {
  if (position + 1 != stack_.depth()) return EndAt(position, ticks);
  if (!MakeRoom(kWindowBytes + detail::kEndBytes)) return false;
  const uint64_t ticks_in_window = TicksInWindow(ticks);
  detail::WriteEnd(head_, cursor(), head_.top, ticks_in_window);
  return true;
}

bool LaneWriter::EndAt(size_t position, uint64_t ticks) {
  if (!Write(chunk::EndAt{ticks, position})) return false;
  RemoveByLongRecord(position);
  return true;
}

bool LaneWriter::Detach(size_t position, uint64_t ticks) {
  if (!Write(chunk::Detach{ticks, position})) return false;
  if (workspace_.pool.keeps_latest()) NoteDetached(position);
  RemoveByLongRecord(position);
  return true;
}

void LaneWriter::NoteDetached(size_t position) {
  SettleOpenScopes();
  const detail::OpenScope& scope = stack_[position];
  DetachedTable::Buffer buffer;
  char* const text = buffer.data() + chunk::BytesOf<chunk::RestatedDetach>();
  char* end = text;
  for (size_t index = 0; index < open_argument_count_; ++index) {
    const auto& [token, record, own] = open_arguments_[index];
    const size_t bytes = chunk::BytesOf<chunk::RestatedArgument>(own.size());
    if (token != scope.token || bytes > static_cast<size_t>(buffer.end() - end)) continue;
    own.copy(chunk::Put(record, own.size(), end), own.size());
    end += bytes;
  }
  const auto lane = static_cast<uint32_t>(
      (reinterpret_cast<char*>(&head_) - workspace_.lane_memory.data()) / sizeof(ring::LaneSlot));
  chunk::Put(chunk::RestatedDetach{scope.token, scope.begin_ticks, cursor() - 1, lane, scope.name},
             static_cast<size_t>(end - text), buffer.data());
  workspace_.detached.Add(scope.token, {buffer.data(), static_cast<size_t>(end - buffer.data())});
}

bool LaneWriter::EndDetached(uint64_t token, uint64_t ticks, std::string_view restated) {
  if (!MakeRoom(restated.size() + chunk::BytesOf<chunk::DetachedEnd>())) return false;
  // A chunk takes twice its size in positions. So a scope that has lasted for an eighth of the ring
  // is restated, and any other is lost only from the ring's oldest eighth.
  const ChunkPool& pool = workspace_.pool;
  const uint64_t now = ChunkPool::NextPosition();
  if (now > token && now - token >= pool.capacity() * pool.chunk_bytes() / 4) {
    restated.copy(AddressOf(cursor()), restated.size());
    long_bytes_ += restated.size();
    head_.cursor.store(cursor() + restated.size(), std::memory_order_release);
  }
  if (!Write(chunk::DetachedEnd{ticks, token})) return false;
  last_detached_end_ticks_ = std::max<uint64_t>(ticks, 1);
  return true;
}

bool LaneWriter::SetThread(const ThreadIdentity& thread) {
  if (thread.id == thread_.id && thread.name.view() == thread_.name.view()) return true;
  if (!MakeRoom(chunk::BytesOf<chunk::Thread>(thread.name.view().size()))) return false;
  thread_ = thread;
  AppendThread();
  return true;
}

bool LaneWriter::SetAdopter(NameRef name) {
  if (name != adopter_ && !Write(chunk::Adopter{name})) return false;
  adopter_ = name;
  return true;
}

void LaneWriter::EndThread(uint64_t ticks) {
  Append(chunk::ThreadEnd{ticks});
  depth_without_short_records_ -= static_cast<int64_t>(stack_.depth());
  stack_.Clear(workspace_.deep_stack_bytes);
  thread_.id = 0;
  adopter_ = 0;
}

std::string_view LaneWriter::Published(const Chunk& chunk) const {
  // Acquire pairs with each store of the cursor. One that has left the chunk came after `used`.
  const uint64_t offset = head_.cursor.load(std::memory_order_acquire) - chunk.position();
  const bool is_current = offset <= workspace_.pool.chunk_bytes();
  return {chunk.data, is_current ? offset : chunk.used.load(std::memory_order_relaxed)};
}

PinnedChunk LaneWriter::PinCurrentChunk() const {
  while (Chunk* const chunk = current_chunk_.load(std::memory_order_acquire)) {
    PinnedChunk pinned = workspace_.pool.Pin(chunk, chunk->position());
    // It may have been reused for another lane before the pin.
    if (pinned && chunk == current_chunk_.load(std::memory_order_acquire)) return pinned;
  }
  return nullptr;
}

bool LaneWriter::NextChunk() {
  Chunk* const next = workspace_.TakeChunk(chunk_);
  if (next == nullptr) return false;
  Chunk* const full = chunk_;
  if (full != nullptr) {
    SettleOpenScopes();
    scopes_before_ += ScopesInChunk();
    full->used.store(static_cast<uint32_t>(cursor() - start_), std::memory_order_relaxed);
  }
  OpenChunk(*next);

  // Readers learn of the chunk only now, so they never find it without its opening records.
  // Both stores publish those. The link comes first, so that a reader who follows the links can get
  // as far as one who has seen the new current chunk.
  if (full != nullptr) {
    full->next_position = start_;
    full->next.store(next, std::memory_order_release);
  }
  current_chunk_.store(next, std::memory_order_release);
  if (full != nullptr) workspace_.pool.Seal(*full);
  return true;
}

void LaneWriter::OpenChunk(Chunk& chunk) {
  chunk_ = &chunk;
  start_ = chunk.position();
  end_ = start_ + workspace_.pool.chunk_bytes();
  window_start_ = start_;
  head_.address_bias = reinterpret_cast<uintptr_t>(chunk.data) - start_;
  head_.cursor.store(start_, std::memory_order_release);
  long_bytes_ = 0;
  long_begins_ = 0;
  depth_without_short_records_ = static_cast<int64_t>(stack_.depth());

  if (thread_.id != 0) AppendThread();
  std::array<char, chunk::kMaxRestatedScopes * chunk::kFieldBytes<chunk::Restated>> restated;
  char* end = restated.data();
  for (size_t index = 0; index < std::min(stack_.depth(), chunk::kMaxRestatedScopes); ++index) {
    const detail::OpenScope& scope = stack_[index];
    end = chunk::PutFields(chunk::Restated{scope.token, scope.begin_ticks, scope.name}, end);
  }
  const std::string_view open_scopes(restated.data(), static_cast<size_t>(end - restated.data()));
  Append(
      chunk::Prologue{scopes_before_, details_, last_detached_end_ticks_, stack_.depth(), points_},
      {open_scopes, open_scopes.size()});
  if (adopter_ != 0) Append(chunk::Adopter{adopter_});
  Append(chunk::Window{head_.window});
  RestateArguments();
}

// The lane still holds the chunk that they were in.
void LaneWriter::RestateArguments() {
  size_t room = chunk::kMaxRestatedArgumentBytes;
  const size_t count = std::exchange(open_argument_count_, 0);
  for (size_t index = 0; index < count; ++index) {
    OpenArgument argument = open_arguments_[index];
    const std::optional<size_t> position = stack_.Find(argument.token);
    const size_t bytes = chunk::BytesOf<chunk::RestatedArgument>(argument.text.size());
    if (position.value_or(chunk::kMaxRestatedScopes) >= chunk::kMaxRestatedScopes || bytes > room)
      continue;
    room -= bytes;
    argument.record.position = static_cast<uint32_t>(*position);
    const char* const copy = AddressOf(cursor() + chunk::BytesOf<chunk::RestatedArgument>());
    Append(argument.record, {argument.text, argument.text.size()});
    argument.text = {copy, argument.text.size()};
    open_arguments_[open_argument_count_++] = argument;
  }
}

void LaneWriter::AppendThread() {
  Append(chunk::Thread{thread_.id, thread_.os_id}, {thread_.name.view(), chunk::kMaxLabelBytes});
}

// The caller has made room for a Window.
uint64_t LaneWriter::TicksInWindow(uint64_t ticks) {
  if (ticks - head_.window > detail::kMaxWindowTicks) {
    SettleOpenScopes();
    head_.window = ticks;
    Append(chunk::Window{ticks});
    window_start_ = cursor();
  }
  return ticks - head_.window;
}

// Copies the names and times of open scopes out of their records, while those can still be read.
void LaneWriter::SettleOpenScopes() {
  for (detail::OpenScope* scope = head_.top; scope->token >= window_start_; --scope) {
    const char* const record = AddressOf(scope->token);
    const auto word = static_cast<uint32_t>(detail::LoadWord<uint32_t>(record));
    if (word >= chunk::kLongTag) continue;
    scope->name = word - detail::kBeginTag;
    scope->begin_ticks = head_.window + detail::LoadWord<uint32_t>(record + 4);
  }
}

void LaneWriter::RemoveByLongRecord(size_t position) {
  stack_.Remove(position);
  --depth_without_short_records_;
}

// Of b short begins and e short ends, the bytes give 8b + 4e and the depth gives b - e.
uint64_t LaneWriter::ScopesInChunk() const {
  const auto short_bytes = static_cast<int64_t>(cursor() - start_ - long_bytes_);
  const int64_t deepened = static_cast<int64_t>(stack_.depth()) - depth_without_short_records_;
  constexpr auto kEndBytes = static_cast<int64_t>(detail::kEndBytes);
  return long_begins_ + static_cast<uint64_t>(short_bytes + deepened * kEndBytes) /
                            (detail::kBeginBytes + detail::kEndBytes);
}

}  // namespace stint
