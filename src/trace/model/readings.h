// What counters and metrics add to a recording.
#pragma once

#include <stint/metric_data.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace stint {

// A counter's value at a moment, or the mean of a metric's samples since its previous point.
struct Point {
  std::string_view name;
  int64_t time_ns;
  bool is_metric;
  uint64_t bits;  // An int64_t for a counter, and a double for a metric.
};

// A counter's last value.
struct CounterValue {
  std::string_view name;
  int64_t value;
};

// All of them, as they stood when a recording ended.
struct Readings {
  // Where a name is there already, these add to it.
  void AddCounter(std::string_view name, int64_t value);
  void AddMetric(const MetricData& data);
  void Add(const Readings& other);

  std::map<std::string, int64_t, std::less<>> counters;
  std::map<std::string, MetricData, std::less<>> metrics;  // Without samples or formatters.
};

}  // namespace stint
