#include "render/table/state_tables.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "base/stable_sort.h"
#include "render/table/label_columns.h"

namespace stint {
namespace {

template <typename Item>
size_t KeepFirst(std::vector<Item>& items, size_t most) {
  ReportOptions options;
  options.top = most;
  return Trim(items, options);
}

}  // namespace

void AddStateFigures(Table& table, const Items<Row>& rows, bool in_text) {
  if (!rows.Any([](const Row& row) { return row.measured_calls != 0; })) return;
  const auto add = [&](std::string_view key, std::optional<int64_t> Row::*figure,
                       std::string_view heading, Column::Unit unit = Column::kTime) {
    if (!rows.Any([figure](const Row& row) { return (row.*figure).has_value(); })) return;
    const auto cell = [figure](const Row& row) {
      return ValueOrAbsent((row.*figure).has_value(), (row.*figure).value_or(0));
    };
    table.Add(key, rows.Each(cell)).Show(heading, unit).InTextIf(in_text).NotIn(Column::kPage);
  };
  const auto calls = [](const Row& row) {
    return ValueOrAbsent(row.measured_calls != 0, row.measured_calls);
  };
  table.Add("measured_calls", rows.Each(calls))
      .Show("Calls", Column::kCount)
      .InTextIf(in_text)
      .NotIn(Column::kPage);
  add("measured_ns", &Row::measured_ns, "Time");
  add("on_cpu_ns", &Row::on_cpu_ns, "On CPU");
  add("runnable_ns", &Row::runnable_ns, "Runnable");
  add("blocked_ns", &Row::blocked_ns, "Blocked");
  add("runnable_or_blocked_ns", &Row::runnable_or_blocked_ns, "Runnable or blocked");
  add("page_faults", &Row::page_faults, "Page faults", Column::kCount);
}

Table StateTable(const CallTree& tree, size_t most) {
  std::vector<Row> measured = tree.FlatRows(CallTree::Steps::kTogether).rows;
  measured.erase(std::remove_if(measured.begin(), measured.end(),
                                [](const Row& row) { return row.measured_calls == 0; }),
                 measured.end());
  const size_t omitted = KeepFirst(measured, most);
  const Items<Row> rows(std::move(measured));
  Table table(rows.size(), omitted);
  table.Add("name", rows.Each(&Row::name)).Show("Long calls of", Column::kName);
  AddLabelColumns(table, tree.keys(), rows.Each([](const Row& row) { return &row.by; }));
  AddStateFigures(table, rows, /*in_text=*/true);
  return table;
}

Table WaitTable(const Summary& summary, size_t most) {
  std::map<std::tuple<std::string_view, WaitKind, std::optional<std::string_view>>, WaitTotals>
      by_name;
  summary.waits_and_samples().ForEachWait([&](const WaitTotals& totals) {
    if (!summary.narrowed.asked.Shows(*totals.scope)) return;
    const Site* const holder = totals.wait.holder;
    WaitTotals& own = by_name[{totals.scope->name, totals.wait.kind,
                               holder == nullptr ? std::nullopt : std::optional(holder->name)}];
    own = {totals.scope, totals.wait, SaturatingAdd(own.count, totals.count),
           SaturatingAdd(own.ns, totals.ns)};
  });
  std::vector<WaitTotals> waits;
  waits.reserve(by_name.size());
  for (const auto& [key, totals] : by_name) waits.push_back(totals);
  StableSort(waits, [](const auto& a, const auto& b) { return a.ns > b.ns; });
  const size_t omitted = KeepFirst(waits, most);

  const Items<WaitTotals> rows(std::move(waits));
  const auto holder_of = [](const WaitTotals& row) {
    return row.wait.holder == nullptr ? Cell() : ToCell(row.wait.holder->name);
  };
  Table table(rows.size(), omitted);
  table.Add("scope", rows.Each([](const WaitTotals& row) { return row.scope->name; }))
      .Show("Waiting in", Column::kName);
  table.Add("kind", rows.Each([](const WaitTotals& row) { return WaitKindName(row.wait.kind); }))
      .Show("For", Column::kName);
  table.Add("holder", rows.Each(holder_of))
      .Show("Held in", Column::kName)
      .InTextIf(rows.Any([](const WaitTotals& row) { return row.wait.holder != nullptr; }));
  table.Add("waits", rows.Each(&WaitTotals::count)).Show("Waits", Column::kCount);
  table.Add("blocked_ns", rows.Each(&WaitTotals::ns)).Show("Blocked", Column::kTime);
  return table;
}

Table FunctionTable(const Summary& summary, size_t most) {
  using Function = std::pair<std::pair<std::string_view, std::string>, int64_t>;  // In a scope.
  std::map<Function::first_type, int64_t> by_name;
  summary.waits_and_samples().ForEachStack([&](const SampleTotals& stack) {
    const Site& scope = *stack.scopes.back().site;
    if (!summary.narrowed.asked.Shows(scope)) return;
    int64_t& ns =
        by_name[{scope.name, stack.frames.empty() ? "(unknown)"
                                                  : FunctionName(stack.frames[0].module->name,
                                                                 stack.frames[0].address)}];
    ns = SaturatingAdd(ns, stack.ns);
  });
  std::vector<Function> functions(by_name.begin(), by_name.end());
  StableSort(functions, [](const auto& a, const auto& b) { return a.second > b.second; });
  const size_t omitted = KeepFirst(functions, most);

  const Items<Function> rows(std::move(functions));
  Table table(rows.size(), omitted);
  table.Add("scope", rows.Each([](const Function& row) { return row.first.first; }))
      .Show("Sampled in", Column::kName);
  table.Add("function", rows.Each([](const Function& row) { return row.first.second; }))
      .Show("Function", Column::kName);
  table.Add("sampled_ns", rows.Each(&Function::second)).Show("On CPU", Column::kTime);
  return table;
}

}  // namespace stint
