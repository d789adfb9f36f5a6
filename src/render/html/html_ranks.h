// What the page of a job has besides its total.
#pragma once

#include <optional>

#include "analysis/ranks/job_summary.h"
#include "render/html/page_writer.h"

namespace stint::html {

// The verdict, and each rank's time in each step. Any `moment` has a step of two ranks.
void PutJob(const JobSummary& job, std::optional<size_t> moment, PageWriter& page);
// Adds to the open list of plain tables.
void PutRankTables(const JobSummary& job, bool keeps_arguments, PageWriter& page);

}  // namespace stint::html
