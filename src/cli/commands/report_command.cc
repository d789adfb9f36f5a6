#include <unistd.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "analysis/narrowing/narrowed_summary.h"
#include "base/error.h"
#include "cli/commands/command_line.h"
#include "cli/commands/report_request.h"
#include "cli/output/console.h"
#include "render/export.h"
#include "render/report.h"
#include "render/text/slowest_report.h"

namespace stint {
namespace {

struct ReportArguments {
  ReportRequest request;
  std::optional<ReportFormat> format = ReportFormat::kText;  // None for HTML.
  size_t slowest = 0;
};

Summary SummarizeRequest(const ReportRequest& request, const std::vector<InputFile>& inputs,
                         Sink* listener) {
  Summary summary = SummarizeInputs(inputs, request.narrowing, kCommandSummaryBytes, listener);
  if (SelectsNoRow(summary)) throw Failure(NoRowMessage(request.narrowing));
  return summary;
}

void PrintSlowestCalls(const ReportRequest& request, size_t count) {
  const std::vector<InputFile> inputs = InputFile::Group(request.paths);
  SlowestCalls slowest(count, request.narrowing);
  const Summary summary = SummarizeRequest(request, inputs, &slowest);
  std::vector<std::string> files(inputs.size());
  std::transform(inputs.begin(), inputs.end(), files.begin(), NameOfInput);
  if (const std::optional<size_t> index = slowest.first_summary()) {
    throw Failure(files[*index] +
                  " holds only a summary, which has no single calls. Try --sort max, or record in "
                  "trace or ring mode");
  }
  StandardOutput().Write(RenderSlowest(summary, slowest, files, request.options));
}

void RunReport(ReportArguments& arguments) {
  ReportRequest& request = arguments.request;
  if (!arguments.format && arguments.slowest != 0) {
    throw CLI::ValidationError("--slowest needs the format text, json or csv");
  }
  if (!arguments.format) return PrintHtmlReport(request);
  request.options.format = *arguments.format;
  request.narrowing.lists_calls = arguments.slowest != 0;
  if (arguments.slowest != 0) return PrintSlowestCalls(request, arguments.slowest);
  if (PrintJobReport(request)) return;
  const Summary summary = SummarizeRequest(request, InputFile::Group(request.paths), nullptr);
  StandardOutput().Write(RenderReport(summary, request.options));
}

}  // namespace

void AddReportCommand(CLI::App& app) {
  static const Choices<std::optional<ReportFormat>> kFormats = {{"text", ReportFormat::kText},
                                                                {"json", ReportFormat::kJson},
                                                                {"csv", ReportFormat::kCsv},
                                                                {"html", std::nullopt}};
  const auto arguments = std::make_shared<ReportArguments>();
  CLI::App& command = *app.add_subcommand("report", "Show where the time went");
  command
      .add_option("FILE", arguments->request.paths,
                  "A recording, a Chrome trace, a folder of them, or -\n"
                  "for standard input. Several are added together")
      ->required()
      ->type_name("");
  AddChoice(command, "--format", kFormats, arguments->format,
            "text (the default), json, csv or html");
  AddTableOptions(command, arguments->request.options, STDOUT_FILENO);
  AddNarrowingOptions(command, arguments->request.narrowing);
  AddCount(command, "--slowest", arguments->slowest,
           "List the N slowest calls, and the N slowest\ndevice operations, with their arguments");
  command.get_option("--slowest")
      ->check(CLI::Range(size_t{1}, SlowestCalls::kMaxCount).description(""))
      ->excludes("--view", "--tree", "--per-thread");
  command.footer(
      "Examples:\n"
      "  stint report run.stint --tree\n"
      "  stint report run.stint --sort self --top 10\n"
      "  stint report trace.json --step 551 --name 'aten::*' --slowest 5\n"
      "  stint report run.stint --per-thread --format csv > run.csv");
  command.callback([arguments] { RunReport(*arguments); });
}

}  // namespace stint
