#include "analysis/stacks/launch_stacks.h"

#include "analysis/summary/numbered_steps.h"
#include "analysis/summary/summary.h"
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

// The attributor has the same share as in a summary, so that both place the same launches.
LaunchStacks::LaunchStacks(StackTree& tree, size_t max_bytes)
    : AttributingSink(WorkingBytesFor(max_bytes) / 8 * 7),
      tree_(tree),
      max_bytes_(max_bytes),
      other_(tree.ChildOf(StackTree::kRoot, kOtherName)) {}

void LaunchStacks::OnRecord(const Record& record) {
  const auto* const op = record.As<OpRecord>();
  if (op == nullptr || IsWork(op->kind)) AttributingSink::OnRecord(record);
}

uint64_t LaunchStacks::BeginScope(const Track& track, const Site& site, int64_t /*begin_ns*/,
                                  uint64_t parent_id) {
  if (!traces_devices()) return other_;  // No launch will ask for its stack.
  if (parent_id == 0 && track.adopter != nullptr) parent_id = adopters_[NameFor(*track.adopter)];
  const uint32_t name = NameFor(site);
  const uint32_t node = NodeFor(static_cast<uint32_t>(parent_id), name);
  if (site.role == EventRole::kSpecial) adopters_[name] = node;
  return node;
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
  return names_.Get(site, [&] {
    const uint32_t name = tree_.NameOf(NameInPaths(site), tree_.bytes() < max_bytes_ / 3);
    return name != 0 ? name : tree_[other_].name;
  });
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
