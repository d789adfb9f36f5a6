#pragma once

#include <functional>
#include <string>

#include "analysis/summary/summary.h"
#include "stint/report_options.h"

namespace stint {

class JsonWriter;

std::string RenderText(const Summary& summary, const ReportOptions& options,
                       bool with_readings = true);
// `put_more` may add members to the report's object.
std::string RenderJson(const Summary& summary, const ReportOptions& options,
                       const std::function<void(JsonWriter&)>& put_more = {});
std::string RenderCsv(const Summary& summary, const ReportOptions& options);

inline std::string RenderReport(const Summary& summary, const ReportOptions& options) {
  if (options.format == ReportFormat::kJson) return RenderJson(summary, options);
  if (options.format == ReportFormat::kCsv) return RenderCsv(summary, options);
  return RenderText(summary, options);
}

// For other kinds of report: the lines that open a text report, and JSON's member "narrowing".
std::string RenderHeading(const Summary& summary, const ReportOptions& options);
void PutNarrowing(const Narrowing& narrowing, JsonWriter& json);

}  // namespace stint
