#include "record/write/lane_writer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "trace/chunk/chunk_records.h"

namespace stint {
namespace {

constexpr size_t kWindowBytes = chunk::BytesOf<chunk::Window>();

}  // namespace

void AppendRestated(const chunk::Argument& argument, const BoundedText& key,
                    const BoundedText& value, DetachedTable::Buffer& buffer, size_t& size) {
  const size_t text_bytes = key.size() + value.size();
  const size_t bytes = chunk::BytesOf<chunk::RestatedArgument>(text_bytes);
  if (bytes > buffer.size() - size) return;
  value.CopyTo(
      key.CopyTo(chunk::Put(chunk::RestatedArgument{argument}, text_bytes, &buffer[size])));
  size += bytes;
}

LaneWriter::LaneWriter(detail::LaneHead& head, Workspace& workspace)
    : head_(head),
      workspace_(workspace),
      index_(static_cast<uint32_t>((reinterpret_cast<char*>(&head) - workspace.lane_memory.data()) /
                                   sizeof(ring::LaneSlot))),
      stack_(head) {
  head.first_slot = index_ * detail::kDetachedSlots;
  head.detached_slots = workspace.detached.slots() + head.first_slot;
}

bool LaneWriter::WriteArgument(size_t position, const ArgumentTexts& argument) {
  if (!Write(argument.At(position), argument.key, argument.value)) return false;
  if (position < chunk::Argument::kOperatorType)
    NoteArguments(stack_[position].token,
                  cursor() - chunk::BytesOf<chunk::Argument>(argument.size()));
  return true;
}

bool LaneWriter::WriteValues(const PlannedValues& values) {
  if (!MakeRoom(values.plan.record_bytes())) return false;
  if (cursor() != head_.top->token + detail::kBeginBytes) NoteArguments(head_.top->token, cursor());
  PutValues(values, cursor());
  PublishValues(values);
  return true;
}

void LaneWriter::PutValues(const PlannedValues& values, uint64_t position) const {
  if (values.keys == 0) return;
  detail::ForEachArg(values.args,
                     detail::ValuesWriter(AddressOf(position), values.plan, values.keys));
}

void LaneWriter::PublishValues(const PlannedValues& values) {
  if (values.keys == 0) return;
  head_.extras += values.plan.count * kOneDetail;
  Publish(values.plan.record_bytes());
}

void LaneWriter::NoteArguments(uint64_t token, uint64_t position) {
  auto& records = open_arguments_.records;
  size_t& count = open_arguments_.count;
  while (count != 0 && records[count - 1].token != token && !stack_.Find(records[count - 1].token))
    --count;
  if (count != records.size()) records[count++] = {token, position};
  head_.detach_from = position;  // A note lasts only while its scope is on the stack.
}

template <typename Visitor>
void LaneWriter::ForEachArgumentOf(uint64_t token, const OpenArguments& noted,
                                   Visitor visit) const {
  const auto records_at = [&noted](uint64_t position) {
    return chunk::Records(noted.chunk.substr(position - noted.chunk_start));
  };
  const auto take = [&](chunk::Records records) {
    records.VisitNext([&](const auto& record, std::string_view text) {
      chunk::ForEachArgument(record, text, workspace_.names.entries(),
                             [&](const detail::ArgData& arg) { visit(ArgumentTexts(arg)); });
    });
  };
  try {
    if (token >= noted.chunk_start && records_at(token).AtBegin()) {
      const chunk::Records after = records_at(token + detail::kBeginBytes);
      if (!after.empty() && after.AtValues()) take(after);
    }
    for (size_t index = 0; index < noted.count; ++index) {
      if (noted.records[index].token == token) take(records_at(noted.records[index].position));
    }
  } catch (const std::exception&) {
    // A stop has given the log's pages back meanwhile, so nobody will read this.
  }
}

uint64_t LaneWriter::Begin(NameRef name, const BoundedText& text, uint32_t kind,
                           const PlannedValues& values, bool is_instant) {
  const size_t values_bytes = values.keys != 0 ? values.plan.record_bytes() : 0;
  const size_t bytes = name != 0 ? kWindowBytes + detail::kBeginBytes + values_bytes
                                 : chunk::BytesOf<chunk::NamedBegin>(text.size());
  if (!MakeRoom(bytes + chunk::BytesOf<chunk::InstantMark>()) ||
      !stack_.Reserve(workspace_.deep_stack_bytes)) {
    return 0;
  }
  const uint64_t expected_at = cursor();
  PutValues(values, expected_at + detail::kBeginBytes);
  last_begin_ticks_ = workspace_.clock.Now();
  if (name != 0) {
    const uint64_t ticks_in_window = TicksInWindow(last_begin_ticks_);
    if (cursor() != expected_at) PutValues(values, cursor() + detail::kBeginBytes);
    detail::WriteBegin(head_, cursor(), AddressOf(cursor()), head_.top, name, ticks_in_window, 0);
    PublishValues(values);
  } else {
    *++head_.top = {cursor(), last_begin_ticks_, 0};
    ++long_begins_;
    ++depth_without_short_records_;
    Append(chunk::NamedBegin{last_begin_ticks_, kind}, text);
    head_.detach_from = cursor();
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
  Settle(stack_[position]);
  ListDetached(stack_[position]);
  RemoveByLongRecord(position);
  return true;
}

void LaneWriter::ListDetached(const detail::OpenScope& scope) {
  if (!workspace_.pool.keeps_latest()) return;
  DetachedTable::Buffer buffer;
  constexpr size_t kHeadBytes = chunk::BytesOf<chunk::RestatedDetach>();
  size_t size = kHeadBytes;
  open_arguments_.chunk = {chunk_->data, cursor() - start_};
  ForEachArgumentOf(scope.token, open_arguments_, [&](const ArgumentTexts& argument) {
    AppendRestated(argument.At(0), argument.key, argument.value, buffer, size);
  });
  chunk::Put(
      chunk::RestatedDetach{scope.token, scope.begin_ticks, cursor() - 1, index_, scope.name},
      size - kHeadBytes, buffer.data());
  workspace_.detached.Add(scope.token, {buffer.data(), size});
}

bool LaneWriter::EndDetached(uint64_t token, uint64_t ticks, std::string_view restated,
                             uint64_t late_count) {
  if (!MakeRoom(restated.size() + chunk::BytesOf<chunk::LateCount>() +
                chunk::BytesOf<chunk::DetachedEnd>())) {
    return false;
  }
  if (!restated.empty()) {
    restated.copy(AddressOf(cursor()), restated.size());
    Publish(restated.size());
  }
  AppendDetachedEnd(token, ticks, late_count);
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
    LeaveWindow();
    scopes_before_ += ScopesInChunk();
    details_before_ += head_.extras / kOneDetail;
    open_arguments_.chunk = {full->data, cursor() - start_};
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
  window_start_ = head_.detach_from = start_;
  head_.address_bias = reinterpret_cast<uintptr_t>(chunk.data) - start_;
  head_.cursor.store(start_, std::memory_order_release);
  head_.extras = 0;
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
  Append(chunk::Prologue{scopes_before_, details_before_, last_detached_end_ticks_, stack_.depth(),
                         points_},
         {open_scopes, open_scopes.size()});
  if (adopter_ != 0) Append(chunk::Adopter{adopter_});
  Append(chunk::Window{head_.window});
  RestateArguments(OpenArguments(open_arguments_));
}

// The lane still holds the chunk that they were in.
void LaneWriter::RestateArguments(const OpenArguments& noted) {
  open_arguments_.count = 0;
  open_arguments_.chunk_start = start_;
  size_t room = chunk::kMaxRestatedArgumentBytes;
  for (size_t position = 0; position < std::min(stack_.depth(), chunk::kMaxRestatedScopes);
       ++position) {
    const uint64_t token = stack_[position].token;
    ForEachArgumentOf(token, noted, [&](const ArgumentTexts& argument) {
      const size_t bytes = chunk::BytesOf<chunk::RestatedArgument>(argument.size());
      if (bytes > room) return;
      room -= bytes;
      NoteArguments(token, cursor());
      Append(chunk::RestatedArgument{argument.At(position)}, argument.key, argument.value);
    });
  }
}

void LaneWriter::AppendThread() {
  Append(chunk::Thread{thread_.id, thread_.os_id}, {thread_.name.view(), chunk::kMaxLabelBytes});
}

// The caller has made room for a Window.
uint64_t LaneWriter::TicksInWindow(uint64_t ticks) {
  constexpr uint64_t kMost = detail::kMaxWindowTicks;
  uint64_t window = ticks - head_.window > kMost ? ticks : head_.window;
  if (deadline_ticks_ != 0) {
    // It lies mostly in the past, so that it ends just before the deadline, or now if that is over.
    window = deadline_ticks_ - 1 - kMost;
    if (ticks - window > kMost) window = ticks - kMost;
  }
  if (window != head_.window) {
    LeaveWindow();
    head_.window = window;
    Append(chunk::Window{window});
    window_start_ = head_.detach_from = cursor();
  }
  return ticks - head_.window;
}

// Copies a scope's name and time out of its record, while that can still be read.
void LaneWriter::Settle(detail::OpenScope& scope) const {
  if (scope.token < window_start_) return;
  const char* const record = AddressOf(scope.token);
  const auto word = static_cast<uint32_t>(detail::LoadWord<uint32_t>(record));
  if (word >= chunk::kLongTag) return;
  scope.name = word - detail::kBeginTag;
  scope.begin_ticks = head_.window + detail::LoadWord<uint32_t>(record + 4);
}

void LaneWriter::SettleOpenScopes() {
  for (detail::OpenScope* scope = head_.top; scope->token >= window_start_; --scope) Settle(*scope);
}

// Scopes that the inline code has detached, and that have not ended, move from its slots to the
// table. Each is listed first, so that a reader and the thread that ends it find it in one or the
// other.
void LaneWriter::LeaveWindow() {
  SettleOpenScopes();
  for (uint32_t slot = 0; slot < detail::kDetachedSlots; ++slot) {
    detail::OpenScope scope{head_.detached_slots[slot].load(std::memory_order_relaxed), 0, 0};
    if (scope.token == 0) continue;
    Settle(scope);
    ListDetached(scope);
    if (!workspace_.detached.ClearSlot(head_.first_slot + slot, scope.token))
      workspace_.detached.Take(scope.token, nullptr);
  }
}

void LaneWriter::RemoveByLongRecord(size_t position) {
  stack_.Remove(position);
  --depth_without_short_records_;
}

// Of b short begins and e short ends, the bytes give 8b + 4e and the depth gives b - e.
uint64_t LaneWriter::ScopesInChunk() const {
  const auto short_bytes = static_cast<int64_t>(cursor() - start_ - head_.extras % kOneDetail);
  const int64_t deepened = static_cast<int64_t>(stack_.depth()) - depth_without_short_records_;
  constexpr auto kEndBytes = static_cast<int64_t>(detail::kEndBytes);
  return long_begins_ + static_cast<uint64_t>(short_bytes + deepened * kEndBytes) /
                            (detail::kBeginBytes + detail::kEndBytes);
}

}  // namespace stint
