#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>

#include "analysis/narrowing/narrowed_summary.h"
#include "base/error.h"
#include "base/text/text.h"
#include "cli/commands/command_line.h"
#include "cli/commands/report_request.h"
#include "cli/input/run_files.h"
#include "cli/output/console.h"
#include "render/diff/diff_report.h"
#include "render/diff/diff_table.h"
#include "render/export.h"
#include "render/html/diff_html.h"
#include "render/table/state_tables.h"

namespace stint {
namespace {

struct DiffArguments {
  std::vector<std::string> pair;
  std::array<std::vector<std::string>, 2> sides;
  DiffOptions diff;
  std::optional<int64_t> min_change_ns;
  Narrowing narrowing;
  ReportOptions options;
  bool is_html = false;
  bool leaves_out_arguments = false;
};

// "5%" or "5", as a fraction.
std::optional<double> ParsePercentage(std::string_view text) {
  if (EndsWith(text, "%")) text.remove_suffix(1);
  double percent = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, percent);
  const bool is_valid =
      error == std::errc() && stop == end && std::isfinite(percent) && percent >= 0;
  return is_valid ? std::optional(percent / 100) : std::nullopt;
}

std::array<std::vector<std::string>, 2> SidesOf(const DiffArguments& arguments) {
  const auto& [before, after] = arguments.sides;
  if (arguments.pair.size() == 2 && before.empty() && after.empty()) {
    return {std::vector{arguments.pair[0]}, std::vector{arguments.pair[1]}};
  }
  if (arguments.pair.empty() && !before.empty() && !after.empty()) return arguments.sides;
  throw CLI::ValidationError(
      "diff takes two files or folders, or else lists of files after --before and --after");
}

DiffReport CompareSides(const DiffArguments& arguments, DiffPage& page) {
  DiffOptions options = arguments.diff;
  options.min_change_ns = arguments.min_change_ns.value_or(0);
  DiffBuilder builder(options);
  DiffReport report;
  report.narrowing = arguments.narrowing;
  const std::array<std::vector<std::string>, 2> sides = SidesOf(arguments);
  const auto count_pipes = [](const auto& paths) {
    return std::count(paths.begin(), paths.end(), "-");
  };
  if (count_pipes(sides[0]) + count_pipes(sides[1]) > 1) {
    throw Failure("standard input can be only one of the runs");
  }
  bool has_rows = false;
  for (const DiffBuilder::Side side : {DiffBuilder::kBefore, DiffBuilder::kAfter}) {
    for (const RunFiles& run : GroupIntoRuns(sides[side])) {
      const Summary summary =
          SummarizeInputs(run.inputs, arguments.narrowing, kCommandSummaryBytes);
      if (options.figure == DiffFigure::kOnCpu &&
          StateTable(CallTree(summary, nullptr, {}), 1).rows == 0) {
        throw Failure(NameOfInput(run.inputs.front()) +
                      " has no time on the CPU to compare: that is measured for calls of 200us or "
                      "more, with --stint_thread_states");
      }
      has_rows = has_rows || !SelectsNoRow(summary);
      builder.AddRun(side, summary, run.ranks);
      if (arguments.is_html) page.AddRun(side, summary);
      report.runs[side].emplace_back(NameOfInput(run.inputs.front()), summary);
    }
  }
  if (!has_rows) throw Failure(NoRowMessage(arguments.narrowing));
  report.diff = builder.Compare();
  if (options.threshold && report.diff.GatedRows().empty()) {
    throw Failure("the gate has nothing to judge: no row that it looks at is on both sides");
  }
  return report;
}

void RunDiff(const DiffArguments& arguments) {
  if (arguments.leaves_out_arguments && !arguments.is_html)
    throw Failure("--no-arguments needs --format html");
  DiffPage page(!arguments.leaves_out_arguments);
  const DiffReport report = CompareSides(arguments, page);
  try {
    StandardOutput().Write(arguments.is_html ? page.Render(report)
                                             : RenderDiff(report, arguments.options));
  } catch (const ReaderGone&) {
    if (!arguments.diff.threshold) throw;  // A gate's status must outlast `| head`.
  }
  if (report.diff.FailsGate()) throw GateNotPassed{GateNotPassed::kFailed};
  if (arguments.options.format == ReportFormat::kCsv) {
    for (const std::string& doubt : report.Doubts()) {
      Complain(std::string(report.GateWord()) + ": " + doubt);
    }
  }
  if (report.diff.IsInconclusive()) throw GateNotPassed{GateNotPassed::kInconclusive};
}

}  // namespace

void AddDiffCommand(CLI::App& app) {
  static const Choices<DiffFigure> kFigures(kDiffFigures.begin(), kDiffFigures.end());
  const auto arguments = std::make_shared<DiffArguments>();
  CLI::App& command = *app.add_subcommand("diff", "Show what got slower or faster, or gate on it");
  command
      .add_option("BEFORE_AND_AFTER", arguments->pair,
                  "Two of: a recording, another tool's trace, a folder\n"
                  "with those of each run, or - for standard input")
      ->type_name("");
  command
      .add_option("--before", arguments->sides[DiffBuilder::kBefore], "Or list each side's runs")
      ->type_name("FILE");
  command.add_option("--after", arguments->sides[DiffBuilder::kAfter])->type_name("FILE");
  AddChoice(command, "--figure", kFigures, arguments->diff.figure,
            "The time to compare: total (the default), self,\n"
            "on_cpu or gpu for a run; mean, p50, p90, p99, p999 or\n"
            "fastest for a call");
  AddParsed(command, "--threshold", arguments->diff.threshold, &ParsePercentage,
            "be a percentage, such as 5%",
            "Exit with status 1 if something is slower by\n"
            "more than this, and beyond the noise; with 3 if\n"
            "such a slowdown could have been missed")
      ->type_name("PERCENT");
  AddDuration(command, "--min-change", arguments->min_change_ns,
              "The gate lets smaller slowdowns pass")
      ->needs("--threshold");
  command
      .add_flag("--gate-counters", arguments->diff.gates_counters,
                "A counter that rises fails the gate too")
      ->needs("--threshold");
  AddNarrowingOptions(command, arguments->narrowing);
  AddFormatOption(command, arguments->options.format, arguments->is_html);
  AddNoArgumentsFlag(command, arguments->leaves_out_arguments);
  AddCount(command, "--top", arguments->options.top, "At most N rows in each table");
  AddWidthOption(command, arguments->options, STDOUT_FILENO);
  command.footer(
      "Examples:\n"
      "  stint diff old.stint new.stint\n"
      "  stint diff old-runs/ new-runs/ --threshold 5%\n"
      "  stint diff --before old-*.json --after new-*.json --step 2- --type Kernel");
  command.callback([arguments] { RunDiff(*arguments); });
}

}  // namespace stint
