// The text around the events of a Chrome trace.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "render/json/json_writer.h"
#include "stint/metric_data.h"
#include "trace/model/event.h"

namespace stint {

// With the comma before it. `put_args` writes the members of its "args".
std::string ChromeMetadata(std::string_view name, uint32_t pid, uint64_t tid,
                           const std::function<void(JsonWriter&)>& put_args);

// Up to and with the first event. `part` counts from 1, and is 0 for a trace in one file.
std::string ChromeHeader(const RecordingInfo& info, uint64_t part);

std::string ChromeMetric(const RecordingInfo& info, const MetricData& data);

struct ChromeEnding {
  Tally tally;
  Tally earlier;  // What earlier parts have counted.
  int64_t origin_ns = 0;
  bool has_more_parts = false;
};

std::string ChromeFooter(const RecordingInfo& info, const ChromeEnding& ending);

}  // namespace stint
