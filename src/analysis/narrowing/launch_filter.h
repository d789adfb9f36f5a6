#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "analysis/narrowing/event_selection.h"
#include "base/recent_by_id.h"

namespace stint {

// Passes on the runtime calls that a selection has, and the device work that those launched,
// whenever it ran. Work that comes before its launch waits for it, in bounded memory.
class LaunchFilter {
 public:
  LaunchFilter(const EventSelection& selection, Sink& next, size_t max_bytes)
      : selection_(selection), next_(next), launches_(max_bytes / 2), waiting_(max_bytes / 2) {}

  void OnCall(const CallRecord& call);
  void OnOp(const OpRecord& op);
  void Finish();

  // Operations with no known launch that began in the window. Only their times can place them.
  uint64_t unlaunched_ops() const { return unlaunched_ops_; }

 private:
  using OwnSites = std::array<std::pair<std::string, Site>, 3>;

  struct Waiting {
    OpRecord op;
    std::shared_ptr<OwnSites> own_sites;  // For those that were transient.
    bool is_settled = false;
  };

  static Waiting Hold(const OpRecord& op);
  void SettleOldest();
  void SettleByTime(const OpRecord& op);

  const EventSelection& selection_;
  Sink& next_;
  RecentById<bool> launches_;  // Whether each was passed on.
  RecentById<Waiting> waiting_;
  uint64_t unlaunched_ops_ = 0;
};

}  // namespace stint
