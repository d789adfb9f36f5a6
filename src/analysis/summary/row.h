#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "stint/report_options.h"
#include "stint/span.h"
#include "trace/model/totals.h"

namespace stint {

// Which of the calls that lie inside each other a row's totals count.
enum class Counting : uint8_t { kEveryCall, kOncePerName, kOncePerType };

// One line of a report's table.
struct Row : ScopeStats {
  Row(std::string_view row_name, const CallStats& stats, Counting counting);

  TracerEventType type = TracerEventType::UserDefined;
  EventRole role = EventRole::kOrdinary;
  size_t depth = 0;           // In a tree.
  std::string shapes;         // In the table of operators.
  uint64_t failures = 0;      // Of a pass.
  bool is_uncovered = false;  // It stands for the time outside all the other rows.
  int64_t held_ns = 0;        // The part of its total for which it held a thread.
  std::vector<Location> locations;
  std::optional<int64_t> runnable_or_blocked_ns;
  int64_t first_end_ns;
  int64_t gpu_min_ns;
  int64_t gpu_mean_ns;
  int64_t gpu_max_ns;
  std::shared_ptr<const Histogram> durations;  // Only after CallTree::KeepDurations().
};

// 0 if there are no calls.
inline int64_t MeanNs(int64_t sum_ns, uint64_t calls) {
  return calls == 0 ? 0 : static_cast<int64_t>(static_cast<uint64_t>(sum_ns) / calls);
}

// Sets the figures that ScopeStats and DeviceOpStats have in common.
template <typename Stats>
void SetDurations(Stats& stats, int64_t sum_ns, const Histogram& durations) {
  stats.calls = durations.count();
  stats.sum_ns = sum_ns;
  stats.min_ns = durations.min();
  stats.mean_ns = MeanNs(sum_ns, stats.calls);
  stats.max_ns = durations.max();
  stats.p50_ns = durations.Percentile(50, 100);
  stats.p90_ns = durations.Percentile(90, 100);
  stats.p99_ns = durations.Percentile(99, 100);
}

// Sets the figures that Span and ScopeStats have in common, as far as the system showed them.
template <typename Stats>
void SetStateFigures(const StateTimes& times, Stats& stats) {
  stats.on_cpu_ns = times.on_cpu_ns;
  if (times.unsplit_ns == 0 || times.blocked_ns != 0) {
    stats.runnable_ns = times.runnable_ns;
    stats.blocked_ns = times.blocked_ns;
  }
  if (!times.hides_page_faults) stats.page_faults = times.page_faults;
}

// The rank by one of those figures, or nothing if the key is another. Lower ranks come first.
template <typename Stats>
std::optional<int64_t> RankByDurations(const Stats& stats, SortKey key) {
  switch (key) {
    case SortKey::kCalls:
      return ~static_cast<int64_t>(stats.calls);
    case SortKey::kMin:
      return -stats.min_ns;
    case SortKey::kMean:
      return -stats.mean_ns;
    case SortKey::kMax:
      return -stats.max_ns;
    case SortKey::kP50:
      return -stats.p50_ns;
    case SortKey::kP90:
      return -stats.p90_ns;
    case SortKey::kP99:
      return -stats.p99_ns;
    default:
      return std::nullopt;
  }
}

// Ties go by name, so that the order never depends on timing that the report does not show.
bool ComesBefore(const Row& a, const Row& b, SortKey key);

// Rows in order, and how many more there would be without ReportOptions::top.
struct RowList {
  std::vector<Row> rows;
  size_t omitted = 0;
};

// Keeps ReportOptions::top rows, and returns how many it has removed.
template <typename AnyRow>
size_t Trim(std::vector<AnyRow>& rows, const ReportOptions& options) {
  if (options.top == 0 || rows.size() <= options.top) return 0;
  const size_t omitted = rows.size() - options.top;
  rows.erase(rows.begin() + static_cast<ptrdiff_t>(options.top), rows.end());
  return omitted;
}

RowList SortAndTrim(std::vector<Row> rows, const ReportOptions& options);

}  // namespace stint
