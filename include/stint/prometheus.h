// Gives a prometheus-cpp server the process's counters, metrics and scope latencies.
//
//   const auto collectable = std::make_shared<stint::PrometheusCollectable>();
//   exposer.RegisterCollectable(collectable);
//
// Stint's names are the values of the label `name`, in a fixed set of families. docs/metrics.md
// lists them.
#pragma once

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "stint/detail/metric_readers.h"
#include "stint/metrics.h"

namespace stint {

// The upper bounds of the histograms' buckets. Keep them the same over a fleet, so that they add
// up.
struct PrometheusBounds {
  std::vector<double> seconds = {
      1e-7, 2.5e-7, 5e-7,  1e-6, 2.5e-6, 5e-6, 1e-5, 2.5e-5, 5e-5, 1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3,
      5e-3, 0.01,   0.025, 0.05, 0.1,    0.25, 0.5,  1,      2.5,  5,    10,     25,   50,   100};
  std::vector<double> bytes = {0x1p4,  0x1p6,  0x1p8,  0x1p10, 0x1p12, 0x1p14,
                               0x1p16, 0x1p18, 0x1p20, 0x1p22, 0x1p24, 0x1p26,
                               0x1p28, 0x1p30, 0x1p32, 0x1p34, 0x1p36};
  std::vector<double> values = {0,   0.001, 0.01, 0.1, 0.5, 1,   2,   5,   10,  20,  50, 100,
                                200, 500,   1e3,  2e3, 5e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
};

// Any threads may call Collect() at once. The exposer holds it weakly, so keep the pointer.
class PrometheusCollectable final : public ::prometheus::Collectable {
 public:
  explicit PrometheusCollectable(PrometheusBounds bounds = {})
      : seconds_(Tidy(std::move(bounds.seconds))),
        bytes_(Tidy(std::move(bounds.bytes))),
        values_(Tidy(std::move(bounds.values))) {}

  std::vector<::prometheus::MetricFamily> Collect() const override {
    using Type = ::prometheus::MetricType;
    Family counts{"stint_events_total", "Each of Stint's counters.", Type::Counter, {}};
    Family times{"stint_duration_seconds", "Metrics of time.", Type::Histogram, {}};
    Family sizes{"stint_size_bytes", "Metrics of bytes.", Type::Histogram, {}};
    Family values{"stint_value", "Other metrics.", Type::Histogram, {}};
    Family nans{"stint_nan_samples_total", "Samples that were not a number.", Type::Counter, {}};
    Family scopes{"stint_scope_duration_seconds", "Calls of scopes.", Type::Histogram, {}};
    Family dropped{"stint_dropped_scopes_total", "Scopes that were lost.", Type::Counter, {}};

    const MetricsArena& arena = *MetricsArena::Get();
    arena.ForEachCounter([&](const std::string& name, int64_t value) {
      Add(counts, name).counter.value = static_cast<double>(value);
    });
    arena.ForEachMetric([&](const MetricData& data) {
      if (data.nan_count != 0)
        Add(nans, data.name).counter.value = static_cast<double>(data.nan_count);
      if (data.unit == MetricUnit::kTime) AddHistogram(times, data, seconds_, kNsInSecond);
      if (data.unit == MetricUnit::kBytes) AddHistogram(sizes, data, bytes_, 1);
      if (data.unit == MetricUnit::kValue) AddHistogram(values, data, values_, 1);
    });
    const detail::LiveScopes live = detail::ReadCumulativeScopes();
    for (const MetricData& data : live.scopes) AddHistogram(scopes, data, seconds_, kNsInSecond);
    if (!live.scopes.empty())
      dropped.metric.emplace_back().counter.value = static_cast<double>(live.dropped);

    std::vector<Family> families;
    for (Family* family : {&counts, &times, &sizes, &values, &nans, &scopes, &dropped}) {
      if (!family->metric.empty()) families.push_back(std::move(*family));
    }
    return families;
  }

 private:
  using Family = ::prometheus::MetricFamily;

  static constexpr double kNsInSecond = 1e9;

  static std::vector<double> Tidy(std::vector<double> bounds) {
    const auto is_odd = [](double bound) { return !std::isfinite(bound); };
    bounds.erase(std::remove_if(bounds.begin(), bounds.end(), is_odd), bounds.end());
    std::sort(bounds.begin(), bounds.end());
    bounds.erase(std::unique(bounds.begin(), bounds.end()), bounds.end());
    bounds.push_back(std::numeric_limits<double>::infinity());
    return bounds;
  }

  static ::prometheus::ClientMetric& Add(Family& family, const std::string& name) {
    ::prometheus::ClientMetric& metric = family.metric.emplace_back();
    metric.label.push_back({"name", detail::DistinctText(name)});
    return metric;
  }

  // A key that Prometheus would refuse, or that we use ourselves, is spelt so that no two clash.
  static std::string LabelName(const std::string& key) {
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    const auto is_plain = [&](char letter) {
      return is_digit(letter) || (letter >= 'a' && letter <= 'z') ||
             (letter >= 'A' && letter <= 'Z');
    };
    const auto is_allowed = [&](char letter) { return is_plain(letter) || letter == '_'; };
    if (std::all_of(key.begin(), key.end(), is_allowed) && !is_digit(key[0]) && key != "name" &&
        key != "le" && key.rfind("__", 0) != 0 && key.rfind("arg_", 0) != 0) {
      return key;
    }
    constexpr const char* kDigits = "0123456789ABCDEF";
    std::string name = "arg_";
    for (const char letter : key) {
      const auto byte = static_cast<unsigned char>(letter);
      name += is_plain(letter) ? std::string{letter}
                               : std::string{'_', kDigits[byte >> 4], kDigits[byte & 15]};
    }
    return name;
  }

  // Both sides are rounded alike, so that a sample that equals a bound is under it.
  static void AddHistogram(Family& family, const MetricData& data,
                           const std::vector<double>& bounds, double scale) {
    ::prometheus::ClientMetric& metric = Add(family, data.name);
    for (const auto& [key, value] : data.by) {
      // To Prometheus, an empty label is the same as none.
      metric.label.push_back(
          {LabelName(key), value.empty() ? "\uFFFD" : detail::DistinctText(value)});
    }
    ::prometheus::ClientMetric::Histogram& histogram = metric.histogram;
    auto next = data.buckets.begin();
    for (const double bound : bounds) {
      const double limit = detail::RoundToBucket(bound * scale);
      for (; next != data.buckets.end() && detail::RoundToBucket(next->value) <= limit; ++next) {
        histogram.sample_count += next->count;
      }
      histogram.bucket.push_back({histogram.sample_count, bound});
    }
    histogram.sample_sum = data.sum / scale;
  }

  std::vector<double> seconds_;
  std::vector<double> bytes_;
  std::vector<double> values_;
};

}  // namespace stint
