#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_io.h"
#include "base/clock_map.h"
#include "options/trigger_list.h"
#include "record/pool/recorder.h"
#include "record/read/lane_follower.h"
#include "trace/chunk/chunk_layout.h"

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

// Reads a ring behind its threads, which do nothing for it, and finds the scopes that take too
// long. One thread at a time may call it.
class OverrunWatch {
 public:
  using Listener = std::function<void(const Overrun&)>;

  // It looks at scopes that are open now or begin later. The clock must go back to the recording's
  // start.
  OverrunWatch(Recorder& recorder, TriggerList limits, ClockMap clock);

  void SetLimits(TriggerList limits) { limits_ = std::move(limits); }

  // Reports each that has ended since the last call, and then all that are open.
  void Scan(const Listener& listener);

  // Whether the ring has ever overwritten records before they were read, or had no lane for a
  // thread.
  bool has_fallen_behind() const { return has_fallen_behind_; }

 private:
  using Open = detail::OpenScope;

  struct LaneState {
    LaneFollower follower;
    uint64_t window = 0;
    std::string thread;
    std::vector<Open> open;
    bool is_lost = true;  // The next Prologue says what is open.
  };

  void ScanLane(const LaneWriter& writer, LaneState& lane);
  void ScanRecords(LaneState& lane, uint64_t position, std::string_view records);
  void ScanLong(LaneState& lane, chunk::Kind kind, uint64_t position, ByteReader record);
  void Restate(LaneState& lane, ByteReader record);
  void Detach(const Open& scope);
  void MatchDetachedEnds();
  void End(const Open& scope, uint64_t ticks, std::string_view thread);
  void Judge(const Open& scope, uint64_t ticks, std::string_view thread, bool is_open);
  TriggerList::const_iterator LimitOf(const Open& scope) const;
  uint64_t ShortestLimitTicks();
  void JudgeLetters(LaneState& lane, const std::vector<Mailbox::Letter>& letters);
  void JudgeOpen(uint64_t now_ticks);

  Recorder& recorder_;
  ChunkPool& pool_;
  TriggerList limits_;
  ClockMap clock_;
  const uint64_t first_position_;
  const uint64_t first_ticks_;
  const Listener* listener_ = nullptr;  // During a scan.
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
