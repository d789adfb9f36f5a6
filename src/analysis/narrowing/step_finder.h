#pragma once

#include <cstdint>
#include <optional>
#include <queue>
#include <string_view>
#include <utility>

#include "analysis/narrowing/event_selection.h"

namespace stint {

// Finds when a range of one process's steps ran, from steps that come in any order.
//
// If any step has a number, as the end of "ProfilerStep#551" or as the argument "step", steps go by
// those. Otherwise they count from 1 in the order that they began, which takes 16 bytes for each up
// to the highest number in the range.
class StepFinder {
 public:
  explicit StepFinder(StepRange range) : range_(range) {}

  // A step inside another on its thread counts only if it has a number.
  void Add(std::string_view name, ArgumentList args, int64_t begin_ns, int64_t end_ns,
           bool is_nested);

  // From the first begin to the last end of those in the range, if there are any. Call it once.
  std::optional<TimeWindow> Take();
  // The lowest and the highest number that there is.
  StepRange found() const { return has_numbers() ? numbers_ : StepRange{1, count_}; }

 private:
  bool has_numbers() const { return numbers_.first <= numbers_.last; }

  StepRange range_;
  StepRange numbers_{StepRange::kLast, 0};
  std::optional<TimeWindow> numbered_;
  uint64_t count_ = 0;
  std::priority_queue<std::pair<int64_t, int64_t>> earliest_;
  std::optional<TimeWindow> later_;  // Of those that earliest_ has no room for.
};

// Makes the window reach over another.
void Widen(std::optional<TimeWindow>& window, TimeWindow other);

}  // namespace stint
