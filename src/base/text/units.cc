#include "base/text/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <limits>

#include "base/text/text.h"

namespace stint {
namespace {

struct Unit {
  std::string_view suffix;
  int64_t size;
  int64_t ceiling;  // From this many on, the next unit reads better.
};

// Three significant digits in the first unit that can show the value.
template <size_t N>
std::string FormatIn(int64_t value, const std::array<Unit, N>& units) {
  const std::string_view sign = value < 0 ? "-" : "";
  const int64_t size = value < 0 ? -std::max(value, -std::numeric_limits<int64_t>::max()) : value;
  const Unit& unit = *std::find_if(units.begin(), units.end() - 1, [size](const Unit& candidate) {
    return ScaledRatio(size, candidate.size, 1) < candidate.ceiling;
  });
  if (unit.size > 1) {
    if (const int64_t n = ScaledRatio(size, unit.size, 100); n < 1000) {
      return fmt::format("{}{}.{:02}{}", sign, n / 100, n % 100, unit.suffix);
    }
    if (const int64_t n = ScaledRatio(size, unit.size, 10); n < 1000) {
      return fmt::format("{}{}.{}{}", sign, n / 10, n % 10, unit.suffix);
    }
  }
  return fmt::format("{}{}{}", sign, ScaledRatio(size, unit.size, 1), unit.suffix);
}

// A decimal number and one of the suffixes, in any case, each of which comes with its size.
std::optional<int64_t> ParseAmount(
    std::string_view text, std::initializer_list<std::pair<std::string_view, int64_t>> suffixes) {
  text = Trimmed(text);
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string suffix = AsciiLower(Trimmed(text.substr(number.size())));
  const auto* const unit =
      std::find_if(suffixes.begin(), suffixes.end(),
                   [&suffix](const auto& each) { return each.first == suffix; });
  if (unit == suffixes.end() || number.empty() || number == "." || number.size() > 20 ||
      number.find('.') != number.rfind('.')) {
    return std::nullopt;
  }
  auto amount = __uint128_t{0};
  auto divisor = __uint128_t{1};
  for (size_t i = 0; i < number.size(); ++i) {
    if (number[i] == '.') continue;
    amount = 10 * amount + static_cast<unsigned>(number[i] - '0');
    if (i > number.find('.')) divisor *= 10;
  }
  amount = amount * static_cast<uint64_t>(unit->second) / divisor;
  if (amount >> 63 != 0) return std::nullopt;
  return static_cast<int64_t>(amount);
}

}  // namespace

int64_t ScaledRatio(int64_t part, int64_t whole, int64_t scale) {
  const __int128_t ratio = (static_cast<__int128_t>(part) * scale + whole / 2) / whole;
  return static_cast<int64_t>(std::min<__int128_t>(ratio, std::numeric_limits<int64_t>::max()));
}

std::string FormatDuration(int64_t ns) {
  constexpr int64_t kSecond = 1'000'000'000;
  static constexpr std::array<Unit, 7> kUnits = {{{"ns", 1, 1000},
                                                  {"us", 1000, 1000},
                                                  {"ms", 1'000'000, 1000},
                                                  {"s", kSecond, 600},
                                                  {"min", 60 * kSecond, 100},
                                                  {"h", 3600 * kSecond, 48},
                                                  {"d", 86400 * kSecond, 0}}};
  return FormatIn(ns, kUnits);
}

std::string FormatBytes(int64_t bytes) {
  static constexpr std::array<Unit, 6> kUnits = {{{"B", 1, 1024},
                                                  {"KiB", int64_t{1} << 10, 1024},
                                                  {"MiB", int64_t{1} << 20, 1024},
                                                  {"GiB", int64_t{1} << 30, 1024},
                                                  {"TiB", int64_t{1} << 40, 1024},
                                                  {"PiB", int64_t{1} << 50, 0}}};
  return FormatIn(bytes, kUnits);
}

std::string FormatCount(uint64_t count) {
  std::string digits = fmt::format("{}", count);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string FormatSignedCount(int64_t count) {
  const auto bits = static_cast<uint64_t>(count);
  return count < 0 ? "-" + FormatCount(0 - bits) : FormatCount(bits);
}

std::string FormatShare(int64_t part, int64_t whole) {
  if (whole <= 0) return "-";
  const int64_t tenths = ScaledRatio(part, whole, 1000);
  return fmt::format("{}.{}%", tenths / 10, tenths % 10);
}

std::string FormatQuantity(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

std::optional<int64_t> ParseDuration(std::string_view text) {
  constexpr int64_t kSecond = 1'000'000'000;
  constexpr int64_t kMinute = 60 * kSecond;
  constexpr int64_t kHour = 60 * kMinute;
  // Microseconds have both the micro sign and the Greek letter.
  return ParseAmount(
      text, {{"ns", 1},           {"us", 1000},         {"\u00b5s", 1000},    {"\u03bcs", 1000},
             {"ms", 1'000'000},   {"s", kSecond},       {"sec", kSecond},     {"secs", kSecond},
             {"second", kSecond}, {"seconds", kSecond}, {"m", kMinute},       {"min", kMinute},
             {"mins", kMinute},   {"minute", kMinute},  {"minutes", kMinute}, {"h", kHour},
             {"hr", kHour},       {"hour", kHour},      {"hours", kHour},     {"d", 24 * kHour}});
}

std::optional<int64_t> ParseMebibytes(std::string_view text) {
  constexpr int64_t kKi = 1 << 10;
  constexpr int64_t kMi = 1 << 20;
  constexpr int64_t kGi = 1 << 30;
  const std::optional<int64_t> bytes = ParseAmount(text, {{"", kMi},
                                                          {"k", kKi},
                                                          {"kb", kKi},
                                                          {"ki", kKi},
                                                          {"kib", kKi},
                                                          {"m", kMi},
                                                          {"mb", kMi},
                                                          {"mi", kMi},
                                                          {"mib", kMi},
                                                          {"g", kGi},
                                                          {"gb", kGi},
                                                          {"gi", kGi},
                                                          {"gib", kGi}});
  if (!bytes || *bytes % kMi != 0) return std::nullopt;
  return *bytes / kMi;
}

}  // namespace stint
