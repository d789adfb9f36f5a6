// The library's half of writing to counters and metrics.

#include <algorithm>
#include <new>

#include "metrics/registry.h"
#include "metrics/sample_cell.h"
#include "options/percentile_list.h"

namespace stint::detail {
namespace {

// Calls set(entry) only for the first metric to have the name.
template <typename Setter>
EntryId Register(std::string_view name, size_t max_samples, Setter set) {
  Registry* const registry = Registry::Get();
  if (registry == nullptr) return 0;
  const EntryId id = registry->metrics.Add(name);
  MetricEntry& entry = registry->entries[id];
  MetricEntry::State state = entry.state.load(std::memory_order_relaxed);
  if (state == MetricEntry::kNew &&
      entry.state.compare_exchange_strong(state, MetricEntry::kBeingSet)) {
    entry.max_samples = std::min<size_t>(max_samples, kMaxMetricSamples);
    set(entry);
    // Another thread's first sample may have come meanwhile.
    if (entry.max_samples != 0) entry.window.store(entry.max_samples);
    entry.state.store(MetricEntry::kSet);
  }
  return id;
}

// A leak checker does not search mapped memory such as the entries, so a list keeps each formatter
// reachable.
void KeepFormatter(MetricEntry& entry, MetricReprFn&& repr) {
  struct Formatter {
    MetricReprFn function;
    Formatter* next;
  };
  static std::atomic<Formatter*> newest{nullptr};
  auto* const kept = repr ? new (std::nothrow) Formatter{std::move(repr), nullptr} : nullptr;
  if (kept == nullptr) return;
  kept->next = newest.exchange(kept);
  entry.repr = &kept->function;
}

size_t WindowOf(MetricEntry& entry) {
  size_t window = entry.window.load();
  if (window != 0) return window;
  const size_t flag = default_max_samples.load(std::memory_order_relaxed);
  const size_t wanted = flag != 0 ? flag : kDefaultMetricSamples;
  return entry.window.compare_exchange_strong(window, wanted) ? wanted : window;
}

// The calling thread's, in the current epoch and with room for a sample.
SampleCell* PreparedCell(EntryId id) {
  Registry* const registry = Registry::Get();
  Shard* const shard = Shard::Own();
  if (registry == nullptr || shard == nullptr) return nullptr;
  if (shard->metrics[id].load() == nullptr) shard->metrics[id].store(shard->Make<SampleCell>());
  auto* const cell = static_cast<SampleCell*>(shard->metrics[id].load());
  for (uint64_t prepared = 0; cell != nullptr;) {
    const uint64_t epoch = registry->epoch.load();
    if (epoch == prepared) return cell;
    if (!cell->Prepare(epoch, WindowOf(registry->entries[id]), *shard)) break;
    prepared = epoch;
  }
  return nullptr;
}

}  // namespace

EntryId RegisterCounter(std::string_view name, std::string_view suffix) noexcept {
  Registry* const registry = Registry::Get();
  return registry == nullptr ? 0 : registry->counters.Add(name, suffix);
}

// Stint's own formatters are known by address, so that nothing points into a plug-in that may go.
EntryId RegisterMetric(std::string_view name, ReprPointer repr, size_t max_samples) noexcept {
  return Register(name, max_samples, [repr](MetricEntry& entry) {
    if (repr == &MetricFnTime) {
      entry.unit = MetricUnit::kTime;
    } else if (repr == &MetricFnBytes) {
      entry.unit = MetricUnit::kBytes;
    } else if (repr != &MetricFnValue) {
      KeepFormatter(entry, repr);
    }
  });
}

EntryId RegisterMetric(std::string_view name, MetricReprFn&& repr, size_t max_samples) noexcept {
  if (const auto* const pointer = repr.target<ReprPointer>()) {
    return RegisterMetric(name, *pointer, max_samples);
  }
  return Register(name, max_samples,
                  [&repr](MetricEntry& entry) { KeepFormatter(entry, std::move(repr)); });
}

void AddValueInLibrary(EntryId id, int64_t value) noexcept {
  if (Shard* const shard = Shard::Own()) return AddToSlot(shard->counters[id], value);
  lost_writes.fetch_add(1, std::memory_order_relaxed);
}

void AddSampleInLibrary(EntryId id, uint64_t stamp, uint64_t bits) noexcept {
  SampleCell* const cell = PreparedCell(id);
  if (cell == nullptr) {
    lost_writes.fetch_add(1, std::memory_order_relaxed);
  } else if (IsNan(bits)) {
    cell->CountNan();
  } else {
    PutSample(*cell, cell->count.load(std::memory_order_relaxed), stamp, bits);
  }
}

}  // namespace stint::detail
