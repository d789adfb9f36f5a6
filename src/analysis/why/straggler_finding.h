#pragma once

#include <cstdint>
#include <optional>

#include "analysis/ranks/job_summary.h"
#include "analysis/why/finding.h"

namespace stint {

struct JobDiagnosis {
  // Its examples count the recordings of `rank`.
  Diagnosis diagnosis;
  // The rank that is most worth a closer look. None if the ranks do not go in step, so that each
  // has slow calls of its own.
  std::optional<uint32_t> rank;
};

// An explanation if the job has a straggler, and otherwise only notices.
JobDiagnosis ExplainStraggler(const JobSummary& job);

}  // namespace stint
