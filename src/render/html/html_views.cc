#include "render/html/html_views.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "analysis/stacks/sampled_stacks.h"
#include "analysis/summary/call_tree.h"
#include "base/stable_sort.h"
#include "base/text/units.h"
#include "render/table/summary_tables.h"
#include "trace/model/argument_text.h"

namespace stint::html {
namespace {

constexpr size_t kMaxThreadViews = 256;
// For all threads, and as many again to share among single threads.
constexpr size_t kMaxPathHistograms = 2000;

// The spread of each path whose name is on others too. Any other path's is that of its name.
void PutSharedPaths(const CallTree& tree, size_t most_histograms, PageWriter& page) {
  const std::vector<Row> rows = tree.TreeRows().rows;
  std::map<std::string, std::vector<size_t>> by_label;
  for (size_t path = 0; path < rows.size(); ++path) {
    if (rows[path].calls != 0)
      by_label[NameWithLabels(rows[path].name, rows[path].by)].push_back(path);
  }
  std::vector<size_t> shared;
  for (const auto& [label, paths] : by_label) {
    if (paths.size() > 1) shared.insert(shared.end(), paths.begin(), paths.end());
  }
  StableSort(shared, [&rows](size_t a, size_t b) { return rows[a].total_ns > rows[b].total_ns; });

  Table table(shared.size());
  table.Add("path", [&](size_t row) { return shared[row]; });
  const auto add = [&](std::string_view key, int64_t Row::*figure) {
    table.Add(key, [&, figure](size_t row) { return rows[shared[row]].*figure; });
  };
  add("min_ns", &Row::min_ns);
  add("mean_ns", &Row::mean_ns);
  add("max_ns", &Row::max_ns);
  add("p50_ns", &Row::p50_ns);
  add("p90_ns", &Row::p90_ns);
  add("p99_ns", &Row::p99_ns);
  const auto put_bars = [&](size_t row) {
    if (row < most_histograms) page.PutBars(*rows[shared[row]].durations);
  };
  page.PutTable("paths", table, {"bars", put_bars});
}

void PutView(CallTree tree, std::string_view label, size_t most_histograms, PageWriter& page) {
  page.json().BeginObject();
  page.Member("label", label);
  page.Member("calls", tree.calls());
  page.Member("covered_ns", tree.covered_ns());
  page.Member("recorded_ns", tree.recorded_ns());
  page.Member("uncovered_name", tree.UncoveredRow().name);
  page.PutTable("tree",
                WithOnly(CallTable(tree, ReportView::kTree),
                         {"label", "name", "depth", "calls", "total_ns", "self_ns", "gpu_ns"}));
  const Table scopes = CallTable(tree, ReportView::kFlat, CallTree::Steps::kTogether);
  tree.KeepDurations();
  const std::vector<Row> rows = tree.FlatRows(CallTree::Steps::kTogether).rows;
  page.PutTable("scopes", scopes,
                {"bars", [&](size_t row) { page.PutBars(*rows[row].durations); }});
  PutSharedPaths(tree, most_histograms, page);
  page.json().EndObject();
}

// The functions that samples found, under their scopes. Samples are not kept by thread or by value.
void PutSampledTree(const Summary& summary, const CallTree& calls, PageWriter& page) {
  StackTree tree;
  std::vector<uint32_t> stack = {StackTree::kRoot};
  for (const Row& row : calls.TreeRows().rows) {
    stack.resize(row.depth + 1);
    stack.push_back(tree.ChildOf(stack.back(), row.name));
    StackTree::Node& scope = tree[stack.back()];
    scope.calls += row.calls;
    scope.self_ns = SaturatingAdd(scope.self_ns, row.self_ns);
  }
  const size_t first_function = tree.nodes().size();
  AddSampledFunctions(summary, tree);

  std::vector<bool> has_function(tree.nodes().size());
  for (size_t node = has_function.size() - 1; node != StackTree::kRoot; --node) {
    if (node >= first_function || has_function[node])
      has_function[node] = has_function[tree.nodes()[node].parent] = true;
  }
  std::vector<uint32_t> order;
  for (const uint32_t node : DepthFirst(tree)) {
    if (has_function[node]) order.push_back(node);
  }
  Table table(order.size());
  table.Add("name", [&](size_t row) { return tree.names()[tree[order[row]].name]; });
  table.Add("depth", [&](size_t row) { return tree[order[row]].depth - 1; });
  table.Add("is_function", [&](size_t row) { return order[row] >= first_function; });
  table.Add("calls", [&](size_t row) { return tree[order[row]].calls; });
  table.Add("self_ns", [&](size_t row) { return tree[order[row]].self_ns; });
  page.PutTable("sampled_tree", table);
}

int64_t CoveredNs(const Summary& summary, const Summary::Thread& thread) {
  int64_t covered_ns = 0;
  for (const auto& [path, cell] : thread.cells)
    covered_ns = SaturatingAdd(covered_ns, summary.cell(cell).stats.self_ns);
  return covered_ns;
}

}  // namespace

void PutViews(const Summary& summary, const ReportOptions& options,
              std::vector<std::string>& notices, PageWriter& page) {
  for (const std::string& key : summary.info.by) page.NoteArgument(key);
  page.json().Key("all_threads");
  PutView(CallTree(summary, nullptr, options), "All threads", kMaxPathHistograms, page);
  PutSampledTree(summary, CallTree(summary, nullptr, options), page);

  std::multimap<int64_t, const Summary::Thread*, std::greater<>> busiest;
  bool has_folded = false;
  for (const Summary::Thread* thread : ThreadsWithCalls(summary)) {
    busiest.emplace(CoveredNs(summary, *thread), thread);
    has_folded |= thread->info.id == 0;
  }
  page.Member("thread_count", busiest.size());
  page.Member("has_folded_threads", has_folded);
  if (busiest.size() == 1) busiest.clear();  // It would only repeat the view of all.
  if (busiest.size() > kMaxThreadViews) {
    notices.push_back(
        fmt::format("The {} busiest threads can be shown alone. All {} count in All threads.",
                    kMaxThreadViews, FormatCount(busiest.size())));
    busiest.erase(std::next(busiest.begin(), kMaxThreadViews), busiest.end());
  }
  page.json().Key("threads").BeginArray();
  for (const auto& [covered_ns, thread] : busiest) {
    const ThreadInfo& info = thread->info;
    PutView(CallTree(summary, thread, options),
            info.id == 0 ? info.name : fmt::format("{} ({})", info.name, info.os_id),
            kMaxPathHistograms / busiest.size(), page);
  }
  page.json().EndArray();
}

}  // namespace stint::html
