#pragma once

#include <string>
#include <utility>
#include <vector>

#include "stint/report_options.h"

namespace stint {

// The words that the command line has for the values of an option.
template <typename Value>
using Choices = std::vector<std::pair<std::string, Value>>;

const Choices<ReportFormat>& FormatChoices();
const Choices<ReportView>& ViewChoices();
const Choices<SortKey>& SortChoices();
const Choices<ReportDetail>& DetailChoices();

// These throw Failure.
void RunReport(const std::vector<std::string>& paths, const ReportOptions& options);
void RunExport(const std::string& path, const std::string& output);

}  // namespace stint
