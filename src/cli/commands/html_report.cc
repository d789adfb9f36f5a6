#include <filesystem>

#include "analysis/narrowing/narrowed_summary.h"
#include "analysis/timeline/timelines.h"
#include "base/error.h"
#include "cli/commands/report_request.h"
#include "cli/output/console.h"
#include "render/export.h"
#include "render/html/report_html.h"

namespace stint {

void PrintHtmlReport(const ReportRequest& request) {
  const std::vector<InputFile> inputs = InputFile::Group(request.paths);
  Timelines timelines;
  // A page can be searched, so it has a use for more call paths than a terminal has.
  const Summary summary =
      SummarizeInputs(inputs, request.narrowing, 2 * kCommandSummaryBytes, &timelines);
  if (SelectsNoRow(summary)) throw Failure(NoRowMessage(request.narrowing));
  // The page is for passing on, so it does not tell where the files were.
  std::vector<std::string> files;
  files.reserve(inputs.size());
  for (const InputFile& input : inputs) {
    files.push_back(input.path() == "-" ? "standard input"
                                        : std::filesystem::path(input.path()).filename().string());
  }
  StandardOutput().Write(RenderHtml(summary, timelines, files, request.options));
}

}  // namespace stint
