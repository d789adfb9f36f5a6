#pragma once

#include <cstdint>
#include <unordered_map>

#include "analysis/summary/summary.h"

namespace stint {

// How a summary's paths hang together in the tree of all threads, where a special scope adopts the
// outermost scopes of the other threads.
class MergedPaths {
 public:
  // Unless it merges, no scope adopts any.
  MergedPaths(const Summary& summary, bool merges);

  // The path of a call, or the root.
  uint32_t ParentOf(uint32_t path) const;

 private:
  const Summary& summary_;
  std::unordered_map<uint32_t, uint32_t> adopters_;  // Their paths, by site.
};

}  // namespace stint
