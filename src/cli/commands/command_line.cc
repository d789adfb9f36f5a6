#include "cli/commands/command_line.h"

#include <fmt/ranges.h>

#include <cstdlib>

#include "analysis/narrowing/narrowing.h"
#include "base/os/file.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "options/option_table.h"
#include "trace/model/communication.h"

namespace stint {
namespace {

const Choices<ReportView>& ViewChoices() {
  static const Choices<ReportView> kChoices = {{"overview", ReportView::kOverview},
                                               {"flat", ReportView::kFlat},
                                               {"tree", ReportView::kTree},
                                               {"types", ReportView::kTypes},
                                               {"shapes", ReportView::kShapes},
                                               {"memory", ReportView::kMemory},
                                               {"kernels", ReportView::kKernels},
                                               {"devices", ReportView::kDevices},
                                               {"counters", ReportView::kCounters},
                                               {"metrics", ReportView::kMetrics},
                                               {"passes", ReportView::kPasses},
                                               {"threads", ReportView::kThreads},
                                               {"states", ReportView::kStates},
                                               {"waits", ReportView::kWaits},
                                               {"functions", ReportView::kFunctions},
                                               {"queues", ReportView::kQueues},
                                               {"collectives", ReportView::kCollectives},
                                               {"steps", ReportView::kSteps}};
  return kChoices;
}

const Choices<SortKey>& SortChoices() {
  static const Choices<SortKey> kChoices = {
      {"total", SortKey::kTotal},       {"self", SortKey::kSelf},
      {"calls", SortKey::kCalls},       {"min", SortKey::kMin},
      {"mean", SortKey::kMean},         {"max", SortKey::kMax},
      {"p50", SortKey::kP50},           {"p90", SortKey::kP90},
      {"p99", SortKey::kP99},           {"first", SortKey::kFirstEnd},
      {"name", SortKey::kName},         {"cpu_total", SortKey::kTotal},
      {"cpu_min", SortKey::kCpuMin},    {"cpu_mean", SortKey::kMean},
      {"cpu_max", SortKey::kMax},       {"gpu_total", SortKey::kGpuTotal},
      {"gpu_min", SortKey::kGpuMin},    {"gpu_mean", SortKey::kGpuMean},
      {"gpu_max", SortKey::kGpuMax},    {"on_cpu", SortKey::kOnCpu},
      {"runnable", SortKey::kRunnable}, {"blocked", SortKey::kBlocked},
      {"p999", SortKey::kP999}};
  return kChoices;
}

const Choices<ReportDetail>& DetailChoices() {
  static const Choices<ReportDetail> kChoices = {{"all", ReportDetail::kAll},
                                                 {"inner", ReportDetail::kInnerOps},
                                                 {"none", ReportDetail::kNone}};
  return kChoices;
}

void AddPatterns(CLI::App& command, const std::string& flag, std::vector<std::string>& target,
                 const std::string& help) {
  command.add_option(flag, target, help)->allow_extra_args(false)->type_name("PATTERN");
}

std::string TypeNames() {
  std::vector<std::string_view> names(kTypeCount);
  for (size_t type = 0; type < kTypeCount; ++type) {
    names[type] = TypeName(static_cast<TracerEventType>(type));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

CLI::Validator Must(const std::string& rule, const CLI::Validator& validator) {
  const auto check = [rule, validator](std::string& word) -> std::string {
    const std::string typed = word;
    word = Trimmed(typed);
    try {
      if (validator(word).empty()) return "";
    } catch (const CLI::ValidationError&) {
      // Some of CLI11's validators refuse in this way.
    }
    return fmt::format("it must {}, not \"{}\"", rule, typed);
  };
  return {check, ""};
}

CLI::Option* AddCount(CLI::App& command, const std::string& flag, size_t& target,
                      const std::string& help, size_t least, size_t most) {
  return command.add_option(flag, target, help)
      ->transform(Must(fmt::format("be a whole number from {} to {}", least, most),
                       CLI::Range(least, most)))
      ->type_name("N");
}

CLI::Option* AddDuration(CLI::App& command, const std::string& flag, std::optional<int64_t>& target,
                         const std::string& help) {
  const auto parse = [](const std::string& word) { return word == "0" ? 0 : ParseDuration(word); };
  return AddParsed(command, flag, target, parse,
                   "be a time in ns, us, ms, s, min or h, such as 1.5s", help)
      ->type_name("TIME");
}

void AddEventOptions(CLI::App& command, Narrowing& narrowing) {
  AddPatterns(command, "--thread", narrowing.threads,
              "Only threads with this name, number or system id,\n"
              "and the device work that they launched. It may repeat");
  AddDuration(command, "--from", narrowing.from_ns,
              "Only calls that begin this long after the\nrecording's start, or later: 1.5s");
  AddDuration(command, "--to", narrowing.to_ns, "Only calls that end by then");
  AddDuration(command, "--last", narrowing.last_ns,
              "Only calls in the recording's last stretch: 60s")
      ->excludes("--from", "--to");
  AddParsed(command, "--step", narrowing.steps, &ParseStepRange,
            "be a number or a range, such as 3, 3-5 or 3-",
            "Only the time of these steps: 3, 3-5 or 3-")
      ->type_name("STEPS");
  const auto add_conditions = [&narrowing](const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      const size_t mark = word.find('=');
      if (mark == 0 || mark == std::string::npos)
        throw CLI::ValidationError("--where",
                                   fmt::format("it must be KEY=VALUE, not \"{}\"", word));
      narrowing.where[word.substr(0, mark)].push_back(word.substr(mark + 1));
    }
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--where", add_conditions,
          "Only calls with this argument, or inside one that\n"
          "has it: tenant=t7. VALUE is a pattern. It may repeat")
      ->allow_extra_args(false)
      ->type_name("KEY=VALUE");
  command.parse_complete_callback([&narrowing] {
    if (narrowing.to_ns && *narrowing.to_ns <= narrowing.from_ns.value_or(0)) {
      throw CLI::ValidationError("the window is empty: --to must be later than --from");
    }
    if (narrowing.last_ns == 0)
      throw CLI::ValidationError("the window is empty: --last must be more than 0");
  });
}

void AddNarrowingOptions(CLI::App& command, Narrowing& narrowing) {
  AddPatterns(command, "--name", narrowing.names,
              "Only rows with this name. * is any text, ? any\n"
              "character, and a leading ! leaves out. It may repeat");
  const auto parse_types = [](const std::string& word) {
    const std::optional<TypeSet> types = ParseTypes(word);
    return types == 0U ? std::nullopt : types;
  };
  AddParsed(command, "--type", narrowing.types, parse_types, "list some of " + TypeNames(),
            "Only rows of these types: Operator,Kernel or -Pass")
      ->type_name("TYPES");
  AddParsed(command, "--by", narrowing.by, &ParseKeys,
            "be up to 8 different keys, joined by commas",
            "A row for each value of these arguments, which a\n"
            "call inherits from the scopes around it")
      ->type_name("KEYS");
  AddEventOptions(command, narrowing);
}

void AddWidthOption(CLI::App& command, ReportOptions& options, int descriptor) {
  options.width = TerminalWidth(descriptor);
  AddCount(command, "--width", options.width,
           "Fit text in N columns; 0 to cut only huge names.\nThe default is the terminal's width");
}

void AddFormatOption(CLI::App& command, ReportFormat& format) {
  static const Choices<ReportFormat> kFormats = {
      {"text", ReportFormat::kText}, {"json", ReportFormat::kJson}, {"csv", ReportFormat::kCsv}};
  AddChoice(command, "--format", kFormats, format, "text (the default), json or csv");
}

void AddFormatOption(CLI::App& command, ReportFormat& format, bool& is_html) {
  static const Choices<std::optional<ReportFormat>> kFormats = {{"text", ReportFormat::kText},
                                                                {"json", ReportFormat::kJson},
                                                                {"csv", ReportFormat::kCsv},
                                                                {"html", std::nullopt}};
  AddChoice(command, "--format", kFormats, "text (the default), json, csv or html",
            [&format, &is_html](std::optional<ReportFormat> chosen) {
              is_html = !chosen;
              format = chosen.value_or(ReportFormat::kText);
            });
}

void AddTableOptions(CLI::App& command, ReportOptions& options, int descriptor) {
  AddChoice(command, "--view", ViewChoices(), options.view,
            "overview (the default), flat, tree, types,\n"
            "shapes, memory, kernels, devices, counters,\n"
            "metrics, passes, threads, states, waits,\n"
            "functions, steps, queues or collectives. JSON\n"
            "has them all");
  command
      .add_flag_callback(
          "--tree", [&options] { options.view = ReportView::kTree; }, "The same as --view tree")
      ->excludes("--view");
  command.add_flag("--per-thread", options.per_thread, "Show each thread apart");
  command.add_flag("--locations", options.locations, "Show each scope's file and line");
  AddChoice(command, "--sort", SortChoices(), options.sort,
            "Largest first: total (the default), self, calls,\n"
            "min, mean, max, p50, p90, p99, p999, on_cpu,\n"
            "runnable, blocked, gpu_total, gpu_mean or gpu_max.\n"
            "Smallest first: gpu_min, name or first (to finish).\n"
            "Wall time, not CPU time: cpu_total, cpu_mean,\n"
            "cpu_max and (smallest first) cpu_min");
  AddChoice(command, "--detail", DetailChoices(), options.detail,
            "Which steps inside operators get rows: all (the\n"
            "default), inner (not those of role kUniqueOp) or none");
  command
      .add_option_function<std::string>(
          "--communication",
          [](const std::string& parts) {
            setenv(kCommunicationVariable, parts.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
          },
          "Kernels and scopes with one of these in their\n"
          "names are communication too: halo_swap,my_ring")
      ->type_name("TEXTS");
  AddCount(command, "--top", options.top, "At most N rows, or N under each parent in a tree");
  AddWidthOption(command, options, descriptor);
}

}  // namespace stint
