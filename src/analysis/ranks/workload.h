#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "analysis/ranks/rank_spread.h"
#include "analysis/summary/summary.h"

namespace stint {

// How the time on hosts, or on devices, is spread over ranks. Its size follows the number of names,
// and not of ranks. Work is self time that is not waiting.
struct Workload {
  // One scope or device operation, over the ranks that have it.
  struct Row {
    RankSpread total;
    RankSpread work;
    bool waits = false;
    bool communicates = false;
    bool is_shown = false;  // Narrowing by name or type hides rows, and changes no figure.
    bool leads = false;     // Whether a leading thread runs it.
  };

  struct Part {
    int64_t work_ns = 0;
    std::string launcher;  // Of a device operation: the scope that launched most of it, if known.
  };

  // The work of some of each rank's threads.
  struct Effort {
    void Merge(const Effort& other);
    void Put(ByteWriter& out) const;
    static Effort Get(ByteReader& in);

    RankSpread work;
    RankSpread jitter;  // How far a rank's work would vary, going by how its calls do.
    std::map<std::string, Part> busiest;  // The largest parts of the rank with the most work.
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
  RankSpread communicating;  // The part of `waiting` that is known to be for other ranks.
  RankSpread length;         // Of the recordings.
};

}  // namespace stint
