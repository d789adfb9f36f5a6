#include "analysis/narrowing/step_finder.h"

#include <algorithm>
#include <charconv>

#include "base/arithmetic.h"

namespace stint {
namespace {

std::optional<uint64_t> NumberInStepName(std::string_view name) {
  const size_t mark = name.rfind('#');
  if (mark == std::string_view::npos) return std::nullopt;
  uint64_t number = 0;
  const char* const end = name.data() + name.size();
  const auto [stop, error] = std::from_chars(name.data() + mark + 1, end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

std::optional<uint64_t> NumberOfStep(std::string_view name, ArgumentList args) {
  if (const std::optional<uint64_t> number = NumberInStepName(name)) return number;
  for (const auto& [key, value] : args) {
    if (key != "step") continue;
    if (const auto* const number = std::get_if<uint64_t>(&value)) return *number;
    const auto* const number = std::get_if<int64_t>(&value);
    if (number != nullptr && *number >= 0) return *number;
  }
  return std::nullopt;
}

}  // namespace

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
