#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace stint {

// Call stacks of names, with what was spent in each and not in a longer one.
class StackTree {
 public:
  static constexpr uint32_t kRoot = 0;

  struct Node {
    uint32_t parent = kRoot;
    uint32_t name = 0;
    uint32_t depth = 0;
    uint64_t calls = 0;
    int64_t self_ns = 0;
    int64_t gpu_ns = 0;
  };

  StackTree() = default;
  StackTree(const StackTree&) = delete;
  StackTree& operator=(const StackTree&) = delete;

  // These add what is new. The last two return 0 instead unless `may_add`.
  uint32_t ChildOf(uint32_t parent, std::string_view name) { return ChildOf(parent, NameOf(name)); }
  uint32_t ChildOf(uint32_t parent, uint32_t name, bool may_add = true);
  uint32_t NameOf(std::string_view text, bool may_add = true);

  Node& operator[](uint32_t node) { return nodes_[node]; }
  const std::vector<Node>& nodes() const { return nodes_; }        // Parents first.
  const std::deque<std::string>& names() const { return names_; }  // None has the index 0.
  size_t bytes() const { return bytes_; }

 private:
  std::vector<Node> nodes_ = std::vector<Node>(1);
  std::deque<std::string> names_ = std::deque<std::string>(1);
  std::unordered_map<uint64_t, uint32_t> node_index_;
  std::unordered_map<std::string_view, uint32_t> name_index_;
  size_t bytes_ = 0;
};

}  // namespace stint
