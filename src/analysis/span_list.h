#pragma once

#include <vector>

#include "stint/span.h"
#include "trace/sink.h"

namespace stint {

// Every span of a recording, by begin time. Spans point at their parents in the same vector, so it
// may be moved but not copied.
std::vector<Span> ListSpans(const Source& source);

}  // namespace stint
