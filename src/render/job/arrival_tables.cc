#include "render/job/arrival_tables.h"

#include <algorithm>

#include "render/table/summary_tables.h"

namespace stint {
namespace {

size_t RowsWithin(size_t most, size_t rows) { return most == 0 ? rows : std::min(most, rows); }

}  // namespace

Table JobCollectiveTable(const Arrivals& arrivals, size_t most) {
  using Calls = Arrivals::Collective;
  const std::vector<Calls>& all = arrivals.collectives;
  const size_t count = RowsWithin(most, all.size());
  std::vector<std::pair<Collective, const Calls*>> shown;
  shown.reserve(count);
  for (size_t row = 0; row < count; ++row)
    shown.emplace_back(Collective{all[row].name, all[row].group, all[row].group_size}, &all[row]);
  const Items<std::pair<Collective, const Calls*>> rows(std::move(shown));
  Table table(count, all.size() - count);
  AddCollectiveColumns(table, rows.Each([](const auto& row) {
    const Calls& calls = *row.second;
    return CollectiveFigures{&row.first, calls.calls, calls.bytes, calls.transfer_ns};
  }),
                       "Mean size");
  table.Add("ranks", [&all](size_t row) { return all[row].ranks; });
  table.Add("wait_ns", [&all](size_t row) { return all[row].wait_ns; })
      .Show("Waiting", Column::kTime);
  table.Add("transfer_ns", [&all](size_t row) { return all[row].transfer_ns; })
      .Show("Transfer", Column::kTime);
  table
      .Add("last_rank",
           [&all](size_t row) { return ValueOrNull(all[row].wait_ns != 0, all[row].last_rank); })
      .Show("Last rank");
  return table;
}

Table JobStepTable(const Arrivals& arrivals, size_t most) {
  using Step = Arrivals::Step;
  std::vector<const Step*> shown = arrivals.LatestSteps();
  shown.resize(RowsWithin(most, shown.size()));
  std::sort(shown.begin(), shown.end());
  const Items<const Step*> steps(std::move(shown));
  Table table(steps.size(), arrivals.steps.size() - steps.size());
  const auto add = [&](std::string_view key, auto get) -> Column& {
    return table.Add(key, steps.Each(get));
  };
  const auto add_detour = [&](std::string_view key, auto Detour::*figure) -> Column& {
    return add(key,
               [figure](const Step* step) {
                 return ValueOrAbsent(!step->detour.name.empty(), step->detour.*figure);
               })
        .InTextIf(steps.Any([](const Step* step) { return !step->detour.name.empty(); }));
  };
  add("step", &Step::number).Show(arrivals.has_marked_steps ? "Step" : "Round");
  add("ns", &Step::ns).Show("Time", Column::kTime).Spare(2);
  add("wait_ns", &Step::wait_ns).Show("Waiting", Column::kTime);
  add("transfer_ns", &Step::transfer_ns).Show("Transfer", Column::kTime).Spare(1);
  add("last_rank", &Step::last_rank).Show("Last rank");
  add("late_ns", &Step::late_ns).Show("Late by", Column::kTime);
  add_detour("where", &Detour::name).Show("It was in", Column::kName);
  add_detour("on_device", &Detour::is_on_device);
  add_detour("own_ns", &Detour::own_ns).Show("For", Column::kTime).Spare(3);
  add_detour("other_ns", &Detour::other_ns).Show("Against", Column::kTime).Spare(4);
  return table;
}

}  // namespace stint
