#pragma once

#include <string>
#include <vector>

#include "analysis/summary/summary.h"
#include "analysis/timeline/timelines.h"
#include "stint/report_options.h"

namespace stint {

// One page that needs nothing else. `files` has a name for each recording. The page sorts and trims
// for itself, so of the options only `detail` counts.
std::string RenderHtml(const Summary& summary, const Timelines& timelines,
                       const std::vector<std::string>& files, const ReportOptions& options);

}  // namespace stint
