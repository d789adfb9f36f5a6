// A diff's rows as a table, and the words and figures that its formats share.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/diff/diff.h"
#include "render/table/table.h"

namespace stint {

inline constexpr std::array<std::pair<std::string_view, DiffFigure>, 10> kDiffFigures = {{
    {"total", DiffFigure::kTotal},
    {"self", DiffFigure::kSelf},
    {"gpu", DiffFigure::kGpu},
    {"on_cpu", DiffFigure::kOnCpu},
    {"mean", DiffFigure::kMean},
    {"p50", DiffFigure::kP50},
    {"p90", DiffFigure::kP90},
    {"p99", DiffFigure::kP99},
    {"p999", DiffFigure::kP999},
    {"fastest", DiffFigure::kFastest},
}};
// By DiffTable.
inline constexpr std::array<std::string_view, kDiffTableCount> kDiffKeys = {
    "scopes", "device_ops", "counters", "device_time", "shapes"};
inline constexpr std::array<std::string_view, kDiffTableCount> kDiffHeadings = {
    "Scope", "Device operation", "Counter", "Device time", "Shape"};

// It borrows the rows.
Table ChangeTable(std::vector<const Diff::Row*> listed, DiffTable kind, DiffFigure figure);

std::string_view FigureName(DiffFigure figure);
std::string_view VerdictName(Diff::Verdict verdict, DiffTable table);
std::optional<double> RoundedFraction(std::optional<double> fraction);  // To six decimals.
std::string FormatChange(double change);
std::string FormatMargin(std::optional<double> margin);

}  // namespace stint
