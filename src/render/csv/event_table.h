#pragma once

#include "base/os/stream_io.h"
#include "trace/model/sink.h"

namespace stint {

// Writes CSV with a row for each scope, instant, runtime call and device operation, as they end.
// Throws Failure if the source is a summary.
void WriteEventTable(const Source& source, ByteOutput& output);

}  // namespace stint
