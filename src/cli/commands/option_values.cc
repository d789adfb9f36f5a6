#include "cli/commands/option_values.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text/text.h"

namespace stint {

uint64_t ParseSplitSize(const std::string& text) {
  static constexpr std::array<std::pair<std::string_view, uint64_t>, 11> kUnits = {{
      {"", 1},
      {"b", 1},
      {"k", 1 << 10},
      {"kib", 1 << 10},
      {"kb", 1'000},
      {"m", 1 << 20},
      {"mib", 1 << 20},
      {"mb", 1'000'000},
      {"g", 1 << 30},
      {"gib", 1 << 30},
      {"gb", 1'000'000'000},
  }};
  uint64_t count = 0;
  const char* const unit = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  for (const auto& [name, scale] : kUnits) {
    uint64_t bytes = 0;
    if (name != AsciiLower(unit) || __builtin_mul_overflow(count, scale, &bytes)) continue;
    if (bytes != 0) return bytes;
  }
  throw Failure(
      fmt::format("--split cannot be \"{}\": it must be a size such as 500MB or 64MiB", text));
}

double ParseThreshold(const std::string& word) {
  std::string_view text = word;
  if (EndsWith(text, "%")) text.remove_suffix(1);
  double percent = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, percent);
  if (error != std::errc() || stop != end || !std::isfinite(percent) || percent < 0) {
    throw Failure(
        fmt::format("--threshold cannot be \"{}\": it must be a percentage, such as 5%", word));
  }
  return percent / 100;
}

}  // namespace stint
