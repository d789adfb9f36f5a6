#include "render/html/diff_html.h"

#include <algorithm>
#include <utility>

#include "analysis/summary/call_tree.h"
#include "render/diff/diff_table.h"
#include "render/html/html_devices.h"
#include "render/html/page_writer.h"
#include "trace/model/argument_text.h"

namespace stint {
namespace {

// What remains still tells old/run.stint from new/run.stint.
void RemoveSharedFolders(DiffReport& report) {
  std::string shared = report.runs[0].front().file;
  for (const std::vector<DiffRun>& side : report.runs) {
    for (const DiffRun& run : side) {
      shared.erase(
          std::mismatch(shared.begin(), shared.end(), run.file.begin(), run.file.end()).first,
          shared.end());
    }
  }
  const size_t length = shared.rfind('/') + 1;
  for (std::vector<DiffRun>& side : report.runs) {
    for (DiffRun& run : side) run.file.erase(0, length);
  }
}

void PutVerdicts(const DiffReport& report, html::PageWriter& page) {
  const Diff& diff = report.diff;
  for (const DiffBuilder::Side side : {DiffBuilder::kBefore, DiffBuilder::kAfter}) {
    std::vector<std::string> files;
    for (const DiffRun& run : report.runs[side]) files.push_back(run.file);
    page.PutTexts(side == DiffBuilder::kBefore ? "before" : "after", files);
  }
  page.Member("figure", FigureName(diff.options.figure));
  if (diff.options.threshold) {
    page.Member("gate", report.GateWord());
    page.Member("gate_sentence", GateSentence(report));
  }
  std::vector<std::string> remarks = report.Doubts();
  for (size_t index = 0; index < kDiffTableCount; ++index) {
    if (diff.tables[index].common) remarks.push_back(MedianSentence(diff, index));
  }
  page.PutTexts("remarks", remarks);
}

}  // namespace

void DiffPage::AddRun(DiffBuilder::Side side, const Summary& summary) {
  ++runs_[side];
  CallTree tree(summary, nullptr, {});
  std::vector<uint32_t> stack = {StackTree::kRoot};
  for (const Row& row : tree.TreeRows().rows) {
    stack.resize(row.depth + 1);
    stack.push_back(paths_.ChildOf(stack.back(), NameWithLabels(row.name, row.by)));
    times_.resize(paths_.nodes().size());
    PathTimes& times = times_[stack.back()][side];
    times.total_ns += static_cast<double>(row.total_ns);
    times.self_ns += static_cast<double>(row.self_ns);
  }
  tree.KeepDurations();
  for (const Row& row : tree.FlatRows(CallTree::Steps::kTogether).rows)
    durations_[{DiffTable::kScopes, NameWithLabels(row.name, row.by), ""}][side].Merge(
        *row.durations);
  for (const auto& [key, durations] : html::DurationsOfOps(summary))
    durations_[RowKey(DiffTable::kDeviceOps, key.first, key.second)][side].Merge(durations);
}

void DiffPage::PutTree(html::PageWriter& page) const {
  const std::vector<uint32_t> order = html::DepthFirst(paths_);
  Table table(order.size());
  table.Add("label", [&](size_t row) { return paths_.names()[paths_.nodes()[order[row]].name]; });
  table.Add("depth", [&](size_t row) { return paths_.nodes()[order[row]].depth - 1; });
  const auto add = [&](std::string_view key, DiffBuilder::Side side, double PathTimes::*figure) {
    table.Add(key, [&, side, figure](size_t row) {
      return times_[order[row]][side].*figure / static_cast<double>(runs_[side]);
    });
  };
  add("before_total_ns", DiffBuilder::kBefore, &PathTimes::total_ns);
  add("before_self_ns", DiffBuilder::kBefore, &PathTimes::self_ns);
  add("after_total_ns", DiffBuilder::kAfter, &PathTimes::total_ns);
  add("after_self_ns", DiffBuilder::kAfter, &PathTimes::self_ns);
  page.PutTable("tree", table);
}

void DiffPage::PutChanges(const Diff& diff, size_t index, html::PageWriter& page) const {
  const auto kind = static_cast<DiffTable>(index);
  std::vector<const Diff::Row*> rows;
  for (const Diff::Row& row : diff.tables[index].rows) {
    if (kind == DiffTable::kShapes && !keeps_arguments_) break;
    if (kind == DiffTable::kShapes) page.NoteArgument(kInputShapesKey);
    rows.push_back(&row);
    for (const auto& [key, value] : row.by) page.NoteArgument(key);
  }
  const auto label_of = [&rows](size_t row) {
    return NameWithLabels(rows[row]->name, rows[row]->by);
  };
  Table table = html::AsInText(ChangeTable(rows, kind, diff.options.figure));
  table.Add("label", label_of);
  const auto put_sides = [&](size_t row) {
    const auto found = durations_.find(RowKey(kind, label_of(row), rows[row]->kind));
    if (found == durations_.end()) return;
    for (const Histogram& side : found->second) {
      page.json().BeginArray();
      page.Put(side.count(), side.min(), side.max(), side.Percentile(50, 100),
               side.Percentile(90, 100), side.Percentile(99, 100));
      page.PutBars(side);
      page.json().EndArray();
    }
  };
  page.json().BeginObject();
  page.Member("title", kDiffHeadings.at(index));
  page.PutTable("table", table, {"sides", put_sides});
  page.json().EndObject();
}

std::string DiffPage::Render(DiffReport report) const {
  RemoveSharedFolders(report);
  html::PageWriter page;
  page.Member("incomplete", report.TallyOfAll().incomplete());
  page.PutTexts("notices", report.Notices());
  for (const auto& [key, patterns] : report.narrowing.where) page.NoteArgument(key);
  page.json().Key("diff").BeginObject();
  PutVerdicts(report, page);
  PutTree(page);
  page.json().Key("tables").BeginArray();
  for (size_t index = 0; index < kDiffTableCount; ++index) PutChanges(report.diff, index, page);
  page.json().EndArray().EndObject();
  return page.Finish();
}

}  // namespace stint
