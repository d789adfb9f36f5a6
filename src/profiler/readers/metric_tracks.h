// Puts the process's counters and metrics into recordings.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "options/plan.h"
#include "profiler/readers/pace.h"
#include "record/pool/recorder.h"
#include "trace/model/readings.h"

namespace stint {

std::shared_ptr<const Readings> TakeReadings();

// Writes a point for each counter and metric that has changed. Thread-safe.
class MetricTracks {
 public:
  MetricTracks(Recorder& recorder, Readers readers, size_t event_bytes);

  // For the collector. It returns how soon it wants to be called again: often at first, so that a
  // short run has a track too.
  int64_t Poll();
  // Returns how many points it wrote.
  size_t Write();

 private:
  struct Totals {
    uint64_t count = 0;
    double sum = 0;
  };

  int64_t RestAfter(size_t points);
  static double MeanSince(uint32_t id, const Totals& known, const MetricData& now);

  Recorder& recorder_;
  const Readers readers_;
  const size_t event_bytes_;
  const int64_t start_ns_ = MonotonicNs();
  int64_t next_poll_ns_ = 0;
  size_t polled_points_ = 0;
  Pace pace_;

  std::mutex mutex_;
  std::unordered_map<std::string_view, int64_t> counters_;
  std::unordered_map<uint32_t, Totals> metrics_;
  uint64_t metric_resets_ = 0;
};

}  // namespace stint
