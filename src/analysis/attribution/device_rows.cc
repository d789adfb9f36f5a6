#include "analysis/attribution/device_rows.h"

#include <map>
#include <tuple>

#include "analysis/summary/row.h"
#include "base/stable_sort.h"
#include "base/text/units.h"

namespace stint {
namespace {

// Lower ranks come first. Keys that mean nothing for an operation sort by its total.
int64_t Rank(const OpRow& row, SortKey key) {
  switch (key) {
    case SortKey::kGpuMin:
      return row.min_ns;
    case SortKey::kGpuMean:
      return -row.mean_ns;
    case SortKey::kGpuMax:
      return -row.max_ns;
    case SortKey::kName:
      return 0;
    default:
      return RankByDurations(row, key).value_or(-row.sum_ns);
  }
}

std::string_view LauncherName(const Summary& summary, const Summary::OpKey& key) {
  if (key.attribution == Attribution::kScope) return summary.sites()[key.scope].name;
  return key.attribution == Attribution::kOutsideScopes ? "(no scope)" : "(unattributed)";
}

}  // namespace

std::vector<OpRow> OpRows(const Summary& summary, SortKey sort, bool by_launcher) {
  std::map<std::tuple<std::string_view, DeviceOpKind, Attribution, std::string_view>, OpTotals>
      groups;
  for (const auto& [key, totals] : summary.ops()) {
    if (!summary.narrowed.asked.Shows(summary.sites()[key.site].name, key.kind)) continue;
    groups[{summary.sites()[key.site].name, key.kind,
            by_launcher ? key.attribution : Attribution::kScope,
            by_launcher ? LauncherName(summary, key) : ""}]
        .Merge(totals);
  }
  std::vector<OpRow> rows;
  for (const auto& [key, totals] : groups) {
    if (totals.durations.count() == 0) continue;
    OpRow& row = rows.emplace_back();
    std::tie(row.name, row.kind, std::ignore, row.scope) = key;
    SetDurations(row, totals.sum_ns, totals.durations);
    row.bytes = totals.bytes;
  }
  // Waits and annotations span the work, and would hide it.
  StableSort(rows, [sort](const OpRow& a, const OpRow& b) {
    return std::pair(!IsWork(a.kind), Rank(a, sort)) < std::pair(!IsWork(b.kind), Rank(b, sort));
  });
  return rows;
}

std::vector<DeviceStats> DeviceRows(const Summary& summary) {
  std::vector<DeviceStats> rows;
  for (const auto& [name, stats] : summary.devices()) rows.push_back(stats);
  StableSort(rows, [](const DeviceStats& a, const DeviceStats& b) {
    return a.device.size() < b.device.size();
  });
  return rows;
}

OpTotals UnattributedWork(const Summary& summary) {
  OpTotals sum;
  for (const auto& [key, totals] : summary.ops()) {
    if (key.attribution == Attribution::kUnattributed && IsWork(key.kind)) sum.Merge(totals);
  }
  return sum;
}

int64_t BytesPerSecond(int64_t bytes, int64_t duration_ns) {
  return duration_ns <= 0 ? 0 : ScaledRatio(bytes, duration_ns, 1'000'000'000);
}

}  // namespace stint
