#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "trace/model/totals.h"

namespace stint {

// Where in a summary a call is counted.
struct Target {
  uint64_t context;  // See TargetCache::ContextOf().
  CallStats* stats;
  uint32_t cell;
  uint32_t path;
  uint32_t name;
  uint32_t type;
};

// Remembers the target of a site under a parent. It starts small, to stay in the processor's cache.
class TargetCache {
  struct Entry {
    uint64_t parent_context = 0;
    const Site* site = nullptr;
    Target target{};
  };

 public:
  // For a loop to keep in registers. Add() invalidates it.
  struct View {
    // Only the last two operations wait for the parent, which is the previous event's work.
    size_t SlotOf(uint64_t parent_context, const Site* site) const {
      return (reinterpret_cast<uintptr_t>(site) * 0xd6e8feb86659fd93 ^ parent_context) >> shift;
    }

    const Target* Find(uint64_t parent_context, const Site* site) const {
      const Entry* entry = entries + SlotOf(parent_context, site);
      if (STINT_UNLIKELY(entry->site != site || entry->parent_context != parent_context)) {
        ++entry;
        if (entry->site != site || entry->parent_context != parent_context) return nullptr;
      }
      return &entry->target;
    }

    const Entry* entries;
    int shift;
  };

  explicit TargetCache(size_t max_bytes);

  // A hash that is unique to a thread and a path.
  static uint64_t ContextOf(uint64_t thread_serial, uint32_t path) {
    return (thread_serial << 32 | path) * 0x9e3779b97f4a7c15;
  }

  View view() const { return {entries_.data(), 64 - slot_bits_}; }
  // The site must keep its address.
  void Add(uint64_t parent_context, const Site* site, const Target& target);

 private:
  size_t max_bytes_;
  int slot_bits_ = 6;
  size_t evictions_ = 0;
  std::vector<Entry>
      entries_;  // One more than there are slots, since each has the next as a spare.
};

}  // namespace stint
