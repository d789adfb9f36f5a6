#include "analysis/stacks/launch_stacks.h"

#include "analysis/summary/numbered_steps.h"
#include "base/arithmetic.h"
#include "base/text/text.h"

namespace stint {
namespace {

constexpr std::string_view kUnattributedFrame = "(unattributed)";
constexpr std::string_view kSeveralCallersFrame = "(several callers)";

uint32_t CommonCaller(const StackTree& tree, uint32_t a, uint32_t b) {
  while (a != b) {
    uint32_t& deeper = tree.nodes()[a].depth > tree.nodes()[b].depth ? a : b;
    deeper = tree.nodes()[deeper].parent;
  }
  return a;
}

void AddDeviceTime(StackTree::Node& node, uint64_t calls, int64_t gpu_ns) {
  node.calls += calls;
  node.gpu_ns = SaturatingAdd(node.gpu_ns, gpu_ns);
}

}  // namespace

void LaunchStacks::OnStart(const RecordingInfo& info) {
  other_ = tree_.ChildOf(StackTree::kRoot, kOtherName);
  follows_scopes_ = info.traces_devices;
  // The same share as in a summary, so that both place the same launches.
  attributor_.emplace(static_cast<AttributionLedger&>(*this), max_bytes_ - max_bytes_ / 8);
  attributor_->OnStart(info);
}

void LaunchStacks::OnThread(const Track& track) {
  if (!follows_scopes_) return;
  if (track.index >= open_.size()) open_.resize(track.index + 1);
  attributor_->OnThread(track, 0);
}

void LaunchStacks::OnThreadEnd(const Track& track) {
  if (follows_scopes_) attributor_->OnThreadEnd(track);
}

void LaunchStacks::OnEdges(const Track& track, Edges edges) {
  if (!follows_scopes_) return;
  std::vector<uint32_t>& open = open_[track.index];
  const uint32_t root =
      track.adopter == nullptr ? StackTree::kRoot : adopters_[NameFor(*track.adopter)];
  edge_nodes_.clear();
  for (const Edge& edge : edges) {
    if (edge.begins()) {
      const uint32_t name = NameFor(*edge.site);
      open.push_back(NodeFor(open.empty() ? root : open.back(), name));
      if (edge.site->role == EventRole::kSpecial) adopters_[name] = open.back();
    }
    edge_nodes_.push_back(open.back());
    if (edge.ends()) open.pop_back();
  }
  attributor_->OnEdges(track, edges, edge_nodes_.data());
}

void LaunchStacks::OnEnd(const Track& track, size_t position, int64_t end_ns, Outcome outcome) {
  if (!follows_scopes_) return;
  EraseOpen(track, position);
  attributor_->OnEnd(track, position, end_ns, outcome == Outcome::kFinished, 0);
}

void LaunchStacks::OnDetach(const Track& track, size_t position) {
  if (!follows_scopes_) return;
  EraseOpen(track, position);
  attributor_->OnDetach(track, position);
}

void LaunchStacks::OnDetachedEnd(const Scope& scope, const ThreadInfo& /*origin*/,
                                 int64_t /*end_ns*/, Outcome outcome) {
  if (follows_scopes_) attributor_->OnDetachedEnd(scope, outcome == Outcome::kFinished, 0);
}

void LaunchStacks::EraseOpen(const Track& track, size_t position) {
  open_[track.index].erase(open_[track.index].begin() + static_cast<ptrdiff_t>(position));
}

void LaunchStacks::OnDeviceOp(const OpRecord& op) {
  if (!IsWork(op.kind)) return;
  attributor_->OnOp(op, {NameFor(*op.site), 0, op.kind, Elapsed(op.begin_ns, op.end_ns), op.bytes});
}

ScopeTag LaunchStacks::AddCall(uint64_t /*thread*/, const ScopeTag* parent, const CallRecord& call,
                               int64_t /*self_ns*/, int64_t /*fresh_ns*/) {
  return {NodeFor(parent == nullptr ? StackTree::kRoot : parent->id, NameFor(*call.site)), 0};
}

void LaunchStacks::AddOp(const OpTicket& op, const Launchers& launchers) {
  const ScopeTag* const launcher =
      launchers.captured_under != nullptr ? launchers.captured_under : launchers.call;
  const uint32_t node = NodeFor(
      launcher != nullptr ? launcher->id : tree_.ChildOf(StackTree::kRoot, kUnattributedFrame),
      op.id);
  if (tree_[node].parent == other_ || op.id == tree_[other_].name) ++folded_ops_;
  AddDeviceTime(tree_[node], 1, op.duration_ns);
}

uint32_t LaunchStacks::NameFor(const Site& site) {
  if (site.index < names_.size() && names_[site.index] != 0) return names_[site.index];
  uint32_t name = tree_.NameOf(NameInPaths(site), tree_.bytes() < max_bytes_ / 3);
  if (name == 0) name = tree_[other_].name;
  if (site.index == Site::kTransient) return name;
  if (site.index >= names_.size()) names_.resize(site.index + 1);
  return names_[site.index] = name;
}

uint32_t LaunchStacks::NodeFor(uint32_t parent, uint32_t name) {
  constexpr size_t kMaxDepth = Summary::kMaxPathDepth + 2;  // With a call and its operation.
  if (tree_[parent].parent != other_) {
    const bool may_add = tree_.bytes() < max_bytes_ / 4 && tree_[parent].depth < kMaxDepth;
    if (const uint32_t node = tree_.ChildOf(parent, name, may_add)) return node;
  }
  return tree_.ChildOf(other_, name);
}

void AddSummarizedLaunches(const Summary& summary, const std::vector<uint32_t>& launching,
                           StackTree& tree) {
  struct Places {
    uint32_t first;
    uint32_t common_caller;
    bool are_several;
  };
  std::unordered_map<uint32_t, Places> by_name;
  for (const uint32_t node : launching) {
    Places& places =
        by_name.try_emplace(tree[node].name, Places{node, tree[node].parent, false}).first->second;
    places.are_several |= node != places.first;
    places.common_caller = CommonCaller(tree, places.common_caller, tree[node].parent);
  }
  const auto launcher_of = [&](const Summary::OpKey& key) {
    if (key.attribution == Attribution::kOutsideScopes) return StackTree::kRoot;
    if (key.scope == 0) return tree.ChildOf(StackTree::kRoot, kUnattributedFrame);
    const uint32_t name = tree.NameOf(NameInPaths(summary.sites()[key.scope]));
    const auto places = by_name.find(name);
    if (places == by_name.end()) return tree.ChildOf(StackTree::kRoot, name);
    if (!places->second.are_several) return places->second.first;
    return tree.ChildOf(tree.ChildOf(places->second.common_caller, kSeveralCallersFrame), name);
  };
  for (const auto& [key, totals] : summary.ops()) {
    if (!IsWork(key.kind)) continue;
    const uint32_t node = tree.ChildOf(launcher_of(key), summary.sites()[key.site].name);
    AddDeviceTime(tree[node], totals.durations.count(), totals.sum_ns);
  }
}

}  // namespace stint
