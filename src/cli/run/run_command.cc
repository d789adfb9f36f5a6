#include <unistd.h>

#include <memory>

#include "base/text/text.h"
#include "cli/commands/command_line.h"
#include "cli/run/run.h"

namespace stint {
namespace {

struct RunArguments {
  std::string output;
  ReportOptions report;
  Hooks hooks;
};

}  // namespace

void AddRunCommand(CLI::App& app, const std::vector<std::string>& program) {
  const auto arguments = std::make_shared<RunArguments>();
  CLI::App& command =
      *app.add_subcommand("run", "Profile a program's NVTX ranges, GPU work and scopes");
  command
      .add_option("-o,--output", arguments->output,
                  "Also keep the recording: NAME.stint, NAME.json or\nNAME.txt")
      ->type_name("OUT");
  command.add_flag("--torch", arguments->hooks.torch,
                   "Also record PyTorch's steps, modules and operators");
  command.add_flag("--python", arguments->hooks.python, "Also record Python's functions");
  AddFormatOption(command, arguments->report.format);
  AddTableOptions(command, arguments->report, STDERR_FILENO);
  command.footer(
      "The program and its arguments come last, after --. It needs no change, and gets the\n"
      "STINT_ variables. The report goes to standard error, and the exit status is the\n"
      "program's.\n"
      "Examples:\n"
      "  stint run -- ./train --epochs 1\n"
      "  stint run --torch -o run.json -- python3 train.py");
  command.allow_extras();
  command.callback([arguments, &program, &command] {
    if (const std::vector<std::string> rest = command.remaining();
        !rest.empty() && StartsWith(rest.front(), "-")) {
      throw CLI::ValidationError("run has no option " + rest.front());
    }
    if (program.empty() || command.remaining_size() != 0) {
      throw CLI::ValidationError("run takes its own options, then --, then a program");
    }
    RunProgram(program, arguments->output, arguments->report, arguments->hooks);
  });
}

}  // namespace stint
