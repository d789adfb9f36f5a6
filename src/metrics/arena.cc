// The parts of MetricsArena that need no recording.

#include <fmt/core.h>
#include <stint/detail/metric_readers.h>
#include <stint/metrics.h>

#include "base/text/text.h"
#include "metrics/reads.h"
#include "metrics/settings.h"

namespace stint {

MetricsArena* MetricsArena::Get() noexcept {
  static MetricsArena arena;
  return &arena;
}

std::vector<std::string> MetricsArena::GetCounterNames() const {
  std::vector<std::string> names;
  for (const auto& [name, value] : ReadCounters()) names.emplace_back(name);
  return names;
}

std::vector<std::string> MetricsArena::GetMetricNames() const {
  std::vector<std::string> names;
  for (const EntryId id : MetricIds()) {
    MetricData data = ReadMetric(id, SampleCell::Depth::kTotals);
    if (IsListed(data)) names.push_back(std::move(data.name));
  }
  return names;
}

std::optional<int64_t> MetricsArena::GetCounter(detail::Text name) const {
  if (const int64_t lost = lost_writes.load(); lost != 0 && name.view == kLostWritesName)
    return lost;
  const Registry* const registry = Registry::Get();
  const std::optional<EntryId> id =
      registry == nullptr ? std::nullopt : registry->counters.Find(name.view);
  return id ? ReadCounter(*id) : std::nullopt;
}

std::optional<MetricData> MetricsArena::GetMetric(detail::Text name) const {
  const Registry* const registry = Registry::Get();
  const std::optional<EntryId> id =
      registry == nullptr ? std::nullopt : registry->metrics.Find(name.view);
  if (!id) return std::nullopt;
  MetricData data = detail::ReadMetric(*id);
  return IsListed(data) ? std::optional(std::move(data)) : std::nullopt;
}

void MetricsArena::ForEachCounter(
    const std::function<void(const std::string&, int64_t)>& visit) const {
  for (const auto& [name, value] : ReadCounters()) visit(std::string(name), value);
}

void MetricsArena::ForEachMetric(const std::function<void(const MetricData&)>& visit) const {
  for (const EntryId id : MetricIds()) {
    if (const MetricData data = detail::ReadMetric(id); IsListed(data)) visit(data);
  }
}

void MetricsArena::ResetCounters() { stint::ResetCounters(); }
void MetricsArena::ResetMetrics() { stint::ResetMetrics(); }

void MetricsArena::SetAlwaysReportedPrefixes(std::vector<std::string> prefixes) {
  ChangeReportSettings(
      [&](ReportSettings& report) { report.always_reported_prefixes.swap(prefixes); });
}

// The old section is destroyed outside the lock, since that runs the user's code.
void MetricsArena::SetReportSection(const std::string& key, std::function<std::string()> section) {
  auto shared = section ? std::make_shared<decltype(section)>(std::move(section)) : nullptr;
  ChangeReportSettings([&](ReportSettings& report) {
    report.sections[key].swap(shared);
    if (!report.sections[key]) report.sections.erase(key);
  });
}

// Malformed UTF-8, control characters and U+FFFD itself are escaped byte by byte, as U+FFFD and two
// hexadecimal digits.
std::string detail::DistinctText(std::string_view name) {
  std::string text;
  while (!name.empty()) {
    std::string_view bytes = name;
    const char32_t code = TakeCodePoint(name);
    bytes.remove_suffix(name.size());
    if (code != 0xFFFD && !IsControl(code)) {
      text += bytes;
      continue;
    }
    for (const char byte : bytes) text += fmt::format("\uFFFD{:02X}", static_cast<uint8_t>(byte));
  }
  return text;
}

detail::ResetCounts detail::CountResets() noexcept {
  const Registry* const registry = Registry::Get();
  if (registry == nullptr) return {};
  return {registry->counter_resets.load(), registry->epoch.load()};
}

}  // namespace stint
