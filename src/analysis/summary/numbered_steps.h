// PyTorch gives each step a name of its own. Call paths share one name for them all, or else a long
// run would have as many trees as steps.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

#include "base/text/text.h"
#include "trace/model/event.h"

namespace stint {

inline constexpr Site kAnyStep = {"ProfilerStep#*", TracerEventType::ProfileStep};

inline bool IsNumberedStep(const Site& site) {
  constexpr std::string_view kPrefix = "ProfilerStep#";
  return site.type == TracerEventType::ProfileStep && site.role == EventRole::kOrdinary &&
         site.name.size() > kPrefix.size() && StartsWith(site.name, kPrefix) &&
         site.name.find_first_not_of("0123456789", kPrefix.size()) == std::string_view::npos;
}

inline std::string_view NameInPaths(const Site& site) {
  return IsNumberedStep(site) ? kAnyStep.name : site.name;
}

inline std::optional<uint64_t> NumberInStepName(std::string_view name) {
  const size_t mark = name.rfind('#');
  if (mark == std::string_view::npos) return std::nullopt;
  uint64_t number = 0;
  const char* const end = name.data() + name.size();
  const auto [stop, error] = std::from_chars(name.data() + mark + 1, end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

// From the end of "ProfilerStep#551", or else from the argument "step".
inline std::optional<uint64_t> NumberOfStep(std::string_view name, ArgumentList args) {
  if (const std::optional<uint64_t> number = NumberInStepName(name)) return number;
  for (const auto& [key, value] : args) {
    if (key != "step") continue;
    if (const auto* const number = std::get_if<uint64_t>(&value)) return *number;
    const auto* const number = std::get_if<int64_t>(&value);
    if (number != nullptr && *number >= 0) return *number;
  }
  return std::nullopt;
}

}  // namespace stint
