// What `stint report` was asked for, and the kinds of report that answer it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/narrowing/narrowing.h"
#include "analysis/ranks/job_summary.h"
#include "analysis/summary/summary.h"
#include "cli/input/input_file.h"
#include "stint/report_options.h"

namespace stint {

struct ReportRequest {
  std::vector<std::string> paths;
  ReportOptions options;
  Narrowing narrowing;
};

std::string NameOfInput(const InputFile& input);

// Adds the recordings together, as narrowed. Any `listener` hears the events that count. Several
// threads may call it at once. Throws Failure, as SummarizeNarrowed() does.
Summary SummarizeInputs(const std::vector<InputFile>& inputs, const Narrowing& narrowing,
                        size_t max_bytes, Sink* listener = nullptr);

enum class Runs : uint8_t { kOne, kMayBeSeveral };
// Nothing, with no pipe consumed, unless the paths are to be compared as ranks of a job.
std::optional<JobSummary> CompareRanks(const std::vector<std::string>& paths,
                                       const Narrowing& narrowing, Runs runs);

// These print to standard output, and throw Failure.
void PrintHtmlReport(const ReportRequest& request);
bool PrintJobReport(const ReportRequest& request);  // False where CompareRanks() gives nothing.

}  // namespace stint
