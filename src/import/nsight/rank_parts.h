// One export often holds several ranks of a job, as after `nsys profile torchrun ...`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "import/nsight/schema.h"
#include "trace/model/event.h"

namespace stint::nsight {

// Some of an export's processes, to be read as a recording of their own.
struct Part {
  bool Has(GlobalId id) const { return processes.empty() || processes.count(ProcessOf(id)) != 0; }

  std::set<Process> processes;  // Empty for the whole export.
  std::optional<JobRank> rank;
  bool is_rank_inferred = false;
};

std::map<Process, uint32_t> MpiRanksIn(Database& database);

// A part for each rank, and one for any other processes that have events. Empty unless there are
// several ranks. Only MPI tells Nsight of ranks. Without it, and if `may_infer`, they are the
// processes that ran communication kernels, in the order of their devices.
std::vector<Part> SplitByRank(Database& database, bool may_infer);

}  // namespace stint::nsight
