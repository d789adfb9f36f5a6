#pragma once

#include "analysis/ranks/job_summary.h"
#include "analysis/ranks/peers.h"

namespace stint {

// Every rank calls it, with null if it has no figures. Rank 0's result covers the job, and names as
// missing those that it did not hear from. Throws if this rank's part could not be handed on.
JobSummary ReduceSummaries(Peers& peers, const Summary* own, size_t max_bytes);

}  // namespace stint
