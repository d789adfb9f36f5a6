#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "analysis/summary/summary.h"

namespace stint {

// How long calls held a thread, which is what a share is made of: their self time, and that of all
// the calls under them. It is their total, less what came after a Detach() or before a ring's
// start.
class HeldTime {
 public:
  using ByType = std::array<int64_t, kTypeCount>;

  HeldTime() = default;
  // It borrows the summary.
  HeldTime(const Summary& summary, const std::vector<const Summary::Cell*>& cells);

  const std::map<uint32_t, int64_t>& by_path() const { return by_path_; }
  // For each type, the time inside a step of the same thread. That of ProfileStep is the whole.
  const ByType& in_steps() const { return in_steps_; }

  // For a row with this total. `paths_ns` is the sum of by_path() over the row's paths.
  int64_t Of(int64_t paths_ns, int64_t total_ns) const;
  int64_t OfName(uint32_t site, int64_t total_ns) const;
  int64_t OfType(TracerEventType type, int64_t total_ns) const {
    return Of(by_type_[static_cast<size_t>(type)], total_ns);
  }

 private:
  void CountOutermost(uint32_t path, int64_t ns);

  const Summary* summary_ = nullptr;
  std::map<uint32_t, int64_t> by_path_;
  std::map<uint32_t, int64_t> by_name_;
  ByType by_type_{};
  ByType in_steps_{};
  int64_t folded_ns_ = 0;  // Of calls whose paths were not kept, so that any row may hold them.
};

}  // namespace stint
