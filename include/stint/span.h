// What a Profile gives back: single spans, and statistics by name.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>

#include "stint/event_types.h"

namespace stint {

// Any integer that fits is an int64_t, whatever its type was.
using ArgValue = std::variant<bool, int64_t, uint64_t, double, std::string>;

// One recorded scope or instant. `parent` may be null, and is valid while a copy of its Profile
// lives.
struct Span {
  std::string name;
  TracerEventType type = TracerEventType::UserDefined;
  EventRole role = EventRole::kOrdinary;
  // The thread's newest open scope when this one began, or the request that it was working on.
  const Span* parent = nullptr;
  std::string thread;
  uint64_t thread_id = 0;  // Unique in the recording, unlike the system's id.
  // RecordOpInfoSupplement() adds "op_type", "input_shapes" and its attributes.
  std::map<std::string, ArgValue> args;

  int64_t begin_ns = 0;  // On CLOCK_MONOTONIC, or the injected clock.
  int64_t cpu_ns = 0;    // Not CPU time: it is the older name of `wall_ns`. See `on_cpu_ns`.
  int64_t self_ns = 0;
  int64_t gpu_ns = 0;  // Device work launched inside it, children included.

  bool instant = false;
  bool detached = false;
  bool unfinished = false;

  int64_t wall_ns = 0;  // From begin to end; if unfinished, to the end of the recording.
  // What its thread was doing. They are unset for a call of under 200 us, and where not measured.
  std::optional<int64_t> on_cpu_ns = {};
  std::optional<int64_t> runnable_ns = {};  // Waiting for a core.
  std::optional<int64_t> blocked_ns = {};
  std::optional<int64_t> page_faults = {};
};

// The finished calls of one name, over all threads. docs/reports.md defines each figure.
struct ScopeStats {
  std::string name;
  uint64_t calls = 0;
  int64_t total_ns = 0;
  int64_t sum_ns = 0;
  int64_t self_ns = 0;
  int64_t gpu_ns = 0;
  int64_t min_ns = 0;
  int64_t mean_ns = 0;
  int64_t max_ns = 0;
  int64_t p50_ns = 0;
  int64_t p90_ns = 0;
  int64_t p99_ns = 0;
  int64_t p999_ns = 0;
  // With --stint_by, the values that these calls share. A key that they lack is missing.
  std::map<std::string, std::string> by = {};

  // Of the calls that have these figures in their Span.
  uint64_t measured_calls = 0;
  std::optional<int64_t> measured_ns = {};
  std::optional<int64_t> on_cpu_ns = {};
  std::optional<int64_t> runnable_ns = {};
  std::optional<int64_t> blocked_ns = {};
  std::optional<int64_t> page_faults = {};
};

}  // namespace stint
