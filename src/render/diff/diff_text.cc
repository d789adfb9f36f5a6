#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text/text.h"
#include "base/text/units.h"
#include "render/diff/diff_report.h"
#include "render/text/text_table.h"

namespace stint {
namespace {

constexpr size_t kListedNoisyRows = 10;
constexpr double kLargestExactFigure = 9e18;
constexpr std::array<std::string_view, kDiffTableCount> kDiffHeadings = {
    "Scope", "Device operation", "Counter"};

std::string FormatChange(double change) {
  constexpr double kLargestPercentage = 1e4;
  if (std::isinf(change)) return "from 0";
  if (change == 0) return "0%";
  const double percent = 100 * change;
  if (std::abs(percent) >= kLargestPercentage) return fmt::format("{:.3g}x", 1 + change);
  return fmt::format("{:+.1f}%", percent);
}

std::string FormatMargin(std::optional<double> margin) {
  constexpr double kWidest = 9.99;
  if (!margin) return "-";
  return *margin > kWidest ? ">999%" : fmt::format("{:.1f}%", 100 * *margin);
}

// A mean of counts.
std::string FormatAmount(double amount) {
  constexpr double kLargestFraction = 100;
  const double size = std::abs(amount);
  if (size < kLargestFraction || size >= kLargestExactFigure) return fmt::format("{:.4g}", amount);
  return (amount < 0 ? "-" : "") + FormatCount(static_cast<uint64_t>(std::llround(size)));
}

std::string FormatSide(const Diff::Side& side, DiffTable table) {
  if (side.runs == 0) return "-";
  if (table == DiffTable::kCounters) return FormatAmount(side.value);
  return FormatDuration(std::llround(std::min(side.value, kLargestExactFigure)));
}

std::string FormatCalls(const Diff::Row& row) {
  const std::string before = FormatAmount(row.before.calls);
  const std::string after = FormatAmount(row.after.calls);
  return before == after ? before : before + " to " + after;
}

class DiffText {
 public:
  DiffText(const DiffReport& report, const ReportOptions& options)
      : report_(report), diff_(report.diff), options_(options) {}

  std::string Render() {
    AddLine(fmt::format("Stint: {} times, before: {}; after: {}", FigureName(diff_.options.figure),
                        NameRuns(report_.runs[0]), NameRuns(report_.runs[1])));
    for (const std::string& notice : report_.Notices()) AddLine(notice);
    const size_t heading_size = text_.size();
    for (size_t table = 0; table < kDiffTableCount; ++table) AddTable(table);
    if (text_.size() == heading_size) text_ += "\nNeither side has anything to compare.\n";
    if (diff_.options.threshold) AddGate();
    return std::move(text_);
  }

 private:
  static std::string NameRuns(const std::vector<DiffRun>& runs) {
    if (runs.size() == 1) return runs.front().file;
    return fmt::format("{} runs from {} on", runs.size(), runs.front().file);
  }

  void AddLine(std::string_view line) { text_ += Wrap(Printable(line), options_.width); }

  // It lists every change, and the largest differences that are within the noise.
  void AddTable(size_t index) {
    const Diff::Table& table = diff_.tables[index];
    if (table.rows.empty()) return;
    std::vector<const Diff::Row*> listed;
    size_t noisy = 0;
    size_t omitted_changes = 0;
    for (const Diff::Row& row : table.rows) {
      const bool has_changed = row.verdict != Diff::kUnchanged;
      const bool has_room = options_.top != 0 ? listed.size() < options_.top
                                              : has_changed || noisy < kListedNoisyRows;
      if (has_room && (has_changed || row.change != 0.0)) {
        listed.push_back(&row);
        noisy += has_changed ? 0 : 1;
      } else if (has_changed) {
        ++omitted_changes;
      }
    }
    text_ += '\n';
    if (!listed.empty()) AddRows(listed, static_cast<DiffTable>(index));
    const std::string noun = AsciiLower(kDiffHeadings[index]);
    if (omitted_changes != 0) {
      AddLine(fmt::format("({} not shown)", FormatQuantity(omitted_changes, "more change")));
    }
    if (const size_t rest = table.rows.size() - listed.size() - omitted_changes; rest != 0) {
      AddLine(fmt::format("({} unchanged)",
                          FormatQuantity(rest, listed.empty() ? noun : "more " + noun)));
    }
    if (table.common) AddCommon(table, noun);
  }

  void AddRows(const std::vector<const Diff::Row*>& rows, DiffTable kind) {
    const auto any = [&rows](auto has) { return std::any_of(rows.begin(), rows.end(), has); };
    const bool has_drift = any([](const Diff::Row* row) { return row->test.drift != 0; });
    const bool has_noise = any([](const Diff::Row* row) { return row->test.margin.has_value(); });
    std::vector<TextTable::Column> columns = {
        {std::string(kDiffHeadings[static_cast<size_t>(kind)]), true}};
    if (kind == DiffTable::kDeviceOps) columns.push_back({"Kind", false, 5});
    if (kind != DiffTable::kCounters) columns.push_back({"Calls", false, 4});
    columns.insert(columns.end(), {{"Before", false, 1}, {"After"}, {"Change"}});
    if (has_drift) columns.push_back({"Less drift", false, 2});
    if (has_noise) columns.push_back({"Noise", false, 3});
    columns.push_back({"Verdict"});

    TextTable table(columns);
    for (const Diff::Row* row : rows) {
      std::vector<std::string> cells = {row->name.empty() ? "\"\"" : row->name};
      if (kind == DiffTable::kDeviceOps) cells.emplace_back(row->kind);
      if (kind != DiffTable::kCounters) cells.push_back(FormatCalls(*row));
      cells.insert(cells.end(), {FormatSide(row->before, kind), FormatSide(row->after, kind),
                                 row->change ? FormatChange(*row->change) : "-"});
      if (has_drift) cells.push_back(row->change ? FormatChange(row->ChangeLessDrift()) : "-");
      if (has_noise) cells.push_back(FormatMargin(row->test.margin));
      cells.push_back(
          fmt::format("{}{}", row->fails_gate ? "FAILS: " : "", VerdictName(row->verdict, kind)));
      table.AddRow(cells);
    }
    text_ += table.Render(options_.width);
  }

  void AddCommon(const Diff::Table& table, std::string_view noun) {
    const CommonChange& common = *table.common;
    AddLine(fmt::format("{}The median {} changed by {}, which is {} its noise of {}.",
                        table.common_fails_gate ? "FAILS: " : "", noun, FormatChange(common.change),
                        common.test.direction == 0 ? "within" : "beyond",
                        FormatMargin(common.test.margin)));
  }

  void AddGate() {
    const size_t rows = diff_.CountFailedRows();
    const std::string culprit = rows != 0           ? FormatQuantity(rows, "row")
                                : diff_.FailsGate() ? "the median row"
                                                    : "no row";
    text_ += '\n';
    AddLine(fmt::format("Gate {}: {} stood out by more than {:g}%.{}",
                        diff_.FailsGate() ? "failed" : "passed", culprit,
                        100 * *diff_.options.threshold,
                        report_.IsIncomplete() ? " But a recording is incomplete." : ""));
  }

  const DiffReport& report_;
  const Diff& diff_;
  const ReportOptions& options_;
  std::string text_;
};

}  // namespace

std::string RenderDiffText(const DiffReport& report, const ReportOptions& options) {
  return DiffText(report, options).Render();
}

}  // namespace stint
