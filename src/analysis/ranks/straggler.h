// Finds the rank that holds a job up. docs/ranks.md gives the rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analysis/ranks/job_summary.h"

namespace stint {

// Whatever is typical is the median of the punctual ranks.
struct Straggler {
  uint32_t rank = 0;
  int64_t excess_ns = 0;  // Of its work.
  int64_t typical_work_ns = 0;
  // Where it loses most. On a device, the scope is the operation's launcher, if that is known.
  std::string scope;
  std::optional<std::string> device_op;
  int64_t own_ns = 0;
  int64_t typical_ns = 0;
  // Then no scope of its own shows the loss. `scope` or `device_op` is where the others wait most
  // for it, and `excess_ns` how much longer they wait in all.
  bool is_known_by_waiting = false;
  // Then it was found step by step, and not by totals. `excess_ns` is how long the others waited
  // for it, and the typical figures are those of the ranks that waited longest.
  bool is_known_by_steps = false;
  RankSet also_late;  // The latest of them, if there are very many.
  uint64_t also_late_count = 0;
};

// None if no rank stands out from the noise.
std::optional<Straggler> FindStraggler(const JobSummary& job);

}  // namespace stint
