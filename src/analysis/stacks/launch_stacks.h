// Device work, as leaves under the call stacks that launched it.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "analysis/attribution/attributing_sink.h"
#include "analysis/stacks/stack_tree.h"
#include "analysis/summary/summary.h"
#include "trace/model/per_site.h"

namespace stint {

// For a recording with events. A Summary would keep only the name of an operation's launcher.
class LaunchStacks final : public AttributingSink {
 public:
  // The tree gets a third of `max_bytes` more.
  LaunchStacks(StackTree& tree, size_t max_bytes);

  // Operations whose name or stack there was no room for.
  uint64_t folded_ops() const { return folded_ops_; }

  // Of a ring+summary recording, the stacks are those of the statistics.
  bool Reads(Half half) const override { return half == Half::kWhole; }
  void OnRecord(const Record& record) override;

 private:
  // A scope's id is its node in the tree.
  uint64_t BeginScope(const Track& track, const Site& site, int64_t begin_ns,
                      uint64_t parent_id) override;
  uint32_t HoldOp(const OpRecord& op) override { return NameFor(*op.site); }
  ScopeTag AddCall(uint64_t thread, const ScopeTag* parent, const CallRecord& call, int64_t self_ns,
                   int64_t fresh_ns) override;
  void AddOp(const OpTicket& op, const Launchers& launchers) override;

  // Short of room, these give "(other)", and a stack under it.
  uint32_t NameFor(const Site& site);
  uint32_t NodeFor(uint32_t parent, uint32_t name);

  StackTree& tree_;
  size_t max_bytes_;
  uint32_t other_;
  uint64_t folded_ops_ = 0;
  PerSite<uint32_t> names_;
  std::unordered_map<uint32_t, uint32_t> adopters_;  // The latest node of each special name.
};

// For a recording of statistics alone. `launching` has the nodes with GPU time in or under them.
// Where a launcher's name is on several of those, the stack says so from where they part.
void AddSummarizedLaunches(const Summary& summary, const std::vector<uint32_t>& launching,
                           StackTree& tree);

}  // namespace stint
