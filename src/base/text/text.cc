#include "base/text/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

namespace stint {
namespace {

constexpr char32_t kReplacement = 0xFFFD;
constexpr std::string_view kReplacementBytes = "\xEF\xBF\xBD";

using Range = std::pair<char32_t, char32_t>;

template <size_t N>
bool InRanges(char32_t code, const std::array<Range, N>& ranges) {
  return std::any_of(ranges.begin(), ranges.end(), [code](const Range& range) {
    return code >= range.first && code <= range.second;
  });
}

size_t Columns(char32_t code) {
  static constexpr std::array<Range, 6> kCombining = {{{0x0300, 0x036F},
                                                       {0x200B, 0x200D},
                                                       {0x20D0, 0x20FF},
                                                       {0x3099, 0x309A},
                                                       {0xFE00, 0xFE0F},
                                                       {0xFE20, 0xFE2F}}};
  static constexpr std::array<Range, 12> kWide = {{{0x1100, 0x115F},
                                                   {0x2E80, 0x303E},
                                                   {0x3041, 0xA4CF},
                                                   {0xAC00, 0xD7A3},
                                                   {0xF900, 0xFAFF},
                                                   {0xFE30, 0xFE6F},
                                                   {0xFF01, 0xFF60},
                                                   {0xFFE0, 0xFFE6},
                                                   {0x1F300, 0x1F64F},
                                                   {0x1F680, 0x1F6FF},
                                                   {0x1F900, 0x1FAFF},
                                                   {0x20000, 0x3FFFD}}};
  if (code < 0x300) return 1;
  if (InRanges(code, kCombining)) return 0;
  return InRanges(code, kWide) ? 2 : 1;
}

bool IsContinuation(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

// Removes the first character of `text` and returns its valid encoding.
std::string_view TakeCharacter(std::string_view& text, char32_t& code) {
  const std::string_view before = text;
  code = TakeCodePoint(text);
  return code == kReplacement ? kReplacementBytes : before.substr(0, before.size() - text.size());
}

}  // namespace

char32_t TakeCodePoint(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return kReplacement;

  const int following = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
  // The second byte's range rules out overlong forms, surrogates and values past U+10FFFF.
  uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  char32_t code = lead & (0x3FU >> following);
  for (int i = 0; i < following; ++i) {
    if (text.empty()) return kReplacement;
    const auto byte = static_cast<uint8_t>(text.front());
    if (byte < lowest || byte > highest) return kReplacement;
    code = code << 6 | (byte & 0x3FU);
    text.remove_prefix(1);
    lowest = 0x80;
    highest = 0xBF;
  }
  return code;
}

bool IsValidUtf8(std::string_view text) {
  while (!text.empty()) {
    const std::string_view before = text;
    if (TakeCodePoint(text) == kReplacement && before.substr(0, 3) != kReplacementBytes) {
      return false;
    }
  }
  return true;
}

std::string ToValidUtf8(std::string_view text) {
  if (IsValidUtf8(text)) return std::string(text);
  std::string valid;
  char32_t code = 0;
  while (!text.empty()) valid += TakeCharacter(text, code);
  return valid;
}

std::string_view KeptPrefix(std::string_view text, size_t limit) {
  if (text.size() <= limit) return text;
  size_t size = limit - kCutMark.size();
  for (int i = 0; i < 3 && size > 0 && IsContinuation(text[size]); ++i) --size;
  return text.substr(0, size);
}

std::string_view CutToLimit(std::string_view text, size_t limit, char* buffer) {
  if (text.size() <= limit) return text;
  const std::string_view kept = KeptPrefix(text, limit);
  std::memmove(buffer, kept.data(), kept.size());
  std::memcpy(buffer + kept.size(), kCutMark.data(), kCutMark.size());
  return {buffer, kept.size() + kCutMark.size()};
}

bool IsControl(char32_t code) {
  // The last two ranges break lines or reverse the direction of what follows.
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string Printable(std::string_view text) {
  std::string shown;
  char32_t code = 0;
  while (!text.empty()) {
    const std::string_view character = TakeCharacter(text, code);
    if (!IsControl(code)) {
      shown += character;
    } else if (code == '\n') {
      shown += "\\n";
    } else if (code == '\t') {
      shown += "\\t";
    } else if (code < 0x80) {
      shown += fmt::format("\\x{:02x}", static_cast<uint32_t>(code));
    } else {
      shown += fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
    }
  }
  return shown;
}

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += Columns(TakeCodePoint(text));
  return width;
}

std::string Abbreviate(std::string_view text, size_t width) {
  constexpr std::string_view kDots = "...";
  size_t remaining = DisplayWidth(text);
  if (remaining <= width) return std::string(text);
  if (width <= kDots.size()) return std::string(kDots.substr(0, width));

  const size_t tail_width = (width - kDots.size()) / 2;
  const size_t head_width = width - kDots.size() - tail_width;
  std::string shown;
  size_t used = 0;
  char32_t code = 0;
  while (remaining > tail_width) {
    const std::string_view character = TakeCharacter(text, code);
    used += Columns(code);
    remaining -= Columns(code);
    if (used <= head_width) shown += character;
  }
  return shown.append(kDots).append(text);
}

std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

bool EndsWith(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

std::string AsciiLower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

}  // namespace stint
