#include "render/diff/diff_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text/units.h"
#include "render/table/label_columns.h"

namespace stint {
namespace {

constexpr double kLargestExactFigure = 9e18;

// A mean of counts.
std::string FormatAmount(double amount) {
  constexpr double kLargestFraction = 100;
  const double size = std::abs(amount);
  if (size < kLargestFraction || size >= kLargestExactFigure) return fmt::format("{:.4g}", amount);
  return FormatSignedCount(std::llround(amount));
}

std::string FormatSide(const Diff::Side& side, DiffTable table) {
  if (side.runs == 0) return "-";
  if (table == DiffTable::kCounters) return FormatAmount(side.value);
  return FormatDuration(std::llround(std::min(side.value, kLargestExactFigure)));
}

std::string FormatCalls(const Diff::Row* row) {
  const std::string before = FormatAmount(row->before.calls);
  const std::string after = FormatAmount(row->after.calls);
  return before == after ? before : before + " to " + after;
}

}  // namespace

Table ChangeTable(std::vector<const Diff::Row*> listed, DiffTable kind, DiffFigure figure) {
  using Change = const Diff::Row*;
  using Side = Diff::Side Diff::Row::*;
  std::set<std::string> keys;
  for (const Change row : listed) {
    for (const auto& [key, value] : row->by) keys.insert(key);
  }
  const Items<Change> rows(std::move(listed));
  const bool has_calls = HasCalls(kind);
  Table table(rows.size());
  const auto add = [&](std::string_view key, auto get) -> Column& {
    return table.Add(key, rows.Each(get));
  };
  const auto add_value = [&](std::string_view key, Side side) -> Column& {
    return add(key,
               [=](Change row) { return ValueOrNull((row->*side).runs != 0, (row->*side).value); })
        .Spell(rows.Each([=](Change row) { return FormatSide(row->*side, kind); }));
  };
  const auto verdict = [kind](Change row) { return VerdictName(row->verdict, kind); };
  const auto spell_verdict = [verdict](Change row) {
    return fmt::format("{}{}", row->fails_gate ? "FAILS: " : "", verdict(row));
  };

  table.AddConstant("table", kDiffKeys.at(static_cast<size_t>(kind))).OnlyIn(Column::kCsv);
  add("name", &Diff::Row::name).Show(kDiffHeadings.at(static_cast<size_t>(kind)), Column::kName);
  AddLabelColumns(table, {keys.begin(), keys.end()},
                  rows.Each([](Change row) { return &row->by; }));
  if (kind == DiffTable::kDeviceOps) add("kind", &Diff::Row::kind).Show("Kind").Spare(5);
  if (kind == DiffTable::kDeviceTime) add("kind", &Diff::Row::kind).Show("Cause");
  table.AddConstant("figure", has_calls ? FigureName(figure) : "value").OnlyIn(Column::kCsv);
  add("verdict", verdict).Show("Verdict").Spell(rows.Each(spell_verdict)).Place(1);
  add("fails_gate", &Diff::Row::fails_gate);
  if (has_calls) add("calls", &FormatCalls).Show("Calls").Spare(4).OnlyIn(Column::kForPeople);
  add_value("before", &Diff::Row::before).Show("Before").Spare(1);
  add_value("after", &Diff::Row::after).Show("After");
  add("change", [](Change row) { return RoundedFraction(row->change); })
      .Show("Change")
      .Spell(rows.Each([](Change row) { return row->change ? FormatChange(*row->change) : "-"; }));
  add("drift", [](Change row) { return RoundedFraction(row->test.drift); });
  add("less_drift",
      [](Change row) { return row->change ? FormatChange(row->ChangeLessDrift()) : "-"; })
      .Show("Less drift")
      .Spare(2)
      .OnlyIn(Column::kForPeople)
      .InTextIf(rows.Any([](Change row) { return row->test.drift != 0; }));
  add("noise", [](Change row) { return RoundedFraction(row->test.margin); })
      .Show("Noise")
      .Spell(rows.Each([](Change row) { return FormatMargin(row->test.margin); }))
      .Spare(3)
      .InTextIf(rows.Any([](Change row) { return row->test.margin.has_value(); }));
  const bool has_fastest = rows.Any([](Change row) { return row->fastest.has_value(); });
  const auto add_fastest = [&](std::string_view key, auto figure_of, auto format) -> Column& {
    return add(key,
               [=](Change row) {
                 return row->fastest ? RoundedFraction(figure_of(*row->fastest)) : std::nullopt;
               })
        .Spell(rows.Each(
            [=](Change row) { return row->fastest ? format(figure_of(*row->fastest)) : "-"; }))
        .NotIn(Column::kCsv)
        .InTextIf(has_fastest);
  };
  add_fastest(
      "fastest_change", [](const Diff::Fastest& calls) { return calls.change; }, &FormatChange)
      .Show("Fastest calls");
  add_fastest(
      "fastest_noise", [](const Diff::Fastest& calls) { return calls.test.margin; }, &FormatMargin)
      .Show("Their noise")
      .Spare(3);
  add("before_calls", [=](Change row) { return ValueOrNull(has_calls, row->before.calls); });
  add("after_calls", [=](Change row) { return ValueOrNull(has_calls, row->after.calls); });
  add("before_runs", [](Change row) { return row->before.runs; });
  add("after_runs", [](Change row) { return row->after.runs; });
  return table;
}

std::string_view FigureName(DiffFigure figure) {
  return kDiffFigures.at(static_cast<size_t>(figure)).first;
}

std::string_view VerdictName(Diff::Verdict verdict, DiffTable table) {
  static constexpr std::array<std::string_view, 6> kNames = {
      "slower", "faster", "appeared", "vanished", "inconclusive", "unchanged"};
  if (!HasCalls(table) && verdict <= Diff::kFaster) {
    return verdict == Diff::kSlower ? "higher" : "lower";
  }
  return kNames.at(verdict);
}

std::optional<double> RoundedFraction(std::optional<double> fraction) {
  // Adding 0 turns -0 into 0.
  return fraction ? std::optional(std::round(*fraction * 1e6) / 1e6 + 0.0) : std::nullopt;
}

std::string FormatChange(double change) {
  constexpr double kLargestPercentage = 1e4;
  if (std::isinf(change)) return "from 0";
  if (change == 0) return "0%";
  const double percent = 100 * change;
  if (std::abs(percent) >= kLargestPercentage) return FormatAmount(1 + change) + 'x';
  return fmt::format("{:+.1f}%", percent);
}

std::string FormatMargin(std::optional<double> margin) {
  constexpr double kWidest = 9.99;
  if (!margin) return "-";
  return *margin > kWidest ? ">999%" : fmt::format("{:.1f}%", 100 * *margin);
}

}  // namespace stint
