#include "analysis/timeline/timelines.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/arithmetic.h"
#include "base/distribution.h"
#include "base/text/units.h"

namespace stint {
namespace {

// Null if the name is new and `count` has reached `cap`.
template <typename T>
T* FindOrAddTrack(Timeline::ByName<T>& tracks, std::string_view name, size_t& count, size_t cap) {
  if (const auto known = tracks.find(name); known != tracks.end()) return &known->second;
  if (count == cap) return nullptr;
  ++count;
  return &tracks[std::string(name)];
}

template <typename Visitor>
void ForEachTimeAxis(Timeline& timeline, Visitor visit) {
  for (auto& [name, device] : timeline.devices) visit(device.times());
  for (auto& of_kind : timeline.series) {
    for (auto& [name, times] : of_kind) visit(times);
  }
}

// Far enough from the ends of the range that no difference overflows, whatever a file holds.
int64_t SinceStart(int64_t start_ns, int64_t time_ns) {
  return std::clamp(WrappingSubtract(time_ns, start_ns), INT64_MIN / 4, INT64_MAX / 4);
}

}  // namespace

void ValueBucket::Merge(const ValueBucket& other) {
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  if (other.last_ns < last_ns) return;
  last = other.last;
  last_ns = other.last_ns;
}

void Timelines::OnStart(const RecordingInfo& info) {
  current_ = {};
  current_.recording = recording_count_++;
  current_.rank = info.rank;
  start_ns_ = info.start_ns;
}

void Timelines::OnRecord(const Record& record) {
  if (const auto* const op = record.As<OpRecord>()) AddOp(*op);
  if (const auto* const point = record.As<Point>()) AddPoint(*point);
  if (const auto* const event = record.As<MemoryEvent>()) {
    AddValue(IsReserved(event->type) ? Timeline::kReserved : Timeline::kAllocated, event->place,
             event->time_ns, event->current_bytes);
  }
}

void Timelines::AddOp(const OpRecord& op) {
  if (!IsWork(op.kind)) return;
  BusyTrack* const track =
      FindOrAddTrack(current_.devices, op.device->name, device_count_, kMaxDevices);
  if (track == nullptr) {
    ++omitted_ops_;
    return;
  }
  track->Add(SinceStart(start_ns_, op.begin_ns), SinceStart(start_ns_, op.end_ns),
             max_held_intervals_ / current_.devices.size());
}

void Timelines::AddPoint(const Point& point) {
  if (!point.is_metric) {
    AddValue(Timeline::kCounter, point.name, point.time_ns, static_cast<int64_t>(point.bits));
  } else if (std::isfinite(FromBits(point.bits))) {
    AddValue(Timeline::kMetric, point.name, point.time_ns, FromBits(point.bits));
  } else {
    ++infinite_points_;
  }
}

void Timelines::AddValue(Timeline::SeriesKind kind, std::string_view name, int64_t time_ns,
                         long double value) {
  auto* const times = FindOrAddTrack(current_.series[kind], name, series_count_, kMaxSeries);
  if (times == nullptr) {
    ++omitted_points_;
    return;
  }
  time_ns = SinceStart(start_ns_, time_ns);
  times->Add(time_ns, {value, value, value, time_ns});
}

void Timelines::OnFinish(const Tally& /*tally*/) {
  for (auto& [name, device] : current_.devices) device.Finish();
  ForEachTimeAxis(current_, [this](const auto& times) {
    current_.first_ns = std::min(current_.first_ns, times.first_ns());
    current_.last_ns = std::max(current_.last_ns, times.last_ns());
  });
  if (current_.first_ns > current_.last_ns) return;
  current_.shift = ShiftToSpan(current_.first_ns, current_.last_ns);
  ForEachTimeAxis(current_, [this](auto& times) { times.Coarsen(current_.shift); });
  timelines_.push_back(std::exchange(current_, {}));
}

std::vector<std::string> Timelines::Omissions() const {
  std::vector<std::string> sentences;
  if (omitted_ops_ != 0) {
    sentences.push_back(fmt::format("The charts show the first {} devices, and leave out {}.",
                                    kMaxDevices, FormatQuantity(omitted_ops_, "operation")));
  }
  if (omitted_points_ != 0) {
    sentences.push_back(fmt::format("The charts show the first {} series, and leave out {}.",
                                    kMaxSeries, FormatQuantity(omitted_points_, "point")));
  }
  if (infinite_points_ != 0) {
    sentences.push_back(fmt::format("The charts leave out {} with no finite value.",
                                    FormatQuantity(infinite_points_, "point")));
  }
  return sentences;
}

}  // namespace stint
