#pragma once

#include <cstdint>
#include <optional>

#include "analysis/ranks/job_summary.h"
#include "analysis/why/finding.h"

namespace stint {

struct JobDiagnosis {
  // Takes in what was found on single ranks. Where they mostly wait in collectives, though for no
  // one straggler, that part of a device's communication becomes a finding of its own.
  void Add(Diagnosis of_ranks);

  // Its examples count the recordings of `rank`.
  Diagnosis diagnosis;
  // The rank that is most worth a closer look. None if the ranks do not go in step, so that each
  // has slow calls of its own.
  std::optional<uint32_t> rank;
  // That finding. Its time is a rank's wait, of `collectives_ns` in all.
  std::optional<Finding> waiting;
  int64_t collectives_ns = 0;
};

// An explanation if the job has a straggler, and otherwise only notices.
JobDiagnosis ExplainStraggler(const JobSummary& job);

}  // namespace stint
