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
  for (uint32_t distance = 1; distance < peers.size(); distance *= 2) {
    if ((rank & distance) != 0) {
      peers.Send(rank - distance, job.Encode());
      break;
    }
    const uint32_t child = rank + distance;
    if (child >= peers.size()) continue;
    try {
      job.AddEncoded(peers.Receive(child));
    } catch (const std::exception&) {
      job.roll.missing.Add({child, std::min(child + distance, peers.size()) - 1});
    }
  }
  return job;
}

}  // namespace stint
