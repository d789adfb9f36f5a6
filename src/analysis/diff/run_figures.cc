#include "analysis/diff/run_figures.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "analysis/summary/call_tree.h"
#include "base/text/text.h"

namespace stint {
namespace {

// "<method of object at 0x7f10aa001230>" is "<method of object at 0x...>".
std::string WithoutAddresses(std::string name) {
  constexpr size_t kFewestDigits = 6;
  for (size_t at = name.find("0x"); at != std::string::npos; at = name.find("0x", at + 2)) {
    const size_t end =
        std::min(name.find_first_not_of("0123456789abcdefABCDEF", at + 2), name.size());
    const bool starts_word = at == 0 || std::isalnum(static_cast<unsigned char>(name[at - 1])) == 0;
    if (starts_word && end - at - 2 >= kFewestDigits) name.replace(at, end - at, "0x...");
  }
  return name;
}

struct TimedCalls {
  Histogram durations;
  double sum_ns = 0;
  double amount_ns = 0;  // For the figures that are not of one call.
  bool is_unknown = false;
};
using TimedCallsByRow = std::map<RunFigures::Key, TimedCalls>;

// Of many calls, not the very fastest, which may have returned early.
double FastestOf(const Histogram& durations) {
  return static_cast<double>(durations.Percentile(1, 100));
}

std::vector<RunFigures::MeanUpTo> MeansOf(const Histogram& durations) {
  std::vector<RunFigures::MeanUpTo> means;
  double sum_ns = 0;
  double calls = 0;
  durations.ForEachBucket([&](uint32_t bucket, uint64_t count) {
    const auto ns = static_cast<double>(Histogram::MiddleOf(bucket));
    sum_ns += ns * static_cast<double>(count);
    calls += static_cast<double>(count);
    const double limit_ns = std::exp2(std::ceil(std::log2(std::max(ns, 1.0))));
    if (means.empty() || means.back().limit_ns < limit_ns) means.push_back({limit_ns, 0});
    means.back().mean_ns = sum_ns / calls;
  });
  return means;
}

double FigureOf(const TimedCalls& calls, DiffFigure figure) {
  if (!IsPerCall(figure)) return calls.amount_ns;
  if (figure == DiffFigure::kFastest) return FastestOf(calls.durations);
  if (figure == DiffFigure::kMean) {
    return calls.sum_ns / static_cast<double>(calls.durations.count());
  }
  if (figure == DiffFigure::kP999)
    return static_cast<double>(calls.durations.Percentile(999, 1000));
  const uint64_t percent = figure == DiffFigure::kP50 ? 50 : figure == DiffFigure::kP90 ? 90 : 99;
  return static_cast<double>(calls.durations.Percentile(percent, 100));
}

TimedCallsByRow TimedScopes(const Summary& summary, DiffFigure figure) {
  const CallTree tree(summary, nullptr, {});
  TimedCallsByRow rows;
  for (const Row& row : tree.FlatRows(CallTree::Steps::kTogether).rows) {
    TimedCalls& calls = rows[{WithoutAddresses(row.name), "", row.by}];
    calls.sum_ns += static_cast<double>(row.sum_ns);
    if (figure == DiffFigure::kOnCpu) {
      // Calls that were too short to be measured count as on the CPU.
      calls.amount_ns -=
          static_cast<double>(row.measured_ns.value_or(0) - row.on_cpu_ns.value_or(0));
      calls.is_unknown |= !row.on_cpu_ns && row.max_ns >= kReadingPeriodNs;
    }
    calls.amount_ns += static_cast<double>(figure == DiffFigure::kSelf  ? row.self_ns
                                           : figure == DiffFigure::kGpu ? row.gpu_ns
                                                                        : row.total_ns);
    if (row.calls == 0) continue;
    calls.durations.Include(row.min_ns);
    calls.durations.Include(row.max_ns);
  }
  for (const MetricData& scope : tree.Durations(CallTree::Steps::kTogether)) {
    Histogram& durations = rows[{WithoutAddresses(scope.name), "", scope.by}].durations;
    for (const auto& [middle, count] : scope.buckets) {
      durations.AddToBucket(Histogram::BucketOf(static_cast<int64_t>(middle)), count);
    }
  }
  return rows;
}

TimedCallsByRow TimedOps(const Summary& summary) {
  TimedCallsByRow rows;
  for (const auto& [key, totals] : summary.ops()) {
    const std::string_view name = summary.sites()[key.site].name;
    if (!summary.narrowed.asked.Shows(name, key.kind)) continue;
    TimedCalls& calls = rows[{WithoutAddresses(std::string(name)), KindName(key.kind), {}}];
    calls.durations.Merge(totals.durations);
    calls.amount_ns = calls.sum_ns += static_cast<double>(totals.sum_ns);
  }
  return rows;
}

TimedCallsByRow TimedShapes(const Summary& summary, DiffFigure figure) {
  TimedCallsByRow rows;
  for (const auto& [op_type, by_shapes] : summary.shapes()) {
    if (!summary.narrowed.asked.Shows(op_type, TracerEventType::Operator)) continue;
    for (const auto& [shapes, stats] : by_shapes) {
      const int64_t amount_ns = figure == DiffFigure::kSelf  ? stats.self_ns
                                : figure == DiffFigure::kGpu ? stats.gpu.sum_ns
                                                             : stats.sum_ns;
      rows[{op_type, "", {{std::string(kInputShapesKey), shapes}}}] = {
          stats.durations, static_cast<double>(stats.sum_ns), static_cast<double>(amount_ns),
          /*is_unknown=*/figure == DiffFigure::kOnCpu};
    }
  }
  return rows;
}

// Over all devices: the idle time, each of its causes, and each place of those.
void AddDeviceTime(const Summary& summary, RunFigures& table) {
  static constexpr std::array<std::string_view, kDeviceUseCount> kUseNames = {
      "", "communication", "host", "launch_bound", "sync", "dependency", "latency", "unknown"};
  const Narrowing& asked = summary.narrowed.asked;
  const auto add = [&](const std::string& name, std::string_view kind, int64_t ns) {
    if (asked.types == kAllTypes && asked.ShowsName(name))
      table.rows[{WithoutAddresses(name), kind, {}}].value += static_cast<double>(ns);
  };
  const std::string all = "(all)";
  for (const auto& [name, device] : summary.devices()) {
    add(all, "idle", device.idle_ns);
    if (device.comm_busy_ns == 0) continue;
    add(all, "communication", Elapsed(device.comm_compute_overlap_ns, device.comm_busy_ns));
  }
  for (const RunPart part : {RunPart::kSteady, RunPart::kWarmUp}) {
    for (const DeviceTime* time : summary.steps_and_times().TimesOf(part)) {
      const std::string_view kind = kUseNames.at(static_cast<size_t>(time->use));
      if (IsIdle(time->use)) add(all, kind, time->ns);
      if (time->use != DeviceUse::kWork && !time->where.empty()) add(time->where, kind, time->ns);
    }
  }
}

void AddTimedRows(const TimedCallsByRow& rows, DiffFigure figure, RunFigures& table) {
  for (const auto& [key, calls] : rows) {
    const Histogram& durations = calls.durations;
    if (durations.count() == 0 || calls.is_unknown) continue;
    const double fastest_ns = FastestOf(durations);
    // Many tools write whole microseconds, and a histogram's buckets are a 64th of their values
    // wide.
    const bool is_in_microseconds = durations.min() % 1000 == 0 && durations.max() % 1000 == 0;
    table.rows[key] = {FigureOf(calls, figure),
                       static_cast<double>(durations.count()),
                       fastest_ns,
                       std::max(is_in_microseconds ? 1000.0 : 0.0, fastest_ns / 64),
                       static_cast<double>(durations.Percentile(1, 2)),
                       MeansOf(durations)};
  }
}

}  // namespace

std::array<RunFigures, kDiffTableCount> FiguresOfRun(const Summary& summary, DiffFigure figure) {
  std::array<RunFigures, kDiffTableCount> tables;
  auto& [scopes, ops, counters, device_time, shapes] = tables;
  AddTimedRows(TimedScopes(summary, figure), figure, scopes);
  AddTimedRows(TimedOps(summary), figure, ops);
  AddTimedRows(TimedShapes(summary, figure), figure, shapes);
  if (!IsPerCall(figure)) AddDeviceTime(summary, device_time);
  for (const auto& [name, value] : summary.readings.counters) {
    counters.rows[{WithoutAddresses(name), "", {}}].value += static_cast<double>(value);
  }

  scopes.has_folded_names = summary.narrowed.folded_calls != 0;
  uint64_t call_count = 0;
  for (const Summary::Thread& thread : summary.threads()) {
    for (const auto& [path, index] : thread.cells) {
      const uint64_t calls = summary.cell(index).stats.calls();
      call_count += calls;
      const Summary::Path& link = summary.paths()[path];
      scopes.has_folded_names |= calls != 0 && (summary.sites()[link.site].name == kOtherName ||
                                                summary.HasFoldedValue(link.group));
    }
  }
  uint64_t op_count = 0;
  for (const auto& [key, totals] : summary.ops()) {
    op_count += totals.durations.count();
    ops.has_folded_names |= summary.sites()[key.site].name == kOtherName;
  }

  // What a ring keeps is a fair sample of single calls, but not of how many there were.
  const auto is_much = [figure](uint64_t lost, uint64_t overwritten, uint64_t kept) {
    constexpr uint64_t kKeptForEachLoss = 1000;
    return lost > (IsPerCall(figure) ? overwritten : 0) + kept / kKeptForEachLoss;
  };
  const Tally& tally = summary.tally;
  counters.lacks_events = tally.cut_short != 0 || tally.damaged_parts != 0;
  ops.lacks_events =
      counters.lacks_events || is_much(tally.dropped_device_records + tally.tracer_dropped,
                                       tally.overwritten_device_records, op_count);
  scopes.lacks_events = counters.lacks_events ||
                        is_much(tally.dropped, tally.overwritten, call_count) ||
                        (figure == DiffFigure::kGpu && ops.lacks_events);
  device_time.lacks_events = ops.lacks_events;
  shapes.lacks_events = scopes.lacks_events;
  return tables;
}

}  // namespace stint
