#include "analysis/summary/row.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace stint {
namespace {

template <typename Stats>
int64_t TotalOf(const Stats& stats, Counting counting) {
  if (counting == Counting::kEveryCall) return stats.sum_ns;
  return counting == Counting::kOncePerName ? stats.name_total_ns : stats.type_total_ns;
}

void SetStates(const StateTotals& states, Row& row) {
  if (states.calls == 0) return;
  const StateTimes& times = states.times;
  row.measured_calls = static_cast<uint64_t>(states.calls);
  row.measured_ns = SaturatingAdd(times.on_cpu_ns, times.off_cpu_ns());
  SetStateFigures(times, row);
  if (times.unsplit_ns != 0)
    row.runnable_or_blocked_ns = row.runnable_ns ? times.unsplit_ns : times.off_cpu_ns();
}

// Lower ranks come first.
int64_t Rank(const Row& row, SortKey key) {
  switch (key) {
    case SortKey::kTotal:
      return -row.total_ns;
    case SortKey::kSelf:
      return -row.self_ns;
    case SortKey::kP999:
      return -row.p999_ns;
    case SortKey::kCpuMin:
      return row.min_ns;
    case SortKey::kGpuTotal:
      return -row.gpu_ns;
    case SortKey::kGpuMin:
      return row.gpu_min_ns;
    case SortKey::kGpuMean:
      return -row.gpu_mean_ns;
    case SortKey::kGpuMax:
      return -row.gpu_max_ns;
    case SortKey::kOnCpu:
      return -row.on_cpu_ns.value_or(-1);
    case SortKey::kRunnable:
      return -row.runnable_ns.value_or(-1);
    case SortKey::kBlocked:
      return -row.blocked_ns.value_or(-1);
    case SortKey::kFirstEnd:
      return row.first_end_ns;
    default:
      return RankByDurations(row, key).value_or(0);
  }
}

}  // namespace

Row::Row(std::string_view row_name, const CallStats& stats, Counting counting)
    : first_end_ns(stats.first_end_ns),
      gpu_min_ns(static_cast<uint64_t>(stats.gpu.calls) < stats.calls() ? 0 : stats.gpu.min_ns),
      gpu_mean_ns(MeanNs(stats.gpu.sum_ns, stats.calls())),
      gpu_max_ns(stats.gpu.max_ns) {
  name = row_name;
  SetDurations(*this, stats.sum_ns, stats.durations);
  held_ns = total_ns = TotalOf(stats, counting);
  self_ns = stats.self_ns;
  p999_ns = stats.durations.Percentile(999, 1000);
  gpu_ns = TotalOf(stats.gpu, counting);
  if (counting == Counting::kEveryCall) SetStates(stats.states, *this);
  if (counting == Counting::kOncePerName) SetStates(stats.outer_states, *this);
}

bool ComesBefore(const Row& a, const Row& b, SortKey key) {
  const int64_t rank_a = Rank(a, key);
  const int64_t rank_b = Rank(b, key);
  return std::tie(rank_a, a.name, a.by, a.shapes, a.type, a.role) <
         std::tie(rank_b, b.name, b.by, b.shapes, b.type, b.role);
}

RowList SortAndTrim(std::vector<Row> rows, const ReportOptions& options) {
  std::sort(rows.begin(), rows.end(),
            [&options](const Row& a, const Row& b) { return ComesBefore(a, b, options.sort); });
  const size_t omitted = Trim(rows, options);
  return {std::move(rows), omitted};
}

}  // namespace stint
