// `stint ctl`: asks a running program, and prints its answer.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "cli/commands/report_request.h"
#include "cli/commands/why_request.h"

namespace stint {

struct ControlRequest {
  pid_t pid = 0;
  std::string folder;  // Or "" for STINT_CONTROL_DIR, and then the default.
  std::string timeout = "60s";
  std::string command;
  std::string duration;
  std::string output;
  std::vector<std::string> settings;  // NAME=VALUE
  ReportRequest report;
  WhyRequest why;
};

// Throws Failure.
void RunControl(const ControlRequest& request);

}  // namespace stint
