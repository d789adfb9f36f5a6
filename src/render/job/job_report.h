#pragma once

#include <string>
#include <vector>

#include "analysis/ranks/job_summary.h"
#include "stint/report_options.h"

namespace stint {

// The report of the total, with the ranks compared and the straggler named.
std::string RenderJobReport(const JobSummary& job, const ReportOptions& options);

// What a reader should know of the ranks before trusting the figures. CSV has no place for it.
std::vector<std::string> JobNotices(const JobSummary& job);

}  // namespace stint
