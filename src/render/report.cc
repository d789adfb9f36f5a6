#include "render/report.h"

#include <fmt/core.h>

#include "base/units.h"
#include "render/notices.h"

namespace stint {

std::string RenderReport(const Summary& summary, const ReportOptions& options) {
  if (options.format == ReportFormat::kJson) return RenderJson(summary, options);
  if (options.format == ReportFormat::kCsv) return RenderCsv(summary, options);
  return RenderText(summary, options);
}

std::vector<std::string> ReportNotices(const Summary& summary, const CallTree& merged) {
  std::vector<std::string> notices = Notices(summary.tally);
  if (merged.folded_calls() != 0) {
    notices.push_back(
        fmt::format("Counted {} under (other), for want of room for the name or path.",
                    FormatQuantity(merged.folded_calls(), "call")));
  }
  return notices;
}

}  // namespace stint
