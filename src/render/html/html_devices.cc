#include "render/html/html_devices.h"

#include <set>
#include <string>

#include "analysis/stacks/launch_stacks.h"
#include "analysis/summary/call_tree.h"
#include "base/text/text.h"
#include "render/export.h"
#include "render/table/summary_tables.h"

namespace stint::html {
namespace {

void AddLaunchesOfSummary(const Summary& summary, StackTree& tree) {
  std::vector<uint32_t> launching;
  std::vector<uint32_t> stack = {StackTree::kRoot};
  for (const Row& row : CallTree::Unsplit(summary).TreeRows().rows) {
    stack.resize(row.depth + 1);
    stack.push_back(tree.ChildOf(stack.back(), row.name));
    if (row.gpu_ns != 0) launching.push_back(stack.back());
  }
  AddSummarizedLaunches(summary, launching, tree);
}

// Copies the stacks that lead to work, without the runtime calls between a scope and its work.
void CopyWithoutRuntimeCalls(const StackTree& from, const Summary& summary, StackTree& to) {
  std::set<std::string_view> runtime_calls;
  for (size_t path = Summary::kRootPath + 1; path < summary.paths().size(); ++path) {
    const Site& site = summary.sites()[summary.paths()[path].site];
    if (site.type == TracerEventType::CudaRuntime) runtime_calls.insert(site.name);
  }
  const std::vector<StackTree::Node>& nodes = from.nodes();
  std::vector<bool> has_work(nodes.size());
  for (size_t node = nodes.size() - 1; node != StackTree::kRoot; --node) {
    if (nodes[node].calls != 0 || has_work[node])
      has_work[node] = has_work[nodes[node].parent] = true;
  }
  std::vector<uint32_t> copies(nodes.size(), StackTree::kRoot);
  for (size_t index = 1; index < nodes.size(); ++index) {
    if (!has_work[index]) continue;
    const StackTree::Node& node = nodes[index];
    const std::string& name = from.names()[node.name];
    const bool is_skipped = node.calls == 0 && runtime_calls.count(name) != 0;
    copies[index] = is_skipped ? copies[node.parent] : to.ChildOf(copies[node.parent], name);
    StackTree::Node& copy = to[copies[index]];
    copy.calls += node.calls;
    copy.gpu_ns = SaturatingAdd(copy.gpu_ns, node.gpu_ns);
  }
}

void PutLaunchTree(const Summary& summary, const std::vector<NamedSource>& sources,
                   PageWriter& page) {
  StackTree tree;
  if (!summary.ops().empty()) {
    StackTree stacks;
    if (sources.empty()) AddLaunchesOfSummary(summary, stacks);
    for (const NamedSource& input : sources) {
      LaunchStacks launches(stacks, kCommandSummaryBytes);
      input.source->Replay(launches);
    }
    CopyWithoutRuntimeCalls(stacks, summary, tree);
  }
  const std::vector<uint32_t> order = DepthFirst(tree);
  Table table(order.size());
  table.Add("name", [&](size_t row) { return tree.names()[tree[order[row]].name]; });
  table.Add("depth", [&](size_t row) { return tree[order[row]].depth - 1; });
  table.Add("is_op", [&](size_t row) { return tree[order[row]].calls != 0; });
  table.Add("calls", [&](size_t row) { return tree[order[row]].calls; });
  table.Add("gpu_ns", [&](size_t row) { return tree[order[row]].gpu_ns; });
  page.PutTable("launch_tree", table);
}

}  // namespace

OpDurations DurationsOfOps(const Summary& summary) {
  OpDurations durations;
  for (const auto& [key, totals] : summary.ops())
    durations[{summary.sites()[key.site].name, KindName(key.kind)}].Merge(totals.durations);
  return durations;
}

void PutDevices(const Summary& summary, const std::vector<NamedSource>& sources,
                bool keeps_arguments, PageWriter& page) {
  const OpDurations durations = DurationsOfOps(summary);
  Table ops = OpTable(summary, {}, /*by_launcher=*/false);
  // A copy's size is one of its arguments.
  for (Column& column : ops.columns) {
    if (!keeps_arguments && StartsWith(column.key, "bytes")) column.NotIn(Column::kForPeople);
  }
  if (ops.Find("bytes", Column::kText) != nullptr) page.NoteArgument("bytes");
  const auto text_at = [&ops](std::string_view key, size_t row) {
    return std::get<std::string>(ops.Find(key, Column::kPage)->cell(row));
  };
  const auto put_bars = [&](size_t row) {
    page.PutBars(durations.at({text_at("name", row), text_at("kind", row)}));
  };
  page.PutTable("device_ops", ops, {"bars", put_bars});
  page.PutTable("launches", WithOnly(OpTable(summary, {}, /*by_launcher=*/true),
                                     {"name", "kind", "scope", "calls", "sum_ns"}));
  page.PutTable("devices", AsInText(DeviceTable(summary)));
  PutLaunchTree(summary, sources, page);
}

}  // namespace stint::html
