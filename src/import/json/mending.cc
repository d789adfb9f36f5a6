#include "import/json/mending.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "base/text/text.h"
#include "import/json/json_token.h"

namespace stint {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

std::string_view Past(std::string_view text, std::string_view letters = " \t\r\n") {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

// Where the string that the text starts with closes, by JSON's rules.
size_t ClosingQuote(std::string_view text) {
  for (size_t at = 1; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') return at;
  }
  return kNotFound;
}

bool StartsWithKey(std::string_view text) {
  const size_t quote = StartsWith(text, "\"") ? ClosingQuote(text) : kNotFound;
  return quote != kNotFound && StartsWith(Past(text.substr(quote + 1)), ":");
}

// Whether JSON can go on like this after a value.
bool MayFollowValue(std::string_view text, bool is_in_array) {
  if (StartsWith(Past(text), ",") && (is_in_array || StartsWithKey(Past(text, ", \t\r\n")))) {
    return true;
  }
  text = Past(text, ", \t\r\n");
  if (!StartsWith(text, is_in_array ? "]" : "}")) return false;
  text = Past(text.substr(1), " \t\r");
  return text.empty() || std::string_view(",]}{\n").find(text.front()) != kNotFound;
}

// Where a string that has no escapes closes: at the first quote after which JSON can go on. It does
// not reach over another member, since then the fault is of another kind, such as a missing comma.
size_t RawClosingQuote(std::string_view text, bool is_in_array) {
  for (size_t at = 0; (at = text.find('"', at + 1)) != kNotFound;) {
    if (MayFollowValue(text.substr(at + 1), is_in_array)) return at;
    const char before = text[text.find_last_not_of(" \t\r\n", at - 1)];
    if ((before == ',' || before == '"') && StartsWithKey(text.substr(at))) break;
  }
  return kNotFound;
}

// The number in the \uXXXX that the text starts with, or -1.
int CodeUnitAt(std::string_view text) {
  if (text.size() < 6 || !StartsWith(text, "\\u")) return -1;
  uint16_t unit = 0;
  return std::from_chars(&text[2], &text[2] + 4, unit, 16).ptr == &text[2] + 4 ? unit : -1;
}

void AppendLetter(char letter, std::string& json) {
  const bool is_plain = static_cast<uint8_t>(letter) >= ' ' && letter != '"' && letter != '\\';
  is_plain ? json += letter : json += fmt::format("\\u{:04x}", static_cast<uint8_t>(letter));
}

std::string QuotedLiterally(std::string_view text) {
  std::string json = "\"";
  for (const char letter : text) AppendLetter(letter, json);
  return json + '"';
}

// If one backslash starts no escape, the writer escapes nothing, so the \t of C:\tmp\dir is no tab.
std::string QuotedWithEscapes(std::string_view text) {
  const auto is_half = [](int unit, int first) { return unit >= first && unit < first + 0x400; };
  std::string json = "\"";
  for (size_t at = 0, size = 1; at < text.size(); at += size, size = 1) {
    const int unit = CodeUnitAt(text.substr(at));
    if (text[at] != '\\') {
      AppendLetter(text[at], json);
    } else if (unit >= 0) {
      // Python writes half of a surrogate pair for a bad byte, and UTF-8 cannot hold one.
      size = is_half(unit, 0xD800) && is_half(CodeUnitAt(text.substr(at + 6)), 0xDC00) ? 12 : 6;
      const bool is_lone = size == 6 && (is_half(unit, 0xD800) || is_half(unit, 0xDC00));
      json += is_lone ? "\\ufffd" : text.substr(at, size);
    } else if (std::string_view(R"("\/bfnrt)").find(text[at + 1]) != kNotFound) {
      json += text.substr(at, size = 2);
    } else {
      return QuotedLiterally(text);
    }
  }
  return json + '"';
}

// These two return how much of the text they have taken, which is 0 if they can make nothing of it.
size_t MendString(std::string_view text, bool is_key, bool is_in_array, std::string& json) {
  size_t quote = ClosingQuote(text);
  if (quote != kNotFound && (is_key || MayFollowValue(text.substr(quote + 1), is_in_array))) {
    json += QuotedWithEscapes(text.substr(1, quote - 1));
    return quote + 1;
  }
  quote = is_key ? kNotFound : RawClosingQuote(text, is_in_array);
  if (quote == kNotFound) return 0;
  json += QuotedLiterally(text.substr(1, quote - 1));
  return quote + 1;
}

size_t MendWord(std::string_view text, std::string& json) {
  const size_t size = std::min(text.find_first_of(",:[]{}\""), text.size());
  const JsonToken word{Trimmed(text.substr(0, size))};
  const bool is_json =
      word.IsNumber() || word.text == "true" || word.text == "false" || word.text == "null";
  json += is_json ? std::string(word.text) : QuotedLiterally(word.text);
  return size;
}

}  // namespace

MendedJson Mend(std::string_view text) {
  std::string json;
  std::string brackets;  // Those that are open.
  std::string_view rest = text;
  for (size_t size = 1; size != 0 && (json.empty() || !brackets.empty());
       rest.remove_prefix(size)) {
    rest = Past(rest);
    if (rest.empty() || brackets.size() > kMaxJsonDepth) break;
    const char letter = rest.front();
    const char last = json.empty() ? ':' : json.back();
    const bool is_in_array = !brackets.empty() && brackets.back() == '[';
    const bool wants_item = last == '{' || last == '[' || last == ',';
    const bool wants_value = last == ':' || (is_in_array && wants_item);
    size = 1;
    if (letter == '"') {
      size = MendString(rest, /*is_key=*/!wants_value, is_in_array, json);
    } else if (letter == '{' || letter == '[') {
      json += letter;
      brackets += letter;
    } else if (brackets.empty()) {
      size = 0;
    } else if (letter == ',' || letter == '}' || letter == ']') {
      if (last == ':') json += "null";
      if (letter != ',') brackets.pop_back();
      if (letter != ',' || !wants_item) json += letter;
    } else if (letter == ':') {
      json += letter;
    } else {
      size = wants_value ? MendWord(rest, json) : 0;
    }
  }
  return {ToValidUtf8(json), text.size() - rest.size()};
}

}  // namespace stint
