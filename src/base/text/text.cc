#include "base/text/text.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

namespace stint {
namespace {

constexpr char32_t kReplacement = 0xFFFD;
constexpr std::string_view kReplacementBytes = "\xEF\xBF\xBD";

size_t Columns(char32_t code) { return utf8proc_charwidth(static_cast<utf8proc_int32_t>(code)); }

// The bytes that the first character takes, or 0 if it is malformed.
size_t Decode(std::string_view text, utf8proc_int32_t& code) {
  const auto* const bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  return std::max<utf8proc_ssize_t>(
      utf8proc_iterate(bytes, static_cast<utf8proc_ssize_t>(text.size()), &code), 0);
}

bool IsContinuation(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

// Removes the first character of `text` and returns its valid encoding.
std::string_view TakeCharacter(std::string_view& text, char32_t& code) {
  const std::string_view before = text;
  code = TakeCodePoint(text);
  return code == kReplacement ? kReplacementBytes : before.substr(0, before.size() - text.size());
}

// Eight bytes at a time, since the whole of an imported trace passes through here.
inline void SkipAscii(std::string_view& text) {
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  while (!text.empty() && static_cast<uint8_t>(text.front()) < 0x80) text.remove_prefix(1);
}

}  // namespace

char32_t TakeCodePoint(std::string_view& text) {
  utf8proc_int32_t code = static_cast<uint8_t>(text.front());
  if (const size_t size = code < 0x80 ? 1 : Decode(text, code); size != 0) {
    text.remove_prefix(size);
    return static_cast<char32_t>(code);
  }
  // As Unicode advises, all the bytes that could have begun a character are replaced together.
  size_t size = 1;
  for (std::array<char, 4> completed = {text[0], '\x80', '\x80', '\x80'};
       size < std::min<size_t>(text.size(), 3); ++size) {
    completed[size] = text[size];
    if (Decode({completed.data(), completed.size()}, code) == 0) break;
  }
  text.remove_prefix(size);
  return kReplacement;
}

bool IsValidUtf8(std::string_view text) {
  for (SkipAscii(text); !text.empty(); SkipAscii(text)) {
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
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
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

std::string SpacedWords(std::string_view name) {
  std::string words = " ";
  bool follows_small = false;
  for (const char letter : name) {
    const bool is_small = letter >= 'a' && letter <= 'z';
    const bool is_capital = letter >= 'A' && letter <= 'Z';
    if (!is_small && words.back() != ' ' && (follows_small || !is_capital)) words += ' ';
    if (is_small || is_capital) words += letter;
    follows_small = is_small;
  }
  return AsciiLower(words) + ' ';
}

bool HasAnyPart(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [text](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  });
}

}  // namespace stint
