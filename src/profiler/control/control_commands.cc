#include "profiler/control/control_commands.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "profiler/control/operations.h"
#include "profiler/controller.h"
#include "profiler/profile_data.h"
#include "render/export.h"
#include "render/table/summary_tables.h"
#include "render/text/text_table.h"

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

// The source as a .stint file, or nothing if that would take more than `max_bytes`.
std::optional<std::string> EncodeWithin(const Source& source, size_t max_bytes) {
  struct Full {};
  struct : ByteOutput {
    void Write(std::string_view more) override {
      if (more.size() > room - bytes.size()) throw Full();
      bytes += more;
    }
    size_t room = 0;
    std::string bytes;
  } output;
  output.room = max_bytes;
  try {
    Export(source, OutputFormat::kStint, output, kHostSummaryBytes);
  } catch (const Full&) {
    return std::nullopt;
  }
  return std::move(output.bytes);
}

std::string EncodeStatistics(const Summary& summary) {
  constexpr size_t kAnySize = std::string::npos;  // A summary has bounded itself.
  if (summary.info.mode != Mode::kRingAndSummary) return *EncodeWithin(summary, kAnySize);
  // A file in that mode has two halves, so the half for events is there, and empty.
  Summary no_events(0);
  no_events.info = summary.info;
  return *EncodeWithin(RingAndSummary(no_events, summary), kAnySize);
}

// The command makes the report. A reply is held in the host's memory, so a trace that has outgrown
// the budget in its file is sent as statistics.
std::string LiveRecording(std::string_view need) {
  constexpr int kLeastReplyMb = 16;
  const Kept kept = Controller::Get().Peek();
  const detail::ProfileData recording(kept, {});
  if (kept.events && !(kept.summary && need == control::kPrefersStatistics)) {
    const int most_mb = std::max(kLeastReplyMb, *CurrentState().options.memory_mb);
    std::optional<std::string> file =
        EncodeWithin(recording.source(), static_cast<size_t>(most_mb) << 20);
    if (file) return std::move(*file);
    if (need == control::kNeedsEvents) {
      throw Failure(fmt::format("its events take over {} MiB. `dump` them, and report on that file",
                                most_mb));
    }
  }
  return EncodeStatistics(recording.summary());
}

// Not CreateMetricReport(), whose formatters and sections might wait for a thread that is hung.
std::string LiveMetrics() {
  const std::shared_ptr<const Readings> readings = TakeReadings();
  std::string text = readings->metrics.empty() ? "" : TableAsText(MetricTable(*readings), 0);
  if (!readings->counters.empty())
    text += (text.empty() ? "" : "\n") + TableAsText(CounterValueTable(*readings), 0);
  return text.empty() ? "No counter or metric was written to.\n" : text;
}

std::string LiveStatus() {
  const RecordingState state = CurrentState();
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
  if (!state.is_recording || state.options.trigger->empty()) return text;
  return text + fmt::format("Triggers have made {}, and passed over {}.\n",
                            FormatQuantity(state.triggers.dumps, "dump"),
                            FormatQuantity(state.triggers.passed_over, "slow scope"));
}

std::string Conclusion(const Ended& ended) {
  if (!ended.profile.status().ok()) throw Failure(ended.profile.status().message());
  return ended.path.empty() ? ended.profile.Report()
                            : fmt::format("Wrote {}\n", Printable(ended.path));
}

std::string RunAtOnce(const control::Message& request) {
  Controller& controller = Controller::Get();
  const std::string& command = request.front();
  if (command == "stop") return Conclusion(StopForOperator());
  if (command == "dump")
    return fmt::format("Wrote {}\n", Printable(controller.Dump(WordOf(request, 1))));
  if (command == "recording") return LiveRecording(WordOf(request, 1));
  if (command == "metrics") return LiveMetrics();
  if (command == "start" || command == "set") {
    Reconfigure(SettingsOf(request, 1), /*starts=*/command == "start");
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
    outcome.finish = [end = BeginCapture(SettingsOf(request, 2))] {
      return ReplyOf([&end] { return Conclusion(end()); });
    };
    outcome.wait_ns = *wait_ns;
    return {};
  });
  return outcome;
}

}  // namespace stint
