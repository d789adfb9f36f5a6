#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/ranks/job_summary.h"
#include "analysis/ranks/straggler.h"
#include "render/table/table.h"
#include "stint/report_options.h"

namespace stint {

// The report of the total, with the ranks compared and the straggler named.
std::string RenderJobReport(const JobSummary& job, const ReportOptions& options);

// What a reader should know of the ranks before trusting the figures. CSV has no place for it.
std::vector<std::string> JobNotices(const JobSummary& job);

// Parts of the text, for the page.
enum class JobSide : uint8_t { kHost, kDevice };
std::string JobTitle(const Roll& roll);  // "a job of 8 ranks"
std::string VerdictOf(const JobSummary& job, const std::optional<Straggler>& straggler);
Table SpreadTable(const JobSummary& job, JobSide side, const ReportOptions& options);

}  // namespace stint
