#include "trace/model/readings.h"

#include "base/arithmetic.h"
#include "base/distribution.h"
#include "base/text/text.h"

namespace stint {
namespace {

constexpr size_t kMaxNames = size_t{1} << 17;  // More than one process can have.

template <typename Map>
typename Map::iterator EntryFor(Map& map, std::string_view name) {
  if (const auto known = map.find(name); known != map.end()) return known;
  return map.try_emplace(std::string(map.size() < kMaxNames ? name : kOtherName)).first;
}

}  // namespace

void Readings::AddCounter(std::string_view name, int64_t value) {
  int64_t& sum = EntryFor(counters, name)->second;
  sum = SaturatingAdd(sum, value);
}

void Readings::AddMetric(const MetricData& data) {
  auto& [name, own] = *EntryFor(metrics, data.name);
  own.name = name;
  if (own.count == 0) own.unit = data.unit;
  Merge(own, data);
}

void Readings::Add(const Readings& other) {
  for (const auto& [name, value] : other.counters) AddCounter(name, value);
  for (const auto& [name, data] : other.metrics) AddMetric(data);
}

}  // namespace stint
