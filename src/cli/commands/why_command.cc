#include <memory>

#include "analysis/why/diagnose.h"
#include "base/text/text.h"
#include "cli/commands/command_line.h"
#include "cli/commands/report_request.h"
#include "cli/commands/why_request.h"
#include "cli/output/console.h"

namespace stint {
namespace {

ReportCommands ReportCommandsFor(const std::vector<InputFile>& inputs) {
  ReportCommands commands;
  for (const InputFile& input : inputs) {
    commands.push_back({"stint", "report"});
    for (const std::string& path : input.paths())
      commands.back().push_back(path != "-" && StartsWith(path, "-") ? "./" + path : path);
  }
  return commands;
}

}  // namespace

void PrintWhy(const std::vector<InputFile>& inputs, const ReportCommands& commands,
              const WhyRequest& request) {
  std::vector<NamedSource> sources;
  sources.reserve(inputs.size());
  for (const InputFile& input : inputs) {
    input.KeepForReplay();
    sources.push_back({&input, NameOfInput(input)});
  }
  const Diagnosis diagnosis = Diagnose(sources, request.name);
  StandardOutput().Write(request.is_json ? DiagnosisAsJson(diagnosis, commands)
                                         : DiagnosisAsText(diagnosis, commands));
}

void AddWhyOptions(CLI::App& command, WhyRequest& request) {
  static const Choices<bool> kFormats = {{"text", false}, {"json", true}};
  command
      .add_option_function<std::string>(
          "--name", [&request](const std::string& name) { request.name = name; },
          "The scope or request to explain. By default,\nthose whose slow calls cost most")
      ->type_name("SCOPE");
  AddChoice(command, "--format", kFormats, request.is_json, "text (the default) or json");
}

void AddWhyCommand(CLI::App& app) {
  const auto paths = std::make_shared<std::vector<std::string>>();
  const auto request = std::make_shared<WhyRequest>();
  CLI::App& command = *app.add_subcommand("why", "Explain why some calls were slow");
  command
      .add_option("FILE", *paths,
                  "A recording, another tool's trace, a folder of them,\n"
                  "or - for standard input. Several are taken together")
      ->required()
      ->type_name("");
  AddWhyOptions(command, *request);
  command.footer(
      "Examples:\n"
      "  stint why run.stint\n"
      "  stint why server.ring --name request --format json");
  command.callback([paths, request] {
    const std::vector<InputFile> inputs = InputFile::Group(*paths);
    PrintWhy(inputs, ReportCommandsFor(inputs), *request);
  });
}

}  // namespace stint
