// Finds the events in the text of a Chrome trace.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/os/stream_io.h"
#include "import/chrome/raw_event.h"

namespace stint {

bool LooksLikeJson(std::string_view start);

enum class TextEnd : uint8_t { kWhole, kCutShort };

// Reads an object with traceEvents, an array of events that need not be closed, or events one after
// another, in one pass. Throws Failure, which starts with `name`, if there are none of these.
TextEnd ReadTraceText(ByteInput& utf8, const std::string& name, RawEventSink& sink);

}  // namespace stint
