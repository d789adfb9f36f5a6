#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock_map.h"
#include "options/trigger_list.h"
#include "record/pool/recorder.h"
#include "record/read/log_cursor.h"
#include "trace/chunk/chunk_records.h"

namespace stint {

// A scope that is over its limit. The texts last until the watch is next called.
struct Overrun {
  uint64_t token;
  std::string_view name;
  std::string_view thread;  // Empty if it is detached.
  int64_t duration_ns;
  int64_t limit_ns;
  bool is_open;
};

// Reads the log behind its threads, which do nothing for it, and finds the scopes that take too
// long. The read mutex guards it.
class OverrunWatch final : public LogReader {
 public:
  using Listener = std::function<void(const Overrun&)>;

  // It looks at scopes that are open now or begin later. The clock must go back to the log's start.
  // The listener hears of a scope that has ended as soon as that is read, on whichever thread.
  OverrunWatch(Recorder& recorder, TriggerList limits, ClockMap clock, Listener listener);

  void SetLimits(TriggerList limits);

  void OnEarlier(size_t lane, uint64_t position, std::string_view bytes) override {
    OnRecords(lane, position, bytes);
  }
  void OnRecords(size_t lane, uint64_t position, std::string_view bytes) override;
  void OnGap(size_t lane) override;

  // Reads what is new, and then reports all that are open and over their limit. False if a cut
  // stood in the way, so that it cannot tell which are open.
  bool Scan(LogCursor& cursor);

  // Whether the ring has ever overwritten records before they were read, or had no lane for a
  // thread.
  bool has_fallen_behind() const { return has_fallen_behind_; }

 private:
  using Open = chunk::Restated;

  struct LaneState {
    uint64_t window = 0;
    std::string thread;
    std::vector<Open> open;
    bool is_lost = true;  // The next Prologue says what is open.
  };

  LaneState& StateOf(size_t lane);
  template <typename Record>
  void Take(LaneState& lane, uint64_t position, const Record& record, std::string_view text);
  void Detach(const Open& scope);
  void MatchDetachedEnds();
  void End(const Open& scope, uint64_t ticks, std::string_view thread);
  void Judge(const Open& scope, uint64_t ticks, std::string_view thread, bool is_open);
  TriggerList::const_iterator LimitOf(const Open& scope) const;
  uint64_t ShortestLimitTicks();
  void JudgeLetters(LaneState& lane, const std::vector<Mailbox::Letter>& letters);
  void JudgeOpen(uint64_t now_ticks);

  Recorder& recorder_;
  TriggerList limits_;
  ClockMap clock_;
  const uint64_t first_ticks_;
  const Listener listener_;
  uint64_t shortest_ticks_ = 0;
  std::vector<LaneState> lanes_;
  // By token, and only for scopes with a limit.
  std::map<uint64_t, std::string> own_names_;  // Of those that found the table of names full.
  std::map<uint64_t, Open> detached_;
  // Lanes are read in turn, so an end may be read one scan before its scope is seen to detach.
  std::vector<chunk::DetachedEnd> detached_ends_;
  size_t ends_from_last_scan_ = 0;
  uint64_t doubt_until_ticks_ = 0;  // A detached scope that began by then may have ended unseen.
  bool has_fallen_behind_ = false;
};

}  // namespace stint
