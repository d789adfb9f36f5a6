#include "metrics/settings.h"

#include <stint/metrics.h>

#include <optional>

#include "base/clock.h"
#include "base/clock_map.h"
#include "metrics/registry.h"
#include "options/percentile_list.h"

namespace stint {
namespace {

struct Shared {
  std::mutex mutex;
  ReportSettings report;
  std::optional<ClockMap> ticks;
};

Shared& TheShared() {
  static auto* const kShared = new Shared;  // Never destroyed, so that it works during exit.
  return *kShared;
}

std::atomic<detail::ClockPointer> injected_clock{nullptr};

// It needs the mutex.
void ChooseSampleClock() {
  const detail::ClockPointer real = TheShared().ticks ? nullptr : &MonotonicNs;
  detail::sample_clock.store(InjectedClock() != nullptr ? InjectedClock() : real);
}

}  // namespace

std::mutex& SettingsMutex() { return TheShared().mutex; }

ReportSettings CopyReportSettings() {
  const std::lock_guard lock(SettingsMutex());
  return TheShared().report;
}

void ChangeReportSettings(const std::function<void(ReportSettings&)>& change) {
  const std::lock_guard lock(SettingsMutex());
  change(TheShared().report);
}

void ConfigureMetrics(int max_samples, const std::string& percentiles) {
  default_max_samples.store(static_cast<size_t>(max_samples), std::memory_order_relaxed);
  std::vector<double> parsed =
      *ParsePercentiles(percentiles.empty() ? kDefaultPercentiles : percentiles);
  ChangeReportSettings([&parsed](ReportSettings& report) { report.percentiles.swap(parsed); });
}

void StartSampleClock() {
  if (!TickSource(nullptr).is_cycle_counter()) return;
  const std::lock_guard lock(SettingsMutex());
  TheShared().ticks.emplace(&TakeAnchor);
  ChooseSampleClock();
}

detail::ClockPointer InjectedClock() { return injected_clock.load(); }

detail::ClockPointer detail::InjectClock(ClockPointer clock) noexcept {
  const std::lock_guard lock(SettingsMutex());
  const ClockPointer before = injected_clock.exchange(clock);
  ChooseSampleClock();
  return before;
}

int64_t NowNs() noexcept {
  const detail::ClockPointer clock = InjectedClock();
  return clock == nullptr ? MonotonicNs() : clock();
}

std::vector<Sample> WithTimestamps(const std::vector<SampleCell::RawSample>& raw) {
  std::vector<Sample> samples;
  samples.reserve(raw.size());
  const std::lock_guard lock(SettingsMutex());
  ClockMap::Segment segment;
  for (const auto& [stamp, value] : raw) {
    const bool is_ticks = stamp % 2 == 1;
    if (is_ticks && !segment.Covers(stamp / 2)) segment = TheShared().ticks->SegmentAt(stamp / 2);
    samples.push_back(
        {is_ticks ? segment.ToNs(stamp / 2) : static_cast<int64_t>(stamp) / 2, value});
  }
  return samples;
}

}  // namespace stint
