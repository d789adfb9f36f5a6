#include "analysis/narrowing/step_finder.h"

#include <algorithm>

#include "analysis/summary/numbered_steps.h"
#include "base/arithmetic.h"

namespace stint {

void Widen(std::optional<TimeWindow>& window, TimeWindow other) {
  if (!window) window = other;
  window->from_ns = std::min(window->from_ns, other.from_ns);
  window->to_ns = std::max(window->to_ns, other.to_ns);
}

void StepFinder::Add(std::string_view name, ArgumentList args, int64_t begin_ns, int64_t end_ns,
                     bool is_nested) {
  end_ns = std::max(end_ns, SaturatingAdd(begin_ns, 1));  // A step of no length still holds itself.
  if (const std::optional<uint64_t> number = NumberOfStep(name, args)) {
    numbers_ = {std::min(numbers_.first, *number), std::max(numbers_.last, *number)};
    if (range_.first <= *number && *number <= range_.last) Widen(numbered_, {begin_ns, end_ns});
  }
  if (has_numbers() || is_nested) return;
  ++count_;
  earliest_.emplace(begin_ns, end_ns);
  if (earliest_.size() > (range_.last == StepRange::kLast ? range_.first : range_.last)) {
    Widen(later_, {earliest_.top().first, earliest_.top().second});
    earliest_.pop();
  }
}

std::optional<TimeWindow> StepFinder::Take() {
  if (has_numbers()) return numbered_;
  std::optional<TimeWindow> window = range_.last == StepRange::kLast ? later_ : std::nullopt;
  for (; !earliest_.empty() && earliest_.size() >= range_.first; earliest_.pop()) {
    Widen(window, {earliest_.top().first, earliest_.top().second});
  }
  return window;
}

}  // namespace stint
