#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/model/device_record.h"

namespace stint {

// Both ends are included.
struct StepRange {
  static constexpr uint64_t kLast = std::numeric_limits<uint64_t>::max();

  uint64_t first = 0;
  uint64_t last = kLast;
};

// The part of a recording that a question is about. By default it is all of it.
struct Narrowing {
  bool selects_rows() const { return !names.empty() || types != kAllTypes; }
  bool selects_times() const { return from_ns || to_ns || last_ns || steps; }
  bool selects_events() const { return selects_times() || !threads.empty() || !where.empty(); }
  bool reads_arguments() const { return !by.empty() || !where.empty(); }
  // Whether statistics cannot answer, so that a ring+summary recording must use its events.
  bool needs_events() const { return selects_times() || lists_calls; }
  bool is_set() const { return selects_rows() || selects_events(); }

  // Those of `by` and of `where`.
  std::vector<std::string> Keys() const;
  bool HasKey(const std::string& key) const;

  bool ShowsName(std::string_view name) const;
  bool Shows(std::string_view name, TracerEventType type) const;
  bool Shows(const Site& site) const { return Shows(site.name, site.type); }
  bool Shows(std::string_view name, DeviceOpKind kind) const;

  // These select rows, and change no figure.
  std::vector<std::string> names;  // Patterns.
  TypeSet types = kAllTypes;

  // These select events.
  std::vector<std::string> threads;  // Patterns, for a thread's name or either of its numbers.
  std::optional<int64_t> from_ns;    // Since the recording's start.
  std::optional<int64_t> to_ns;
  std::optional<StepRange> steps;
  std::optional<int64_t> last_ns;  // How long before the recording's end the window begins.
  std::map<std::string, std::vector<std::string>> where;  // Patterns for an argument, by its key.

  std::vector<std::string> by;  // The arguments by which rows are split.

  bool lists_calls = false;  // Whether the answer is single calls, as for --slowest.
};

// What narrowing did to a summary.
struct Narrowed {
  // A call that lies partly in the window, and so is in no figure.
  struct EdgeCall {
    std::string name;
    ThreadInfo thread;
    int64_t inside_ns;
    int64_t duration_ns;
  };

  Narrowing asked;
  std::vector<std::string> notices;
  std::vector<EdgeCall> edge_calls;  // Longest inside first. There is a cap.
  uint64_t edge_call_count = 0;
  uint64_t folded_calls = 0;  // Those that --where could not judge, since their values were folded.
};

// Whether one of the patterns matches the whole of one of the texts, and none that starts with !
// does. With only those, anything else passes. * stands for any text, and ? for one character.
bool MatchesPatterns(const std::vector<std::string>& patterns,
                     std::initializer_list<std::string_view> texts);

// "3", "3-5" or "3-".
std::optional<StepRange> ParseStepRange(std::string_view text);
std::string FormatStepRange(const StepRange& steps);

// As in: name "conv*"; thread "main"; steps 3-5
std::string Describe(const Narrowing& narrowing);

}  // namespace stint
