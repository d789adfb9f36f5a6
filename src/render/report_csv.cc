#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "render/figures.h"
#include "render/report.h"

namespace stint {
namespace {

// Quoted where CSV needs it, and never a formula to a spreadsheet or a command to a terminal.
std::string CsvText(std::string_view text) {
  std::string field;
  const size_t first = text.find_first_not_of(" \n");
  if (first != std::string_view::npos &&
      std::string_view("=+-@").find(text[first]) != std::string_view::npos) {
    field = "'";
  }
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    field += Printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  field += Printable(text);
  if (field.find_first_of(",;\"\n") == std::string::npos) return field;

  std::string quoted = "\"";
  for (const char letter : field) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

class CsvReport {
 public:
  CsvReport(const Summary& summary, const ReportOptions& options)
      : summary_(summary),
        options_(options),
        // CSV has no place for a notice, so every row says it.
        row_end_(fmt::format(",{},{}\n", summary.tally.incomplete(), summary.tally.dropped)) {}

  std::string Render() {
    if (options_.view == ReportView::kMemory) {
      AddMemory();
    } else if (options_.view == ReportView::kShapes) {
      AddShapes();
    } else {
      AddCalls();
    }
    if (rows_ == 0 && summary_.tally.incomplete())
      csv_ += std::string(columns_ - 1, ',') + row_end_;
    return std::move(csv_);
  }

 private:
  void AddHeadings(const std::string& headings) {
    columns_ = 1 + static_cast<size_t>(std::count(headings.begin(), headings.end(), ','));
    csv_ = headings + ",incomplete,dropped\n";
  }

  void AddTimeHeadings(std::string headings) {
    headings += ",calls";
    for (const auto& [key, figure] : kTimeFigures) headings += fmt::format(",{}", key);
    AddHeadings(headings + ",share");
  }

  void AddRow(const std::string& fields) {
    csv_ += fields + row_end_;
    ++rows_;
  }

  void AddTimeRow(std::string fields, const Row& row, const CallTree& tree) {
    fields += fmt::format(",{}", row.calls);
    for (const auto& [key, figure] : kTimeFigures) fields += fmt::format(",{}", row.*figure);
    AddRow(fields + ',' + ShareFigure(row.total_ns, tree.covered_ns()));
  }

  void AddCalls() {
    const std::string thread_headings = options_.per_thread ? "thread_id,thread," : "";
    const bool is_tree = options_.view == ReportView::kTree;
    AddTimeHeadings(thread_headings + (options_.view == ReportView::kTypes ? "type"
                                       : is_tree                           ? "name,type,role,depth"
                                                                           : "name,type,role"));
    if (!options_.per_thread) {
      AddCallRows("", CallTree(summary_, nullptr, options_));
      return;
    }
    for (const Summary::Thread* thread : ThreadsWithCalls(summary_)) {
      AddCallRows(fmt::format("{},{},", thread->info.id, CsvText(thread->info.name)),
                  CallTree(summary_, thread, options_));
    }
  }

  void AddCallRows(const std::string& thread_fields, const CallTree& tree) {
    if (options_.view == ReportView::kTypes) {
      for (const Row& row : tree.TypeRows().rows) AddTimeRow(thread_fields + row.name, row, tree);
      return;
    }
    const bool is_tree = options_.view == ReportView::kTree;
    for (const Row& row : (is_tree ? tree.TreeRows() : tree.FlatRows()).rows) {
      std::string fields = fmt::format("{}{},{},{}", thread_fields, CsvText(row.name),
                                       TypeName(row.type), RoleName(row.role));
      if (is_tree) fields += fmt::format(",{}", row.depth);
      AddTimeRow(std::move(fields), row, tree);
    }
  }

  void AddShapes() {
    AddTimeHeadings("op_type,input_shapes");
    const CallTree merged(summary_, nullptr, options_);
    for (const Row& row : ShapeRows(summary_, options_).rows) {
      AddTimeRow(CsvText(row.name) + ',' + CsvText(row.shapes), row, merged);
    }
  }

  void AddMemory() {
    std::string headings = "place,kind";
    for (const auto& [key, figure] : kMemoryFigures) headings += fmt::format(",{}", key);
    AddHeadings(headings);
    for (const MemoryRow& row : MemoryRows(summary_)) {
      std::string fields = fmt::format("{},{}", CsvText(row.place), row.kind);
      for (const auto& [key, figure] : kMemoryFigures)
        fields += fmt::format(",{}", row.flow->*figure);
      AddRow(fields);
    }
  }

  const Summary& summary_;
  const ReportOptions& options_;
  const std::string row_end_;
  std::string csv_;
  size_t columns_ = 0;
  size_t rows_ = 0;
};

}  // namespace

std::string RenderCsv(const Summary& summary, const ReportOptions& options) {
  return CsvReport(summary, options).Render();
}

}  // namespace stint
