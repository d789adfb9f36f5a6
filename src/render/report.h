#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary/call_tree.h"
#include "analysis/summary/summary.h"
#include "stint/report_options.h"

namespace stint {

std::string RenderReport(const Summary& summary, const ReportOptions& options);

// One for each format.
std::string RenderText(const Summary& summary, const ReportOptions& options,
                       bool with_readings = true);
// `more_members` is JSON text that ends the object, with a comma before each member.
std::string RenderJson(const Summary& summary, const ReportOptions& options,
                       std::string_view more_members = {});
std::string RenderCsv(const Summary& summary, const ReportOptions& options);

// The lines that open a text report.
std::string RenderHeading(const Summary& summary, const ReportOptions& options);
// The options as a JSON object, or null if none is set.
std::string NarrowingJson(const Narrowing& narrowing);

// CSV has no place for a notice, so every row ends with these. Each field has a comma before it.
struct CsvRowEnd {
  CsvRowEnd(const Tally& tally, const Narrowing& narrowing);

  std::string headings;
  std::string fields;
};

// All that a reader should know before trusting the figures. Any narrowing is the first.
std::vector<std::string> ReportNotices(const Summary& summary, const CallTree& merged);

}  // namespace stint
