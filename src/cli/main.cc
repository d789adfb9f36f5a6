#include <unistd.h>

#include <string>
#include <vector>

#include "base/os/file.h"
#include "cli/commands/command_line.h"
#include "cli/input/symbols.h"
#include "cli/output/console.h"
#include "cli/run/child_process.h"
#include "trace/model/symbol_lookup.h"

namespace stint {
namespace {

constexpr int kBadInputOrUsage = 2;

// Sets aside what follows the -- of `stint run`, and returns how many words are the command's own.
int TakeProgram(int argc, char** argv, std::vector<std::string>& program) {
  char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
  if (dashes == argv + argc || argv[1] != std::string_view("run")) return argc;
  program.assign(dashes + 1, argv + argc);
  return static_cast<int>(dashes - argv);
}

int Run(int argc, char** argv) {
  symbol_lookup = &LookUpSymbol;
  CLI::App app("Reads what Stint recorded, and other tools' traces.", "stint");
  app.set_version_flag("--version", "stint " STINT_VERSION);
  app.require_subcommand(0, 1);
  std::vector<std::string> program;
  AddReportCommand(app);
  AddWhyCommand(app);
  AddDiffCommand(app);
  AddExportCommand(app);
  AddMergeCommand(app);
  AddRunCommand(app, program);
  AddControlCommand(app);
  app.footer(
      "To record, run a program that uses Stint with STINT_OUTPUT=run.stint.\n"
      "`stint COMMAND --help` lists a command's options.\n"
      "The exit status is 0 for success, 1 for a failed diff gate, 2 for bad input or usage,\n"
      "and 3 for an inconclusive gate.");
  try {
    app.parse(TakeProgram(argc, argv, program), argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    Complain(fmt::format("{}. Try --help.", error.what()));
    return kBadInputOrUsage;
  }
  if (!app.get_subcommands().empty()) return 0;
  WriteToDescriptor(STDERR_FILENO, app.help());
  return kBadInputOrUsage;
}

}  // namespace
}  // namespace stint

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if out of memory.
  try {
    return stint::Run(argc, argv);
  } catch (const stint::CannotRun& refusal) {
    stint::Complain(refusal.message);
    return refusal.exit_status;
  } catch (const stint::GateNotPassed& gate) {
    return gate.exit_status;
  } catch (const stint::ReaderGone&) {
    return 0;
  } catch (const std::exception& error) {
    stint::Complain(error.what());
    return stint::kBadInputOrUsage;
  }
}
