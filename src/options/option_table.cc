#include "options/option_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <memory>

#include "base/error.h"
#include "base/text/text.h"
#include "base/text/type_names.h"
#include "base/text/units.h"
#include "options/percentile_list.h"
#include "options/trigger_list.h"

namespace stint {
namespace {

constexpr std::array<std::string_view, 5> kModeNames = {"off", "trace", "ring", "summary",
                                                        "ring+summary"};

bool ParseMode(std::string_view text, Options& options) {
  const std::string name = AsciiLower(Trimmed(text));
  const auto* const found = std::find(kModeNames.begin(), kModeNames.end(),
                                      name == "summary+ring" ? "ring+summary" : name);
  if (found == kModeNames.end()) return false;
  options.mode = static_cast<Mode>(found - kModeNames.begin());
  return true;
}

// The system would read only up to a zero byte, and so take different paths for one.
bool IsPath(std::string_view text) { return text.find('\0') == std::string_view::npos; }
bool IsOutput(std::string_view text) { return IsPath(text) && FormatOfPath(text).has_value(); }
bool IsOutputOrNone(std::string_view text) { return text.empty() || IsOutput(text); }
template <auto kParse>
bool Parses(std::string_view text) {
  return kParse(text).has_value();
}

template <std::optional<std::string> Options::*kField, bool (*kIsAllowed)(std::string_view)>
bool ParseText(std::string_view text, Options& options) {
  text = Trimmed(text);
  if (!kIsAllowed(text)) return false;
  options.*kField = std::string(text);
  return true;
}

template <std::optional<int> Options::*kField, int kLowest, int kHighest>
bool ParseInteger(std::string_view text, Options& options) {
  text = Trimmed(text);
  int value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || value < kLowest || value > kHighest) return false;
  options.*kField = value;
  return true;
}

template <std::optional<int> Options::*kField, int kLowest, int kHighest>
bool ParseSize(std::string_view text, Options& options) {
  const std::optional<int64_t> value = ParseMebibytes(text);
  if (!value || *value < kLowest || *value > kHighest) return false;
  options.*kField = static_cast<int>(*value);
  return true;
}

template <std::optional<bool> Options::*kField>
bool ParseSwitch(std::string_view text, Options& options) {
  static constexpr std::array<std::string_view, 12> kOffThenOn = {
      "false", "true", "0", "1", "no", "yes", "off", "on", "f", "t", "n", "y"};
  const auto* const found =
      std::find(kOffThenOn.begin(), kOffThenOn.end(), AsciiLower(Trimmed(text)));
  if (found == kOffThenOn.end()) return false;
  options.*kField = (found - kOffThenOn.begin()) % 2 == 1;
  return true;
}

std::string_view AsPrintable(Mode mode) { return ModeName(mode); }
template <typename T>
T AsPrintable(const T& value) {
  return value;
}

template <auto kField>
std::optional<std::string> Print(const Options& options) {
  const auto& field = options.*kField;
  if (!field) return std::nullopt;
  return fmt::format("{}", AsPrintable(*field));
}

template <std::optional<bool> Options::*kField>
constexpr OptionSpec Switch(const char* flag, const char* meaning) {
  return {flag, meaning, "true or false", "false", true, &ParseSwitch<kField>, &Print<kField>};
}

template <std::optional<int> Options::*kField, int kLowest, int kHighest>
constexpr OptionSpec Integer(const char* flag, const char* meaning, const char* allowed,
                             const char* default_text) {
  return {flag,          meaning, allowed,
          default_text,  false,   &ParseInteger<kField, kLowest, kHighest>,
          &Print<kField>};
}

template <std::optional<std::string> Options::*kField,
          bool (*kIsAllowed)(std::string_view) = &IsPath>
constexpr OptionSpec Text(const char* flag, const char* meaning, const char* allowed,
                          const char* default_text = "") {
  return {flag,          meaning, allowed, default_text, false, &ParseText<kField, kIsAllowed>,
          &Print<kField>};
}

constexpr const char* kUpToAMillion = "a whole number from 0 to 1000000";
constexpr const char* kOneToAMillion = "a whole number from 1 to 1000000";
constexpr const char* kNotNegative = "a whole number from 0 to 2147483647";

constexpr OptionTable kOptions = {{
    {"stint_mode", "What to keep: every event, the latest events, statistics, or both of those",
     "off, trace, ring, summary or ring+summary", "off", false, &ParseMode, &Print<&Options::mode>},
    Text<&Options::output, &IsOutputOrNone>(
        "stint_output",
        "Where to write the recording (%p, %h and %r are the process id, the host and the rank)",
        "a path that ends in .stint, .json or .txt, or nothing"),
    Integer<&Options::level, 0, 1'000'000>("stint_level", "Record scopes up to this level",
                                           kUpToAMillion, "1"),
    {"stint_memory_mb", "The memory budget of a recording, in MiB or with a unit such as 1G",
     "a whole number from 1 to 65536", "64", false, &ParseSize<&Options::memory_mb, 1, 65536>,
     &Print<&Options::memory_mb>},
    Switch<&Options::op_info>("stint_op_info", "Record operator types, shapes and attributes"),
    Switch<&Options::memory_events>("stint_memory_events", "Record allocations and frees"),
    Switch<&Options::gpu>("stint_gpu", "Record kernels, copies and the calls that launch them"),
    Switch<&Options::nvtx>("stint_nvtx", "Make every scope an NVTX range, recording or not"),
    Integer<&Options::metrics_samples, 1, kMaxMetricSamples>(
        "stint_metrics_samples", "How many of its latest samples a metric keeps", kOneToAMillion,
        "1024"),
    Text<&Options::metrics_percentiles, &Parses<&ParsePercentiles>>(
        "stint_metrics_percentiles", "The percentiles in a metrics report",
        "numbers strictly between 0 and 1, joined by colons", kDefaultPercentiles),

    {"stint_thread_states", "Split long calls' time into on the CPU, runnable and blocked",
     "true or false", "true", true, &ParseSwitch<&Options::thread_states>,
     &Print<&Options::thread_states>},
    Integer<&Options::sample_hz, 0, 10'000>(
        "stint_sample_hz",
        "Take this many stacks in each second of a thread's CPU time (0 is none)",
        "a whole number from 0 to 10000", "0"),

    Text<&Options::types, &Parses<&ParseTypes>>("stint_types", "Record only scopes of these types",
                                                "values of TracerEventType joined by commas, such "
                                                "as Operator,Forward or, to leave one out, "
                                                "-Pass; or nothing for all"),
    Text<&Options::by, &Parses<&ParseKeys>>(
        "stint_by", "Split statistics by the values of these arguments",
        "up to 8 different keys joined by commas, such as tenant,method, or nothing"),
    Integer<&Options::skip_steps, 0, INT_MAX>(
        "stint_skip_steps", "Record nothing until this many ProfileStep scopes have passed",
        kNotNegative, "0"),
    Integer<&Options::record_steps, 0, INT_MAX>(
        "stint_record_steps", "Record only this many ProfileStep scopes (0 is all)", kNotNegative,
        "0"),
    Switch<&Options::repeat_steps>("stint_repeat_steps", "Skip and record steps over and over"),
    {"stint_rotate_mb",
     "Write a trace in parts of this many MiB, or of a size such as 1G (0 is one file)",
     kUpToAMillion, "0", false, &ParseSize<&Options::rotate_mb, 0, 1'000'000>,
     &Print<&Options::rotate_mb>},
    Integer<&Options::rotate_files, 1, 1'000'000>(
        "stint_rotate_files", "How many of a trace's latest parts to keep", kOneToAMillion, "10"),

    Text<&Options::ring_file>("stint_ring_file",
                              "Keep the ring in this file, where it outlives the process",
                              "a path, best on tmpfs, or nothing"),
    Text<&Options::trigger, &Parses<&ParseTriggers>>(
        "stint_trigger",
        "Save the ring when a scope of one of these names takes longer than its limit",
        "names with limits in ns, us, ms, s, min or h, such as request:20ms,query:1.5s, or "
        "nothing"),
    Text<&Options::dump_output, &IsOutput>(
        "stint_dump_output", "Where triggers save the ring (each dump adds a number)",
        "a path that ends in .stint, .json or .txt", "ring.stint"),
    Integer<&Options::dump_files, 1, 1'000'000>(
        "stint_dump_files", "How many of the triggers' latest dumps to keep", kOneToAMillion, "8"),
    Text<&Options::dump_interval, &Parses<&ParseDuration>>(
        "stint_dump_interval", "The least time between two triggers' dumps",
        "a number with ns, us, ms, s, min or h", "10s"),
    Switch<&Options::control>("stint_control",
                              "Let the same user control recording with `stint ctl`"),
    Text<&Options::control_dir>("stint_control_dir",
                                "The private folder for the socket of `stint ctl`",
                                "a path, or nothing for /tmp/stint-UID"),

    Text<&Options::self_check_accuracy>("stint_self_check_accuracy",
                                        "Print each instruction's arguments after it has run",
                                        "false, true for standard error, or the path of a file"),
    Integer<&Options::self_check_accuracy_num, INT_MIN, INT_MAX>(
        "stint_self_check_accuracy_num",
        "How many elements to print from each end of a tensor (0 is 5, and a negative number all)",
        "a whole number", "0"),
    Switch<&Options::stop_at_nan>("stint_stop_at_nan",
                                  "Throw from the first instruction that makes a NaN or an Inf"),
    Switch<&Options::sync_run>("stint_sync_run", "Wait for the device after each instruction"),
}};

}  // namespace

bool OptionSpec::Allows(std::string_view text) const {
  return parse(text, *std::make_unique<Options>());
}

std::string OptionSpec::Variable() const {
  std::string variable = flag;
  for (char& letter : variable) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return variable;
}

std::string OptionSpec::Refusal(std::string_view name, std::string_view text) const {
  return fmt::format("{} cannot be \"{}\": it must be {}", name, Printable(text), allowed);
}

const OptionTable& AllOptions() { return kOptions; }

const OptionSpec* FindOption(std::string_view flag) {
  const auto* const found =
      std::find_if(kOptions.begin(), kOptions.end(),
                   [flag](const OptionSpec& spec) { return spec.flag == flag; });
  return found == kOptions.end() ? nullptr : found;
}

void FillIn(Options& options, const Options& fallback) {
  for (const OptionSpec& spec : kOptions) {
    // Its own values are parsed too, which trims them.
    std::optional<std::string> text = spec.print(options);
    if (!text) text = spec.print(fallback);
    if (text) spec.parse(*text, options);
  }
}

void FillInDefaults(Options& options) {
  for (const OptionSpec& spec : kOptions)
    spec.parse(spec.print(options).value_or(spec.default_text), options);
}

Options WithFallback(Options options, const Options& fallback) {
  FillIn(options, fallback);
  return options;
}

Options WithDefaults(Options options) {
  FillInDefaults(options);
  return options;
}

void CheckOptions(const Options& options) {
  constexpr size_t kPrefixSize = std::string_view("stint_").size();
  for (const OptionSpec& spec : kOptions) {
    const std::optional<std::string> text = spec.print(options);
    if (text && !spec.Allows(*text)) {
      throw Failure(spec.Refusal(fmt::format("Options::{}", spec.flag + kPrefixSize), *text));
    }
  }
}

std::optional<Mode> ImpliedMode(const Options& options) {
  const auto has = [](const std::optional<std::string>& text) { return text && !text->empty(); };
  if (has(options.ring_file) || has(options.trigger)) return Mode::kRing;
  if (has(options.output)) return Mode::kTrace;
  return std::nullopt;
}

std::optional<std::vector<std::string>> ParseKeys(std::string_view text) {
  constexpr size_t kMaxBytes = 4096;
  std::vector<std::string> keys;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    std::string key = ToValidUtf8(Trimmed(text.substr(start, end - start)));
    if (key.empty() || std::count(keys.begin(), keys.end(), key) != 0) return std::nullopt;
    keys.push_back(std::move(key));
    if (keys.size() > kMaxKeys || end > kMaxBytes) return std::nullopt;
    start = end + 1;
  }
  return keys;
}

std::string_view ModeName(Mode mode) {
  const auto index = static_cast<size_t>(mode);
  return index < kModeNames.size() ? kModeNames[index] : "unknown";
}

std::optional<OutputFormat> FormatOfPath(std::string_view path) {
  const std::string lower = AsciiLower(path);
  if (EndsWith(lower, ".stint")) return OutputFormat::kStint;
  if (EndsWith(lower, ".json")) return OutputFormat::kChromeJson;
  if (EndsWith(lower, ".txt")) return OutputFormat::kText;
  return std::nullopt;
}

}  // namespace stint
