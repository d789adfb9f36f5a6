// What happened when, in memory that does not grow with the number of events.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/timeline/busy_track.h"
#include "analysis/timeline/time_buckets.h"
#include "trace/model/sink.h"

namespace stint {

// The points of one series within one bucket. A long double holds any int64_t or double exactly.
struct ValueBucket {
  void Merge(const ValueBucket& other);

  long double min;
  long double max;
  long double last;
  int64_t last_ns;
};

// One recording's tracks. Times count from its start, and all tracks have buckets of one width.
struct Timeline {
  enum SeriesKind : uint8_t { kCounter, kMetric, kAllocated, kReserved, kSeriesKindCount };
  template <typename T>
  using ByName = std::map<std::string, T, std::less<>>;

  size_t recording = 0;  // Its place among those heard.
  std::optional<JobRank> rank;
  int64_t first_ns = INT64_MAX;  // Over all tracks.
  int64_t last_ns = INT64_MIN;
  int shift = 0;
  ByName<BusyTrack> devices;
  std::array<ByName<TimeBuckets<ValueBucket>>, kSeriesKindCount> series;
};

// Makes a Timeline of each recording that has device work, points or memory events. Recordings stay
// apart, since their clocks and devices are not the same.
class Timelines final : public Sink {
 public:
  // Over all recordings.
  static constexpr size_t kMaxDevices = 128;
  static constexpr size_t kMaxSeries = 512;
  static constexpr size_t kMaxHeldIntervals = size_t{1} << 18;

  explicit Timelines(size_t max_held_intervals = kMaxHeldIntervals)
      : max_held_intervals_(max_held_intervals) {}

  void OnStart(const RecordingInfo& info) override;
  void OnRecord(const Record& record) override;
  void OnFinish(const Tally& tally) override;

  const std::vector<Timeline>& timelines() const { return timelines_; }
  // A sentence for each thing that the timelines leave out.
  std::vector<std::string> Omissions() const;

 private:
  void AddOp(const OpRecord& op);
  void AddPoint(const Point& point);
  void AddValue(Timeline::SeriesKind kind, std::string_view name, int64_t time_ns,
                long double value);

  size_t max_held_intervals_;
  std::vector<Timeline> timelines_;
  Timeline current_;
  int64_t start_ns_ = 0;
  size_t recording_count_ = 0;
  size_t device_count_ = 0;
  size_t series_count_ = 0;
  uint64_t omitted_ops_ = 0;
  uint64_t omitted_points_ = 0;
  uint64_t infinite_points_ = 0;
};

}  // namespace stint
