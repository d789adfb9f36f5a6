#include "import/json/json_checker.h"

#include <fmt/core.h>

#include "import/json/json_token.h"

namespace stint {
namespace {

constexpr size_t kMaxWordBytes = 4096;

bool IsAsciiLetter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }

bool IsWordLetter(char letter) {
  return IsDigit(letter) || IsAsciiLetter(letter) || letter == '-' || letter == '+' ||
         letter == '.';
}

bool IsPlainInString(char letter) {
  return letter != '"' && letter != '\\' && static_cast<uint8_t>(letter) >= ' ';
}

}  // namespace

std::string DescribeByte(char letter) {
  return letter >= ' ' && letter <= '~'
             ? fmt::format("'{}'", letter)
             : fmt::format("byte 0x{:02X}", static_cast<uint8_t>(letter));
}

void JsonChecker::Reset(size_t depth) {
  state_ = kValue;
  depth_ = outer_depth_ = depth;
  fault_.clear();
}

size_t JsonChecker::Feed(std::string_view text) {
  size_t count = 0;
  while (count < text.size() && !is_whole() && fault_.empty()) {
    if (state_ == kInString) {
      while (count + 1 < text.size() && IsPlainInString(text[count])) ++count;
    }
    if (Take(text[count])) ++count;
  }
  return count;
}

inline bool JsonChecker::Take(char letter) {
  if (state_ < kInString && IsJsonSpace(letter)) return true;
  switch (state_) {
    case kInString:
      return TakeInString(letter);
    case kInEscape:
      return TakeInEscape(letter);
    case kInWord:
      return TakeInWord(letter);
    case kValueOrEnd:
      return letter == ']' ? TakeAfterValue(letter) : TakeValue(letter);
    case kValue:
      return TakeValue(letter);
    case kKeyOrEnd:
    case kKey:
      if (letter == '}' && state_ == kKeyOrEnd) return TakeAfterValue(letter);
      state_ = kInString;
      after_string_ = kColon;
      return letter == '"' || Expected("a key in double quotes", letter);
    case kColon:
      state_ = kValue;
      return letter == ':' || Expected("':'", letter);
    case kAfterValue:
      break;
  }
  return TakeAfterValue(letter);
}

bool JsonChecker::TakeInString(char letter) {
  if (letter == '"') state_ = after_string_;
  if (letter == '\\') state_ = kInEscape;
  hex_digits_left_ = 0;
  if (static_cast<uint8_t>(letter) >= ' ') return true;
  fault_ = fmt::format("a string has the control character {}, which must be escaped",
                       DescribeByte(letter));
  return false;
}

bool JsonChecker::TakeInEscape(char letter) {
  if (hex_digits_left_ != 0) {
    if (--hex_digits_left_ == 0) state_ = kInString;
    return IsDigit(letter) || (IsAsciiLetter(letter) && (letter | 0x20) <= 'f') ||
           Expected("a hexadecimal digit", letter);
  }
  if (letter == 'u') {
    hex_digits_left_ = 4;
    return true;
  }
  state_ = kInString;
  return std::string_view(R"("\/bfnrt)").find(letter) != std::string_view::npos ||
         Expected("an escape after the backslash", letter);
}

inline bool JsonChecker::TakeInWord(char letter) {
  if (IsWordLetter(letter) && word_.size() < kMaxWordBytes) {
    word_ += letter;
    return true;
  }
  if (IsWordLetter(letter)) {
    fault_ = fmt::format("a number is longer than the limit of {} bytes", kMaxWordBytes);
  } else if (KindOfWord(word_) == JsonToken::kAbsent) {
    fault_ = fmt::format("{:.40} is not a JSON value", word_);
  } else {
    state_ = kAfterValue;
  }
  return false;
}

inline bool JsonChecker::TakeValue(char letter) {
  if (letter == '"') {
    state_ = kInString;
    after_string_ = kAfterValue;
    return true;
  }
  if (letter == '{' || letter == '[') {
    if (depth_ == kMaxDepth) {
      fault_ = fmt::format("the nesting is deeper than the limit of {} levels", kMaxDepth);
      return false;
    }
    is_object_[++depth_] = letter == '{';
    state_ = letter == '{' ? kKeyOrEnd : kValueOrEnd;
    return true;
  }
  state_ = kInWord;
  word_.clear();
  word_ += letter;
  return IsWordLetter(letter) || Expected("a value", letter);
}

inline bool JsonChecker::TakeAfterValue(char letter) {
  const bool is_object = is_object_[depth_];
  if (letter == ',') {
    state_ = is_object ? kKey : kValue;
    return true;
  }
  if (letter != (is_object ? '}' : ']')) {
    return Expected(is_object ? "',' or '}'" : "',' or ']'", letter);
  }
  --depth_;
  state_ = kAfterValue;
  return true;
}

bool JsonChecker::Expected(std::string_view what, char letter) {
  fault_ = fmt::format("expected {}, and found {}", what, DescribeByte(letter));
  return false;
}

}  // namespace stint
