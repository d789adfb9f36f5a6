#include "analysis/narrowing/narrowing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text/text.h"

namespace stint {
namespace {

// Only the latest * is ever retried, so no pattern takes exponential time.
bool MatchesWildcards(std::string_view pattern, std::string_view text) {
  bool has_star = false;
  std::string_view pattern_after_star;
  std::string_view text_after_star;
  while (!text.empty()) {
    if (!pattern.empty() && pattern.front() == '*') {
      pattern.remove_prefix(1);
      has_star = true;
      pattern_after_star = pattern;
      text_after_star = text;
    } else if (!pattern.empty() && pattern.front() == '?') {
      pattern.remove_prefix(1);
      TakeCodePoint(text);
    } else if (!pattern.empty() && pattern.front() == text.front()) {
      pattern.remove_prefix(1);
      text.remove_prefix(1);
    } else if (has_star) {
      TakeCodePoint(text_after_star);
      pattern = pattern_after_star;
      text = text_after_star;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

bool ParseStepNumber(std::string_view text, uint64_t& number) {
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end;
}

// Unrounded, as the user would write it.
std::string FormatExactDuration(int64_t ns) {
  static constexpr std::array<std::string_view, 4> kUnits = {"ns", "us", "ms", "s"};
  size_t unit = 0;
  int64_t size = 1;
  for (; unit + 1 < kUnits.size() && ns / size >= 1000; ++unit) size *= 1000;
  std::string number = fmt::format("{}.{:0{}}", ns / size, ns % size, 3 * unit);
  number.erase(number.find_last_not_of('0') + 1);
  if (number.back() == '.') number.pop_back();
  return number.append(kUnits[unit]);
}

std::string DescribeTypes(TypeSet types) {
  const bool lists_others = 2 * static_cast<size_t>(__builtin_popcount(types)) > kTypeCount;
  std::vector<std::string_view> names;
  for (size_t type = 0; type < kTypeCount; ++type) {
    if (((types >> type & 1) != 0) != lists_others) {
      names.push_back(TypeName(static_cast<TracerEventType>(type)));
    }
  }
  return fmt::format("{} {}", lists_others ? "every type but" : "type", fmt::join(names, ", "));
}

}  // namespace

std::vector<std::string> Narrowing::Keys() const {
  std::vector<std::string> keys = by;
  for (const auto& [key, patterns] : where) keys.push_back(key);
  return keys;
}

bool Narrowing::HasKey(const std::string& key) const {
  return where.count(key) != 0 || std::find(by.begin(), by.end(), key) != by.end();
}

bool Narrowing::ShowsName(std::string_view name) const { return MatchesPatterns(names, {name}); }

bool Narrowing::Shows(std::string_view name, TracerEventType type) const {
  return (types >> static_cast<int>(type) & 1) != 0 && ShowsName(name);
}

bool Narrowing::Shows(std::string_view name, DeviceOpKind kind) const {
  static constexpr std::array<TracerEventType, kDeviceOpKindCount> kTypes = {
      TracerEventType::Kernel, TracerEventType::Memcpy, TracerEventType::Memset,
      TracerEventType::CudaRuntime, TracerEventType::UserDefined};
  return Shows(name, kTypes.at(static_cast<size_t>(kind)));
}

bool MatchesPatterns(const std::vector<std::string>& patterns,
                     std::initializer_list<std::string_view> texts) {
  bool needs_match = false;
  bool has_match = false;
  for (std::string_view pattern : patterns) {
    const bool leaves_out = pattern.substr(0, 1) == "!";
    pattern.remove_prefix(leaves_out ? 1 : 0);
    const bool matches = std::any_of(texts.begin(), texts.end(), [pattern](std::string_view text) {
      return MatchesWildcards(pattern, text);
    });
    if (leaves_out && matches) return false;
    needs_match = needs_match || !leaves_out;
    has_match = has_match || matches;
  }
  return has_match || !needs_match;
}

std::optional<StepRange> ParseStepRange(std::string_view text) {
  StepRange steps;
  const size_t dash = text.find('-');
  if (!ParseStepNumber(text.substr(0, dash), steps.first)) return std::nullopt;
  if (dash == std::string_view::npos) {
    steps.last = steps.first;
  } else if (dash + 1 < text.size() && !ParseStepNumber(text.substr(dash + 1), steps.last)) {
    return std::nullopt;
  }
  return steps.first <= steps.last ? std::optional(steps) : std::nullopt;
}

std::string FormatStepRange(const StepRange& steps) {
  if (steps.first == steps.last) return fmt::format("step {}", steps.first);
  if (steps.last == StepRange::kLast) return fmt::format("steps from {} on", steps.first);
  return fmt::format("steps {}-{}", steps.first, steps.last);
}

std::string Describe(const Narrowing& narrowing) {
  std::vector<std::string> parts;
  const auto add_patterns = [&parts](std::string_view noun, const auto& patterns) {
    if (patterns.empty()) return;
    parts.push_back(fmt::format("{} \"{}\"", noun, fmt::join(patterns, "\", \"")));
  };
  add_patterns("name", narrowing.names);
  if (narrowing.types != kAllTypes) parts.push_back(DescribeTypes(narrowing.types));
  add_patterns("thread", narrowing.threads);
  for (const auto& [key, patterns] : narrowing.where) add_patterns(key + " =", patterns);
  if (narrowing.steps) parts.push_back(FormatStepRange(*narrowing.steps));
  if (narrowing.from_ns || narrowing.to_ns) {
    parts.push_back(
        fmt::format("the time from {} to {}",
                    narrowing.from_ns ? FormatExactDuration(*narrowing.from_ns) : "the start",
                    narrowing.to_ns ? FormatExactDuration(*narrowing.to_ns) : "the end"));
  }
  if (narrowing.last_ns) parts.push_back("the last " + FormatExactDuration(*narrowing.last_ns));
  return ToValidUtf8(fmt::format("{}", fmt::join(parts, "; ")));
}

}  // namespace stint
