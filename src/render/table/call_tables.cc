// The tables that add up calls: by name, path, pass, type and shape.

#include <fmt/core.h>

#include "base/text/units.h"
#include "render/table/summary_tables.h"

namespace stint {
namespace {

// Shares are of `covered_ns`, and also of `steps_ns` if that is not 0.
void AddCallFigures(Table& table, const Items<Row>& rows, int64_t covered_ns, int64_t steps_ns) {
  const auto time = [&](std::string_view key, int64_t Row::*figure,
                        std::string_view heading) -> Column& {
    return table.Add(key, rows.Each(figure)).Show(heading, Column::kTime);
  };
  const auto share = [&](std::string_view key, int64_t whole) -> Column& {
    return table.Add(key, rows.Each([whole](const Row& row) {
      return Share{row.total_ns, whole};
    }));
  };
  const bool has_gpu = rows.Any([](const Row& row) { return row.gpu_ns != 0; });
  table.Add("calls", rows.Each(&Row::calls)).Show("Calls", Column::kCount);
  time("total_ns", &Row::total_ns, "Total");
  time("sum_ns", &Row::sum_ns, "");
  time("self_ns", &Row::self_ns, "Self").Spare(1);
  time("gpu_ns", &Row::gpu_ns, "GPU").Place(2).Spare(1).InTextIf(has_gpu);
  time("min_ns", &Row::min_ns, "Min").Place(3).Spare(7);
  time("mean_ns", &Row::mean_ns, "Mean").Place(3).Spare(3);
  time("max_ns", &Row::max_ns, "Max").Place(4).Spare(5);
  time("p50_ns", &Row::p50_ns, "p50").Place(3).Spare(6);
  time("p90_ns", &Row::p90_ns, "p90").Place(3).Spare(8);
  time("p99_ns", &Row::p99_ns, "p99").Place(3).Spare(4);
  share("share", covered_ns).Show("Share").Place(1).Spare(2);
  if (steps_ns != 0) {
    share("of_steps", steps_ns).Show("Of steps").Place(1).Spare(2).OnlyIn(Column::kForPeople);
  }
  table.style = rows.Each([](const Row& row) {
    return RowStyle{row.depth,
                    row.failures == 0 ? "" : fmt::format(" ({} failed)", FormatCount(row.failures)),
                    /*has_figures=*/row.calls != 0};
  });
}

Table TypeTable(const CallTree& tree) {
  RowList list = tree.TypeRows();
  int64_t steps_ns = 0;
  for (const Row& row : list.rows) {
    if (row.type == TracerEventType::ProfileStep) steps_ns = row.total_ns;
  }
  const Items<Row> rows(std::move(list.rows));
  Table table(rows.size(), list.omitted);
  table.Add("type", rows.Each(&Row::name)).Show("Type", Column::kName);
  AddCallFigures(table, rows, tree.covered_ns(), steps_ns);
  return table;
}

}  // namespace

Table CallTable(const CallTree& tree, ReportView view, CallTree::Steps steps) {
  if (view == ReportView::kTypes) return TypeTable(tree);
  const bool of_passes = view == ReportView::kPasses;
  const bool is_tree = of_passes || view == ReportView::kTree;
  RowList list = of_passes ? tree.PassTreeRows() : is_tree ? tree.TreeRows() : tree.FlatRows(steps);
  const Items<Row> rows(std::move(list.rows));
  Table table(rows.size(), list.omitted);
  table.Add("name", rows.Each(&Row::name)).Show(of_passes ? "Pass" : "Scope", Column::kName);
  table.Add("type", rows.Each([](const Row& row) { return TypeName(row.type); }));
  table.Add("role", rows.Each([](const Row& row) { return RoleName(row.role); }));
  if (is_tree) table.Add("depth", rows.Each(&Row::depth));
  AddCallFigures(table, rows, tree.covered_ns(), /*steps_ns=*/0);
  const auto is_pass = [](const Row& row) { return row.type == TracerEventType::Pass; };
  if (rows.Any(is_pass)) {
    table.Add("failed",
              rows.Each([=](const Row& row) { return ValueOrAbsent(is_pass(row), row.failures); }));
  }
  return table;
}

Table ShapeTable(const Summary& summary, const CallTree& merged, const ReportOptions& options) {
  RowList list = ShapeRows(summary, options);
  const Items<Row> rows(std::move(list.rows));
  Table table(rows.size(), list.omitted);
  table.Add("op_type", rows.Each(&Row::name)).Show("Operator", Column::kName);
  table.Add("input_shapes", rows.Each(&Row::shapes)).Show("Input shapes", Column::kName);
  AddCallFigures(table, rows, merged.covered_ns(), /*steps_ns=*/0);
  return table;
}

}  // namespace stint
