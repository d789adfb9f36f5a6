// The exports that hold figures by call stack, with threads merged. They also take a summary.
#pragma once

#include "base/os/stream_io.h"
#include "trace/model/sink.h"

namespace stint {

// pprof's protobuf, which its readers expect gzipped.
void WritePprof(const Source& source, ByteOutput& output);
// A line for each stack, with its self time on the host.
void WriteFoldedStacks(const Source& source, ByteOutput& output);

}  // namespace stint
