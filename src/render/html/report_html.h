#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/narrowing/narrowing.h"
#include "stint/report_options.h"
#include "trace/model/sink.h"

namespace stint {

class JobSummary;

struct PageInput {
  const Source* source;               // It is read several times.
  std::string name;                   // The page is for passing on, so this should have no folder.
  bool is_file = true;                // If not, no command can name it.
  std::optional<uint32_t> rank = {};  // Only in a job.
};

struct PageRequest {
  ReportOptions options;  // The page sorts and trims for itself, so only `detail` counts.
  Narrowing narrowing;
  bool keeps_arguments = true;
  // From when to when after each recording's start, for the timeline to hold besides.
  std::vector<std::pair<int64_t, int64_t>> windows;
};

// One page that needs nothing else. Throws Failure, as SummarizeNarrowed() does, and if the
// narrowing leaves no row.
std::string RenderHtml(const std::vector<PageInput>& inputs, const PageRequest& request);

// The few ranks of a job whose events its page reads, the most telling first.
std::vector<uint32_t> RanksForPage(const JobSummary& job);
// The page of a job, whose statistics are of all its ranks. `inputs` has those ranks, in that
// order.
std::string RenderJobHtml(JobSummary job, const std::vector<PageInput>& inputs,
                          const PageRequest& request);

}  // namespace stint
