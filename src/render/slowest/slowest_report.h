#pragma once

#include <string>
#include <vector>

#include "analysis/narrowing/slowest_calls.h"
#include "analysis/summary/summary.h"
#include "stint/report_options.h"

namespace stint {

// In text and CSV the calls take the place of the report's tables, and JSON has both. `files` names
// the recordings, in the order that they were read.
std::string RenderSlowest(const Summary& summary, const SlowestCalls& slowest,
                          const std::vector<std::string>& files, const ReportOptions& options);

}  // namespace stint
