#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/ranks/arrivals.h"
#include "analysis/ranks/rank_set.h"
#include "analysis/ranks/workload.h"
#include "analysis/summary/summary.h"

namespace stint {

// Which of a job's ranks there are figures for.
struct Roll {
  // A sentence for each kind of gap.
  std::vector<std::string> Notices() const;

  uint64_t world_size = 0;  // 0 if it is not known.
  RankSet present;
  RankSet incomplete;  // Present, with losses.
  RankSet missing;
  RankSet left_waiting;              // With an unfinished scope that waits.
  RankSet left_working;              // With unfinished scopes, and none of those.
  RankSet damaged;                   // Unreadable.
  std::vector<std::string> remarks;  // Sentences on single files.
};

// The statistics of any number of ranks, added together and side by side, in bounded memory.
class JobSummary {
 public:
  enum class Threads : uint8_t {
    kApart,
    kFolded,  // Into "(other)", so that nothing grows with the number of ranks.
  };

  // What is worked out from one rank alone, which any thread may do.
  struct Rank {
    Rank(uint32_t rank, const Summary& summary);

    uint32_t index;
    Workload host;
    Workload devices;
  };

  JobSummary(Threads threads, size_t max_bytes) : total(max_bytes), threads_(threads) {}

  void Add(const Rank& rank, const Summary& summary);
  void AddWithoutRank(const Summary& summary) { AddToTotal(summary, ""); }

  // For a reduction. The second throws Failure, with nothing added, if the message is malformed.
  std::string Encode() const;
  void AddEncoded(std::string_view message);

  Summary total;
  uint64_t unlisted_unfinished = 0;  // Those that the total has no room for.
  Workload host;
  Workload devices;
  Roll roll;
  Arrivals arrivals;  // It takes events, so it is empty for summaries and in a reduction.

 private:
  void AddToTotal(const Summary& summary, const std::string& label);
  void AddCalls(const Summary& summary, const std::string& label);
  void AddMoments(const Summary& summary, const std::string& label);
  void AddNotes(const Summary& summary, const std::string& label);
  ThreadInfo Renamed(ThreadInfo thread, const std::string& label);

  Threads threads_;
  uint64_t thread_id_base_ = 0;
  uint64_t highest_thread_id_ = 0;
};

}  // namespace stint
