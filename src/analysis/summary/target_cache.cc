#include "analysis/summary/target_cache.h"

namespace stint {

TargetCache::TargetCache(size_t max_bytes)
    : max_bytes_(max_bytes), entries_((size_t{1} << slot_bits_) + 1) {}

void TargetCache::Add(uint64_t parent_context, const Site* site, const Target& target) {
  // It grows, and starts afresh, once misses have cost more than refilling it will.
  if (evictions_ > 16 * entries_.size() && 2 * entries_.size() * sizeof(Entry) <= max_bytes_) {
    entries_.assign((size_t{1} << ++slot_bits_) + 1, {});
    evictions_ = 0;
  }
  Entry* const entry = &entries_[view().SlotOf(parent_context, site)];
  if (entry->site != nullptr) {
    if (entry[1].site != nullptr) ++evictions_;
    entry[1] = *entry;
  }
  *entry = {parent_context, site, target};
}

}  // namespace stint
