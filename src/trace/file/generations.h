// What becomes of the files that an earlier run left under a recording's name.
#pragma once

#include <cstdint>
#include <string>

namespace stint {

// When this was first called. Files that have been written since are this run's.
int64_t RunStartNs();

// Before a recording takes the name: the file that has it becomes NAME.old. So do those that the
// same run's workers wrote beside it, and the generation before them is removed.
void RetireEarlierRun(const std::string& path);

// Whether an earlier job of the same compiler command has just written this file. clang compiles
// each of several sources in a process of its own, one after another.
bool IsFromSameCompile(const std::string& path);

}  // namespace stint
