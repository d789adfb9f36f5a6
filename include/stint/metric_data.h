// What a metric held at one moment, and the ways to print its values.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "stint/detail/compiler.h"

namespace stint {

// Prints one of a metric's values. Any thread may call the three below.
using MetricReprFn = std::function<std::string(double)>;
#ifndef STINT_DISABLE
STINT_EXPORT std::string MetricFnValue(double value);  // "1536.00"
STINT_EXPORT std::string MetricFnBytes(double bytes);  // "1.50KB"
STINT_EXPORT std::string MetricFnTime(double ns);      // "001ms250.000us"
#endif
// Which of those three a metric has. Any other formatter counts as kValue. Stored in files.
enum class MetricUnit : uint8_t { kValue = 0, kBytes, kTime };

struct Sample {
  int64_t timestamp_ns = 0;  // On the clock of NowNs(), unless AddSample() was given one.
  double value = 0;
};

// A copy, which later samples and resets do not change.
struct STINT_EXPORT MetricData {
  // `count` samples, each within 1% of `value`.
  struct Bucket {
    double value;
    uint64_t count;
  };

  // Sorted element floor(p * n): of `samples`, exactly; and of all samples, within 1%. Where no
  // samples are kept, both are the second. They give NaN without any, or unless p is from 0 to 1.
  double Percentile(double p) const;
  double AllTimePercentile(double p) const;
  std::string Repr(double value) const;  // By the metric's formatter.

  std::string name;
  MetricUnit unit = MetricUnit::kValue;
  MetricReprFn repr_fn;    // Set only for a formatter of the user's own.
  uint64_t count = 0;      // Since the last reset.
  uint64_t nan_count = 0;  // A NaN is in no other figure.
  double sum = 0;
  double min = 0;
  double max = 0;
  std::vector<Sample> samples;  // The latest, oldest first. Recordings and scopes keep none.
  std::vector<Bucket> buckets;  // Ascending.
  std::map<std::string, std::string> by = {};  // Of a scope, as in ScopeStats.
};

}  // namespace stint

#ifdef STINT_DISABLE
namespace stint {
inline namespace STINT_INLINE_NAMESPACE {

// So that naming one of these for a Metric needs no library.
inline std::string MetricFnValue(double /*value*/) { return {}; }
inline std::string MetricFnBytes(double /*bytes*/) { return {}; }
inline std::string MetricFnTime(double /*ns*/) { return {}; }

}  // namespace STINT_INLINE_NAMESPACE
}  // namespace stint
#endif
