#include "analysis/stacks/stack_tree.h"

namespace stint {
namespace {

constexpr size_t kStackEntryBytes = 100;  // A node or a name, with its place in the index.

}  // namespace

uint32_t StackTree::ChildOf(uint32_t parent, uint32_t name, bool may_add) {
  const uint64_t key = uint64_t{parent} << 32 | name;
  if (const auto known = node_index_.find(key); known != node_index_.end()) return known->second;
  if (!may_add) return 0;
  nodes_.push_back({parent, name, nodes_[parent].depth + 1});
  bytes_ += kStackEntryBytes;
  return node_index_[key] = static_cast<uint32_t>(nodes_.size() - 1);
}

uint32_t StackTree::NameOf(std::string_view text, bool may_add) {
  if (const auto known = name_index_.find(text); known != name_index_.end()) return known->second;
  if (!may_add) return 0;
  const auto name = static_cast<uint32_t>(names_.size());
  bytes_ += kStackEntryBytes + text.size();
  return name_index_[names_.emplace_back(text)] = name;
}

}  // namespace stint
