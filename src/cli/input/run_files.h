// Sorts the files on one side of a diff into runs. A run is a job, with all its processes and
// ranks.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/input/input_file.h"

namespace stint {

struct RunFiles {
  std::vector<InputFile> inputs;  // The main process's comes first.
  size_t ranks = 1;
};

// In order of name. docs/comparing.md gives the rules.
std::vector<RunFiles> GroupIntoRuns(const std::vector<std::string>& paths);

}  // namespace stint
