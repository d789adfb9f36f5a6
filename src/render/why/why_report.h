#pragma once

#include <string>
#include <vector>

#include "analysis/why/finding.h"

namespace stint {

// For each recording, the words of a command that reports on it: {"stint", "report", "a.stint"}.
using ReportCommands = std::vector<std::vector<std::string>>;

std::string DiagnosisAsText(const Diagnosis& diagnosis, const ReportCommands& commands);
std::string DiagnosisAsJson(const Diagnosis& diagnosis, const ReportCommands& commands);

}  // namespace stint
