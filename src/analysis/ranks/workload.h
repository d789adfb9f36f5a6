#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "analysis/ranks/rank_spread.h"
#include "analysis/summary/summary.h"
#include "trace/model/communication.h"

namespace stint {

// How the time on hosts, or on devices, is spread over ranks. Its size follows the number of names,
// and not of ranks. Work is self time that is not waiting.
struct Workload {
  // One scope or device operation, over the ranks that have it.
  struct Row {
    RankSpread total;
    RankSpread work;
    std::string launcher;  // The scope that launched most of it, on the rank with most work.
    bool waits = false;
    bool may_work = false;  // Its waiting is a guess from its name, so `work` has that time too.
    bool communicates = false;
    bool is_shown = false;     // Narrowing by name or type hides rows, and changes no figure.
    bool leads = false;        // Whether a leading thread runs it.
    bool is_one_step = false;  // It has only a total. The row for all steps has the rest.
  };

  // Each rank's SteadyTime.
  struct Steady {
    RankSpread ns;
    RankSpread jitter;
    LowestRanks latest;  // By their waiting, or by their work with a minus sign.
  };

  // The work of some of each rank's threads.
  struct Effort {
    RankSpread work;
    Steady steady;
  };

  // These are of one rank. One that is not whole has rows, and nothing else.
  static Workload OfHost(uint32_t rank, const Summary& summary, bool is_whole);
  static Workload OfDevices(uint32_t rank, const Summary& summary, bool is_whole);

  void Merge(const Workload& other);

  void Put(ByteWriter& out) const;
  static Workload Get(ByteReader& in);

  std::map<std::string, Row> rows;
  uint64_t rows_left_out = 0;  // The lightest, for want of room. A name may count more than once.
  Effort all;
  // Of the leading threads: the main one, and those that run steps or wait for other ranks. Other
  // threads may just be sleeping inside their scopes.
  Effort leading;
  RankSpread waiting;
  // The part of `waiting` that is detached or on a side thread. The thread that is held up by it
  // may seem to be working meanwhile.
  RankSpread waiting_aside;
  // The part of `waiting` that is for other ranks, by CommunicationEvidence. Each includes those
  // with stronger evidence.
  std::array<Steady, static_cast<size_t>(CommunicationEvidence::kNone)> communicating;
  RankSpread length;  // Of the recordings.
};

}  // namespace stint
