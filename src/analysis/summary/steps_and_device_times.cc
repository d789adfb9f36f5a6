#include "analysis/summary/steps_and_device_times.h"

#include <algorithm>
#include <utility>

#include "base/arithmetic.h"
#include "base/stable_sort.h"

namespace stint {

std::vector<const DeviceTime*> StepsAndDeviceTimes::TimesOf(RunPart part) const {
  std::vector<const DeviceTime*> times;
  for (const auto& [key, time] : times_) {
    if (time.part == part) times.push_back(&time);
  }
  StableSort(times, [](const DeviceTime* a, const DeviceTime* b) { return a->ns > b->ns; });
  return times;
}

void StepsAndDeviceTimes::Add(const Record& record) {
  if (const auto* const time = record.As<DeviceTime>()) return AddTime(*time);
  const auto* const step = record.As<StepStats>();
  if (step == nullptr) return;
  if (steps_.size() <= max_bytes_ / 2 / sizeof(StepStats)) return steps_.push_back(*step);
  steps_.back().left_out_after += 1 + step->left_out_after;
}

void StepsAndDeviceTimes::AddTime(DeviceTime time) {
  const auto key = [&time] {
    return Key{time.part, time.device, time.step_start_ns, time.use, time.where, time.detail};
  };
  if (time_bytes_ > max_bytes_ / 2 && times_.count(key()) == 0) {
    if (time.part == RunPart::kSlowStep || time_bytes_ > max_bytes_) return;
    time.where = time.location = time.detail = "";
  }
  const auto [entry, is_new] = times_.try_emplace(key(), time);
  if (is_new) {
    time_bytes_ += sizeof(*entry) + time.location.size() +
                   2 * (time.device.size() + time.where.size() + time.detail.size());
    return;
  }
  DeviceTime& own = entry->second;
  own.ns = SaturatingAdd(own.ns, time.ns);
  own.longest.insert(own.longest.end(), time.longest.begin(), time.longest.end());
  StableSort(own.longest,
             [](const DeviceStretch& a, const DeviceStretch& b) { return a.ns > b.ns; });
  own.longest.resize(std::min(own.longest.size(), DeviceTime::kMostStretches));
}

void StepsAndDeviceTimes::ForEachRecord(const std::function<void(const Record&)>& visit) const {
  for (const StepStats& step : steps_) visit(step);
  for (const auto& [key, time] : times_) visit(time);
}

}  // namespace stint
