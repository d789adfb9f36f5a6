#include "render/report.h"

#include <fmt/core.h>

#include "analysis/attribution/device_rows.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "render/table/notices.h"

namespace stint {

std::string RenderReport(const Summary& summary, const ReportOptions& options) {
  if (options.format == ReportFormat::kJson) return RenderJson(summary, options);
  if (options.format == ReportFormat::kCsv) return RenderCsv(summary, options);
  return RenderText(summary, options);
}

std::vector<std::string> ReportNotices(const Summary& summary, const CallTree& merged) {
  std::vector<std::string> notices = Notices(summary.tally);
  if (const auto from_ns = static_cast<int64_t>(summary.tally.overwritten_ns); from_ns != 0) {
    notices.insert(
        notices.begin(),
        summary.recording_count == 1
            ? fmt::format("The ring covers the last {} in full, from {} after the start.",
                          FormatDuration(Elapsed(from_ns, summary.duration_ns)),
                          FormatDuration(from_ns))
            : fmt::format("Each ring covers in full the time from {} after its start.",
                          FormatDuration(from_ns)));
  }
  notices.insert(notices.begin(), summary.notes.begin(), summary.notes.end());
  if (const Narrowed& narrowed = summary.narrowed; narrowed.asked.is_set()) {
    notices.insert(notices.begin(), narrowed.notices.begin(), narrowed.notices.end());
    notices.insert(notices.begin(), fmt::format("Narrowed to {}.", Describe(narrowed.asked)));
  }
  if (merged.folded_calls() != 0) {
    notices.push_back(
        fmt::format("Counted {} under (other), for want of room for the name or path.",
                    FormatQuantity(merged.folded_calls(), "call")));
  }
  uint64_t folded_shapes = 0;
  for (const auto& [op_type, by_shapes] : summary.shapes()) {
    if (const auto other = by_shapes.find(kOtherName); other != by_shapes.end()) {
      folded_shapes += other->second.calls();
    }
  }
  if (folded_shapes != 0) {
    notices.push_back(fmt::format("Counted {} under the shapes (other), for want of room.",
                                  FormatQuantity(folded_shapes, "operator call")));
  }
  uint64_t folded_ops = 0;
  for (const auto& [key, totals] : summary.ops()) {
    if (summary.sites()[key.site].name == kOtherName ||
        (key.scope != 0 && summary.sites()[key.scope].name == kOtherName)) {
      folded_ops += totals.durations.count();
    }
  }
  if (folded_ops != 0) {
    notices.push_back(
        fmt::format("Counted {} under (other), for want of room for the name or launcher.",
                    FormatQuantity(folded_ops, "device operation")));
  }
  if (const OpTotals work = UnattributedWork(summary); work.durations.count() != 0) {
    notices.push_back(fmt::format(
        "No scope is credited with {} ({}), whose launches were missing or came too late.",
        FormatQuantity(work.durations.count(), "device operation"), FormatDuration(work.sum_ns)));
  }
  return notices;
}

}  // namespace stint
