// The tables of device work and of memory.

#include "analysis/attribution/device_rows.h"
#include "base/arithmetic.h"
#include "base/text/units.h"
#include "render/table/summary_tables.h"

namespace stint {

Table OpTable(const Summary& summary, const ReportOptions& options, bool by_launcher) {
  std::vector<OpRow> rows = OpRows(summary, options.sort, by_launcher);
  const size_t omitted = Trim(rows, options);
  const Items<OpRow> ops(std::move(rows));
  Table table(ops.size(), omitted);
  const auto time = [&](std::string_view key, int64_t OpRow::*figure,
                        std::string_view heading) -> Column& {
    return table.Add(key, ops.Each(figure)).Show(heading, Column::kTime);
  };
  table.Add("name", ops.Each(&OpRow::name)).Show("Device operation", Column::kName).Place(-1);
  table.Add("kind", ops.Each([](const OpRow& op) { return KindName(op.kind); }))
      .Show("Kind")
      .Spare(3);
  if (by_launcher) {
    table.Add("scope", ops.Each(&OpRow::scope)).Show("Launched by", Column::kName).Place(-1);
  }
  table.Add("calls", ops.Each(&OpRow::calls)).Show("Calls", Column::kCount);
  time("sum_ns", &OpRow::sum_ns, "Total");
  time("min_ns", &OpRow::min_ns, "Min").Spare(7);
  time("mean_ns", &OpRow::mean_ns, "Mean").Spare(1);
  time("max_ns", &OpRow::max_ns, "Max").Place(1).Spare(5);
  time("p50_ns", &OpRow::p50_ns, "p50").NotIn(Column::kText);
  time("p90_ns", &OpRow::p90_ns, "p90").NotIn(Column::kText);
  time("p99_ns", &OpRow::p99_ns, "p99").Spare(6);

  const bool has_bytes = ops.Any([](const OpRow& op) { return op.bytes != 0; });
  const auto rate = [](const OpRow& op) { return BytesPerSecond(op.bytes, op.sum_ns); };
  const auto spell_bytes = [](const OpRow& op) {
    return op.bytes == 0 ? "-" : FormatBytes(op.bytes);
  };
  const auto spell_rate = [rate](const OpRow& op) {
    return op.bytes == 0 || op.sum_ns == 0 ? "-" : FormatBytes(rate(op)) + "/s";
  };
  Column& bytes = table.Add("bytes", ops.Each(&OpRow::bytes)).Show("Bytes", Column::kBytes);
  bytes.Spell(ops.Each(spell_bytes)).Place(2).Spare(4).InTextIf(has_bytes);
  Column& bandwidth = table.Add("bytes_per_second", ops.Each(rate)).Show("Bandwidth");
  bandwidth.Spell(ops.Each(spell_rate)).Place(2).Spare(2).InTextIf(has_bytes);
  return table;
}

Table DeviceTable(const Summary& summary) {
  const Items<DeviceStats> devices(DeviceRows(summary));
  Table table(devices.size());
  const auto add = [&](std::string_view key, int64_t DeviceStats::*figure, std::string_view heading,
                       Column::Unit unit = Column::kTime) -> Column& {
    return table.Add(key, devices.Each(figure)).Show(heading, unit);
  };
  const auto use = [](const DeviceStats& device) {
    return Share{device.busy_ns, SaturatingAdd(device.busy_ns, device.idle_ns)};
  };
  table.Add("device", devices.Each(&DeviceStats::device)).Show("Device", Column::kName);
  add("kernel_count", &DeviceStats::kernel_count, "Kernels", Column::kCount).Spare(3);
  add("kernel_total_ns", &DeviceStats::kernel_total_ns, "Kernel time").NotIn(Column::kText);
  add("busy_ns", &DeviceStats::busy_ns, "Busy");
  add("idle_ns", &DeviceStats::idle_ns, "Idle");
  table.Add("use", devices.Each(use)).Show("Use").Spare(4).OnlyIn(Column::kForPeople);
  add("compute_busy_ns", &DeviceStats::compute_busy_ns, "Compute").Spare(1);
  add("comm_busy_ns", &DeviceStats::comm_busy_ns, "Communication").Spare(2);
  add("comm_compute_overlap_ns", &DeviceStats::comm_compute_overlap_ns, "Overlap").Spare(5);
  const auto exposed = [](const DeviceStats& device) {
    return Elapsed(device.comm_compute_overlap_ns, device.comm_busy_ns);
  };
  table.Add("comm_exposed_ns", devices.Each(exposed))
      .Show("Exposed", Column::kTime)
      .Spare(2)
      .InTextIf(devices.Any([](const DeviceStats& device) { return device.comm_busy_ns != 0; }));
  const auto add_idle = [&](std::string_view key, int64_t DeviceStats::*figure,
                            std::string_view heading) {
    const auto part = [figure](const DeviceStats& device) {
      const int64_t sum_ns = SaturatingAdd(
          SaturatingAdd(device.idle_host_ns, device.idle_queued_ns), device.idle_unknown_ns);
      return ValueOrAbsent(sum_ns == device.idle_ns, device.*figure);
    };
    table.Add(key, devices.Each(part))
        .Show(heading, Column::kTime)
        .Spare(6)
        .InTextIf(devices.Any([figure](const DeviceStats& device) { return device.*figure != 0; }));
  };
  add_idle("idle_host_ns", &DeviceStats::idle_host_ns, "Idle: host");
  add_idle("idle_queued_ns", &DeviceStats::idle_queued_ns, "Idle: queued");
  add_idle("idle_unknown_ns", &DeviceStats::idle_unknown_ns, "Idle: unknown");
  return table;
}

Table MemoryTable(const Summary& summary) {
  struct Flow : MemoryFlow {
    std::string_view place;
    std::string_view kind;
  };
  std::vector<Flow> used;
  for (const auto& [place, totals] : summary.memory()) {
    for (const Flow& flow :
         {Flow{totals.allocated, place, "allocated"}, Flow{totals.reserved, place, "reserved"}}) {
      if (flow.allocations != 0 || flow.frees != 0) used.push_back(flow);
    }
  }
  const Items<Flow> flows(std::move(used));
  Table table(flows.size());
  const auto add = [&](std::string_view key, auto figure, std::string_view heading,
                       Column::Unit unit = Column::kBytes) -> Column& {
    return table.Add(key, flows.Each(figure)).Show(heading, unit);
  };
  const auto net = [](const Flow& flow) { return flow.allocated_bytes - flow.freed_bytes; };
  add("place", &Flow::place, "Memory", Column::kName);
  add("kind", &Flow::kind, "Kind", Column::kPlain);
  add("allocations", &Flow::allocations, "Allocations", Column::kCount).Spare(3);
  add("frees", &Flow::frees, "Frees", Column::kCount).Place(1).Spare(5);
  add("allocated_bytes", &Flow::allocated_bytes, "Size").Spare(2);
  add("freed_bytes", &Flow::freed_bytes, "Freed").Place(1).Spare(4);
  add("net_bytes", net, "Net").Place(1).Spare(1).OnlyIn(Column::kForPeople);
  add("peak_bytes", &Flow::peak_bytes, "Peak").Place(1);
  return table;
}

}  // namespace stint
