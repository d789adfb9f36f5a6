// The argument of Start(). It is copied, and checked there. Set its fields by name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace stint {

enum class Mode : uint8_t {
  kOff = 0,
  kTrace,    // Every event: streamed to the output, or kept in memory until the budget is full.
  kRing,     // The latest events.
  kSummary,  // Statistics for each call path, and no events.
  kRingAndSummary,  // The latest events, and statistics of the whole run.
};

// How to record. A field left unset takes the value of its flag (`mode` is --stint_mode), then of
// its environment variable (STINT_MODE), then the default given here.
struct Options {
  std::optional<Mode> mode;  // kTrace
  // A path ending in .stint, .json (a Chrome trace) or .txt (a report), or "" for no file. %p, %h
  // and %r stand for the process id, the host and the rank.
  std::optional<std::string> output;   // ""
  std::optional<int> level;            // 1: scopes of a higher level are left out.
  std::optional<int> memory_mb;        // 64: one budget for events, names and statistics.
  std::optional<bool> op_info;         // false: whether RecordOpInfoSupplement() records.
  std::optional<bool> memory_events;   // false: whether RecordMemEvent() records.
  std::optional<bool> gpu;             // false: whether device tracers run.
  std::optional<bool> nvtx;            // false: whether scopes are NVTX ranges too.
  std::optional<int> metrics_samples;  // 1024: how many of its latest samples a metric keeps.
  std::optional<std::string> metrics_percentiles;  // Those of CreateMetricReport(), as "0.5:0.9".

  std::optional<bool>
      thread_states;             // true: whether long calls' time on and off the CPU is measured.
  std::optional<int> sample_hz;  // 0: how many stacks to take in a second of a thread's CPU time.

  std::optional<std::string> types;  // "": all. "Operator,Forward" keeps two, "-Pass" the others.
  std::optional<std::string> by;     // "": "tenant,method" splits statistics by those arguments.
  // A schedule, counted in scopes of type ProfileStep.
  std::optional<int> skip_steps;     // 0
  std::optional<int> record_steps;   // 0: all the rest.
  std::optional<bool> repeat_steps;  // false: whether it then skips and records again.

  // For kTrace.
  std::optional<int> rotate_mb;     // 0: never. Otherwise the size of each part of the output.
  std::optional<int> rotate_files;  // 10: how many of the latest parts are kept.

  // These work in any mode. Without one, the first two mean kRing.
  std::optional<std::string> ring_file;      // "": where the ring outlives the process.
  std::optional<std::string> trigger;        // "": as "request:20ms,query:1.5s".
  std::optional<std::string> dump_output;    // "ring.stint": each trigger's dump adds a number.
  std::optional<int> dump_files;             // 8: how many of the latest dumps are kept.
  std::optional<std::string> dump_interval;  // "10s": the least time between two.

  // For `stint ctl`. They stay in force when the recording has stopped.
  std::optional<bool> control;             // false
  std::optional<std::string> control_dir;  // "": /tmp/stint-UID.

  // For instructions. The check is off for "" or "false", on standard error for "true", and
  // otherwise in the file of that name.
  std::optional<std::string> self_check_accuracy;  // ""
  std::optional<int> self_check_accuracy_num;      // 0: 5 elements at each end. Negative is all.
  std::optional<bool> stop_at_nan;  // false: whether the first to make a NaN or Inf throws.
  std::optional<bool> sync_run;     // false: whether each waits for its device.

  // Replaces the clock, so that a test can assert exact times. It returns nanoseconds, and is
  // called on any thread, until shortly after the recording stops.
  int64_t (*clock)() = nullptr;
};

}  // namespace stint
