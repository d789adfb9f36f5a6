#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/summary/held_time.h"
#include "analysis/summary/request_places.h"
#include "analysis/summary/row.h"
#include "analysis/summary/summary.h"

namespace stint {

// The calls of one thread, or of all merged, with the roles applied. It borrows the summary.
// It gives the rows that the summary's narrowing selects and, in a tree, those above them.
class CallTree {
 public:
  // A null `thread` merges them all.
  CallTree(const Summary& summary, const Summary::Thread* thread, const ReportOptions& options)
      : CallTree(summary, thread, options, summary.info.by) {}
  // All threads, with one row for a name whatever its values.
  static CallTree Unsplit(const Summary& summary) { return {summary, nullptr, {}, {}}; }

  const ReportOptions& options() const { return options_; }
  const std::vector<std::string>& keys() const { return keys_; }  // By which rows are split.

  // From now on, each row comes with its histogram.
  void KeepDurations() { keeps_durations_ = true; }

  // Whether numbered steps share a row. They never do where only some of them are selected.
  enum class Steps : uint8_t { kApart, kTogether };

  RowList FlatRows(Steps steps = Steps::kApart) const;
  RowList TreeRows() const;  // Depth first. A row without calls is there for its children.
  // The same for scopes of type Pass alone. Any other scope is part of the pass around it.
  RowList PassTreeRows() const;
  RowList TypeRows() const;
  std::vector<MetricData> Durations(Steps steps = Steps::kApart) const;  // By name, then values.

  // The time that finished scopes cover, summed over threads.
  int64_t covered_ns() const { return covered_ns_; }
  // The recording's time, summed over the threads that have calls. Shares are of this.
  int64_t recorded_ns() const { return recorded_ns_; }
  const HeldTime& held() const { return held_; }
  // The rest of that time, as a row without calls.
  Row UncoveredRow() const;
  uint64_t calls() const { return calls_; }
  // Calls whose name or path the summary had no room for.
  uint64_t folded_calls() const { return folded_calls_; }
  uint64_t folded_value_calls() const { return folded_value_calls_; }

 private:
  using Key = std::pair<uint32_t, uint32_t>;  // A site or a name, and a group.

  struct Node {
    uint32_t site = 0;
    uint32_t group = 0;
    std::vector<uint32_t> paths;  // Those of its parts.
    std::vector<const CallStats*> parts;
    std::vector<const CallStats*> work;  // Of a request: the stretches of work on it.
    uint64_t failures = 0;
    int64_t held_ns = 0;
    int64_t inherited_self_ns = 0;  // From scopes without a row.
    std::map<Key, uint32_t> children;
    bool has_steps = false;  // Its calls are in `steps_` too.
  };

  using NodesByRow = std::map<Key, std::vector<const Node*>>;

  CallTree(const Summary& summary, const Summary::Thread* thread, const ReportOptions& options,
           std::vector<std::string> keys);
  Key KeyOf(uint32_t path) const;
  bool IsOutermost(uint32_t path) const;
  void AddCell(const Summary::Cell& cell);
  void AddCellTo(Node& node, const Summary::Cell& cell) const;
  NodesByRow NodesWithCalls(Steps steps) const;
  void CountOutermostCalls(const std::vector<const Node*>& nodes, Row& row) const;
  bool IsHidden(uint32_t path) const;
  uint32_t NodeOf(uint32_t path);
  static void AddInheritedSelf(Node& node, int64_t self_ns);
  static void MergeInto(CallStats& stats, const Node& node);
  Row MakeRow(uint32_t site, const std::vector<const Node*>& nodes, Counting counting) const;
  void AppendChildren(const std::vector<Node>& nodes, const Node& parent, size_t depth,
                      bool is_folded, RowList& list) const;
  void CopyPasses(const Node& from, uint32_t parent, std::vector<Node>& passes) const;
  bool IsPass(const Node& node) const;
  bool IsSelected(const Node& node) const;
  std::optional<uint32_t> CommonestSite(const std::vector<const Node*>& nodes) const;
  std::vector<Node> SelectedBranches(std::vector<Node> nodes) const;

  const Summary& summary_;
  ReportOptions options_;
  std::vector<std::string> keys_;
  std::vector<Node> nodes_;
  std::map<Key, Node> steps_;  // Each numbered step. They are not in the tree.
  std::unordered_map<uint32_t, uint32_t> node_of_path_;
  MergedPaths merged_;
  PathOfWork path_of_request_;
  std::vector<const Summary::Cell*> cells_;
  HeldTime held_;
  int64_t covered_ns_ = 0;
  int64_t recorded_ns_ = 0;
  uint64_t calls_ = 0;
  uint64_t folded_calls_ = 0;
  uint64_t folded_value_calls_ = 0;
  bool keeps_durations_ = false;
};

// A row for each operator type and set of input shapes.
RowList ShapeRows(const Summary& summary, const ReportOptions& options);

// The threads that finished a call, in the order that they first recorded, and "(other)" last.
std::vector<const Summary::Thread*> ThreadsWithCalls(const Summary& summary);

}  // namespace stint
