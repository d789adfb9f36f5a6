#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "record/pool/workspace.h"
#include "record/states/state_meter.h"
#include "record/write/lane_writer.h"
#include "record/write/mailbox.h"
#include "record/write/thread_identity.h"
#include "stint/arg.h"
#include "stint/detail/hot_path.h"

namespace stint {

// One stream of records. A thread holds it from its first event until it exits, and the next new
// thread carries on in the same chunk, so short-lived threads cost no more than their events.
//
// An event that finds no room is dropped whole and counted. The end of a scope that was kept is
// never dropped: it waits in the mailbox, and nothing else is written until it has been.
class alignas(64) Lane {
 public:
  // The lane starts out claimed.
  Lane(Workspace& workspace, ring::LaneSlot& slot);

  // For any thread.
  bool TryClaim();
  // Sends the holder's next event to the library, which then looks at what has changed.
  void Interrupt();
  // Ends a scope that began here and moved without Detach(). False if it counts as detached.
  bool EndFromElsewhere(uint64_t token, uint64_t ticks);
  const LaneWriter& records() const { return writer_; }
  StateMeter& meter() { return meter_; }
  Mailbox& mailbox() { return mailbox_; }
  detail::LaneHead& head() { return head_; }

  // For the holder.
  void SetThread(const ThreadIdentity& thread);
  const ThreadIdentity& thread() const { return thread_; }
  void Release();
  // Lets the inline code write again, if it can. Call it after any of those below.
  void Reopen();

  // Returns the scope's token, or 0 if it was dropped.
  uint64_t Begin(std::string_view name, uint32_t kind, detail::SourceLine where, Args args,
                 bool is_instant = false);
  // These two do the usual case of their namesakes, with no InsideStint, or else give 0 or false.
  uint64_t TryBegin(std::string_view name, uint32_t kind, uint64_t tag);
  bool TryEndDetached(uint64_t token, uint32_t slot, uint64_t late_count);
  NameRef last_name() const { return last_name_; }
  // False if the scope is not open on this thread.
  bool End(uint64_t token, uint64_t ticks, bool is_instant = false);
  void EndInstant(uint64_t token) { End(token, writer_.last_begin_ticks(), /*is_instant=*/true); }
  bool Detach(uint64_t token);
  bool EndDetached(uint64_t token, uint64_t ticks, std::string_view restated, uint64_t late_count);

  void AddArguments(uint64_t token, Args args);
  // For a detached scope of any thread. It has had `count`, and the new count is returned.
  // `is_listed` says whether it has a LateArgumentList, before and after.
  uint32_t AddLateArguments(uint64_t token, uint32_t count, Args args, bool& is_listed);
  void AddOperatorInfo(std::string_view op_type, std::string_view shapes, Args attributes);
  bool HasOpenScope();
  NameRef InnermostName();  // Or 0.
  void AddMemoryEvent(const chunk::Memory& event, std::string_view place);

 private:
  // As the inline code would find it: nothing is pending, and no new chunk is needed.
  bool HasRoomInline(size_t bytes) const {
    return writer_.cursor() + bytes < head_.limit.load(std::memory_order_relaxed);
  }
  bool CatchUp();
  bool DeliverMail();
  bool FinishExit();
  void FindKeys(PlannedValues& values);
  void WriteArguments(std::optional<size_t> position, Args args);
  void Count(std::atomic<uint64_t>& counter) const;

  Workspace& workspace_;
  detail::LaneHead& head_;
  Losses& losses_;
  LaneWriter writer_;
  static constexpr int kGuessBits = 6;
  std::array<NameRef, size_t{1} << kGuessBits> guesses_{};
  NameRef last_name_ = 0;
  bool is_behind_ = true;  // Something must be written before the next event.
  bool is_exit_pending_ = false;
  uint64_t exit_ticks_ = 0;
  ThreadIdentity thread_;

  std::atomic<bool> is_claimed_{true};
  std::atomic<bool> is_interrupted_{false};
  Mailbox mailbox_;
  StateMeter meter_{workspace_, writer_};
};

}  // namespace stint
