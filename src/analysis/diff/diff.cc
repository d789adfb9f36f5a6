#include "analysis/diff/diff.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <tuple>

#include "analysis/diff/statistics.h"
#include "base/stable_sort.h"
#include "base/text/text.h"

namespace stint {
namespace {

// The chances that noise alone makes any row look slower, and the median row.
constexpr double kAnyRowChance = 0.015;
constexpr double kCommonChance = 0.005;
constexpr double kAnyFastestChance = 0.01;
// The chance of clearing a row that is slower by just the threshold.
constexpr double kMissChance = 0.05;
constexpr double kMostLikeFastest = 2;  // A call this many times as long may be doing other work.
// With fewer in a run, even the fastest may all have been delayed.
constexpr double kFewestCallsForFastest = 5;
// A row that stays under this part of the largest, whatever its noise, leaves no doubt.
constexpr double kNegligibleShare = 0.01;

double RelativeChange(double before, double after) {
  if (before == after) return 0;
  if (before == 0) return std::copysign(std::numeric_limits<double>::infinity(), after);
  return (after - before) / std::abs(before);
}

// Rounding must not decide a change that is exactly the threshold.
bool IsOver(double change, double threshold) { return change > threshold + 1e-12; }

// The drift may have been a real gain in the other rows, so the plain change must reach half the
// threshold too.
bool StandsOut(double change, const NoiseTest& test, double threshold) {
  return test.direction > 0 && IsOver(test.LessDrift(change), threshold) &&
         IsOver(change, threshold / 2);
}

// The largest slowdown that the test could have missed.
double BlindSpot(double change, const NoiseTest& test) {
  return std::max(test.margin.value_or(0), test.drift_margin) + std::min(change, 0.0);
}

bool IsGated(DiffTable table, const DiffOptions& options) {
  return options.threshold && !OnlyExplains(table) &&
         (table != DiffTable::kCounters || options.gates_counters);
}

bool IsListedFirst(const Diff::Row& a, const Diff::Row& b) {
  const auto rank = [](const Diff::Row& row) {
    return std::tuple(!row.fails_gate, row.verdict, -std::abs(row.after.value - row.before.value));
  };
  return rank(a) < rank(b);
}

// Load can slow a whole run, but never speeds one up. So a fifth of the runs are left out.
void DropSlowestRuns(std::vector<double>& values) {
  std::sort(values.begin(), values.end());
  values.resize(values.size() - (values.size() + 1) / 5);
}

// 0 if no call was that quick.
double MeanOfCallsUpTo(const RunFigures::Row& run, double limit_ns) {
  double mean_ns = 0;
  for (const RunFigures::MeanUpTo& each : run.means) {
    if (each.limit_ns <= limit_ns) mean_ns = each.mean_ns;
  }
  return mean_ns;
}

// Whether every later run is slower than all the earlier ones, or by `gap` than most of them.
bool AreApart(RunSamples samples, double gap) {
  auto& [before, after] = samples;
  if (!IsOver(RelativeChange(MedianOf(before), MedianOf(after)), gap)) return false;
  const double quickest = *std::min_element(after.begin(), after.end());
  if (quickest > *std::max_element(before.begin(), before.end())) return true;
  DropSlowestRuns(before);
  return IsOver(RelativeChange(before.back(), quickest), gap);
}

}  // namespace

// Compares one table of the runs.
class DiffBuilder::Comparison {
 public:
  Comparison(const DiffBuilder& builder, DiffTable kind)
      : options_(builder.options_),
        runs_(builder.runs_),
        kind_(kind),
        all_(builder.tables_[static_cast<size_t>(kind)]),
        is_per_call_(HasCalls(kind) && IsPerCall(options_.figure)) {
    for (const Side side : {kBefore, kAfter}) {
      lacks_[side] = all_.lacks_events[side] ||
                     (!is_per_call_ && builder.fewest_ranks_[side] < builder.most_ranks_);
    }
  }

  Diff::Table Run(double row_chance, double common_chance) {
    Diff::Table table;
    std::vector<size_t> joint_rows;
    std::vector<RunSamples> joint_samples;
    for (const auto& [key, series] : all_.rows) {
      Diff::Row& row = table.rows.emplace_back();
      std::tie(row.name, row.kind, row.by) = key;
      RunSamples samples{ValuesOf(series, kBefore), ValuesOf(series, kAfter)};
      row.before = SumUp(series, kBefore, samples.before);
      row.after = SumUp(series, kAfter, samples.after);
      largest_ns_ = std::max(largest_ns_, TimeIn(row.before));
      if (row.before.runs == 0 || row.after.runs == 0) continue;
      row.change = RelativeChange(row.before.value, row.after.value);
      all_fastest_ns_ += FastestTotalOf(series);
      if (HasCalls(kind_) && IsInAll(row) && CanTestJointly(samples)) {
        joint_rows.push_back(table.rows.size() - 1);
        joint_samples.push_back(std::move(samples));
      } else {
        row.test = TestAlone(samples, row_chance);
      }
    }
    const JointTest joint = TestJointly(joint_samples, row_chance, common_chance);
    for (size_t i = 0; i < joint_rows.size(); ++i) table.rows[joint_rows[i]].test = joint.rows[i];
    table.common = joint.common;

    auto series = all_.rows.begin();
    for (Diff::Row& row : table.rows) Judge((series++)->second, row);
    table.common_fails_gate =
        IsGated(kind_, options_) && !lacks_[kBefore] && IsOverThreshold(table.common) &&
        std::any_of(table.rows.begin(), table.rows.end(), [this](const Diff::Row& row) {
          const bool is_cleared = row.fastest && row.verdict != Diff::kSlower;
          return row.change && !is_cleared && IsOver(*row.change, *options_.threshold) &&
                 Matters(row.after.value - row.before.value);
        });
    StableSort(table.rows, IsListedFirst);
    return table;
  }

 private:
  bool IsInAll(const Diff::Row& row) const {
    return row.before.runs == runs_[kBefore] && row.after.runs == runs_[kAfter];
  }
  bool Matters(double rise) const {
    return kind_ == DiffTable::kCounters || rise >= static_cast<double>(options_.min_change_ns);
  }
  bool IsOverThreshold(const std::optional<CommonChange>& common) const {
    return options_.threshold && common && common->test.direction > 0 &&
           IsOver(common->change, *options_.threshold);
  }
  double TimeIn(const Diff::Side& side) const {
    return side.value * (is_per_call_ ? side.calls : 1);
  }

  // A run without the row spent no time in it, but says nothing of how long a call takes.
  std::vector<double> ValuesOf(const Series& series, Side side) const {
    std::vector<double> values;
    for (const RunFigures::Row& run : series[side]) values.push_back(run.value);
    if (!is_per_call_) values.resize(runs_[side]);
    return values;
  }

  Diff::Side SumUp(const Series& series, Side side, const std::vector<double>& values) const {
    double calls = 0;
    for (const RunFigures::Row& run : series[side]) calls += run.calls;
    return {series[side].size(), values.empty() ? 0 : MeanOf(values),
            calls / static_cast<double>(runs_[side])};
  }

  static double FastestTotalOf(const Series& series) {
    const RunFigures::Row& run = series[kBefore].front();
    return std::max(run.fastest_ns * run.calls, 1.0);
  }

  // Tests what the figure would have been, had all of a run's calls been as fast as its fastest.
  // Where events are lacking, the number of calls is unknown, so the test is of one call.
  std::optional<Diff::Fastest> TestFastest(const Series& series, double chance) const {
    const bool is_total = options_.figure == DiffFigure::kTotal;
    if ((!is_total && options_.figure != DiffFigure::kMean) ||
        runs_[kBefore] + runs_[kAfter] == 2) {
      return std::nullopt;
    }
    const bool counts_calls = is_total && !lacks_[kBefore] && !lacks_[kAfter];
    RunSamples samples;
    double grain = 0;
    for (const Side side : {kBefore, kAfter}) {
      std::vector<double>& values = side == kBefore ? samples.before : samples.after;
      for (const RunFigures::Row& run : series[side]) {
        if (run.calls < kFewestCallsForFastest || run.fastest_ns == 0) return std::nullopt;
        values.push_back(run.fastest_ns * (counts_calls ? run.calls : 1));
        grain = std::max(grain, run.grain_ns / run.fastest_ns);
      }
      DropSlowestRuns(values);
    }
    Diff::Fastest fastest{MeanOf(samples.before), MeanOf(samples.after), 0,
                          TestAlone(samples, chance)};
    fastest.change = RelativeChange(fastest.before, fastest.after);
    fastest.test.margin = std::max(fastest.test.margin.value_or(0), grain);
    if (!IsOver(std::abs(fastest.change), grain)) fastest.test.direction = 0;
    return fastest;
  }

  void Judge(const Series& series, Diff::Row& row) const {
    if (!row.change) {
      row.verdict = row.before.runs == 0 ? Diff::kAppeared : Diff::kVanished;
    } else if (*row.change * row.test.direction > 0) {
      // Without that check, a row that only failed to drift with the others would have changed.
      row.verdict = row.test.direction > 0 ? Diff::kSlower : Diff::kFaster;
    }
    const bool is_gated = IsGated(kind_, options_);
    const bool may_be_folded = all_.has_folded_names && !IsInAll(row);
    // A loss in the later runs can only hide a slowdown, so one that shows is real.
    row.fails_gate = is_gated && row.change && !lacks_[kBefore] && !may_be_folded &&
                     StandsOut(*row.change, row.test, *options_.threshold) &&
                     Matters(row.after.value - row.before.value);
    if (row.fails_gate) return;

    const bool is_noisy = is_gated && row.change && IsTooNoisy(row);
    const bool lacks_events = lacks_[kBefore] || lacks_[kAfter];
    // The fastest calls count only where the figure itself gives no answer.
    if (is_gated && IsInAll(row) && (is_noisy || lacks_events)) {
      // Rows share the chance of a false alarm by size, so that many tiny ones hide no large one.
      row.fastest =
          TestFastest(series, kAnyFastestChance * FastestTotalOf(series) / all_fastest_ns_);
    }
    row.fails_gate = row.fastest && Matters(row.fastest->after - row.fastest->before) &&
                     StandsOut(row.fastest->change, row.fastest->test, *options_.threshold);
    if (row.fails_gate) {
      row.verdict = Diff::kSlower;
      return;
    }
    if (may_be_folded || row.name == kOtherName) {
      row.doubt = Diff::Doubt::kFolded;
    } else if (lacks_events) {
      row.doubt = Diff::Doubt::kLostEvents;
    } else if (is_noisy) {
      JudgeNoisyRow(series, row);
    }
    // A change beyond the noise is real, even if its size is in doubt.
    const bool stands = row.doubt >= Diff::Doubt::kNoise && row.verdict != Diff::kUnchanged;
    if (row.doubt != Diff::Doubt::kNone && !stands) row.verdict = Diff::kInconclusive;
  }

  bool IsTooNoisy(const Diff::Row& row) const {
    const double blind = BlindSpot(*row.change, row.test);
    if (!IsOver(blind, *options_.threshold)) return false;
    if (kind_ == DiffTable::kCounters) return true;
    const double most_ns = std::max(TimeIn(row.before), TimeIn(row.after)) * (1 + blind);
    return Matters(row.before.value * (std::max(*row.change, 0.0) + blind)) &&
           most_ns >= kNegligibleShare * largest_ns_;
  }

  // Either a slowdown over the threshold would have failed the row, or the change is surely less.
  // All rows must be cleared, so they need not share the chance of being wrong about that.
  bool RulesOutSlowdown(const Series& series, const Diff::Fastest& fastest) const {
    const double doubt = TestFastest(series, kMissChance).value_or(fastest).test.margin.value_or(0);
    return !IsOver(std::min(BlindSpot(fastest.change, fastest.test), fastest.change + doubt),
                   *options_.threshold);
  }

  // The fastest calls speak for a row only if they are steady, and nothing in the rest disagrees.
  void JudgeNoisyRow(const Series& series, Diff::Row& row) const {
    const double threshold = *options_.threshold;
    if (!row.fastest || !RulesOutSlowdown(series, *row.fastest)) {
      row.doubt = Diff::Doubt::kNoise;
      return;
    }
    // Load only adds time, so one later run that is nearly as quick as the earlier fastest calls
    // rules out a slowdown of any of them.
    const std::vector<double> after = ValuesOf(series, kAfter);
    const double quickest = *std::min_element(after.begin(), after.end());
    if (!IsOver(RelativeChange(row.fastest->before, quickest), threshold)) return;
    if (HasSlowerCalls(series)) {
      row.doubt = Diff::Doubt::kSlowCalls;
    } else if (AreMostCallsUnknown(series)) {
      row.doubt = Diff::Doubt::kNoise;
    } else {
      row.passes_by_fastest = true;
    }
  }

  template <typename FigureOf>
  static RunSamples SamplesOf(const Series& series, FigureOf figure_of) {
    RunSamples samples;
    for (const RunFigures::Row& run : series[kBefore]) samples.before.push_back(figure_of(run));
    for (const RunFigures::Row& run : series[kAfter]) samples.after.push_back(figure_of(run));
    return samples;
  }

  // The median call is neither steady nor like the fastest.
  bool AreMostCallsUnknown(const Series& series) const {
    RunSamples medians =
        SamplesOf(series, [](const RunFigures::Row& run) { return run.median_ns; });
    DropSlowestRuns(medians.before);
    DropSlowestRuns(medians.after);
    const RunSamples ratios = SamplesOf(
        series, [](const RunFigures::Row& run) { return run.median_ns / run.fastest_ns; });
    return std::max(MedianOf(ratios.before), MedianOf(ratios.after)) > kMostLikeFastest &&
           IsOver(TestAlone(medians, kMissChance).margin.value_or(0), *options_.threshold);
  }

  // Load delays a few calls by a great deal. Leaving out all calls over some length leaves those
  // out, and shows lesser slowdowns. So every such length is tried.
  bool HasSlowerCalls(const Series& series) const {
    std::set<double> limits_ns;
    double first_ns = 0;  // The least that leaves every run some calls.
    for (const std::vector<RunFigures::Row>& side : series) {
      for (const RunFigures::Row& run : side) {
        first_ns = std::max(first_ns, run.means.front().limit_ns);
        for (const RunFigures::MeanUpTo& each : run.means) limits_ns.insert(each.limit_ns);
      }
    }
    return std::any_of(limits_ns.lower_bound(first_ns), limits_ns.end(), [&](double limit_ns) {
      const auto figure_of = [&](const RunFigures::Row& run) {
        return MeanOfCallsUpTo(run, limit_ns) * (is_per_call_ ? 1 : run.calls);
      };
      return AreApart(SamplesOf(series, figure_of), *options_.threshold / 2);
    });
  }

  const DiffOptions& options_;
  std::array<size_t, 2> runs_;
  DiffTable kind_;
  const AllRuns& all_;
  bool is_per_call_;
  std::array<bool, 2> lacks_{};  // By side: whether a run lacks events or ranks.
  double largest_ns_ = 0;
  double all_fastest_ns_ = 0;
};

bool Diff::FailsGate() const {
  return CountFailedRows() != 0 ||
         std::any_of(tables.begin(), tables.end(),
                     [](const Table& table) { return table.common_fails_gate; });
}

bool Diff::IsInconclusive() const {
  const std::vector<const Row*> rows = GatedRows();
  return !FailsGate() && std::any_of(rows.begin(), rows.end(),
                                     [](const Row* row) { return row->doubt != Doubt::kNone; });
}

size_t Diff::CountFailedRows() const {
  size_t count = 0;
  for (const Row* row : GatedRows()) count += row->fails_gate ? 1 : 0;
  return count;
}

std::vector<const Diff::Row*> Diff::GatedRows() const {
  std::vector<const Row*> rows;
  for (size_t table = 0; table < tables.size(); ++table) {
    if (!IsGated(static_cast<DiffTable>(table), options)) continue;
    for (const Row& row : tables[table].rows) {
      if (row.change || row.verdict == kInconclusive) rows.push_back(&row);
    }
  }
  return rows;
}

void DiffBuilder::AddRun(Side side, const Summary& summary, size_t ranks) {
  fewest_ranks_[side] = runs_[side]++ == 0 ? ranks : std::min(fewest_ranks_[side], ranks);
  most_ranks_ = std::max(most_ranks_, ranks);
  const std::array<RunFigures, kDiffTableCount> figures = FiguresOfRun(summary, options_.figure);
  for (size_t table = 0; table < kDiffTableCount; ++table) {
    AllRuns& all = tables_[table];
    for (const auto& [key, row] : figures[table].rows) all.rows[key][side].push_back(row);
    all.lacks_events[side] |= figures[table].lacks_events;
    all.has_folded_names |= figures[table].has_folded_names;
  }
}

// Every row that is tested takes an equal part of the chance of a false alarm. The tables that only
// explain have a chance of their own, so that they do not blunt the gate.
Diff DiffBuilder::Compare() const {
  struct Tested {
    double rows = 0;
    double tables = 0;
  };
  std::array<Tested, 2> tested;
  const auto tested_with = [&tested](DiffTable table) -> Tested& {
    return tested[OnlyExplains(table) ? 1 : 0];
  };
  for (size_t index = 0; index < kDiffTableCount; ++index) {
    const auto table = static_cast<DiffTable>(index);
    const auto& rows = tables_[index].rows;
    const auto count = std::count_if(rows.begin(), rows.end(), [](const auto& each) {
      return !each.second[kBefore].empty() && !each.second[kAfter].empty();
    });
    tested_with(table).rows += static_cast<double>(count);
    if (count != 0 && HasCalls(table)) ++tested_with(table).tables;
  }
  Diff diff;
  diff.options = options_;
  for (size_t index = 0; index < kDiffTableCount; ++index) {
    const auto table = static_cast<DiffTable>(index);
    diff.tables[index] = Comparison(*this, table)
                             .Run(kAnyRowChance / std::max(tested_with(table).rows, 1.0),
                                  kCommonChance / std::max(tested_with(table).tables, 1.0));
  }
  return diff;
}

}  // namespace stint
