#pragma once

#include <sys/stat.h>

#include <string>

#include "support/eventually.h"
#include "support/process_test.h"
#include "support/recording.h"

namespace stint::test {

// Records in this process, and runs others.
class ProductionTest : public ProcessTest {
 protected:
  void SetUp() override { At(0); }
  void TearDown() override { Stop(); }

  // Its permission bits, or -1 if it is not there.
  int ModeOf(const std::string& name) const {
    struct stat status {};
    return stat((dir_ / name).c_str(), &status) == 0 ? static_cast<int>(status.st_mode & 0777) : -1;
  }
  bool Appears(const std::string& name) const {
    return Eventually([&] { return ModeOf(name) != -1; });
  }

  // For a script: `await COMMAND` waits until the command succeeds, for a minute at most.
  static std::string WithAwait(const std::string& script) {
    return "await() { for _ in $(seq 1200); do eval \"$@\" >/dev/null 2>&1 && return; sleep 0.05; "
           "done; echo \"never: $*\" >&2; return 1; }\n"
           "trap 'kill -9 $(jobs -p) 2>/dev/null || true' EXIT\nset -e\n" +
           script;
  }
};

}  // namespace stint::test
