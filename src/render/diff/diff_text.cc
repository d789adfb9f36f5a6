#include <fmt/core.h>

#include "base/text/text.h"
#include "base/text/units.h"
#include "render/diff/diff_report.h"
#include "render/diff/diff_table.h"
#include "render/text/text_table.h"

namespace stint {
namespace {

constexpr size_t kListedNoisyRows = 10;
constexpr size_t kListedExplainingRows = 20;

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

  void AddLine(std::string_view line) { text_ += Wrap(line, options_.width); }

  // It lists every change, and the largest differences that are within the noise.
  void AddTable(size_t index) {
    const Diff::Table& table = diff_.tables[index];
    if (table.rows.empty()) return;
    std::vector<const Diff::Row*> listed;
    const bool is_short = options_.top == 0 && OnlyExplains(static_cast<DiffTable>(index));
    size_t noisy = 0;
    size_t omitted_changes = 0;
    for (const Diff::Row& row : table.rows) {
      const bool has_changed = row.verdict != Diff::kUnchanged;
      const bool has_room = options_.top != 0 ? listed.size() < options_.top
                                              : has_changed || noisy < kListedNoisyRows;
      if (has_room && !(is_short && listed.size() == kListedExplainingRows) &&
          (has_changed || row.change != 0.0)) {
        listed.push_back(&row);
        noisy += has_changed ? 0 : 1;
      } else if (has_changed) {
        ++omitted_changes;
      }
    }
    text_ += '\n';
    if (!listed.empty()) {
      text_ += TableAsText(ChangeTable(listed, static_cast<DiffTable>(index), diff_.options.figure),
                           options_.width);
    }
    const std::string noun = AsciiLower(kDiffHeadings[index]);
    if (omitted_changes != 0) {
      AddLine(fmt::format("({} not shown)", FormatQuantity(omitted_changes, "more change")));
    }
    if (const size_t rest = table.rows.size() - listed.size() - omitted_changes; rest != 0) {
      AddLine(fmt::format("({} unchanged)",
                          FormatQuantity(rest, listed.empty() ? noun : "more " + noun)));
    }
    if (table.common) AddLine(MedianSentence(diff_, index));
  }

  void AddGate() {
    text_ += '\n';
    AddLine(GateSentence(report_));
    for (const std::string& doubt : report_.Doubts()) AddLine(doubt);
  }

  const DiffReport& report_;
  const Diff& diff_;
  const ReportOptions& options_;
  std::string text_;
};

}  // namespace

std::string MedianSentence(const Diff& diff, size_t index) {
  const Diff::Table& table = diff.tables[index];
  const CommonChange& common = *table.common;
  return fmt::format("{}The median {} changed by {}, which is {} its noise of {}.",
                     table.common_fails_gate ? "FAILS: " : "", AsciiLower(kDiffHeadings[index]),
                     FormatChange(common.change), common.test.direction == 0 ? "within" : "beyond",
                     FormatMargin(common.test.margin));
}

std::string GateSentence(const DiffReport& report) {
  const Diff& diff = report.diff;
  const size_t rows = diff.CountFailedRows();
  const std::string culprit = rows != 0          ? FormatQuantity(rows, "row")
                              : diff.FailsGate() ? "the median row"
                                                 : "no row";
  const double percent = 100 * *diff.options.threshold;
  if (diff.IsInconclusive()) {
    return fmt::format("Gate inconclusive: it could have missed a slowdown of more than {:g}%.",
                       percent);
  }
  return fmt::format("Gate {}: {} stood out by more than {:g}%.", report.GateWord(), culprit,
                     percent);
}

std::string RenderDiffText(const DiffReport& report, const ReportOptions& options) {
  return DiffText(report, options).Render();
}

}  // namespace stint
