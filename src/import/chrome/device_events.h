// Reads the device operations and memory events of Kineto, and those of Stint that are like them.
#pragma once

#include <optional>

#include "import/chrome/raw_event.h"
#include "import/replay/imported_trace.h"

namespace stint {

// All but its name, times, correlation and device. Without `keeps_shape`, a kernel's shape is left
// empty.
OpRecord OpDetailsOf(const RawEvent& event, DeviceOpKind kind, bool keeps_shape,
                     ImportedTrace& trace);

// Nothing, if the instant is not a memory event.
std::optional<MemoryEvent> MemoryEventOf(const RawEvent& event, int64_t time_ns,
                                         ImportedTrace& trace);

}  // namespace stint
