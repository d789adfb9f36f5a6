#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/diff/diff.h"
#include "stint/report_options.h"

namespace stint {

inline constexpr std::array<std::pair<std::string_view, DiffFigure>, 7> kDiffFigures = {{
    {"total", DiffFigure::kTotal},
    {"self", DiffFigure::kSelf},
    {"gpu", DiffFigure::kGpu},
    {"mean", DiffFigure::kMean},
    {"p50", DiffFigure::kP50},
    {"p90", DiffFigure::kP90},
    {"p99", DiffFigure::kP99},
}};

// What a reader must know of one run.
struct DiffRun {
  DiffRun(std::string path, const Summary& summary);

  std::string file;
  Tally tally;
  std::vector<std::string> notices;
};

// A diff, with what it is of.
struct DiffReport {
  bool IsIncomplete() const;
  // Any narrowing, then the runs' notices, then what the diff cannot tell.
  std::vector<std::string> Notices() const;

  Diff diff;
  std::array<std::vector<DiffRun>, 2> runs;  // By DiffBuilder::Side.
  Narrowing narrowing;
};

// It obeys the options' format, top and width.
std::string RenderDiff(const DiffReport& report, const ReportOptions& options);

// For the formats.
std::string RenderDiffText(const DiffReport& report, const ReportOptions& options);
std::string_view FigureName(DiffFigure figure);
std::string_view VerdictName(Diff::Verdict verdict, DiffTable table);

}  // namespace stint
