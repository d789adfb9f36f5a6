#include "analysis/ranks/job_reduction.h"

#include <algorithm>
#include <exception>

namespace stint {

// A binomial tree: in round k, a rank hears from the 2^k ranks that follow those it has.
JobSummary ReduceSummaries(Peers& peers, const Summary* own, size_t max_bytes) {
  const uint32_t rank = peers.rank();
  JobSummary job(JobSummary::Threads::kFolded, max_bytes);
  job.roll.world_size = peers.size();
  if (own != nullptr) {
    job.Add({rank, *own}, *own);
  } else {
    job.roll.missing.Add(rank);
  }
  for (uint32_t step = 1; step < peers.size(); step *= 2) {
    if ((rank & step) != 0) {
      peers.Send(rank - step, job.Encode());
      break;
    }
    const uint32_t child = rank + step;
    if (child >= peers.size()) continue;
    try {
      job.AddEncoded(peers.Receive(child));
    } catch (const std::exception&) {
      job.roll.missing.Add({child, std::min(child + step, peers.size()) - 1});
    }
  }
  return job;
}

}  // namespace stint
