#pragma once

#include <string>
#include <vector>

namespace stint {

// Runs a program to its end, with this process's environment and descriptors, and passes on the
// signals that this process is sent meanwhile. Returns its status from waitpid().
// Throws CannotRun.
int RunChild(const std::vector<std::string>& command);

struct CannotRun {
  std::string message;
  int exit_status;  // As a shell gives: 127 if it was not found, or else 126.
};

// Ends this process the way that a child ended.
[[noreturn]] void ExitAs(int wait_status);

}  // namespace stint
