// What readers of metrics share: the clock, and how reports look. Writers never come here.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "metrics/sample_cell.h"
#include "options/percentile_list.h"

namespace stint {

struct ReportSettings {
  std::vector<double> percentiles = *ParsePercentiles(kDefaultPercentiles);
  std::vector<std::string> always_reported_prefixes{"aten::"};
  std::map<std::string, std::shared_ptr<std::function<std::string()>>> sections;
};

// It is held briefly, and never while the user's code runs. A fork takes it too.
std::mutex& SettingsMutex();

ReportSettings CopyReportSettings();
void ChangeReportSettings(const std::function<void(ReportSettings&)>& change);
// The caller has checked both values. 0 and "" mean the defaults.
void ConfigureMetrics(int max_samples, const std::string& percentiles);

// Lets samples read the cycle counter, if it is steady. Until then they read CLOCK_MONOTONIC.
void StartSampleClock();
detail::ClockPointer InjectedClock();
std::vector<Sample> WithTimestamps(const std::vector<SampleCell::RawSample>& raw);

}  // namespace stint
