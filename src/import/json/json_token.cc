#include "import/json/json_token.h"

#include <algorithm>
#include <charconv>
#include <limits>

namespace stint {
namespace {

// The parts of -12.5e3.
struct Decimal {
  bool is_negative = false;
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;
};

bool TakeLetter(std::string_view& text, char letter) {
  if (text.empty() || text.front() != letter) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view TakeDigits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && IsDigit(text[count])) ++count;
  const std::string_view digits(text.data(), count);
  text.remove_prefix(count);
  return digits;
}

inline bool SplitDecimal(std::string_view text, Decimal& number) {
  number.is_negative = TakeLetter(text, '-');
  number.whole = TakeDigits(text);
  if (number.whole.empty()) return false;
  if (TakeLetter(text, '.')) {
    number.fraction = TakeDigits(text);
    if (number.fraction.empty()) return false;
  }
  if (TakeLetter(text, 'e') || TakeLetter(text, 'E')) {
    const bool is_small = TakeLetter(text, '-');
    if (!is_small) TakeLetter(text, '+');
    const std::string_view digits = TakeDigits(text);
    if (digits.empty()) return false;
    constexpr int64_t kBeyondAnyNumber = 1'000'000'000;
    for (const char digit : digits) {
      number.exponent = std::min(number.exponent * 10 + (digit - '0'), kBeyondAnyNumber);
    }
    if (is_small) number.exponent = -number.exponent;
  }
  return text.empty();
}

struct Scaled {
  uint64_t size = 0;
  bool is_negative = false;
  bool is_exact = true;
};

std::optional<Scaled> ScaleSlowly(const Decimal& number, int scale) {
  Scaled result{0, number.is_negative};
  int64_t before_point = static_cast<int64_t>(number.whole.size()) + number.exponent + scale;
  const auto shift_in = [&result](int digit) {
    return !__builtin_mul_overflow(result.size, 10, &result.size) &&
           !__builtin_add_overflow(result.size, digit, &result.size);
  };
  for (const std::string_view digits : {number.whole, number.fraction}) {
    for (const char digit : digits) {
      if (before_point > 0 && !shift_in(digit - '0')) return std::nullopt;
      if (before_point == 0 && digit >= '5' && ++result.size == 0) return std::nullopt;
      if (before_point-- <= 0 && digit != '0') result.is_exact = false;
    }
  }
  for (; before_point > 0 && result.size != 0; --before_point) {
    if (!shift_in(0)) return std::nullopt;
  }
  return result;
}

// The number times 10 to the kScale.
template <size_t kScale>
std::optional<Scaled> ScaleToken(const JsonToken& token) {
  constexpr size_t kDigitsThatFit = 19;
  const char* next = token.text.data();
  const char* const end = next + token.text.size();
  uint64_t size = 0;
  for (; next != end && IsDigit(*next); ++next)
    size = size * 10 + static_cast<uint64_t>(*next - '0');
  const auto whole_digits = static_cast<size_t>(next - token.text.data());
  if (whole_digits != 0 && whole_digits + kScale <= kDigitsThatFit) {
    const bool has_point = end - next > 1 && *next == '.';
    next += has_point ? 1 : 0;
    for (size_t place = 0; place < kScale; ++place) {
      const bool has_digit = has_point && next != end && IsDigit(*next);
      size = size * 10 + (has_digit ? static_cast<uint64_t>(*next++ - '0') : 0);
    }
    if (next == end) return Scaled{size};
  }
  Decimal number;
  return SplitDecimal(token.text, number) ? ScaleSlowly(number, kScale) : std::nullopt;
}

std::optional<int64_t> SignedOf(const Scaled& number) {
  constexpr auto kLargest = static_cast<uint64_t>(std::numeric_limits<int64_t>::max());
  if (number.size > kLargest + (number.is_negative ? 1 : 0)) return std::nullopt;
  return static_cast<int64_t>(number.is_negative ? 0 - number.size : number.size);
}

}  // namespace

bool JsonToken::IsNumber() const {
  Decimal number;
  return SplitDecimal(text, number);
}

std::optional<int64_t> JsonToken::Integer() const {
  const std::optional<Scaled> number = ScaleToken<0>(*this);
  return number && number->is_exact ? SignedOf(*number) : std::nullopt;
}

std::optional<uint64_t> JsonToken::Unsigned() const {
  const std::optional<Scaled> number = ScaleToken<0>(*this);
  if (!number || !number->is_exact || (number->is_negative && number->size != 0)) {
    return std::nullopt;
  }
  return number->size;
}

std::optional<int64_t> JsonToken::Nanoseconds() const {
  const std::optional<Scaled> number = ScaleToken<3>(*this);
  return number ? SignedOf(*number) : std::nullopt;
}

std::optional<double> JsonToken::Double() const {
  double value = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

std::vector<JsonToken> JsonToken::Items() const {
  const auto separates = [](char letter) {
    return letter == '[' || letter == ']' || letter == ',' || letter == '"' || IsJsonSpace(letter);
  };
  std::vector<JsonToken> items;
  const char* const end = text.data() + (kind == kNested ? text.size() : 0);
  for (const char* first = std::find_if_not(text.data(), end, separates); first != end;) {
    const char* const last = std::find_if(first, end, separates);
    items.push_back({{first, static_cast<size_t>(last - first)}, kNumber});
    first = std::find_if_not(last, end, separates);
  }
  return items;
}

}  // namespace stint
