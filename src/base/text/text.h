// UTF-8 handling that does not depend on the host's locale.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

namespace stint {

// Ends text that was cut at a limit.
inline constexpr std::string_view kCutMark = "...[cut]";
// Names whatever was folded together at a cap.
inline constexpr std::string_view kOtherName = "(other)";

bool IsValidUtf8(std::string_view text);

// Replaces each malformed sequence with U+FFFD.
std::string ToValidUtf8(std::string_view text);

// The part of `text` that is kept when it may take `limit` bytes, kCutMark included.
std::string_view KeptPrefix(std::string_view text, size_t limit);

// `text` if it fits `limit` bytes; otherwise its start and kCutMark, written to `buffer`, which may
// be where `text` is.
std::string_view CutToLimit(std::string_view text, size_t limit, char* buffer);

// Decodes and removes the first character of `text`, which must not be empty. Malformed bytes
// give U+FFFD.
char32_t TakeCodePoint(std::string_view& text);

// Whether a terminal would act on the character instead of showing it.
bool IsControl(char32_t code);

// Valid UTF-8 on one line, with control characters written as escapes.
std::string Printable(std::string_view text);

// The terminal columns that printable text takes.
size_t DisplayWidth(std::string_view text);

// Printable text in at most `width` columns, with its middle replaced by "..." if need be.
std::string Abbreviate(std::string_view text, size_t width);

std::string_view Trimmed(std::string_view text);  // Without white space at its ends.
inline bool StartsWith(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}
bool EndsWith(std::string_view text, std::string_view suffix);
std::string AsciiLower(std::string_view text);

// A name's words in lower case, each between spaces: "waitAll_2" is " wait all ".
std::string SpacedWords(std::string_view name);
bool HasAnyPart(std::string_view text, std::initializer_list<std::string_view> parts);

}  // namespace stint
