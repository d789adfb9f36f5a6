// What becomes of the files that an earlier run left under a recording's name.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace stint {

// When this was first called. Files that have been written since are this run's.
int64_t RunStartNs();

// For run.stint, the files run.PID.stint of its other processes, each with `suffix` after it.
std::vector<std::string> WorkersFilesBeside(const std::string& path, std::string_view suffix = "");

// Before a recording takes the name: the file that has it becomes NAME.old. So do those that the
// same run's workers wrote beside it, and the generation before them is removed.
void RetireEarlierRun(const std::string& path);

// The path, or one beside it if an earlier part of this run has just written that: the program that
// this process was before an exec, or clang for an earlier source of the same command.
std::string UnusedInThisRun(const std::string& path);

}  // namespace stint
