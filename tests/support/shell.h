#pragma once

#include <string>

#include "support/files.h"

namespace stint::test {

struct Result {
  int status;  // 128 plus the signal, if one ended it.
  std::string out;
  std::string err;
};

// Runs a bash command in `dir`, with the command and the test programs on its path.
Result Shell(const TempDir& dir, const std::string& command);

}  // namespace stint::test
