#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "stint/span.h"

namespace stint::test {

// A Perfetto trace, read by the rules of Perfetto's trace processor: names and clocks belong to a
// sequence, events are sorted by time with ties in the file's order, and an end closes the newest
// slice on its track. What that would drop or cannot resolve throws.
struct PerfettoTrace {
  struct TrackInfo {
    std::string name;
    uint64_t parent = 0;
    int64_t pid = 0;
    int64_t tid = 0;
    bool is_counter = false;
    std::vector<std::string> labels;
    std::vector<std::pair<int64_t, double>> values;
  };
  struct Slice {
    std::string name;
    std::string category;
    std::string location;  // "file:line", if it has one.
    uint64_t track = 0;
    int64_t begin_ns = 0;
    int64_t duration_ns = 0;  // -1 if it has no end.
    size_t depth = 0;
    bool is_instant = false;
    std::map<std::string, ArgValue> args;
  };

  static PerfettoTrace Parse(const std::string& bytes);

  const Slice& Named(const std::string& name) const;  // There must be one.
  const TrackInfo& TrackOf(const Slice& slice) const { return tracks.at(slice.track); }
  const TrackInfo& TrackNamed(const std::string& name) const;

  std::map<uint64_t, TrackInfo> tracks;
  std::vector<Slice> slices;
  std::vector<std::pair<std::string, std::string>> flows;  // The names at both ends.
  int64_t wall_lead_ns = 0;                                // Of the wall clock over the trace's.
};

}  // namespace stint::test
