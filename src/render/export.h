#pragma once

#include <cstddef>
#include <string>

#include "analysis/summary/summary.h"
#include "base/os/file.h"
#include "base/os/stream_io.h"
#include "options/option_table.h"
#include "trace/model/sink.h"

namespace stint {

// The memory for statistics when a report is made inside the host, and by the command.
inline constexpr size_t kHostSummaryBytes = size_t{12} << 20;
inline constexpr size_t kCommandSummaryBytes = kGrowsWithTheJob;

// These throw Failure.
void Export(const Source& source, OutputFormat format, ByteOutput& output, size_t summary_bytes);
// The path's ending picks the format. On failure nothing is left, and an older file is untouched.
// Returns the path that was written, which has the process id added if the name was in use.
std::string ExportToFile(const Source& source, const std::string& path, size_t summary_bytes,
                         Access access = Access::kAnyone);
std::string ExportToFile(const Source& source, OutputFormat format, const std::string& path,
                         size_t summary_bytes, Access access);

}  // namespace stint
