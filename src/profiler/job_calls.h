// What stint::mpi needs of the library, for any way of passing messages. Not public API.
#pragma once

#include <optional>
#include <string>

#include "analysis/ranks/peers.h"
#include "analysis/ranks/straggler.h"
#include "stint/detail/compiler.h"
#include "stint/profile.h"

namespace stint::detail {

struct AlignedClock {
  ClockAlignment alignment;
  double drift_ppm;
};

struct ReducedJob {
  std::string report;
  Profile total;
  std::optional<Straggler> straggler;
};

// Both are collective, and throw. Only rank 0 gets a job.
STINT_EXPORT AlignedClock AlignOwnClock(Peers& peers);
STINT_EXPORT std::optional<ReducedJob> ReduceProfiles(Peers& peers, const Profile& own,
                                                      const ReportOptions& options);

}  // namespace stint::detail
