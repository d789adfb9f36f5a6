#pragma once

#include <string>
#include <vector>

#include "analysis/summary/summary.h"

namespace stint {

// The few lines that open a report on device work: the step, where it goes, and the top finding.
std::vector<std::string> DeviceOverview(const Summary& summary);

}  // namespace stint
