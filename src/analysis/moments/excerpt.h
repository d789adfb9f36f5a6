// The single calls in one stretch of a recording, as a timeline draws them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/moments/moment_finder.h"

namespace stint {

struct Excerpt {
  struct Lane {
    enum Kind : uint8_t {
      kDetached,  // Requests, or other scopes that belong to no thread.
      kWork,      // A stream's kernels, copies and sets.
      kStates,    // When the next lane's thread was off the CPU.
      kThread,
      kWaits,  // A stream's waits or timers.
    };

    Kind kind;
    std::string name;
    size_t call_count = 0;
  };

  // A scope's call, a runtime call, a device operation or a spell off the CPU.
  struct Call {
    int64_t duration_ns() const { return Elapsed(begin_ns, end_ns); }

    std::shared_ptr<const std::string> name;
    int64_t begin_ns = 0;  // Since the recording's start.
    int64_t end_ns = 0;
    bool is_finished = true;
    bool is_step = false;
    std::vector<std::pair<std::string, std::string>> args = {};  // Printable, and cut if long.
    std::optional<StateTimes> states = {};
  };

  // An excerpt has the longest `most_calls` of the calls that reach into its window.
  Excerpt(const Stretch& its_window, size_t its_most_calls)
      : window(its_window), most_calls(its_most_calls) {}

  Stretch window;
  size_t most_calls;
  std::vector<Lane> lanes;  // From the top down.
  std::vector<Call> calls;  // Lane by lane, and each before those inside it.
  // Places in `calls`: from a launch to its operation, and from a request to the work on it.
  std::vector<std::pair<size_t, size_t>> arrows;
  uint64_t left_out = 0;
  int64_t longest_left_out_ns = 0;
};

}  // namespace stint
