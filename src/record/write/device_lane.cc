#include "record/write/device_lane.h"

namespace stint {

DeviceLane::DeviceLane(Workspace& workspace, size_t graph_bytes)
    : totals_(workspace.front.totals),
      head_(workspace.slots()->head),
      writer_(head_, workspace),
      graph_nodes_(graph_bytes) {}

void DeviceLane::NoteHostPosition() {
  const uint64_t position = ChunkPool::NextPosition();
  if (position != noted_position_ && writer_.Write(chunk::HostPosition{position})) {
    noted_position_ = position;
  }
}

void DeviceLane::FindOrigin(chunk::Op& op) {
  if (const GraphNode* const known = graph_nodes_.Find(op.op.graph_node)) {
    op.op.graph_node = known->original;
    op.origin = known->scope;
  }
}

void DeviceLane::AddGraphNode(const chunk::GraphNode& node, NameRef scope) {
  const std::lock_guard lock(mutex_);
  const GraphNode* const known = graph_nodes_.Find(node.node);
  if (scope == 0 || (known != nullptr && known->original != node.node)) return;
  Remember(node.node, {node.node, scope});
  NoteHostPosition();
  Write(node);
}

void DeviceLane::AddGraphNodeCopy(uint64_t copy, uint64_t original) {
  const std::lock_guard lock(mutex_);
  const GraphNode* const known = graph_nodes_.Find(original);
  Remember(copy, known != nullptr ? GraphNode(*known) : GraphNode{original, 0});
}

void DeviceLane::AddPoint(const chunk::Point& point) {
  const std::lock_guard lock(mutex_);
  if (point.name == 0 || !writer_.Write(point)) Count(&Tally::dropped_details, 1);
}

void DeviceLane::Remember(uint64_t node, const GraphNode& known) {
  try {
    if (graph_nodes_.full()) graph_nodes_.TakeOldest();
    graph_nodes_.Add(node, known);
  } catch (const std::bad_alloc&) {
    // Its replays are credited to their launches alone.
  }
}

}  // namespace stint
