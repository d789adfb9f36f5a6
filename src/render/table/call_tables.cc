// The tables that add up calls: by name, path, pass, type and shape.

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/text/units.h"
#include "render/table/label_columns.h"
#include "render/table/state_tables.h"
#include "render/table/summary_tables.h"
#include "trace/model/argument_text.h"

namespace stint {
namespace {

void AddCallFigures(Table& table, const Items<Row>& rows, const CallTree& tree) {
  const int64_t recorded_ns = tree.recorded_ns();
  const auto of_calls = [&rows](auto figure) {
    return rows.Each(
        [figure](const Row& row) { return ValueOrAbsent(!row.is_uncovered, row.*figure); });
  };
  const auto time = [&](std::string_view key, int64_t Row::*figure,
                        std::string_view heading) -> Column& {
    return table.Add(key, of_calls(figure)).Show(heading, Column::kTime);
  };
  const bool has_gpu = rows.Any([](const Row& row) { return row.gpu_ns != 0; });
  table.Add("calls", of_calls(&Row::calls)).Show("Calls", Column::kCount);
  table.Add("total_ns", rows.Each(&Row::total_ns)).Show("Total", Column::kTime);
  time("sum_ns", &Row::sum_ns, "");
  table.Add("self_ns", rows.Each(&Row::self_ns)).Show("Self", Column::kTime).Spare(1);
  time("gpu_ns", &Row::gpu_ns, "GPU").Place(2).Spare(1).InTextIf(has_gpu);
  time("min_ns", &Row::min_ns, "Min").Place(3).Spare(7);
  time("mean_ns", &Row::mean_ns, "Mean").Place(3).Spare(3);
  time("max_ns", &Row::max_ns, "Max").Place(4).Spare(5);
  time("p50_ns", &Row::p50_ns, "p50").Place(3).Spare(6);
  time("p90_ns", &Row::p90_ns, "p90").Place(3).Spare(8);
  const bool shows_tail = !tree.keys().empty() || tree.options().sort == SortKey::kP999;
  time("p99_ns", &Row::p99_ns, "p99").Place(3).Spare(shows_tail ? 2 : 4);
  Column& p999 = time("p999_ns", &Row::p999_ns, "p99.9").Place(3).Spare(3);
  if (!shows_tail) p999.OnlyIn(Column::kJson);
  // Only a row of shapes, which is a plain sum, can be longer than the recording.
  const auto share = [recorded_ns](const Row& row) {
    return Share{std::min(row.held_ns, recorded_ns), recorded_ns};
  };
  table.Add("share", rows.Each(share)).Show("Share").Place(1).Spare(2);
  table.style = rows.Each([](const Row& row) {
    return RowStyle{row.depth,
                    row.failures == 0 ? "" : fmt::format(" ({} failed)", FormatCount(row.failures)),
                    /*has_figures=*/row.calls != 0 || row.is_uncovered};
  });
}

Table TypeTable(const CallTree& tree) {
  RowList list = tree.TypeRows();
  const Items<Row> rows(std::move(list.rows));
  Table table(rows.size(), list.omitted);
  table.Add("type", rows.Each(&Row::name)).Show("Type", Column::kName);
  AddCallFigures(table, rows, tree);
  const HeldTime::ByType in_steps = tree.held().in_steps();
  if (const int64_t steps_ns = in_steps[static_cast<size_t>(TracerEventType::ProfileStep)]) {
    const auto of_steps = [=](const Row& row) {
      const int64_t ns = in_steps[static_cast<size_t>(row.type)];
      return ValueOrAbsent(ns != 0, Share{ns, steps_ns});
    };
    table.Add("of_steps", rows.Each(of_steps))
        .Show("Of steps")
        .Place(1)
        .Spare(2)
        .OnlyIn(Column::kForPeople);
  }
  return table;
}

Table TableOfRows(RowList list, const CallTree& tree, ReportView view, Uncovered uncovered) {
  const bool of_passes = view == ReportView::kPasses;
  const bool is_tree = of_passes || view == ReportView::kTree;
  if (uncovered == Uncovered::kLastRow && !of_passes && tree.covered_ns() < tree.recorded_ns()) {
    list.rows.push_back(tree.UncoveredRow());
  }
  const Items<Row> rows(std::move(list.rows));
  Table table(rows.size(), list.omitted);
  const std::string_view heading = of_passes ? "Pass" : "Scope";
  // The page knows a row by its label, in its table and in its flame graph.
  table.Add("label", rows.Each([](const Row& row) { return NameWithLabels(row.name, row.by); }))
      .OnlyIn(Column::kPage);
  table.Add("name", rows.Each(&Row::name)).Show(heading, Column::kName);
  AddLabelColumns(table, tree.keys(), rows.Each([](const Row& row) { return &row.by; }));
  table.Add("type", rows.Each([](const Row& row) { return TypeName(row.type); }));
  table.Add("role", rows.Each([](const Row& row) { return RoleName(row.role); }));
  if (is_tree) table.Add("depth", rows.Each(&Row::depth));
  AddCallFigures(table, rows, tree);
  AddLocationColumns(table, tree.options(), rows.Each(&Row::locations));
  const auto is_pass = [](const Row& row) { return row.type == TracerEventType::Pass; };
  if (rows.Any(is_pass)) {
    table.Add("failed",
              rows.Each([=](const Row& row) { return ValueOrAbsent(is_pass(row), row.failures); }));
  }
  AddStateFigures(table, rows);
  return table;
}

// A wrapper's calls lie in one other scope, fill nearly all of it, and pass most of their time on.
std::set<std::string> WrapperNames(const CallTree& tree, const std::vector<Row>& flat) {
  std::map<std::string_view, const Row*> by_name;
  for (const Row& row : flat) by_name[row.name] = &row;
  const RowList paths = tree.TreeRows();
  std::map<std::pair<std::string_view, std::string_view>, int64_t> inside_ns;  // By outer, inner.
  std::vector<std::string_view> around;
  for (const Row& row : paths.rows) {
    around.resize(row.depth);
    if (!around.empty() && around.back() != row.name) {
      int64_t& ns = inside_ns[{around.back(), row.name}];
      ns = SaturatingAdd(ns, row.total_ns);
    }
    around.push_back(row.name);
  }
  std::set<std::string> wrappers;
  for (const auto& [names, ns] : inside_ns) {
    const Row* const outer = by_name[names.first];
    const Row* const inner = by_name[names.second];
    if (outer != nullptr && inner != nullptr && inner->self_ns < inner->total_ns / 2 &&
        ns >= std::max(outer->total_ns, inner->total_ns) / 10 * 9) {
      wrappers.insert(inner->name);
    }
  }
  return wrappers;
}

}  // namespace

Table CallTable(const CallTree& tree, ReportView view, CallTree::Steps steps, Uncovered uncovered) {
  if (view == ReportView::kTypes) return TypeTable(tree);
  return TableOfRows(view == ReportView::kPasses ? tree.PassTreeRows()
                     : view == ReportView::kTree ? tree.TreeRows()
                                                 : tree.FlatRows(steps),
                     tree, view, uncovered);
}

Table BriefCallTable(const CallTree& tree, size_t most, Uncovered uncovered) {
  RowList all = tree.FlatRows(CallTree::Steps::kTogether);
  const std::set<std::string> wrappers = WrapperNames(tree, all.rows);
  RowList brief;
  for (Row& row : all.rows) {
    if (brief.rows.size() < most && wrappers.count(row.name) == 0)
      brief.rows.push_back(std::move(row));
  }
  brief.omitted = all.rows.size() - brief.rows.size();
  return TableOfRows(std::move(brief), tree, ReportView::kFlat, uncovered);
}

Table ShapeTable(const Summary& summary, const CallTree& merged, const ReportOptions& options) {
  RowList list = ShapeRows(summary, options);
  const Items<Row> rows(std::move(list.rows));
  Table table(rows.size(), list.omitted);
  table.Add("op_type", rows.Each(&Row::name)).Show("Operator", Column::kName);
  table.Add("input_shapes", rows.Each(&Row::shapes)).Show("Input shapes", Column::kName);
  AddCallFigures(table, rows, merged);
  return table;
}

}  // namespace stint
