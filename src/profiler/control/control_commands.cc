#include "profiler/control/control_commands.h"

#include <fmt/core.h>

#include <charconv>

#include "analysis/summary/summary_builder.h"
#include "base/error.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "profiler/controller.h"
#include "render/export.h"
#include "render/report.h"
#include "render/table/metric_tables.h"

namespace stint {
namespace {

control::Message Done(std::string text) { return {std::string(control::kDone), std::move(text)}; }

template <typename Command>
control::Message ReplyOf(Command command) {
  try {
    return Done(command());
  } catch (const std::exception& exception) {
    return {std::string(control::kRefused), exception.what()};
  }
}

const std::string& WordOf(const control::Message& request, size_t index) {
  if (index >= request.size()) throw Failure(fmt::format("{} lacks an argument", request.front()));
  return request[index];
}

// The words from `first` on are NAME=VALUE.
Options SettingsOf(const control::Message& request, size_t first) {
  Options options;
  for (size_t i = first; i < request.size(); ++i) {
    const std::string_view word = request[i];
    const std::string_view name = word.substr(0, word.find('='));
    const OptionSpec* const spec = FindOption(fmt::format("stint_{}", name));
    if (spec == nullptr || name.size() == word.size()) {
      throw Failure(
          fmt::format("\"{}\" is not a setting: it must be a flag's name without stint_, and a "
                      "value, as in level=2",
                      word));
    }
    const std::string_view value = word.substr(name.size() + 1);
    if (!spec->parse(value, options)) throw Failure(spec->Refusal(name, value));
  }
  if (options.control || options.control_dir)
    throw Failure("only the program can change how it is controlled");
  return options;
}

ReportOptions ReportOptionsOf(const control::Message& request) {
  size_t next = 1;
  const auto take = [&](auto& field, auto highest) {
    const std::string& word = WordOf(request, next++);
    size_t value = 0;
    const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || *stop != '\0' || value > static_cast<size_t>(highest)) {
      throw Failure("the program's Stint does not know one of the report's options");
    }
    field = static_cast<std::remove_reference_t<decltype(field)>>(value);
  };
  constexpr size_t kHighestCount = 999'999'999;
  ReportOptions options;
  take(options.format, ReportFormat::kCsv);
  take(options.view, ReportView::kThreads);
  take(options.sort, SortKey::kName);
  take(options.detail, ReportDetail::kNone);
  take(options.per_thread, true);
  take(options.top, kHighestCount);
  take(options.width, kHighestCount);
  return options;
}

std::string LiveReport(const ReportOptions& options) {
  const Kept kept = Controller::Get().Peek();
  if (kept.summary) return RenderReport(*kept.summary, options);
  return RenderReport(Summarize(*kept.events, kHostSummaryBytes), options);
}

// Not CreateMetricReport(), whose formatters and sections might wait for a thread that is hung.
std::string LiveMetrics() {
  const std::shared_ptr<const Readings> readings = TakeReadings();
  std::string text = readings->metrics.empty() ? "" : MetricTable(*readings).Render(0);
  if (!readings->counters.empty())
    text += (text.empty() ? "" : "\n") + CounterTable(*readings).Render(0);
  return text.empty() ? "No counter or metric was written to.\n" : text;
}

std::string LiveStatus() {
  const Controller::State state = Controller::Get().CurrentState();
  std::string text =
      state.is_recording
          ? fmt::format("Recording in {} mode{}.\n", ModeName(*state.options.mode),
                        state.is_programs_own ? ", as the program's own code asked" : "")
          : "Not recording.\n";
  for (const OptionSpec& spec : AllOptions()) {
    const std::string value = *spec.print(state.options);
    const std::string_view name =
        std::string_view(spec.flag).substr(std::string_view("stint_").size());
    if (name != "mode" && value != spec.default_text)
      text += fmt::format("  {}={}\n", name, Printable(value));
  }
  if (state.options.mode != Mode::kRing || state.options.trigger->empty()) return text;
  return text + fmt::format("Triggers have made {}, and passed over {}.\n",
                            FormatQuantity(state.triggers.dumps, "dump"),
                            FormatQuantity(state.triggers.passed_over, "slow scope"));
}

std::string Conclusion(const Controller::Ended& ended) {
  if (!ended.profile.status().ok()) throw Failure(ended.profile.status().message());
  return ended.path.empty() ? ended.profile.Report()
                            : fmt::format("Wrote {}\n", Printable(ended.path));
}

std::string RunAtOnce(const control::Message& request) {
  Controller& controller = Controller::Get();
  const std::string& command = request.front();
  if (command == "stop") return Conclusion(controller.StopForOperator());
  if (command == "dump")
    return fmt::format("Wrote {}\n", Printable(controller.Dump(WordOf(request, 1))));
  if (command == "report") return LiveReport(ReportOptionsOf(request));
  if (command == "metrics") return LiveMetrics();
  if (command == "start" || command == "set") {
    controller.Reconfigure(SettingsOf(request, 1), /*starts=*/command == "start");
  } else if (command != "status") {
    throw Failure(fmt::format("the program's Stint does not know the command \"{}\"", command));
  }
  return LiveStatus();
}

}  // namespace

ControlOutcome RunControlCommand(const control::Message& request) {
  ControlOutcome outcome;
  outcome.reply = ReplyOf([&]() -> std::string {
    if (request.front() != "capture") return RunAtOnce(request);
    const std::optional<int64_t> wait_ns = ParseDuration(WordOf(request, 1));
    if (!wait_ns) throw Failure(fmt::format("\"{}\" is not a time, such as 5s", request[1]));
    outcome.finish = [end = Controller::Get().BeginCapture(SettingsOf(request, 2))] {
      return ReplyOf([&end] { return Conclusion(end()); });
    };
    outcome.wait_ns = *wait_ns;
    return {};
  });
  return outcome;
}

}  // namespace stint
