#include <unistd.h>

#include <memory>

#include "analysis/narrowing/narrowed_summary.h"
#include "analysis/steps/step_lister.h"
#include "base/error.h"
#include "cli/commands/command_line.h"
#include "cli/commands/report_request.h"
#include "cli/commands/why_request.h"
#include "cli/input/rank_files.h"
#include "cli/output/console.h"
#include "render/export.h"
#include "render/report.h"
#include "render/slowest/slowest_report.h"

namespace stint {
namespace {

bool LacksItsSteps(const Summary& summary) {
  if (!summary.devices().empty()) return false;
  for (uint32_t site = 1; site <= summary.sites().size(); ++site) {
    if (summary.sites()[site].type == TracerEventType::ProfileStep) return true;
  }
  return false;
}

// Recordings prove to have steps only once they are read. Those that do are read again, unless the
// lister has listened from the start.
template <typename Summarize>
Summary SummarizeWithSteps(const Summarize& summarize, bool listens_at_once) {
  StepLister lister(kCommandSummaryBytes / 8);
  Summary summary = summarize(listens_at_once ? &lister : nullptr);
  if (!LacksItsSteps(summary)) return summary;
  if (!listens_at_once) summarize(&lister);
  for (const StepStats& step : lister.steps()) summary.Add(step);
  return summary;
}

std::string RenderRequest(const std::vector<InputFile>& inputs, const ReportRequest& request) {
  RefusePageOptions(request);
  Narrowing narrowing = request.narrowing;
  narrowing.lists_calls = request.lists_calls();
  const auto summarize = [&](Sink* listener) {
    Summary summary = SummarizeInputs(inputs, narrowing, kCommandSummaryBytes, listener);
    if (SelectsNoRow(summary)) throw Failure(NoRowMessage(request.narrowing));
    return summary;
  };
  std::vector<std::string> files(inputs.size());
  std::transform(inputs.begin(), inputs.end(), files.begin(), NameOfInput);
  if (request.slowest == 0) {
    const ReportOptions& options = request.options;
    const bool lists_steps =
        options.view == ReportView::kSteps || options.format == ReportFormat::kJson;
    const bool has_pipe = std::any_of(inputs.begin(), inputs.end(), [](const InputFile& input) {
      return FindPipe(input.paths()).has_value();
    });
    return RenderReport(lists_steps ? SummarizeWithSteps(summarize, has_pipe) : summarize(nullptr),
                        options);
  }

  SlowestCalls slowest(request.slowest, request.narrowing);
  const Summary summary = summarize(&slowest);
  if (const std::optional<size_t> index = slowest.first_summary()) {
    throw Failure(files[*index] +
                  " holds only a summary, which has no single calls. Try --sort max, or record in "
                  "trace, ring or ring+summary mode");
  }
  return RenderSlowest(summary, slowest, files, request.options);
}

}  // namespace

void PrintReport(const std::vector<InputFile>& inputs, const ReportRequest& request) {
  StandardOutput().Write(request.is_html ? RenderPage(inputs, request)
                                         : RenderRequest(inputs, request));
}

void AddReportOptions(CLI::App& command, ReportRequest& request) {
  AddFormatOption(command, request.options.format, request.is_html);
  AddTableOptions(command, request.options, STDOUT_FILENO);
  AddNarrowingOptions(command, request.narrowing);
  AddCount(command, "--slowest", request.slowest,
           "List the N slowest calls, and the N slowest\ndevice operations, with their arguments "
           "and\nthe scopes around",
           1, SlowestCalls::kMaxCount)
      ->excludes("--view", "--tree", "--per-thread");
  AddPageOptions(command, request);
}

void AddReportCommand(CLI::App& app) {
  const auto paths = std::make_shared<std::vector<std::string>>();
  const auto request = std::make_shared<ReportRequest>();
  CLI::App& command = *app.add_subcommand("report", "Show where the time went");
  command
      .add_option("FILE", *paths,
                  "A recording, another tool's trace, a folder of them,\n"
                  "or - for standard input. Several are added together")
      ->required()
      ->type_name("");
  AddReportOptions(command, *request);
  command.footer(
      "Examples:\n"
      "  stint report run.stint --tree\n"
      "  stint report run.stint --sort self --top 10\n"
      "  stint report run.stint --name request --by tenant --sort p99\n"
      "  stint report server.ring --last 60s\n"
      "  stint report trace.json --step 551 --name 'aten::*' --slowest 5\n"
      "  stint report run.stint --per-thread --format csv > run.csv");
  command.callback([paths, request] {
    if (request->slowest == 0 && PrintJobReport(*paths, *request)) return;
    // The page opens with what `stint why` finds. Times and threads are those of one recording.
    const bool is_whole_page =
        request->is_html && !request->narrowing.is_set() && request->windows.empty();
    PrintReport(InputFile::Group(is_whole_page ? WithWorkersFiles(*paths) : *paths), *request);
  });
}

}  // namespace stint
