// The event model that every source produces and every sink consumes. All text is valid UTF-8.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/arithmetic.h"
#include "base/stack.h"
#include "base/text/text.h"
#include "base/text/type_names.h"
#include "stint/arg.h"
#include "stint/event_types.h"
#include "stint/options.h"
#include "stint/span.h"
#include "trace/model/call_states.h"

namespace stint {

std::string_view RoleName(EventRole role);

// The values, as text, of the arguments by which statistics are split. A key may be missing.
using Labels = std::map<std::string, std::string>;

// What a scope's arguments, and those of the scopes around it, mean for --by and --where.
struct Labelling {
  Labels labels;
  bool is_selected = true;
};

// A name with its type and role, and the line that has it. Sites that differ only in their lines
// have different indexes, but are one row and one path in every analysis.
struct Site {
  // The index of a site for which its source's table had no room. A sink must not keep a pointer to
  // such a site. Any other keeps its address for as long as its source is read.
  static constexpr uint32_t kTransient = std::numeric_limits<uint32_t>::max();

  // From detail::ScopeKind(). An unknown type reads as UserDefined.
  static Site FromKind(std::string_view name, uint32_t kind, uint32_t index);
  uint32_t kind() const;

  std::string_view name;
  TracerEventType type = TracerEventType::UserDefined;
  EventRole role = EventRole::kOrdinary;
  uint32_t index = kTransient;  // Small, and unique among one source's sites.
  // Set only behind a Labeller, on its copy of the source's site. The copy has the same index.
  const Labelling* labelling = nullptr;
  std::string_view file = {};  // Empty, and the line 0, where it is not known.
  uint32_t line = 0;
};

// Only an imported or merged recording has processes besides its own.
struct ProcessInfo {
  uint32_t pid = 0;  // Unique in the recording, and not 0.
  std::string name;
};

struct ThreadInfo {
  uint64_t id = 0;  // Unique in the recording. 0 stands for threads folded together.
  uint32_t os_id = 0;
  std::string name;
  uint32_t pid = 0;  // 0 for the recording's own process.
};

using Arguments = std::vector<std::pair<std::string, ArgValue>>;
using ArgumentList = detail::ListView<Arguments::value_type>;
inline constexpr std::string_view kOpTypeKey = "op_type";
inline constexpr std::string_view kInputShapesKey = "input_shapes";
inline constexpr std::string_view kFailedKey = "failed";
inline constexpr std::string_view kCulpritKey = "stint_culprit";
// Marks a detached scope inside another of the same name, so that totals count its time only once.
inline constexpr std::string_view kNestedKey = "stint_nested";
// Nanoseconds to add to the self time that a scope's events give it, some of which are elsewhere.
inline constexpr std::string_view kSelfOffsetKey = "stint_self_offset_ns";
// What a scope inherited in an earlier recording, from scopes that ended there. Before a key, these
// mark a value from a scope around it, and one from the request of the outermost work around it.
inline constexpr std::string_view kOuterPrefix = "stint_outer_";
inline constexpr std::string_view kOuterWorkPrefix = "stint_work_";
// Says that there was such work, so that any other begun in this scope is not the outermost.
inline constexpr std::string_view kInWorkKey = "stint_in_work";
// A request's number, on it and on each stretch of work on it. See request.h.
inline constexpr std::string_view kRequestKey = "stint_request";
// On work for several requests, their numbers as "7,8,9". A long list goes on in "stint_batch2"...
inline constexpr std::string_view kBatchKey = "stint_batch";
// A request ends with these: how many stretches of work it had, and for how long it had none.
inline constexpr std::string_view kStretchesKey = "stint_stretches";
inline constexpr std::string_view kQueuedKey = "stint_queued_ns";

// Whose value an argument is.
enum class Giver : uint8_t { kOuterWork, kOuterScope, kScope };
inline Giver GiverOf(std::string_view key) {
  if (StartsWith(key, kOuterPrefix)) return Giver::kOuterScope;
  return StartsWith(key, kOuterWorkPrefix) ? Giver::kOuterWork : Giver::kScope;
}

// The key for which an argument gives a value to --by and --where.
inline std::string_view PlainKey(std::string_view key) {
  const Giver giver = GiverOf(key);
  if (giver == Giver::kScope) return key;
  return key.substr((giver == Giver::kOuterScope ? kOuterPrefix : kOuterWorkPrefix).size());
}

// Whether the argument only makes up for what another recording has.
inline bool IsCarriedOver(std::string_view key) {
  return key == kSelfOffsetKey || key == kInWorkKey || GiverOf(key) != Giver::kScope;
}

// What it counts for in a budget.
inline size_t BytesOfArgument(std::string_view key, const ArgValue& value) {
  const auto* const text = std::get_if<std::string>(&value);
  return sizeof(Arguments::value_type) + key.size() + (text == nullptr ? 0 : text->size());
}

inline bool HasCarriedOver(ArgumentList args) {
  return std::any_of(args.begin(), args.end(),
                     [](const auto& arg) { return IsCarriedOver(arg.first); });
}

inline bool HasKey(ArgumentList args, std::string_view key) {
  return std::any_of(args.begin(), args.end(), [key](const auto& arg) { return arg.first == key; });
}

inline bool StatisticsDependOn(std::string_view key) {
  return key == kOpTypeKey || key == kInputShapesKey || key == kNestedKey || key == kFailedKey ||
         key == kSelfOffsetKey || key == kInWorkKey || key == kQueuedKey;
}

// What only some scopes have.
struct Details {
  Arguments args;
  Arguments inherited;    // As they would be carried over. See Stream::KeepInherited().
  size_t late_count = 0;  // How many, at the end, it got after it was detached.
  bool instant = false;
  bool lacks_values = false;  // There was no room for some, its own or inherited.
  std::string own_name;       // With `own_site`, the copy of a transient site. Its file follows.
  Site own_site;
  CallStates states;  // See ScopeEnd::states().
};

// An open scope.
struct Scope {
  bool instant() const { return details != nullptr && details->instant; }
  ArgumentList args() const { return details == nullptr ? ArgumentList() : details->args; }
  ArgumentList late_args() const {
    const size_t count = details == nullptr ? 0 : details->late_count;
    return {args().end() - count, count};
  }
  // The argument with this key, if there is one and it is a string.
  const std::string* FindText(std::string_view name) const;

  const Site* site;
  int64_t begin_ns;
  int64_t self_ns;
  uint64_t key;      // The source's identity for it. Unique among detached scopes.
  Details* details;  // May be null. The Stream owns it.
  bool is_plain;     // It has no details, and its begin is known.
};

// The begin of a scope, the end of a thread's newest scope if that is plain, or both at once for a
// scope with nothing inside it. Nearly every event is one of these, so sinks get them in batches.
struct Edge {
  enum Kind : uint8_t { kBegin, kEnd, kLeaf };

  bool begins() const { return kind != kEnd; }
  bool ends() const { return kind != kBegin; }
  int64_t begin_ns() const { return ends() ? WrappingSubtract(time_ns, duration_ns) : time_ns; }
  Scope scope() const { return {site, begin_ns(), ends() ? self_ns : 0, 0, nullptr, true}; }

  const Site* site;
  int64_t time_ns;  // Of the end, if it has one. Only then are the next two set.
  int64_t duration_ns;
  int64_t self_ns;
  Kind kind;
};

using Edges = detail::ListView<Edge>;

// A live thread.
struct Track {
  bool HasDetachedSince(uint64_t key) const { return key < last_detached_key; }

  ThreadInfo thread;
  size_t index = 0;                                      // Small, and reused after the thread ends.
  Stack<Scope> open;                                     // Oldest first.
  int64_t now_ns = std::numeric_limits<int64_t>::min();  // Never goes back.
  uint64_t last_detached_key = 0;                        // The highest.
  // The scope of role kSpecial that is open in the process. In the tree of all threads, it is the
  // parent of this thread's outermost scopes.
  const Site* adopter = nullptr;
};

enum class Outcome : uint8_t {
  kFinished = 0,
  kUnfinished,  // Still open when the recording ended.
  kLost,        // Its begin or end is missing. It counts as dropped.
  // It goes on in the next recording. Sinks see it as lost, but it does not count as dropped.
  kHandedOver,
};

struct MemoryEvent {
  int64_t time_ns;
  std::string_view place;
  TracerMemEventType type;
  uint64_t address;
  int64_t bytes;
  // The place's totals since the recording began, after this event. For the two Reserved types
  // they are the reserved totals, and otherwise the allocated ones.
  int64_t current_bytes;
  int64_t peak_bytes;
};

inline bool IsReserved(TracerMemEventType type) {
  return type >= TracerMemEventType::ReservedAllocate;
}
inline bool IsFree(TracerMemEventType type) {
  return type == TracerMemEventType::Free || type == TracerMemEventType::ReservedFree;
}

// A point on an arrow between scopes, from another tool's trace. It lies in the newest open scope.
struct FlowPoint {
  enum Phase : uint8_t { kStart, kMiddle, kEnd };

  const Site* site;
  uint64_t id;  // The arrow's. Unique in the recording, and not 0.
  int64_t time_ns;
  Phase phase;
};

// A process's place in a job of several.
struct JobRank {
  uint32_t index = 0;
  uint32_t world_size = 0;  // 0 if it is not known.
};

// How a recording's clock stood against that of its job's rank 0, as first and last measured.
struct ClockAlignment {
  struct Reading {
    int64_t own_ns = 0;
    int64_t reference_ns = 0;
  };

  uint64_t job_key = 0;  // Identifies rank 0's clock. 0 if nothing was measured.
  Reading first;
  Reading last;
  int64_t error_ns = 0;  // The most that either reading can be off by.
};

// A ring+summary recording has two halves, each with a Tally of its own: the statistics of the
// whole run, and then the latest events. Any other recording is whole.
enum class Half : uint8_t { kWhole, kStatistics, kEvents };

struct RecordingInfo {
  bool has_events() const { return mode != Mode::kSummary && half != Half::kStatistics; }

  Mode mode = Mode::kTrace;
  uint32_t pid = 0;
  std::string host;
  std::string program;
  int64_t start_ns = 0;         // On the events' clock.
  int64_t start_wall_ns = 0;    // The same moment, since the Unix epoch.
  uint64_t process_key = 0;     // Identifies the process, as a pid cannot. 0 if it is not known.
  bool traces_devices = false;  // Whether runtime calls may come, to be placed inside scopes.
  bool has_wrapped = false;     // Whether a ring has overwritten threads' oldest events.
  std::string note = {};        // Sentences on why it was saved, or how it ended. Most have none.
  std::optional<JobRank> rank = {};
  bool is_imported = false;  // From another tool's file.
  Half half = Half::kWhole;
  std::vector<std::string> by = {};  // The keys of --stint_by.
};

// The same recording, had it started at this later time.
RecordingInfo StartingAt(RecordingInfo info, int64_t start_ns);

// Throws Failure if the recording has only statistics.
void RequireEvents(const RecordingInfo& info);

// Everything that a reader must know before trusting the figures.
struct Tally {
  // Whether anything was lost. A ring that overwrites its oldest events loses nothing by that.
  bool incomplete() const {
    return dropped > overwritten || dropped_details > overwritten_details ||
           dropped_device_records > overwritten_device_records ||
           (damaged_parts | cut_short | tracer_dropped | invalid_device_records) != 0;
  }
  bool has_overwritten() const {
    return (overwritten | overwritten_details | overwritten_device_records) != 0;
  }
  // Takes in the counters of another recording.
  void Add(const Tally& other);

  uint64_t dropped = 0;          // Scopes and instants.
  uint64_t dropped_details = 0;  // Arguments, memory events and points of counters and metrics.
  uint64_t stray_pops = 0;
  uint64_t damaged_parts = 0;           // Stretches of a file that failed their checks.
  uint64_t cut_short = 0;               // Not 0 if the recording's end is missing.
  uint64_t clock_faults = 0;            // Not 0 if the cycle counter stepped back.
  uint64_t rough_calls = 0;             // Calls for which a histogram had no room.
  uint64_t dropped_device_records = 0;  // For want of room in the recording.
  uint64_t tracer_dropped = 0;          // Lost before they reached it.
  uint64_t invalid_device_records = 0;
  uint64_t captured_timers = 0;  // Timers that were skipped, since they fell in a graph capture.
  uint64_t late_device_ops = 0;  // Those whose share of busy time is an estimate.
  uint64_t forgotten_graph_captures =
      0;                         // A graph's operations, once its capture's scope is forgotten.
  uint64_t skipped_events = 0;   // Those of another tool's file that Stint has no place for.
  uint64_t unknown_records = 0;  // Written by a newer Stint, and skipped by this one.
  // The parts of the three `dropped` counters that a ring kept for a time, and then overwrote.
  uint64_t overwritten = 0;
  uint64_t overwritten_details = 0;
  uint64_t overwritten_device_records = 0;
  uint64_t overwritten_ns = 0;  // From this long after the start, nothing has been overwritten.
  uint64_t handed_over = 0;     // Open scopes that the next recording has taken over.
  // Readings of a thread's state for which the system hid a figure.
  uint64_t hidden_cpu_time = 0;
  uint64_t hidden_run_queue = 0;
  uint64_t hidden_page_faults = 0;
  uint64_t dropped_samples = 0;
  int64_t end_ns = 0;  // When the recording ended, or the last that is known of it.
  ClockAlignment alignment;
};

// Files store the counters in this order, so add a new one at the end.
inline constexpr std::array kTallyCounters = {
    &Tally::dropped,
    &Tally::dropped_details,
    &Tally::stray_pops,
    &Tally::damaged_parts,
    &Tally::cut_short,
    &Tally::clock_faults,
    &Tally::rough_calls,
    &Tally::dropped_device_records,
    &Tally::tracer_dropped,
    &Tally::invalid_device_records,
    &Tally::captured_timers,
    &Tally::late_device_ops,
    &Tally::forgotten_graph_captures,
    &Tally::skipped_events,
    &Tally::unknown_records,
    &Tally::overwritten,
    &Tally::overwritten_details,
    &Tally::overwritten_device_records,
    &Tally::overwritten_ns,
    &Tally::handed_over,
    &Tally::hidden_cpu_time,
    &Tally::hidden_run_queue,
    &Tally::hidden_page_faults,
    &Tally::dropped_samples,
};

}  // namespace stint
