#include "profiler/readers/metric_tracks.h"

#include <stint/detail/metric_readers.h>
#include <stint/metrics.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/distribution.h"
#include "base/text/text.h"
#include "metrics/reads.h"

namespace stint {
namespace {

constexpr int64_t kShortestPeriodNs = 1'000'000;
constexpr int64_t kLongestPeriodNs = 100'000'000;
constexpr size_t kMaxExactSamples = 1024;

MetricData ForRecording(EntryId id) {
  MetricData data = ReadMetric(id, SampleCell::Depth::kBuckets);
  if (data.count != 0 && data.count <= kMaxExactSamples) data = detail::ReadMetric(id);
  if (data.samples.size() == data.count) {
    data.buckets.clear();
    for (const Sample& sample : data.samples) data.buckets.push_back({sample.value, 1});
  }
  data.name = ToValidUtf8(data.name);
  return data;
}

}  // namespace

std::shared_ptr<const Readings> TakeReadings() {
  auto readings = std::make_shared<Readings>();
  for (const auto& [name, value] : ReadCounters()) readings->AddCounter(ToValidUtf8(name), value);
  for (const EntryId id : MetricIds()) {
    if (const MetricData data = ForRecording(id); IsListed(data)) readings->AddMetric(data);
  }
  return readings;
}

MetricTracks::MetricTracks(Recorder& recorder, Readers readers, size_t event_bytes)
    : recorder_(recorder),
      readers_(readers),
      event_bytes_(event_bytes),
      metric_resets_(detail::CountResets().metrics) {
  for (const EntryId id : MetricIds()) {
    const MetricData data = ReadMetric(id, SampleCell::Depth::kTotals);
    metrics_[id] = {data.count, data.sum};
  }
}

int64_t MetricTracks::Poll() {
  const int64_t now_ns = MonotonicNs();
  if (now_ns >= next_poll_ns_) {
    size_t points = 0;
    pace_.RunIfDue([&] { points = Write(); });
    const int64_t period_ns =
        std::clamp((now_ns - start_ns_) / 16, kShortestPeriodNs, kLongestPeriodNs);
    next_poll_ns_ = now_ns + std::max(period_ns, RestAfter(points));
  }
  return next_poll_ns_ - now_ns;
}

// Points must not crowd scopes out of memory. They may take a sixteenth of it: in a minute in a
// ring, and in all where nothing is overwritten.
int64_t MetricTracks::RestAfter(size_t points) {
  constexpr int64_t kMinuteNs = 60'000'000'000;
  constexpr int64_t kNeverNs = std::numeric_limits<int64_t>::max() / 2;
  const size_t share = event_bytes_ / 16 / chunk::BytesOf<chunk::Point>();
  if (readers_.streams) return 0;
  polled_points_ += points;
  if (readers_.keeps_first && polled_points_ >= share) return kNeverNs;
  return kMinuteNs / static_cast<int64_t>(share) * static_cast<int64_t>(points);
}

// After a huge or infinite sample the sums no longer tell, and the latest samples stand in.
double MetricTracks::MeanSince(uint32_t id, const Totals& known, const MetricData& now) {
  constexpr double kLeastShare = 1e-10;
  const uint64_t count = now.count - known.count;
  const double added = now.sum - known.sum;
  if (std::abs(added) >= std::abs(known.sum) * kLeastShare)
    return added / static_cast<double>(count);
  const std::vector<Sample> samples = detail::ReadMetric(id).samples;
  const size_t taken = std::min<size_t>(count, samples.size());
  double sum = 0;
  for (size_t i = samples.size() - taken; i < samples.size(); ++i) sum += samples[i].value;
  return sum / static_cast<double>(taken);
}

size_t MetricTracks::Write() {
  size_t points = 0;
  const std::lock_guard lock(mutex_);
  Workspace& workspace = recorder_.workspace();
  const auto write = [&](std::string_view name, bool is_metric, uint64_t bits) {
    ++points;
    NameTable& names = workspace.names;
    const NameRef ref = names.IsHalfFull() ? names.Find(name, 0) : names.Intern(name, 0);
    recorder_.device_lane().AddPoint(
        {workspace.clock.nanoseconds()(), bits, ref, is_metric ? 1U : 0U});
  };

  std::unordered_map<std::string_view, int64_t> before = std::exchange(counters_, {});
  for (const auto& [name, value] : ReadCounters()) {
    const auto known = before.extract(name);
    if (!known || known.mapped() != value) write(name, false, static_cast<uint64_t>(value));
    counters_.emplace(name, value);
  }
  for (const auto& [name, value] : before) write(name, false, 0);  // It has been reset.

  const uint64_t resets = detail::CountResets().metrics;
  if (std::exchange(metric_resets_, resets) != resets) metrics_.clear();
  for (const EntryId id : MetricIds()) {
    const MetricData data = ReadMetric(id, SampleCell::Depth::kTotals);
    const Totals known = std::exchange(metrics_[id], {data.count, data.sum});
    if (data.count <= known.count) continue;
    write(data.name, true, BitsOf(MeanSince(id, known, data)));
  }
  return points;
}

}  // namespace stint
