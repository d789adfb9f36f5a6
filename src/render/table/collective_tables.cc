// The tables of streams' queues and of collectives.

#include <fmt/core.h>

#include "analysis/attribution/device_rows.h"
#include "analysis/summary/row.h"
#include "base/text/units.h"
#include "render/table/summary_tables.h"

namespace stint {

Table QueueTable(const Summary& summary) {
  using Queue = const QueueTotals*;
  const Items<Queue> queues(summary.queues_and_collectives().Queues());
  Table table(queues.size());
  const auto add = [&](std::string_view key, auto get) -> Column& {
    return table.Add(key, queues.Each(get));
  };
  const auto mean_depth = [](Queue each) {
    const auto launches = static_cast<int64_t>(each->delays.count());
    return static_cast<double>(ScaledRatio(each->depth_sum, std::max<int64_t>(launches, 1), 100)) /
           100;
  };
  add("device", &QueueTotals::device).Show("Device", Column::kName);
  add("stream", [](Queue each) {
    return ValueOrNull(each->stream != DeviceOp::kNoStream, each->stream);
  }).Show("Stream");
  add("launches", [](Queue each) { return each->delays.count(); }).Show("Launches", Column::kCount);
  add("delay_mean_ns", [](Queue each) {
    return MeanNs(each->delay_ns, each->delays.count());
  }).Show("Mean delay", Column::kTime);
  add("delay_p50_ns", [](Queue each) { return each->delays.Percentile(50, 100); })
      .Show("p50", Column::kTime)
      .Spare(1);
  add("delay_p99_ns", [](Queue each) { return each->delays.Percentile(99, 100); })
      .Show("p99", Column::kTime)
      .Spare(3);
  add("delay_max_ns", [](Queue each) { return each->delays.max(); })
      .Show("Max", Column::kTime)
      .Spare(2);
  add("depth_mean", mean_depth).Show("Mean depth").Spell(queues.Each([mean_depth](Queue each) {
    return fmt::format("{:.1f}", mean_depth(each));
  }));
  add("depth_max", &QueueTotals::max_depth).Show("Max depth", Column::kCount);
  return table;
}

void AddCollectiveColumns(Table& table, const std::function<CollectiveFigures(size_t)>& of_row,
                          std::string_view size_heading) {
  bool has_groups = false;
  for (size_t row = 0; row < table.rows; ++row) has_groups |= !of_row(row).kind->group.empty();
  const auto add = [&](std::string_view key, auto get) -> Column& {
    return table.Add(key, [=](size_t row) { return get(of_row(row)); });
  };
  // A figure of 0 is one that the trace does not give.
  const auto add_if_known = [&](std::string_view key, auto get, auto spell) -> Column& {
    bool is_any_known = false;
    for (size_t row = 0; row < table.rows; ++row) is_any_known |= get(of_row(row)) != 0;
    return add(key,
               [=](CollectiveFigures each) { return ValueOrAbsent(get(each) != 0, get(each)); })
        .Spell([=](size_t row) { return get(of_row(row)) == 0 ? "-" : spell(get(of_row(row))); })
        .InTextIf(is_any_known);
  };
  const auto spell_rate = [](int64_t rate) { return FormatBytes(rate) + "/s"; };
  using Each = CollectiveFigures;
  add("name", [](Each each) { return each.kind->name; }).Show("Collective", Column::kName);
  add("group", [](Each each) { return ValueOrAbsent(!each.kind->group.empty(), each.kind->group); })
      .Show("Group", Column::kName)
      .Spell([=](size_t row) { return of_row(row).kind->group; })
      .Spare(5)
      .InTextIf(has_groups);
  add_if_known(
      "group_size", [](Each each) { return each.kind->group_size; }, &FormatCount)
      .Show("Ranks")
      .Spare(4);
  add_if_known(
      "bytes", [](Each each) { return MeanNs(each.bytes, each.calls); }, &FormatBytes)
      .Show(size_heading);
  add("calls", [](Each each) { return each.calls; }).Show("Calls", Column::kCount);
  add_if_known(
      "bytes_per_second", [](Each each) { return BytesPerSecond(each.bytes, each.ns); }, spell_rate)
      .Show("Bandwidth")
      .Place(1)
      .Spare(1);
  add_if_known(
      "bus_bytes_per_second",
      [](Each each) { return BytesPerSecond(BusBytes(*each.kind, each.bytes), each.ns); },
      spell_rate)
      .Show("Bus")
      .Place(1)
      .Spare(2);
}

Table CollectiveTable(const Summary& summary, const ReportOptions& options) {
  using Calls = const CollectiveTotals*;
  std::vector<Calls> shown;
  for (const Calls row : summary.queues_and_collectives().Collectives()) {
    if (summary.narrowed.asked.Shows(row->collective.name, DeviceOpKind::kKernel))
      shown.push_back(row);
  }
  const size_t omitted = Trim(shown, options);
  const Items<Calls> rows(std::move(shown));
  Table table(rows.size(), omitted);
  AddCollectiveColumns(table, rows.Each([](Calls row) {
    const OpTotals& totals = row->totals;
    return CollectiveFigures{&row->collective, totals.durations.count(), totals.bytes,
                             totals.sum_ns};
  }));
  table.Add("sum_ns", rows.Each([](Calls row) { return row->totals.sum_ns; }))
      .Show("Total", Column::kTime);
  table.Add("min_ns", rows.Each([](Calls row) { return row->totals.durations.min(); }))
      .Show("Min", Column::kTime)
      .Spare(6);
  table.Add("max_ns", rows.Each([](Calls row) { return row->totals.durations.max(); }))
      .Show("Max", Column::kTime)
      .Spare(7);
  table.Add("exposed_ns", rows.Each(&CollectiveTotals::exposed_ns)).Show("Exposed", Column::kTime);
  return table;
}

}  // namespace stint
