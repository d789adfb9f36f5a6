// Statistics that stand in for events, in a summary and in the files that store one.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/histogram.h"
#include "trace/model/event.h"

namespace stint {

// The device time of the calls that launched any.
struct GpuStats {
  void Merge(const GpuStats& other);

  int64_t calls = 0;
  int64_t sum_ns = 0;
  int64_t name_total_ns = 0;  // As in CallStats.
  int64_t type_total_ns = 0;
  int64_t min_ns = 0;
  int64_t max_ns = 0;
};

// What the threads did in the calls that were long enough to be measured.
struct StateTotals {
  void Merge(const StateTotals& other);

  int64_t calls = 0;
  StateTimes times;
};

struct CallStats {
  uint64_t calls() const { return durations.count(); }
  bool is_empty() const { return calls() == 0 && moved_ns == 0; }
  void Merge(const CallStats& other);

  int64_t sum_ns = 0;  // None of the next three is above it.
  int64_t self_ns = 0;
  // The part of sum_ns that no nested call of the same name, or type, has counted already.
  int64_t name_total_ns = 0;
  int64_t type_total_ns = 0;
  int64_t first_end_ns = std::numeric_limits<int64_t>::max();
  Histogram durations;
  GpuStats gpu;
  // A late argument moves a call to another path, but not the calls that have ended inside it.
  // Their time is added here for the new path, and subtracted for the old, which may have no calls.
  int64_t moved_ns = 0;
  StateTotals states;
  StateTotals outer_states;  // Of the calls inside no other of the same name.
};

struct PathLink {
  const Site* site;
  bool adopts;  // The link is not a call, but the special scope that was open on another thread.
  Labels labels = {};
};
using CallPath = std::vector<PathLink>;

// A line of source.
struct Location {
  bool operator<(const Location& other) const {
    return std::tie(file, line) < std::tie(other.file, other.line);
  }

  std::string file;
  uint32_t line = 0;
};

struct PathTotals {
  CallPath path;
  CallStats stats;
  uint32_t failures = 0;                 // Passes that ended with the argument "failed".
  std::vector<Location> locations = {};  // Of the last link.
  bool has_folded_value = false;         // Whether "(other)" among its values stands for others.
};

struct ShapeTotals {
  std::string_view op_type;
  std::string_view shapes;
  CallStats stats;
};

// Allocated memory, or reserved memory, in one place.
struct MemoryFlow {
  void Merge(const MemoryFlow& other);

  int64_t allocations = 0;
  int64_t frees = 0;
  int64_t allocated_bytes = 0;
  int64_t freed_bytes = 0;
  int64_t peak_bytes = 0;
};

struct MemoryTotals {
  MemoryFlow allocated;
  MemoryFlow reserved;
};

struct PlaceTotals {
  std::string_view place;
  MemoryTotals memory;
};

}  // namespace stint
