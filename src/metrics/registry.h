// The names of counters and metrics, and what their shards share. It takes no lock.
#pragma once

#include <stint/detail/metrics_path.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/name_table.h"

namespace stint {

using detail::EntryId;

// The name of id 0, which takes writes through a handle whose constructor has yet to run.
inline constexpr std::string_view kUnconstructedName = "(not yet constructed)";

// Gives each name a small id. The names that find no room share "(other)".
class EntryNames {
 public:
  EntryNames();

  EntryId Add(std::string_view name, std::string_view suffix = {}) noexcept;
  std::optional<EntryId> Find(std::string_view name) const;
  std::string_view NameOf(EntryId id) const;
  EntryId end() const { return end_.load(); }  // Ids may have gaps.
  bool Has(EntryId id) const { return id == 0 || refs_[id].load() != 0; }
  // All ids, in the order of their names.
  std::vector<EntryId> Sorted() const;

 private:
  NameTable table_;
  Mapping memory_;
  std::atomic<NameRef>* refs_;  // By id.
  std::atomic<EntryId> end_{1};
};

// All zeros is a new one.
struct MetricEntry {
  enum State : uint8_t { kNew, kBeingSet, kSet };

  std::atomic<State> state;  // Its release publishes the next three.
  MetricUnit unit;
  size_t max_samples;          // Or 0.
  const MetricReprFn* repr;    // Null for Stint's own.
  std::atomic<size_t> window;  // Settled by the first sample after a reset; until then 0.
};

struct Registry {
  // It is never destroyed, and is made without the host's allocator. Null if there is no memory.
  static Registry* Get() noexcept;

  EntryNames counters;
  EntryNames metrics;
  Mapping baseline_memory{detail::kEntryIdCount * sizeof(std::atomic<uint64_t>)};
  Mapping entry_memory{detail::kEntryIdCount * sizeof(MetricEntry)};
  // By id: a counter's sum at its last reset.
  std::atomic<uint64_t>* baselines =
      reinterpret_cast<std::atomic<uint64_t>*>(baseline_memory.data());
  MetricEntry* entries = reinterpret_cast<MetricEntry*>(entry_memory.data());

  std::atomic<uint64_t> counter_resets{0};
  std::atomic<uint64_t> epoch{1};  // Of all metrics.
};

// Samples and additions that found no memory. They show as a counter.
inline constexpr std::string_view kLostWritesName = "(lost writes)";
inline std::atomic<int64_t> lost_writes{0};
inline std::atomic<size_t> default_max_samples{0};  // 0 until the flag is set.

}  // namespace stint
