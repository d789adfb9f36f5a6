// What `stint why` and `stint ctl PID why` have in common.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/input/input_file.h"
#include "render/why/why_report.h"

namespace stint {

struct WhyRequest {
  std::optional<std::string> name;
  bool is_json = false;
};

// A single recording is followed by those of its workers.
std::vector<std::string> WithWorkersFiles(std::vector<std::string> paths);

// Throws Failure.
void PrintWhy(const std::vector<InputFile>& inputs, const ReportCommands& commands,
              const WhyRequest& request);

}  // namespace stint
