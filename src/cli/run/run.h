#pragma once

#include <stint/report_options.h>

#include <string>
#include <vector>

#include "cli/run/hooks.h"

namespace stint {

// Profiles a program and its children, prints their report on standard error, and ends as the
// program did. An empty `output` means that of STINT_OUTPUT, if any. Throws Failure or CannotRun,
// but only before the program has started.
[[noreturn]] void RunProgram(const std::vector<std::string>& command, std::string output,
                             const ReportOptions& options, Hooks hooks);

}  // namespace stint
