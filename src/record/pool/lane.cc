#include "record/pool/lane.h"

#include <array>
#include <optional>
#include <string>

#include "record/write/late_argument_list.h"
#include "trace/model/event.h"
#include "trace/model/request.h"

namespace stint {
namespace {

constexpr size_t kUsualBeginBytes = 64;

NameRef InternAt(NameTable& table, std::string_view name, uint32_t kind, detail::SourceLine where) {
  if (where.tag == 0) return table.Intern(name, kind);
  const NameRef known = table.Find(name, kind, where.tag);
  if (known != 0 || !table.HasRoomFor(name)) return known;
  // A scope that make_unique() or emplace() has made gets their line, which would mislead.
  const std::string_view file = where.file;
  const bool is_standard = file.find("/include/c++/") != std::string_view::npos;
  return table.Intern(name, kind, where.tag, is_standard ? "" : file);
}

// Only an oversized name, which is rare, needs a copy to be looked up by.
NameRef InternBounded(NameTable& table, const BoundedText& name, uint32_t kind,
                      detail::SourceLine where) noexcept {
  if (name.mark.empty()) return InternAt(table, name.kept, kind, where);
  try {
    return InternAt(table, std::string(name.kept).append(name.mark), kind, where);
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

}  // namespace

Lane::Lane(Workspace& workspace, ring::LaneSlot& slot)
    : workspace_(workspace),
      head_(slot.head),
      losses_(slot.losses),
      writer_(head_, workspace),
      mailbox_(workspace.late_ends.get()) {
  head_.names = workspace.names.index();
}

// Acquire pairs with Release(), and hands over all of the holder's state.
bool Lane::TryClaim() {
  return !is_claimed_.load(std::memory_order_relaxed) &&
         !is_claimed_.exchange(true, std::memory_order_acquire);
}

// This and Reopen() are sequentially consistent, so either the holder sees the flag after raising
// its limit, or the zero here lands last.
void Lane::Interrupt() {
  is_interrupted_.store(true);
  head_.limit.store(0);
}

void Lane::Reopen() {
  // The inline code can only read the cycle counter, and tells no observer.
  const bool may_inline = !is_behind_ && workspace_.clock.IsReadInline() &&
                          !workspace_.switches_are_changing.load(std::memory_order_acquire) &&
                          !detail::switches.observed.load(std::memory_order_relaxed) &&
                          !workspace_.closed.load(std::memory_order_relaxed);
  const uint64_t wanted = may_inline ? writer_.inline_limit() : 0;
  if (head_.limit.load(std::memory_order_relaxed) == wanted) return;
  head_.limit.store(wanted);
  if (is_interrupted_.load() || workspace_.closed.load()) head_.limit.store(0);
}

bool Lane::EndFromElsewhere(uint64_t token, uint64_t ticks) {
  const Mailbox::Receipt receipt = mailbox_.Post({token, ticks});
  if (receipt == Mailbox::Receipt::kPosted) Interrupt();
  return receipt != Mailbox::Receipt::kThreadGone;
}

void Lane::SetThread(const ThreadIdentity& thread) {
  const bool is_rename = thread.id == thread_.id;
  thread_ = thread;
  is_behind_ = true;
  if (!is_rename) meter_.BeginThread(thread.os_id);
  if (is_rename) CatchUp();  // The thread may record nothing more.
}

void Lane::Release() {
  meter_.EndThread(/*can_write=*/!is_behind_);
  if (writer_.thread().id == thread_.id) {
    exit_ticks_ = workspace_.clock.Now();
    is_exit_pending_ = true;
  }
  thread_.id = 0;
  is_behind_ = true;
  if (is_exit_pending_) CatchUp();  // If there is no room, the next holder finishes this.
  is_claimed_.store(false, std::memory_order_release);
}

uint64_t Lane::Begin(std::string_view name, uint32_t kind, detail::SourceLine where, Args args,
                     bool is_instant) {
  uint64_t token = 0;
  PlannedValues values{args, {}};
  const bool can_write = CatchUp();
  if (can_write) meter_.BeforeBegin();
  // Room first, so that dropping costs little.
  if (can_write && writer_.MakeRoom(kUsualBeginBytes)) {
    const BoundedText text(name, NameTable::kMaxNameBytes);
    last_name_ = InternBounded(workspace_.names, text, kind, where);
    if (last_name_ != 0 && !args.empty()) FindKeys(values);
    token = writer_.Begin(last_name_, text, kind, values, is_instant);
  }
  if (token == 0) Count(losses_.scopes);
  if (token != 0 && values.keys == 0) WriteArguments(writer_.stack().depth() - 1, args);
  return token;
}

uint64_t Lane::TryBegin(std::string_view name, uint32_t kind, uint64_t tag) {
  const uint64_t cursor = writer_.cursor();
  if (!HasRoomInline(0) || head_.top == head_.top_limit || name.size() > NameTable::kMaxNameBytes) {
    return 0;
  }
  // Most names stay where they are, so their address gives a guess that saves hashing them.
  const uint64_t place = (reinterpret_cast<uintptr_t>(name.data()) + tag) * 0x9e3779b97f4a7c15;
  NameRef& ref = guesses_[place >> (64 - kGuessBits)];
  const NameTable& names = workspace_.names;
  if (!names.Holds(ref, name, detail::NameShape(name.size(), kind, tag != 0), tag))
    ref = names.Find(name, kind, tag);
  if (ref == 0) return 0;
  const uint64_t ticks = workspace_.clock.Now() - head_.window;
  if (ticks > detail::kMaxWindowTicks) return 0;
  detail::WriteBegin(head_, cursor, detail::AddressIn(head_, cursor), head_.top, ref, ticks, 0);
  return cursor;
}

bool Lane::TryEndDetached(uint64_t token, uint32_t slot, uint64_t late_count) {
  if (!HasRoomInline(chunk::BytesOf<chunk::LateCount>() + chunk::BytesOf<chunk::DetachedEnd>()))
    return false;
  if (!workspace_.detached.ClearSlot(slot, token)) {
    if (workspace_.HasLasted(token)) return false;
    workspace_.detached.Take(token, nullptr);
  }
  writer_.AppendDetachedEnd(token, workspace_.clock.Now(), late_count);
  return true;
}

bool Lane::End(uint64_t token, uint64_t ticks, bool is_instant) {
  const bool can_write = CatchUp();
  const std::optional<size_t> position = writer_.stack().Find(token);
  if (!position) return false;
  if (can_write && !is_instant) ticks = meter_.BeforeEnd(ticks);
  if (!can_write || !writer_.End(*position, ticks)) {
    mailbox_.Post({token, ticks});
    is_behind_ = true;
  }
  return true;
}

// A scope that cannot be detached for want of room stays, and its end comes by mail.
bool Lane::Detach(uint64_t token) {
  if (!CatchUp()) return false;
  const std::optional<size_t> position = writer_.stack().Find(token);
  return position && writer_.Detach(*position, workspace_.clock.Now());
}

bool Lane::EndDetached(uint64_t token, uint64_t ticks, std::string_view restated,
                       uint64_t late_count) {
  return CatchUp() && writer_.EndDetached(token, ticks, restated, late_count);
}

void Lane::AddArguments(uint64_t token, Args args) {
  const bool can_write = CatchUp();
  PlannedValues values{args, {}};
  if (can_write && head_.top->token == token) FindKeys(values);
  if (values.keys != 0 && writer_.WriteValues(values)) return;
  WriteArguments(can_write ? writer_.stack().Find(token) : std::nullopt, args);
}

uint32_t Lane::AddLateArguments(uint64_t token, uint32_t count, Args args, bool& is_listed) {
  std::optional<LateArgumentList> list;
  for (const Arg& arg : args) {
    const ArgumentTexts texts(detail::Internals::DataOf(arg));
    if (!CatchUp() ||
        !writer_.Write(chunk::LateArgument{texts.At(count), token}, texts.key, texts.value)) {
      Count(losses_.details);
      continue;
    }
    // A request's own totals come just before its end.
    if ((is_listed || workspace_.pool.keeps_latest()) && !IsRequestKey(texts.key.kept)) {
      if (!list) list.emplace(workspace_.detached, token, is_listed);
      list->Set(count, texts);
    }
    ++count;
  }
  if (list) is_listed = list->PutInTable();
  return count;
}

void Lane::FindKeys(PlannedValues& values) {
  detail::ValuesPlan& plan = values.plan;
  detail::ForEachArg(values.args, plan);
  if (!plan.fits()) return;
  NameTable& table = workspace_.names;
  const std::string_view types(plan.types, plan.count);
  values.keys = table.Find(types, detail::kKeysKind, plan.tag);
  if (values.keys != 0) return;

  std::array<char, detail::kMaxValues*(detail::kDigestBytes + 1)> keys;
  size_t size = 0;
  for (const Arg& arg : values.args) {
    const std::string_view key = detail::Internals::DataOf(arg).key;
    if (key.find('\0') != std::string_view::npos) return;
    size += key.copy(&keys[size], key.size());
    keys[size++] = '\0';
  }
  if (table.TakeRoomForKeys())
    values.keys = table.Intern(types, detail::kKeysKind, plan.tag, {keys.data(), size});
}

void Lane::AddOperatorInfo(std::string_view op_type, std::string_view shapes, Args attributes) {
  const auto write = [this, has_scope = HasOpenScope()](size_t position, Args args) {
    WriteArguments(has_scope ? std::optional(position) : std::nullopt, args);
  };
  write(chunk::Argument::kOperatorType, {{kOpTypeKey, op_type}});
  write(chunk::Argument::kOperatorDetail, {{kInputShapesKey, shapes}});
  write(chunk::Argument::kOperatorDetail, attributes);
}

bool Lane::HasOpenScope() { return CatchUp() && writer_.stack().depth() != 0; }

NameRef Lane::InnermostName() { return HasOpenScope() ? writer_.InnermostName() : 0; }

void Lane::WriteArguments(std::optional<size_t> position, Args args) {
  for (const Arg& arg : args) {
    if (!position ||
        !writer_.WriteArgument(*position, ArgumentTexts(detail::Internals::DataOf(arg))))
      Count(losses_.details);
  }
}

void Lane::AddMemoryEvent(const chunk::Memory& event, std::string_view place) {
  if (!CatchUp() || !writer_.Write(event, {place, chunk::kMaxLabelBytes})) Count(losses_.details);
}

bool Lane::CatchUp() {
  if (is_interrupted_.load(std::memory_order_relaxed)) {
    is_interrupted_.exchange(false);  // A read as well, to see what the interrupter wrote.
    is_behind_ = true;
  }
  if (!is_behind_) return true;
  if (!(is_exit_pending_ ? FinishExit() : DeliverMail())) return false;
  if (thread_.id == 0) return true;
  is_behind_ = !writer_.SetThread(thread_) || !writer_.SetAdopter(workspace_.adopter.load());
  return !is_behind_;
}

bool Lane::DeliverMail() {
  while (const std::optional<Mailbox::Letter> letter = mailbox_.Oldest()) {
    const std::optional<size_t> position = writer_.stack().Find(letter->token);
    if (position && !writer_.EndAt(*position, letter->ticks)) return false;
    mailbox_.RemoveOldest();
  }
  return true;
}

bool Lane::FinishExit() {
  do {
    if (!DeliverMail() || !writer_.MakeRoomForThreadEnd()) return false;
  } while (!mailbox_.CloseIfEmpty(writer_.cursor()));
  writer_.EndThread(exit_ticks_);
  is_exit_pending_ = false;
  return true;
}

// Only the holder writes, so this needs no locked instruction.
void Lane::Count(std::atomic<uint64_t>& counter) const {
  if (workspace_.closed.load(std::memory_order_relaxed)) return;  // It came after the stop.
  counter.store(counter.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

}  // namespace stint
