#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "analysis/why/diagnose.h"
#include "analysis/why/straggler_finding.h"
#include "base/error.h"
#include "base/text/text.h"
#include "cli/commands/command_line.h"
#include "cli/commands/report_request.h"
#include "cli/commands/why_request.h"
#include "cli/output/console.h"
#include "render/job/job_report.h"
#include "trace/file/generations.h"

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

Diagnosis DiagnoseInputs(const std::vector<InputFile>& inputs, const WhyRequest& request) {
  std::vector<NamedSource> sources;
  sources.reserve(inputs.size());
  for (const InputFile& input : inputs) {
    input.KeepForReplay();
    sources.push_back({&input, NameOfInput(input)});
  }
  return Diagnose(sources, request.name);
}

void PrintDiagnosis(const Diagnosis& diagnosis, const ReportCommands& commands,
                    const WhyRequest& request) {
  StandardOutput().Write(request.is_json ? DiagnosisAsJson(diagnosis, commands)
                                         : DiagnosisAsText(diagnosis, commands));
}

// False, with nothing printed, unless the paths are a job's ranks. Ranks that go in step have much
// the same to explain, so after the straggler only one of them is looked into.
bool PrintJobWhy(const std::vector<std::string>& paths, const WhyRequest& request) {
  std::vector<RankInputs> groups;
  std::optional<JobSummary> job = CompareRanks(paths, {}, Runs::kMayBeSeveral, &groups);
  if (!job) return false;
  JobDiagnosis of_job = ExplainStraggler(*job);
  Diagnosis& diagnosis = of_job.diagnosis;
  std::vector<std::string>& notices = diagnosis.notices;
  for (std::string& notice : JobNotices(*job)) notices.push_back(std::move(notice));
  job.reset();

  std::vector<InputFile> inputs;
  for (const RankInputs& group : groups) {
    if (!of_job.rank || group.rank == of_job.rank)
      inputs.insert(inputs.end(), group.inputs.begin(), group.inputs.end());
  }
  // A rank that shares its file with that one could not be asked for apart.
  bool is_any_left_out = false;
  const size_t own_count = inputs.size();
  for (const RankInputs& group : groups) {
    if (!of_job.rank || group.rank == of_job.rank) continue;
    for (const InputFile& input : group.inputs) {
      const bool is_shared =
          std::any_of(inputs.begin(), inputs.end(),
                      [&input](const InputFile& own) { return own.path() == input.path(); });
      if (is_shared) inputs.push_back(input);
      is_any_left_out |= !is_shared;
    }
  }
  try {
    of_job.Add(DiagnoseInputs(inputs, request));
    if (is_any_left_out) {
      notices.push_back(fmt::format(
          "Other causes were sought on rank {}{}. For another rank, give only its file.",
          of_job.rank.value_or(0),
          inputs.size() == own_count ? " alone" : " and the others in its file"));
    }
  } catch (const Failure& failure) {
    notices.push_back(fmt::format("No other cause was sought: {}.", failure.what()));
  }
  PrintDiagnosis(diagnosis, ReportCommandsFor(inputs), request);
  return true;
}

}  // namespace

std::vector<std::string> WithWorkersFiles(std::vector<std::string> paths) {
  if (paths.size() != 1) return paths;
  for (std::string& path : WorkersFilesBeside(paths.front())) paths.push_back(std::move(path));
  return paths;
}

void PrintWhy(const std::vector<InputFile>& inputs, const ReportCommands& commands,
              const WhyRequest& request) {
  PrintDiagnosis(DiagnoseInputs(inputs, request), commands, request);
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
  CLI::App& command = *app.add_subcommand("why", "Explain slow calls and idle GPUs");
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
    if (!request->name && PrintJobWhy(*paths, *request)) return;
    const std::vector<InputFile> inputs = InputFile::Group(WithWorkersFiles(*paths));
    PrintWhy(inputs, ReportCommandsFor(inputs), *request);
  });
}

}  // namespace stint
