// What `stint report` was asked for, and the kinds of report that answer it.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/narrowing/narrowing.h"
#include "analysis/ranks/job_summary.h"
#include "analysis/summary/summary.h"
#include "cli/input/input_file.h"
#include "stint/report_options.h"

namespace stint {

struct ReportRequest {
  // Whether it shows single calls in place of statistics. JSON and HTML have no one view.
  bool lists_calls() const {
    return slowest != 0 || (options.view == ReportView::kThreads &&
                            options.format != ReportFormat::kJson && !is_html);
  }

  ReportOptions options;
  bool is_html = false;  // Then the options' format does not count.
  Narrowing narrowing;
  size_t slowest = 0;
  // Only a page has a use for these. A window is from when to when after the start.
  std::vector<std::pair<int64_t, int64_t>> windows;
  bool leaves_out_arguments = false;
};

std::string NameOfInput(const InputFile& input);

// Adds the recordings together, as narrowed. Any `listener` hears the events that count. Several
// threads may call it at once. Throws Failure, as SummarizeNarrowed() does.
Summary SummarizeInputs(const std::vector<InputFile>& inputs, const Narrowing& narrowing,
                        size_t max_bytes, Sink* listener = nullptr);

// A rank's forked children and successive recordings count as that rank.
struct RankInputs {
  std::optional<uint32_t> rank;
  std::vector<InputFile> inputs;
};

enum class Runs : uint8_t { kOne, kMayBeSeveral };
// Nothing, with no pipe consumed, unless the paths are to be compared as ranks of a job. Any
// `inputs` gets the files that were.
std::optional<JobSummary> CompareRanks(const std::vector<std::string>& paths,
                                       const Narrowing& narrowing, Runs runs,
                                       std::vector<RankInputs>* compared = nullptr);

// All throw Failure. The last does if a request for another format has options of the page.
std::string RenderPage(const std::vector<InputFile>& inputs, const ReportRequest& request);
std::string RenderJobPage(JobSummary job, const std::vector<RankInputs>& groups,
                          const ReportRequest& request);
void RefusePageOptions(const ReportRequest& request);

// Both print to standard output, and throw Failure. The second gives false, and prints nothing,
// where CompareRanks() gives nothing.
void PrintReport(const std::vector<InputFile>& inputs, const ReportRequest& request);
bool PrintJobReport(const std::vector<std::string>& paths, const ReportRequest& request);

}  // namespace stint
