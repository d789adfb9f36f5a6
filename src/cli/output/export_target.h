// Where an export goes, and in which format.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trace/model/sink.h"

namespace stint {

struct ExportOptions {
  std::string format;               // An ending without its dot, in place of the output's own.
  uint64_t split_bytes = 0;         // The most JSON in one file, or 0 for a single file.
  std::vector<std::string> inputs;  // Files that must not be replaced; "-" is standard input.
};

// The ending of `output` picks the format, and "-" is Chrome JSON on standard output. It replays
// the source once. Throws Failure, and then leaves nothing new and any older file untouched.
void WriteExport(const Source& source, const std::string& output);
void WriteExport(const Source& source, const std::string& output, const ExportOptions& options);

}  // namespace stint
