#include <memory>

#include "cli/commands/command_line.h"
#include "cli/input/merged_job.h"
#include "cli/output/console.h"
#include "cli/output/export_target.h"

namespace stint {
namespace {

struct MergeArguments {
  std::vector<std::string> paths;
  std::string output;
};

void RunMerge(const MergeArguments& arguments) {
  ExportOptions options;
  options.inputs = InputFile::ExpandFolders(arguments.paths);
  const MergedJob job(options.inputs);
  WriteExport(job, arguments.output, options);
  for (const std::string& sentence : job.sentences()) Complain(sentence);
}

}  // namespace

void AddMergeCommand(CLI::App& app) {
  const auto arguments = std::make_shared<MergeArguments>();
  CLI::App& command = *app.add_subcommand("merge", "Put the ranks of a job on one timeline");
  command
      .add_option("FILE", arguments->paths, "Recordings, other tools' traces, or a folder of them")
      ->required()
      ->type_name("");
  command
      .add_option("-o,--output", arguments->output,
                  "NAME.json, NAME.stint, or any other ending that\n"
                  "`stint export` writes")
      ->required()
      ->type_name("OUT");
  command.footer(
      "Example:\n"
      "  stint merge run.rank*.stint -o job.json\n"
      "Ranks are aligned by the offsets that stint::mpi measured, or else by the wall clock.");
  command.callback([arguments] { RunMerge(*arguments); });
}

}  // namespace stint
