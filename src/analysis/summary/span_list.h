#pragma once

#include <stint/device_op.h>
#include <stint/span.h>

#include <vector>

#include "trace/model/sink.h"

namespace stint {

// Both are by begin time. They point into `host`, so the lists may be moved but not copied.
struct SpanLists {
  std::vector<Span> host;
  std::vector<DeviceSpan> device;
};

SpanLists ListSpans(const Source& source, size_t attribution_bytes);

}  // namespace stint
