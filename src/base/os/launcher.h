// What the launcher of a job tells its processes, through the environment.
#pragma once

#include <cstdint>
#include <optional>

namespace stint {

struct LaunchedRank {
  bool has_peers() const { return index != 0 || world_size > 1 || may_have_peers; }

  uint32_t index = 0;
  uint32_t world_size = 0;      // 0 if it is not known.
  bool may_have_peers = false;  // Its launcher starts jobs, and does not say how large.
};

// That of the innermost launcher: torchrun, Open MPI, a PMI or PMIx launcher, PALS or Slurm.
std::optional<LaunchedRank> ReadLaunchedRank();

}  // namespace stint
