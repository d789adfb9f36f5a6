#include <map>
#include <memory>

#include "analysis/narrowing/narrowed_summary.h"
#include "base/error.h"
#include "base/text/text.h"
#include "cli/commands/command_line.h"
#include "cli/commands/report_request.h"
#include "cli/output/export_target.h"
#include "render/export.h"

namespace stint {
namespace {

struct ExportArguments {
  std::vector<std::string> paths;
  std::string output;
  ExportOptions options;
  Narrowing narrowing;
};

class NarrowedInput final : public Source {
 public:
  NarrowedInput(const InputFile& input, const Narrowing& narrowing)
      : input_(input), narrowing_(narrowing) {
    if (PassCount(narrowing) > 1) input.KeepForReplay();
  }

  void Replay(Sink& sink) const override {
    ReplayNarrowed({&input_, NameOfInput(input_)}, narrowing_, kCommandSummaryBytes, sink);
  }

 private:
  const InputFile& input_;
  const Narrowing& narrowing_;
};

CLI::Validator SizeInBytes() {
  const std::map<std::string, int64_t> units = {
      {"b", 1},         {"k", 1 << 10},       {"kib", 1 << 10},  {"kb", 1'000},
      {"m", 1 << 20},   {"mib", 1 << 20},     {"mb", 1'000'000}, {"g", 1 << 30},
      {"gib", 1 << 30}, {"gb", 1'000'000'000}};
  // CLI11 alone would accept 0, -1 and a bare "MiB".
  const CLI::Validator has_number(
      [](const std::string& word) { return word[0] >= '1' && word[0] <= '9' ? "" : "no"; }, "");
  return Must("be a size such as 500MB or 64MiB", has_number & CLI::AsNumberWithUnit(units));
}

void RunExport(ExportArguments arguments) {
  arguments.options.inputs = InputFile::ExpandFolders(arguments.paths);
  const std::vector<InputFile> inputs = InputFile::Group(arguments.options.inputs);
  if (inputs.size() > 1) {
    throw Failure(fmt::format(
        "{} and {} are not parts of one recording. `stint merge` puts several on one timeline",
        inputs[0].path(), inputs[1].path()));
  }
  if (!arguments.narrowing.is_set())
    return WriteExport(inputs.front(), arguments.output, arguments.options);
  WriteExport(NarrowedInput(inputs.front(), arguments.narrowing), arguments.output,
              arguments.options);
}

}  // namespace

void AddExportCommand(CLI::App& app) {
  const auto arguments = std::make_shared<ExportArguments>();
  CLI::App& command = *app.add_subcommand("export", "Convert a recording for another tool");
  command
      .add_option("FILE", arguments->paths,
                  "A .stint file, a ring file or another tool's trace,\n"
                  "the parts of one, or - for standard input")
      ->required()
      ->type_name("");
  command
      .add_option("-o,--output", arguments->output,
                  "A file, whose ending picks the format, or - for\nstandard output")
      ->required()
      ->type_name("OUT");
  command
      .add_option("--format", arguments->options.format,
                  "An ending without its dot, such as perfetto or\n"
                  "csv.gz. With -o - the default is json")
      ->transform([](const std::string& word) { return AsciiLower(Trimmed(word)); })
      ->type_name("WORD");
  command
      .add_option("--split", arguments->options.split_bytes,
                  "Write Chrome JSON as NAME.split-0001.json and on,\n"
                  "each at most SIZE before gzip, such as 64MiB")
      ->transform(SizeInBytes())
      ->type_name("SIZE");
  AddEventOptions(command, arguments->narrowing);
  command.footer(
      "Endings, of which all but the last may add .gz:\n"
      "  .json      Chrome's trace format, for DevTools, speedscope and PyTorch's tools\n"
      "  .pftrace   Perfetto's protobuf, for https://ui.perfetto.dev\n"
      "  .pprof     Calls, self time and GPU time by call path, for pprof; or .pb.gz\n"
      "  .folded    Self time by call path, for flame graphs\n"
      "  .csv       A row for each event, for DuckDB or Spark\n"
      "  .txt       The report\n"
      "  .stint     A clean copy\n"
      "Examples:\n"
      "  stint export run.stint -o run.pftrace\n"
      "  stint export server.ring -o now.pftrace --last 10s\n"
      "  stint export run.stint -o run.json.gz --split 256MiB\n"
      "  stint export run.stint -o - --format folded | flamegraph.pl >run.svg");
  command.callback([arguments] { RunExport(*arguments); });
}

}  // namespace stint
