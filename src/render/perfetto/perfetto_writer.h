#pragma once

#include "base/os/stream_io.h"
#include "trace/model/sink.h"

namespace stint {

// Writes Perfetto's protobuf as the events come. Throws Failure if the source is a summary.
void WritePerfetto(const Source& source, ByteOutput& output);

}  // namespace stint
