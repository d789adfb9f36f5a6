#include "analysis/summary/call_tree.h"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/summary/numbered_steps.h"
#include "base/arithmetic.h"
#include "base/stable_sort.h"
#include "base/text/text.h"
#include "trace/model/request.h"

namespace stint {
namespace {

// Work on a request is no call of it, but has its share of the threads and the devices.
void AddWorkOnRequest(CallStats& stats, const CallStats& work) {
  stats.self_ns = SaturatingAdd(stats.self_ns, work.self_ns);
  stats.gpu.Merge(work.gpu);
}

}  // namespace

CallTree::CallTree(const Summary& summary, const Summary::Thread* thread,
                   const ReportOptions& options, std::vector<std::string> keys)
    : summary_(summary),
      options_(options),
      keys_(std::move(keys)),
      nodes_(1),
      merged_(summary, thread == nullptr) {
  if (thread == nullptr) path_of_request_ = PlaceWorkOnRequests(summary, merged_, !keys_.empty());
  int64_t longest_ns = 0;
  std::vector<const Summary::Cell*> holding;
  for (const Summary::Thread& each : summary.threads()) {
    if (thread != nullptr && thread != &each) continue;
    const size_t earlier_cells = cells_.size();
    int64_t own_ns = 0;
    for (const auto& [path, index] : each.cells) {
      if (!summary.cell(index).stats.is_empty()) holding.push_back(&summary.cell(index));
      if (summary.cell(index).stats.calls() == 0) continue;
      cells_.push_back(&summary.cell(index));
      own_ns = SaturatingAdd(own_ns, cells_.back()->stats.self_ns);
    }
    if (cells_.size() != earlier_cells) longest_ns = std::max(longest_ns, each.recorded_ns);
    // A thread with only instants or asynchronous spans, such as Kineto's markers, does not count.
    if (own_ns == 0) continue;
    covered_ns_ = SaturatingAdd(covered_ns_, own_ns);
    // Calls cover more where threads are folded together, or where they began before the start.
    recorded_ns_ = SaturatingAdd(recorded_ns_, std::max(each.recorded_ns, own_ns));
  }
  if (recorded_ns_ == 0) recorded_ns_ = longest_ns;
  StableSort(cells_, [](const auto* a, const auto* b) { return a->path < b->path; });
  for (const Summary::Cell* cell : cells_) AddCell(*cell);
  held_ = HeldTime(summary, holding);
  for (const auto& [path, ns] : held_.by_path()) {
    if (ns == 0 || IsHidden(path)) continue;
    int64_t& held_ns = nodes_[NodeOf(path)].held_ns;
    held_ns = SaturatingAdd(held_ns, ns);
  }
}

CallTree::Key CallTree::KeyOf(uint32_t path) const {
  const Summary::Path& link = summary_.paths()[path];
  return {link.site, keys_.empty() ? 0 : link.group};
}

// Whether no counted call around it has the same name and values. Of a folded path that is not
// known.
bool CallTree::IsOutermost(uint32_t path) const {
  const auto row_of = [this](uint32_t each) {
    return Key{summary_.sites().NameIndex(KeyOf(each).first), KeyOf(each).second};
  };
  for (uint32_t outer = summary_.paths()[path].caller; outer != Summary::kRootPath;
       outer = summary_.paths()[outer].caller) {
    if (outer == Summary::kOtherPath) return false;
    if (row_of(outer) != row_of(path)) continue;
    const auto node = node_of_path_.find(outer);
    if (node == node_of_path_.end() || !nodes_[node->second].parts.empty()) return false;
  }
  return true;
}

void CallTree::AddCell(const Summary::Cell& cell) {
  const Summary::Path& path = summary_.paths()[cell.path];
  if (!IsQueueing(summary_.sites()[path.site])) calls_ += cell.stats.calls();
  if (path.parent == Summary::kOtherPath || summary_.sites()[path.site].name == kOtherName) {
    folded_calls_ += cell.stats.calls();
  }
  if (summary_.HasFoldedValue(KeyOf(cell.path).second)) folded_value_calls_ += cell.stats.calls();
  const uint32_t index = NodeOf(cell.path);
  if (path_of_request_.count(KeyOf(cell.path)) != 0)
    return nodes_[index].work.push_back(&cell.stats);
  AddCellTo(nodes_[index], cell);
  uint32_t shown = cell.path;
  while (IsHidden(shown)) shown = summary_.paths()[shown].parent;
  if (summary_.paths()[shown].shared != 0) {
    nodes_[index].has_steps = true;
    Node& step = steps_[KeyOf(shown)];
    std::tie(step.site, step.group) = KeyOf(shown);
    AddCellTo(step, cell);
  }
}

void CallTree::AddCellTo(Node& node, const Summary::Cell& cell) const {
  if (IsHidden(cell.path)) {
    AddInheritedSelf(node, cell.stats.self_ns);
  } else {
    node.parts.push_back(&cell.stats);
    node.failures += cell.failures;
    if (node.paths.empty() || node.paths.back() != cell.path) node.paths.push_back(cell.path);
  }
}

bool CallTree::IsHidden(uint32_t path) const {
  const Summary::Path& link = summary_.paths()[path];
  const bool has_caller = link.caller > Summary::kOtherPath;
  const EventRole role = summary_.sites()[link.site].role;
  return has_caller && ((role == EventRole::kUniqueOp && options_.detail != ReportDetail::kAll) ||
                        (role == EventRole::kInnerOp && options_.detail == ReportDetail::kNone));
}

// NOLINTNEXTLINE(misc-no-recursion): paths have a depth limit.
uint32_t CallTree::NodeOf(uint32_t path) {
  if (path == Summary::kRootPath) return 0;
  if (const auto known = node_of_path_.find(path); known != node_of_path_.end()) {
    return known->second;
  }
  const Summary::Path& link = summary_.paths()[path];
  if (link.shared != 0) return NodeOf(link.shared);
  if (const auto request = path_of_request_.find(KeyOf(path)); request != path_of_request_.end()) {
    return NodeOf(request->second);
  }
  uint32_t node = NodeOf(merged_.ParentOf(path));
  if (!IsHidden(path)) {
    node = nodes_[node].children.emplace(KeyOf(path), nodes_.size()).first->second;
    if (node == nodes_.size()) {
      Node& added = nodes_.emplace_back();
      std::tie(added.site, added.group) = KeyOf(path);
    }
  }
  return node_of_path_[path] = node;
}

void CallTree::MergeInto(CallStats& stats, const Node& node) {
  for (const CallStats* part : node.parts) stats.Merge(*part);
  for (const CallStats* work : node.work) AddWorkOnRequest(stats, *work);
  stats.self_ns = SaturatingAdd(stats.self_ns, node.inherited_self_ns);
}

Row CallTree::MakeRow(uint32_t site, const std::vector<const Node*>& nodes,
                      Counting counting) const {
  CallStats stats;
  for (const Node* node : nodes) MergeInto(stats, *node);
  Row row(summary_.sites()[site].name, stats, counting);
  if (keeps_durations_) row.durations = std::make_shared<Histogram>(std::move(stats.durations));
  row.type = summary_.sites()[site].type;
  row.role = summary_.sites()[site].role;
  row.by = summary_.LabelsOf(nodes.front()->group);
  std::set<Location> locations;
  for (const Node* node : nodes) {
    row.failures += node->failures;
    for (const uint32_t path : node->paths) {
      for (Location& location : summary_.LocationsOf(path)) locations.insert(std::move(location));
    }
  }
  row.locations.assign(locations.begin(), locations.end());
  row.locations.resize(std::min(row.locations.size(), Summary::kMaxLocations));
  return row;
}

Row CallTree::UncoveredRow() const {
  // Scopes that are open at the end, or cross a window's edge, are in no figure.
  const bool has_others = !summary_.unfinished.empty() || summary_.narrowed.edge_call_count != 0;
  Row row(has_others ? "(no whole call)" : "(no scope)", {}, Counting::kEveryCall);
  row.held_ns = row.total_ns = row.self_ns = Elapsed(covered_ns_, recorded_ns_);
  row.is_uncovered = true;
  return row;
}

bool CallTree::IsSelected(const Node& node) const {
  return !node.parts.empty() && summary_.narrowed.asked.Shows(summary_.sites()[node.site]);
}

// A node comes after its parent, so going backwards settles the children first.
std::vector<CallTree::Node> CallTree::SelectedBranches(std::vector<Node> nodes) const {
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    for (auto child = node->children.begin(); child != node->children.end();) {
      const Node& below = nodes[child->second];
      const bool stays = !below.children.empty() || IsSelected(below);
      child = stays ? std::next(child) : node->children.erase(child);
    }
  }
  return nodes;
}

// One name may have several types and roles. The choice must not depend on the order of events.
std::optional<uint32_t> CallTree::CommonestSite(const std::vector<const Node*>& nodes) const {
  std::map<uint32_t, uint64_t> calls_by_site;
  for (const Node* node : nodes) {
    if (!IsSelected(*node)) continue;
    for (const CallStats* part : node->parts) calls_by_site[node->site] += part->calls();
  }
  if (calls_by_site.empty()) return std::nullopt;
  const auto order = [this](const auto& entry) {
    const Site& site = summary_.sites()[entry.first];
    return std::tuple(entry.second, site.type, site.role);
  };
  return std::max_element(calls_by_site.begin(), calls_by_site.end(),
                          [&order](const auto& a, const auto& b) { return order(a) < order(b); })
      ->first;
}

CallTree::NodesByRow CallTree::NodesWithCalls(Steps steps) const {
  const bool are_apart =
      steps == Steps::kApart || !summary_.narrowed.asked.Shows(kAnyStep) ||
      std::any_of(steps_.begin(), steps_.end(), [this](const auto& step) {
        return !summary_.narrowed.asked.Shows(summary_.sites()[step.second.site]);
      });
  NodesByRow rows;
  const auto add = [&](const Node& node) {
    if (!node.parts.empty())
      rows[{summary_.sites().NameIndex(node.site), node.group}].push_back(&node);
  };
  for (const Node& node : nodes_) {
    if (!(are_apart && node.has_steps)) add(node);
  }
  for (const auto& [key, step] : steps_) {
    if (are_apart) add(step);
  }
  return rows;
}

// A summary counts a name's time once, at the innermost call. A row that has only some of the
// name's calls must also count the others that are inside its own: a header's time includes that of
// the headers which it includes.
void CallTree::CountOutermostCalls(const std::vector<const Node*>& nodes, Row& row) const {
  int64_t total_ns = 0;
  int64_t gpu_ns = 0;
  int64_t held_ns = 0;
  for (const Node* node : nodes) {
    if (!node->work.empty()) held_ns = SaturatingAdd(held_ns, node->held_ns);
    if (!IsOutermost(node->paths.front())) continue;
    for (const uint32_t path : node->paths) {
      const auto held = held_.by_path().find(path);
      if (held != held_.by_path().end()) held_ns = SaturatingAdd(held_ns, held->second);
    }
    for (const CallStats* part : node->parts) {
      total_ns = SaturatingAdd(total_ns, part->sum_ns);
      gpu_ns = SaturatingAdd(gpu_ns, part->gpu.sum_ns);
    }
  }
  row.total_ns = std::max(row.total_ns, total_ns);
  row.gpu_ns = std::max(row.gpu_ns, gpu_ns);
  row.held_ns = held_.Of(held_ns, row.total_ns);
}

RowList CallTree::FlatRows(Steps steps) const {
  const NodesByRow by_row = NodesWithCalls(steps);
  std::map<uint32_t, size_t> rows_of_name;
  for (const auto& [key, nodes] : by_row) ++rows_of_name[key.first];
  std::vector<Row> rows;
  rows.reserve(by_row.size());
  for (const auto& [key, nodes] : by_row) {
    const std::optional<uint32_t> site = CommonestSite(nodes);
    if (!site) continue;
    Row& row = rows.emplace_back(MakeRow(*site, nodes, Counting::kOncePerName));
    row.held_ns = held_.OfName(*site, row.total_ns);
    if (rows_of_name[key.first] > 1 || !summary_.narrowed.asked.where.empty())
      CountOutermostCalls(nodes, row);
  }
  return SortAndTrim(std::move(rows), options_);
}

std::vector<MetricData> CallTree::Durations(Steps steps) const {
  std::vector<MetricData> scopes;
  for (const auto& [key, nodes] : NodesWithCalls(steps)) {
    if (!CommonestSite(nodes)) continue;
    CallStats stats;
    for (const Node* node : nodes) MergeInto(stats, *node);
    MetricData& data = scopes.emplace_back();
    data.name = summary_.sites()[key.first].name;
    data.by = summary_.LabelsOf(key.second);
    data.unit = MetricUnit::kTime;
    data.count = stats.calls();
    data.sum = static_cast<double>(stats.sum_ns);
    data.min = static_cast<double>(stats.durations.min());
    data.max = static_cast<double>(stats.durations.max());
    stats.durations.ForEachBucket([&data](uint32_t bucket, uint64_t count) {
      data.buckets.push_back({static_cast<double>(Histogram::MiddleOf(bucket)), count});
    });
  }
  std::sort(scopes.begin(), scopes.end(), [](const MetricData& a, const MetricData& b) {
    return std::tie(a.name, a.by) < std::tie(b.name, b.by);
  });
  return scopes;
}

RowList CallTree::TreeRows() const {
  RowList list;
  if (summary_.narrowed.asked.selects_rows()) {
    const std::vector<Node> selected = SelectedBranches(nodes_);
    AppendChildren(selected, selected.front(), 0, false, list);
  } else {
    AppendChildren(nodes_, nodes_.front(), 0, false, list);
  }
  return list;
}

RowList CallTree::PassTreeRows() const {
  std::vector<Node> passes(1);
  CopyPasses(nodes_.front(), 0, passes);
  // Scopes adopted from other threads, or inside a call that is still open, are not a pass's time.
  for (Node& pass : passes) {
    int64_t room_ns = 0;
    for (const CallStats* part : pass.parts) {
      room_ns = SaturatingAdd(room_ns, Elapsed(part->self_ns, part->sum_ns));
    }
    for (const auto& [key, child] : pass.children) {
      for (const CallStats* part : passes[child].parts) room_ns = Elapsed(part->sum_ns, room_ns);
    }
    pass.inherited_self_ns = std::min(pass.inherited_self_ns, room_ns);
  }
  if (summary_.narrowed.asked.selects_rows()) passes = SelectedBranches(std::move(passes));
  RowList list;
  AppendChildren(passes, passes.front(), 0, false, list);
  return list;
}

bool CallTree::IsPass(const Node& node) const {
  return summary_.sites()[node.site].type == TracerEventType::Pass;
}

// Adds the nearest passes under `from` to the children of `parent`, and so on down.
// NOLINTNEXTLINE(misc-no-recursion): paths have a depth limit.
void CallTree::CopyPasses(const Node& from, uint32_t parent, std::vector<Node>& passes) const {
  for (const auto& [key, index] : from.children) {
    const Node& node = nodes_[index];
    // Passes whose paths were folded stay under "(other)", so as not to look like outermost ones.
    const bool is_fold = &from == &nodes_.front() &&
                         summary_.sites()[node.site].name == kOtherName &&
                         std::any_of(node.children.begin(), node.children.end(),
                                     [this](auto child) { return IsPass(nodes_[child.second]); });
    if (!IsPass(node) && !is_fold) {
      for (const CallStats* part : node.parts) AddInheritedSelf(passes[parent], part->self_ns);
      AddInheritedSelf(passes[parent], node.inherited_self_ns);
      CopyPasses(node, parent, passes);
      continue;
    }
    const uint32_t pass = passes[parent].children.emplace(key, passes.size()).first->second;
    if (pass == passes.size()) passes.emplace_back();
    std::tie(passes[pass].site, passes[pass].group) = key;
    if (IsPass(node)) {
      passes[pass].parts.insert(passes[pass].parts.end(), node.parts.begin(), node.parts.end());
      passes[pass].paths.insert(passes[pass].paths.end(), node.paths.begin(), node.paths.end());
      passes[pass].failures += node.failures;
      passes[pass].held_ns = SaturatingAdd(passes[pass].held_ns, node.held_ns);
      AddInheritedSelf(passes[pass], node.inherited_self_ns);
    }
    CopyPasses(node, pass, passes);
  }
}

void CallTree::AddInheritedSelf(Node& node, int64_t self_ns) {
  node.inherited_self_ns = SaturatingAdd(node.inherited_self_ns, self_ns);
}

// NOLINTNEXTLINE(misc-no-recursion): paths have a depth limit.
void CallTree::AppendChildren(const std::vector<Node>& nodes, const Node& parent, size_t depth,
                              bool is_folded, RowList& list) const {
  struct Child {
    Row row;
    const Node* node;
  };
  std::vector<Child> children;
  for (const auto& [key, index] : parent.children) {
    // Only where paths were folded can a row's calls lie inside each other.
    children.push_back({MakeRow(key.first, {&nodes[index]},
                                is_folded ? Counting::kOncePerName : Counting::kEveryCall),
                        &nodes[index]});
    Row& row = children.back().row;
    row.held_ns = held_.Of(nodes[index].held_ns, row.total_ns);
  }
  // A scope that is still open has no figures, but probably holds the most.
  std::sort(children.begin(), children.end(), [this](const Child& a, const Child& b) {
    if ((a.row.calls == 0) != (b.row.calls == 0)) return a.row.calls == 0;
    return ComesBefore(a.row, b.row, options_.sort);
  });

  const size_t kept = options_.top == 0 ? children.size() : std::min(children.size(), options_.top);
  list.omitted += children.size() - kept;
  for (size_t i = 0; i < kept; ++i) {
    const bool folds = depth == 0 && children[i].row.name == kOtherName;
    list.rows.push_back(std::move(children[i].row));
    list.rows.back().depth = depth;
    AppendChildren(nodes, *children[i].node, depth + 1, folds, list);
  }
}

RowList CallTree::TypeRows() const {
  std::array<CallStats, kTypeCount> by_type;
  std::array<bool, kTypeCount> is_selected{};
  for (const Summary::Cell* cell : cells_) {
    const Site& site = summary_.sites()[summary_.paths()[cell->path].site];
    const auto index = static_cast<size_t>(site.type);
    if (IsQueueing(site)) continue;
    if (path_of_request_.count(KeyOf(cell->path)) != 0) {
      AddWorkOnRequest(by_type[index], cell->stats);
    } else {
      by_type[index].Merge(cell->stats);
    }
    is_selected[index] = is_selected[index] || summary_.narrowed.asked.Shows(site);
  }
  std::vector<Row> rows;
  for (size_t index = 0; index < kTypeCount; ++index) {
    if (!is_selected[index]) continue;
    const auto type = static_cast<TracerEventType>(index);
    rows.emplace_back(TypeName(type), by_type[index], Counting::kOncePerType).type = type;
    rows.back().held_ns = held_.OfType(type, rows.back().total_ns);
  }
  ReportOptions untrimmed = options_;
  untrimmed.top = 0;
  return SortAndTrim(std::move(rows), untrimmed);
}

RowList ShapeRows(const Summary& summary, const ReportOptions& options) {
  std::vector<Row> rows;
  for (const auto& [op_type, by_shapes] : summary.shapes()) {
    if (!summary.narrowed.asked.Shows(op_type, TracerEventType::Operator)) continue;
    for (const auto& [shapes, stats] : by_shapes) {
      Row& row = rows.emplace_back(op_type, stats, Counting::kEveryCall);
      row.type = TracerEventType::Operator;
      row.shapes = shapes;
    }
  }
  return SortAndTrim(std::move(rows), options);
}

std::vector<const Summary::Thread*> ThreadsWithCalls(const Summary& summary) {
  std::vector<const Summary::Thread*> threads;
  for (const Summary::Thread& thread : summary.threads()) {
    if (std::any_of(thread.cells.begin(), thread.cells.end(), [&summary](const auto& entry) {
          return summary.cell(entry.second).stats.calls() != 0;
        })) {
      threads.push_back(&thread);
    }
  }
  // Subtracting 1 wraps id 0, the folded threads, round to the end.
  StableSort(threads, [](const auto* a, const auto* b) { return a->info.id - 1 < b->info.id - 1; });
  return threads;
}

}  // namespace stint
