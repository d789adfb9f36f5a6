// Device work, as leaves under the call stacks that launched it.
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "analysis/attribution/attributor.h"
#include "analysis/stacks/stack_tree.h"
#include "analysis/summary/summary.h"

namespace stint {

// For a recording with events. A Summary would keep only the name of an operation's launcher.
class LaunchStacks final : public Sink, private AttributionLedger {
 public:
  // The tree gets a third of `max_bytes` more.
  LaunchStacks(StackTree& tree, size_t max_bytes) : tree_(tree), max_bytes_(max_bytes) {}

  // Operations whose name or stack there was no room for.
  uint64_t folded_ops() const { return folded_ops_; }

  void OnStart(const RecordingInfo& info) override;
  void OnThread(const Track& track) override;
  void OnThreadEnd(const Track& track) override;
  void OnEdges(const Track& track, Edges edges) override;
  void OnEnd(const Track& track, size_t position, int64_t end_ns, Outcome outcome) override;
  void OnDetach(const Track& track, size_t position) override;
  void OnDetachedEnd(const Scope& scope, const ThreadInfo& origin, int64_t end_ns,
                     Outcome outcome) override;
  void OnDeviceCall(const CallRecord& call) override { attributor_->OnCall(call); }
  void OnDeviceOp(const OpRecord& op) override;
  void OnGraphNode(const GraphNodeRecord& node) override { attributor_->OnGraphNode(node); }
  void OnFinish(const Tally& /*tally*/) override { attributor_->Finish(); }

 private:
  Identity Identify(const ScopeTag& scope) override { return {scope.id, 0, 0}; }
  uint64_t AddBareThread(uint32_t /*os_id*/) override { return 0; }
  ScopeTag AddCall(uint64_t thread, const ScopeTag* parent, const CallRecord& call, int64_t self_ns,
                   int64_t fresh_ns) override;
  void AddOp(const OpTicket& op, const Launchers& launchers) override;
  void AddShare(uint64_t /*thread*/, const ScopeTag& /*scope*/,
                const DeviceShare& /*share*/) override {}

  // Short of room, these give "(other)", and a stack under it.
  uint32_t NameFor(const Site& site);
  uint32_t NodeFor(uint32_t parent, uint32_t name);
  void EraseOpen(const Track& track, size_t position);

  StackTree& tree_;
  size_t max_bytes_;
  std::optional<Attributor> attributor_;
  bool follows_scopes_ = false;
  uint32_t other_ = 0;
  uint64_t folded_ops_ = 0;
  std::vector<uint32_t> names_;                      // By Site::index.
  std::vector<std::vector<uint32_t>> open_;          // By Track::index.
  std::unordered_map<uint32_t, uint32_t> adopters_;  // The latest node of each special name.
  std::vector<uint32_t> edge_nodes_;
};

// For a recording of statistics alone. `launching` has the nodes with GPU time in or under them.
// Where a launcher's name is on several of those, the stack says so from where they part.
void AddSummarizedLaunches(const Summary& summary, const std::vector<uint32_t>& launching,
                           StackTree& tree);

}  // namespace stint
