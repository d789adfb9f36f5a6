#include "metrics/reads.h"

#include <algorithm>
#include <queue>

#include "base/distribution.h"
#include "metrics/settings.h"

namespace stint {
namespace {

struct CounterSum {
  uint64_t sum = 0;
  bool is_touched = false;
};

CounterSum AddUp(EntryId id) {
  CounterSum total;
  Shard::ForEach([&](const Shard& shard) {
    total.is_touched |= shard.counters[id].is_touched.load(std::memory_order_acquire);
    total.sum += shard.counters[id].sum.load(std::memory_order_relaxed);
  });
  return total;
}

// Each thread's samples stay in their order, and are woven together by their times.
std::vector<Sample> Latest(std::vector<std::vector<Sample>> threads, size_t window) {
  std::priority_queue<std::pair<int64_t, size_t>> newest;
  const auto offer = [&](size_t thread) {
    if (!threads[thread].empty()) newest.emplace(threads[thread].back().timestamp_ns, thread);
  };
  for (size_t thread = 0; thread < threads.size(); ++thread) offer(thread);
  std::vector<Sample> samples;
  while (!newest.empty() && samples.size() < window) {
    const size_t thread = newest.top().second;
    newest.pop();
    samples.push_back(threads[thread].back());
    threads[thread].pop_back();
    offer(thread);
  }
  std::reverse(samples.begin(), samples.end());
  return samples;
}

}  // namespace

std::optional<int64_t> ReadCounter(EntryId id) {
  const Registry* const registry = Registry::Get();
  if (registry == nullptr) return std::nullopt;
  // The baseline comes first, or a reset in between could make the value negative.
  const uint64_t baseline = registry->baselines[id].load();
  const CounterSum total = AddUp(id);
  if (!total.is_touched) return std::nullopt;
  return static_cast<int64_t>(total.sum - baseline);
}

int64_t detail::CounterValue(EntryId id) noexcept { return ReadCounter(id).value_or(0); }

std::vector<std::pair<std::string_view, int64_t>> ReadCounters() {
  std::vector<std::pair<std::string_view, int64_t>> counters;
  if (const int64_t lost = lost_writes.load()) counters.emplace_back(kLostWritesName, lost);
  const Registry* const registry = Registry::Get();
  for (EntryId id = 0; registry != nullptr && id < registry->counters.end(); ++id) {
    const std::optional<int64_t> value =
        registry->counters.Has(id) ? ReadCounter(id) : std::nullopt;
    if (value) counters.emplace_back(registry->counters.NameOf(id), *value);
  }
  std::sort(counters.begin(), counters.end());
  return counters;
}

std::vector<EntryId> MetricIds() {
  const Registry* const registry = Registry::Get();
  return registry == nullptr ? std::vector<EntryId>() : registry->metrics.Sorted();
}

MetricData ReadMetric(EntryId id, SampleCell::Depth depth) {
  MetricData data;
  const Registry* const registry = Registry::Get();
  if (registry == nullptr) return data;
  const MetricEntry& entry = registry->entries[id];
  data.name = registry->metrics.NameOf(id);
  if (entry.state.load() == MetricEntry::kSet) {
    data.unit = entry.unit;
    if (entry.repr != nullptr) data.repr_fn = std::cref(*entry.repr);
  }

  const uint64_t epoch = registry->epoch.load();
  size_t window = 0;
  MetricData part;
  std::vector<SampleCell::RawSample> raw;
  std::vector<std::vector<Sample>> threads;
  Shard::ForEach([&](const Shard& shard) {
    auto* const cell = static_cast<SampleCell*>(shard.metrics[id].load());
    if (cell == nullptr) return;
    window = std::max(window, cell->Read(epoch, depth, part, raw));
    Merge(data, part);
    if (!raw.empty()) threads.push_back(WithTimestamps(raw));
  });
  data.samples = Latest(std::move(threads), window);
  return data;
}

MetricData detail::ReadMetric(EntryId id) {
  return stint::ReadMetric(id, SampleCell::Depth::kWindow);
}

bool HasWrites() {
  bool has_shard = false;
  Shard::ForEach([&has_shard](const Shard& /*shard*/) { has_shard = true; });
  return has_shard;
}

// Clears the flags before it takes the sum, so a write that the sum misses sets its flag again.
void ResetCounters() {
  Registry* const registry = Registry::Get();
  if (registry == nullptr) return;
  const std::lock_guard lock(SettingsMutex());
  for (EntryId id = 0; id < registry->counters.end(); ++id) {
    Shard::ForEach([id](Shard& shard) {
      if (shard.counters[id].is_touched.load()) shard.counters[id].is_touched.exchange(false);
    });
    registry->baselines[id].store(AddUp(id).sum);
  }
  lost_writes.store(0);
  ++registry->counter_resets;
}

// Readers ignore a cell of an old epoch, and its writer empties it at the next sample.
void ResetMetrics() {
  Registry* const registry = Registry::Get();
  if (registry == nullptr) return;
  const std::lock_guard lock(SettingsMutex());
  const EntryId end = registry->metrics.end();
  for (EntryId id = 0; id < end; ++id) {
    MetricEntry& entry = registry->entries[id];
    if (entry.state.load() == MetricEntry::kSet) entry.window.store(entry.max_samples);
  }
  ++registry->epoch;
  Shard::ForEach([registry](Shard& shard) {
    for (EntryId id = 0, last = registry->metrics.end(); id < last; ++id) {
      if (detail::SampleHead* const cell = shard.metrics[id].load()) cell->limit.store(0);
    }
  });
}

void ForgetMetricsAfterFork() noexcept {
  Shard::ForgetAll();
  lost_writes.store(0);
  Registry* const registry = Registry::Get();
  if (registry != nullptr) registry->baseline_memory.Discard();
}

}  // namespace stint
