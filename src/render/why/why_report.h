#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/why/finding.h"

namespace stint {

// For each recording, the words of a command that reports on it: {"stint", "report", "a.stint"}.
using ReportCommands = std::vector<std::vector<std::string>>;

std::string DiagnosisAsText(const Diagnosis& diagnosis, const ReportCommands& commands);
std::string DiagnosisAsJson(const Diagnosis& diagnosis, const ReportCommands& commands);

// The parts of the text, for other formats. None ends in a new line.
std::string_view CauseName(Cause cause);  // As JSON has it.
std::string HeadlineOf(const Explanation& explanation);
std::string SentenceOf(const Finding& finding, std::string_view subject);
std::string_view AdviceOn(Cause cause);  // What usually helps, or "".
// "" where a share says it all.
std::string CostOf(const Explanation& explanation, const Finding& finding);
std::string WorkOf(const Explanation& explanation);  // What a device ran most, or "".
std::string CommandThatShows(const Example& example, const ReportCommands& commands);
// One word for bash or zsh, on one line and with nothing that a terminal would act on.
std::string ShellWord(std::string_view word);

}  // namespace stint
