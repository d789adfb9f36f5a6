#include "analysis/diff/diff.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "analysis/attribution/device_rows.h"
#include "analysis/diff/statistics.h"
#include "analysis/summary/call_tree.h"

namespace stint {
namespace {

// The chances that noise alone makes any row look slower, and the median row.
constexpr double kAnyRowChance = 0.015;
constexpr double kCommonChance = 0.005;

bool IsPerCall(DiffFigure figure) { return figure >= DiffFigure::kMean; }

// `amount_ns` is for the figures that are not of one call.
template <typename Stats>
double FigureOf(const Stats& stats, DiffFigure figure, int64_t amount_ns) {
  if (figure == DiffFigure::kMean) {
    return static_cast<double>(stats.sum_ns) / static_cast<double>(stats.calls);
  }
  return static_cast<double>(figure == DiffFigure::kP50   ? stats.p50_ns
                             : figure == DiffFigure::kP90 ? stats.p90_ns
                             : figure == DiffFigure::kP99 ? stats.p99_ns
                                                          : amount_ns);
}

double RelativeChange(double before, double after) {
  if (before == after) return 0;
  if (before == 0) return std::copysign(std::numeric_limits<double>::infinity(), after);
  return (after - before) / std::abs(before);
}

// Rounding must not decide a change that is exactly the threshold.
bool IsOver(double change, double threshold) { return change > threshold + 1e-12; }

bool IsGated(size_t table, const DiffOptions& options) {
  return static_cast<DiffTable>(table) != DiffTable::kCounters || options.gates_counters;
}

bool IsListedFirst(const Diff::Row& a, const Diff::Row& b) {
  const auto rank = [](const Diff::Row& row) {
    return std::tuple(!row.fails_gate, row.verdict, -std::abs(row.after.value - row.before.value));
  };
  return rank(a) < rank(b);
}

}  // namespace

bool Diff::FailsGate() const {
  return CountFailedRows() != 0 ||
         std::any_of(tables.begin(), tables.end(),
                     [](const Table& table) { return table.common_fails_gate; });
}

size_t Diff::CountFailedRows() const {
  size_t count = 0;
  for (const Table& table : tables) {
    for (const Row& row : table.rows) count += row.fails_gate ? 1 : 0;
  }
  return count;
}

bool Diff::HasGatedRow() const {
  for (size_t table = 0; table < tables.size(); ++table) {
    for (const Row& row : tables[table].rows) {
      if (row.change && IsGated(table, options)) return true;
    }
  }
  return false;
}

void DiffBuilder::AddRun(Side side, const Summary& summary) {
  ++runs_[side];
  const auto add = [&](DiffTable table, const std::string& name, std::string_view kind,
                       double value, uint64_t calls) {
    Series& series = tables_[static_cast<size_t>(table)][{name, kind}];
    series.values[side].push_back(value);
    series.calls[side] += static_cast<double>(calls);
  };
  const DiffFigure figure = options_.figure;
  for (const Row& row : CallTree(summary, nullptr, {}).FlatRows(CallTree::Steps::kTogether).rows) {
    const int64_t amount_ns = figure == DiffFigure::kSelf  ? row.self_ns
                              : figure == DiffFigure::kGpu ? row.gpu_ns
                                                           : row.total_ns;
    add(DiffTable::kScopes, row.name, "", FigureOf(row, figure, amount_ns), row.calls);
  }
  for (const OpRow& row : OpRows(summary, SortKey::kName, /*by_launcher=*/false)) {
    add(DiffTable::kDeviceOps, row.name, KindName(row.kind), FigureOf(row, figure, row.sum_ns),
        row.calls);
  }
  for (const auto& [name, value] : summary.readings.counters) {
    add(DiffTable::kCounters, name, "", static_cast<double>(value), 0);
  }
}

// Every row that is tested takes an equal part of the chance of a false alarm.
Diff DiffBuilder::Compare() const {
  double tested_rows = 0;
  double tested_tables = 0;
  for (size_t table = 0; table < kDiffTableCount; ++table) {
    const auto count = std::count_if(tables_[table].begin(), tables_[table].end(), [](auto& each) {
      return !each.second.values[kBefore].empty() && !each.second.values[kAfter].empty();
    });
    tested_rows += static_cast<double>(count);
    if (count != 0 && static_cast<DiffTable>(table) != DiffTable::kCounters) ++tested_tables;
  }
  Diff diff;
  diff.options = options_;
  for (size_t table = 0; table < kDiffTableCount; ++table) {
    diff.tables[table] =
        CompareTable(static_cast<DiffTable>(table), kAnyRowChance / std::max(tested_rows, 1.0),
                     kCommonChance / std::max(tested_tables, 1.0));
  }
  return diff;
}

// A run without the row spent no time in it, but says nothing of how long a call takes.
RunSamples DiffBuilder::SamplesOf(DiffTable table, const Series& series) const {
  RunSamples samples{series.values[kBefore], series.values[kAfter]};
  if (table == DiffTable::kCounters || !IsPerCall(options_.figure)) {
    samples.before.resize(runs_[kBefore]);
    samples.after.resize(runs_[kAfter]);
  }
  return samples;
}

Diff::Table DiffBuilder::CompareTable(DiffTable table, double row_chance,
                                      double common_chance) const {
  Diff::Table result;
  std::vector<size_t> joint_rows;
  std::vector<RunSamples> joint_samples;
  for (const auto& [key, series] : tables_[static_cast<size_t>(table)]) {
    Diff::Row& row = result.rows.emplace_back();
    std::tie(row.name, row.kind) = key;
    RunSamples samples = SamplesOf(table, series);
    const auto sum_up = [this](const Series& own, Side side, const std::vector<double>& values) {
      return Diff::Side{own.values[side].size(), values.empty() ? 0 : MeanOf(values),
                        own.calls[side] / static_cast<double>(runs_[side])};
    };
    row.before = sum_up(series, kBefore, samples.before);
    row.after = sum_up(series, kAfter, samples.after);
    if (row.before.runs == 0 || row.after.runs == 0) continue;
    row.change = RelativeChange(row.before.value, row.after.value);
    const bool is_in_all = row.before.runs == runs_[kBefore] && row.after.runs == runs_[kAfter];
    if (table != DiffTable::kCounters && is_in_all && CanTestJointly(samples)) {
      joint_rows.push_back(result.rows.size() - 1);
      joint_samples.push_back(std::move(samples));
    } else {
      row.test = TestAlone(samples, row_chance);
    }
  }

  const JointTest joint = TestJointly(joint_samples, row_chance, common_chance);
  for (size_t i = 0; i < joint_rows.size(); ++i) result.rows[joint_rows[i]].test = joint.rows[i];
  for (Diff::Row& row : result.rows) Judge(table, row);
  result.common = joint.common;
  if (options_.threshold && joint.common && joint.common->test.direction > 0 &&
      IsOver(joint.common->change, *options_.threshold)) {
    result.common_fails_gate = std::any_of(joint_rows.begin(), joint_rows.end(), [&](size_t i) {
      const Diff::Row& row = result.rows[i];
      return IsOver(*row.change, *options_.threshold) &&
             row.after.value - row.before.value >= static_cast<double>(options_.min_change_ns);
    });
  }
  std::stable_sort(result.rows.begin(), result.rows.end(), IsListedFirst);
  return result;
}

void DiffBuilder::Judge(DiffTable table, Diff::Row& row) const {
  if (!row.change) {
    row.verdict = row.before.runs == 0 ? Diff::kAppeared : Diff::kVanished;
    return;
  }
  // A row that only failed to drift with the others has not changed.
  if (row.test.direction == 0 || *row.change * row.test.direction <= 0) return;
  row.verdict = row.test.direction > 0 ? Diff::kSlower : Diff::kFaster;
  if (row.verdict == Diff::kFaster || !options_.threshold) return;
  // The drift may have been a real gain in the other rows, so the plain change must reach half the
  // threshold too.
  const bool is_over = IsOver(row.ChangeLessDrift(), *options_.threshold) &&
                       IsOver(*row.change, *options_.threshold / 2);
  const bool matters =
      table == DiffTable::kCounters
          ? options_.gates_counters
          : row.after.value - row.before.value >= static_cast<double>(options_.min_change_ns);
  row.fails_gate = is_over && matters;
}

}  // namespace stint
