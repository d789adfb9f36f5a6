// What the launcher of a job tells its processes, through the environment.
#pragma once

#include <cstdint>
#include <optional>

namespace stint {

struct LaunchedRank {
  bool has_peers() const { return index != 0 || world_size > 1; }

  uint32_t index = 0;
  uint32_t world_size = 0;  // 0 if it is not known.
};

// That of the innermost launcher: torchrun, Open MPI, a PMI launcher or Slurm.
std::optional<LaunchedRank> ReadLaunchedRank();

}  // namespace stint
