#pragma once

#include <string>
#include <vector>

#include "analysis/summary/summary.h"
#include "stint/report_options.h"

namespace stint {

// Among some threads or rows alone, a device would seem idle while it ran the others' work.
bool HasWholeDevices(const Summary& summary);

// The few lines that open a report on device work: the step, where it goes, and the top finding.
std::vector<std::string> DeviceOverview(const Summary& summary);

// RenderText() without those lines, for a report that has opened with them already.
std::string RenderTextAfterOverview(const Summary& summary, const ReportOptions& options);

}  // namespace stint
