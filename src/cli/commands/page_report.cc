// `stint report --format=html`.

#include <filesystem>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/text/units.h"
#include "cli/commands/command_line.h"
#include "cli/commands/report_request.h"
#include "render/html/report_html.h"

namespace stint {
namespace {

// "1.5s-2s".
std::optional<std::pair<int64_t, int64_t>> ParseWindow(std::string_view text) {
  const size_t dash = text.find('-');
  if (dash == std::string_view::npos) return std::nullopt;
  const std::optional<int64_t> from_ns = ParseDuration(text.substr(0, dash));
  const std::optional<int64_t> to_ns = ParseDuration(text.substr(dash + 1));
  if (!from_ns || !to_ns || *from_ns >= *to_ns) return std::nullopt;
  return std::pair(*from_ns, *to_ns);
}

PageInput PageInputOf(const InputFile& input, std::optional<uint32_t> rank = {}) {
  input.KeepForReplay();
  std::error_code error;
  return {&input, std::filesystem::path(NameOfInput(input)).filename(),
          std::filesystem::is_regular_file(input.path(), error), rank};
}

PageRequest PageRequestOf(const ReportRequest& request) {
  if (request.slowest != 0) throw Failure("--slowest needs the format text, json or csv");
  return {request.options, request.narrowing, !request.leaves_out_arguments, request.windows};
}

}  // namespace

std::string RenderPage(const std::vector<InputFile>& inputs, const ReportRequest& request) {
  std::vector<PageInput> named;
  named.reserve(inputs.size());
  for (const InputFile& input : inputs) named.push_back(PageInputOf(input));
  return RenderHtml(named, PageRequestOf(request));
}

std::string RenderJobPage(JobSummary job, const std::vector<RankInputs>& groups,
                          const ReportRequest& request) {
  std::vector<PageInput> named;
  for (const uint32_t rank : RanksForPage(job)) {
    for (const RankInputs& group : groups) {
      if (group.rank != rank) continue;
      for (const InputFile& input : group.inputs) named.push_back(PageInputOf(input, rank));
    }
  }
  return RenderJobHtml(std::move(job), named, PageRequestOf(request));
}

void RefusePageOptions(const ReportRequest& request) {
  if (!request.windows.empty()) throw Failure("--window needs --format html. Use --from and --to");
  if (request.leaves_out_arguments) throw Failure("--no-arguments needs --format html");
}

void AddNoArgumentsFlag(CLI::App& command, bool& is_set) {
  command.add_flag("--no-arguments", is_set, "For HTML: leave out every argument's value")
      ->excludes("--by", "--where");
}

void AddPageOptions(CLI::App& command, ReportRequest& request) {
  const auto take = [&request](const std::vector<std::string>& words) {
    for (const std::string& word : words) request.windows.push_back(*ParseWindow(word));
  };
  const CLI::Validator parses([](const std::string& word) { return ParseWindow(word) ? "" : "no"; },
                              "");
  command
      .add_option_function<std::vector<std::string>>(
          "--window", take, "For HTML: put this time in the timeline too,\nsuch as 1.5s-2s")
      ->transform(Must("be a time, a dash and a later time, such as 1.5s-2s", parses))
      ->allow_extra_args(false)
      ->type_name("FROM-TO");
  AddNoArgumentsFlag(command, request.leaves_out_arguments);
}

}  // namespace stint
