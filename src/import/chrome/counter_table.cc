#include "import/chrome/counter_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/distribution.h"

namespace stint {
namespace {

void AddSampleTo(MetricData& data, double value) {
  data.min = data.count == 0 ? value : std::min(data.min, value);
  data.max = data.count == 0 ? value : std::max(data.max, value);
  data.sum += value;
  data.buckets.push_back({detail::RoundToBucket(value), 1});
  constexpr uint64_t kBatch = 1U << 16;
  if (++data.count % kBatch == 0) Normalise(data.buckets);
}

}  // namespace

bool CounterTable::Add(const RawEvent& event, int64_t time_ns) {
  const bool is_own_metric = event.own["metric"].is_present();
  const ThreadTable::Label pid = threads_.LabelOf(event.main.pid);
  bool is_whole = !event.args.empty();
  for (const auto& [key, value] : event.args) {
    const std::optional<int64_t> whole = is_own_metric ? std::nullopt : value.Integer();
    const double real = whole ? 0 : value.Double().value_or(NAN);
    if (!std::isfinite(real)) {
      is_whole = false;
      continue;
    }

    std::string name(event.main.name.text);
    if (event.main.id.is_present()) name += fmt::format("[{}]", event.main.id.text);
    if (key != "value" && !is_own_metric) name.append(" ").append(key);
    const auto [index, is_new] =
        indexes_.try_emplace({std::move(name), pid, is_own_metric}, series_.size());
    if (is_new) series_.push_back({false, is_own_metric});
    series_[index->second].has_fractions |= !whole;
    trace_.points.push_back(
        {time_ns, whole ? static_cast<uint64_t>(*whole) : BitsOf(real), index->second, !whole});
  }
  return is_whole;
}

void CounterTable::NameSeries() {
  std::map<std::pair<std::string_view, bool>, size_t> uses;
  for (const auto& [key, index] : indexes_) ++uses[{std::get<0>(key), std::get<2>(key)}];
  for (const auto& [key, index] : indexes_) {
    const auto& [name, pid, is_own_metric] = key;
    const bool is_shared = uses[{name, is_own_metric}] > 1;
    series_[index].site =
        trace_.SiteOf(is_shared ? fmt::format("{} (pid {})", name, threads_.TextOf(pid)) : name)
            .index;
  }
}

void CounterTable::Finish() {
  NameSeries();
  for (ImportedPoint& point : trace_.points) {
    Series& series = series_[point.name];
    point.name = series.site;
    series.last = static_cast<int64_t>(point.bits);
    if (!series.has_fractions) continue;
    if (!std::exchange(point.is_metric, true))
      point.bits = BitsOf(static_cast<double>(series.last));
    if (!series.has_own_totals) AddSampleTo(series.data, FromBits(point.bits));
  }
  for (Series& series : series_) {
    series.data.name = trace_.sites[series.site].name;
    Normalise(series.data.buckets);
    if (!series.has_fractions) trace_.readings->AddCounter(series.data.name, series.last);
    if (series.data.count != 0) trace_.readings->AddMetric(series.data);
  }
}

}  // namespace stint
