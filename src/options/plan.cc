#include "options/plan.h"

#include <fmt/core.h>

#include <tuple>

#include "base/error.h"
#include "options/option_table.h"

namespace stint {

Readers ReadersOf(const Options& options) {
  const std::optional<OutputFormat> format = FormatOfPath(*options.output);
  Readers readers;
  if (options.mode == Mode::kTrace) {
    readers.keeps_first = !format;
    readers.streams = format && format != OutputFormat::kText;
    // The profile is read back from a .stint file, but cannot be from the others.
    readers.folds = format && format != OutputFormat::kStint;
  } else {
    readers.keeps_latest = options.mode != Mode::kSummary;
    readers.folds = options.mode != Mode::kRing;
  }
  return readers;
}

Rotation RotationOf(const Options& options) {
  if (!ReadersOf(options).streams || *options.rotate_mb == 0) return {};
  return {static_cast<uint64_t>(*options.rotate_mb) << 20,
          static_cast<size_t>(*options.rotate_files)};
}

Transition Decide(const Options& running, const Options& wanted) {
  const auto of_log = [](const Options& options) {
    return std::tie(options.memory_mb, options.gpu, options.ring_file, options.clock,
                    options.thread_states, options.sample_hz);
  };
  const auto of_recording = [](const Options& options) {
    const Rotation rotation = RotationOf(options);
    return std::tuple(options.mode, options.output, options.by, rotation.part_bytes,
                      rotation.kept_parts);
  };
  const bool is_running = running.mode != Mode::kOff;
  if (wanted.mode == Mode::kOff) return is_running ? Transition::kStop : Transition::kNone;
  if (!is_running || of_log(running) != of_log(wanted)) return Transition::kNewLog;
  return of_recording(running) == of_recording(wanted) ? Transition::kNone
                                                       : Transition::kNextRecording;
}

void CheckCombination(const Options& options) {
  if (options.mode == Mode::kSummary &&
      FormatOfPath(*options.output) == OutputFormat::kChromeJson) {
    throw Failure(fmt::format(
        "stint_output cannot be \"{}\" in summary mode, which keeps no events for a Chrome trace: "
        "it must end in .stint or .txt",
        *options.output));
  }
}

std::string DescribeIdleOption(const Options& options) {
  if (*options.rotate_mb == 0 || options.output->empty() || ReadersOf(options).streams) return "";
  return "stint_rotate_mb does nothing but in trace mode, with a .stint or .json output";
}

}  // namespace stint
