#include "import/json/json_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text/text.h"
#include "base/text/units.h"

namespace stint {
namespace {

// With counts of one byte, the compiler does 16 letters at once.
uint64_t CountNewlines(std::string_view text) {
  constexpr size_t kRun = 240;
  uint64_t total = 0;
  for (; text.size() >= kRun; text.remove_prefix(kRun)) {
    uint8_t count = 0;
    for (size_t i = 0; i < kRun; ++i) count += text[i] == '\n' ? 1 : 0;
    total += count;
  }
  return total + static_cast<uint64_t>(std::count(text.begin(), text.end(), '\n'));
}

// JSON allows half of a surrogate pair, as Python writes for a bad byte, but UTF-8 cannot hold one.
void ReplaceLoneSurrogates(char* text, size_t size) {
  std::string_view json(text, size);
  json = json.substr(0, json.rfind('"') + 1);  // Past that, the other half may be still to come.
  const auto is_half = [&json](size_t at, std::string_view third_digits) {
    return at + 6 <= json.size() && json[at] == '\\' && json[at + 1] == 'u' &&
           (json[at + 2] | 0x20) == 'd' &&
           third_digits.find(json[at + 3]) != std::string_view::npos;
  };
  constexpr std::string_view kHigh = "89abAB";
  constexpr std::string_view kLow = "cdefCDEF";
  for (size_t at = json.find('\\'); at != std::string_view::npos; at = json.find('\\', at + 2)) {
    if (is_half(at, kHigh) && is_half(at + 6, kLow)) {
      at += 6;
    } else if (is_half(at, kHigh) || is_half(at, kLow)) {
      // A digit that is not hexadecimal stays, to be refused.
      for (size_t i = 0; i < 4 && std::isxdigit(static_cast<uint8_t>(json[at + 2 + i])) != 0; ++i) {
        text[at + 2 + i] = "fffd"[i];
      }
    }
  }
}

// What the text starts with, for a message: 'x', 'NaN', or byte 0x07.
std::string DescribeStart(std::string_view text) {
  const auto first = static_cast<uint8_t>(text.front());
  if (first < ' ' || first > '~') return fmt::format("byte 0x{:02X}", first);
  const auto is_letter = [](char each) { return (each | 0x20) >= 'a' && (each | 0x20) <= 'z'; };
  const ptrdiff_t letters = std::find_if_not(text.begin(), text.end(), is_letter) - text.begin();
  return fmt::format("'{}'", text.substr(0, std::clamp<size_t>(letters, 1, 40)));
}

}  // namespace

// A stream for RapidJSON that reads on from piece to piece, and throws decoded strings away.
class JsonReader::SkippingStream {
 public:
  using Ch = char;

  SkippingStream(JsonReader& reader, std::string_view what) : reader_(reader), what_(what) {}

  char Peek() {
    if (reader_.position_ == reader_.piece_.size()) {
      if (Tell() - start_ > kMaxSkippedBytes) reader_.FailForSize(what_, kMaxSkippedBytes);
      if (!reader_.Refill(1)) throw TextRanOut();
    }
    // RapidJSON would refuse half of a surrogate pair, so it is shown \u0800 for \ud800.
    const char letter = reader_.piece_[reader_.position_];
    return taken_ == 'u' && (letter | 0x20) == 'd' ? '0' : letter;
  }
  char Take() {
    taken_ = Peek();
    ++reader_.position_;
    return taken_;
  }
  size_t Tell() const { return reader_.offset_ + reader_.position_; }

  static char* PutBegin() { return nullptr; }
  static void Put(char /*letter*/) {}
  static size_t PutEnd(char* /*begin*/) { return 1; }  // An empty string and its terminator.

 private:
  JsonReader& reader_;
  std::string_view what_;
  uint64_t start_ = Tell();
  char taken_ = 0;
};

void JsonReader::Skip(size_t depth, std::string_view what) {
  SkippingStream stream(*this, what);
  JsonHandler handler(depth);
  if (parser_.Parse<kFlags>(stream, handler).IsError()) FailToParse(0);
}

bool JsonReader::Refill(size_t size) {
  const std::string_view done = piece_.substr(0, position_);
  if (const uint64_t newlines = CountNewlines(done); newlines != 0) {
    line_ += newlines;
    line_offset_ = offset_ + done.rfind('\n') + 1;
  }
  offset_ += done.size();
  position_ = 0;
  input_.Skip(done.size());
  piece_ = input_.Peek(size);
  ReplaceLoneSurrogates(const_cast<char*>(piece_.data()), piece_.size());
  decoded_.resize(std::max(decoded_.size(), piece_.size()));
  return piece_.size() >= size;
}

bool JsonReader::SkipSomeSpace() {
  for (const uint64_t start = offset_ + position_; position_ < piece_.size() || Refill(1);) {
    while (position_ < piece_.size() && IsJsonSpace(piece_[position_])) ++position_;
    if (position_ < piece_.size()) return true;
    if (offset_ + position_ - start > kMaxValueBytes) FailForSize("a blank space", kMaxValueBytes);
  }
  return false;
}

// Doubling keeps the attempts at a long value few.
void JsonReader::ReadMoreOf(std::string_view what) {
  const size_t tried = piece_.size() - position_;
  if (tried >= kMaxValueBytes) FailForSize(what, kMaxValueBytes);
  Refill(std::min(2 * tried, kMaxValueBytes));
  if (piece_.size() == tried) throw TextRanOut();
}

void JsonReader::CheckUtf8(size_t size) {
  const std::string_view text = piece_.substr(position_, size);
  if (IsValidUtf8(text)) return;
  const std::string valid = ToValidUtf8(text);
  const auto* const bad = std::mismatch(text.begin(), text.end(), valid.begin()).first;
  Fail("the text is not valid UTF-8", static_cast<size_t>(bad - text.begin()));
}

void JsonReader::FailToParse(size_t ahead) {
  namespace json = RAPIDJSON_NAMESPACE;
  switch (parser_.GetParseErrorCode()) {
    case json::kParseErrorObjectMissName:
      Expected("a key in double quotes", ahead);
    case json::kParseErrorObjectMissColon:
      Expected("':'", ahead);
    case json::kParseErrorObjectMissCommaOrCurlyBracket:
      Expected("',' or '}'", ahead);
    case json::kParseErrorArrayMissCommaOrSquareBracket:
      Expected("',' or ']'", ahead);
    case json::kParseErrorStringUnicodeEscapeInvalidHex:
      Expected("a hexadecimal digit", ahead);
    case json::kParseErrorStringEscapeInvalid:  // Also for a control character that lacks one.
    case json::kParseErrorStringMissQuotationMark:
    case json::kParseErrorStringInvalidEncoding:
      Expected(R"(an escape, such as \\ or \t)", ahead);
    case json::kParseErrorTermination:
      Fail(fmt::format("the nesting is deeper than the limit of {} levels", JsonHandler::kMaxDepth),
           ahead);
    default:
      Expected("a value", ahead);
  }
}

void JsonReader::Expected(std::string_view what, size_t ahead) {
  const std::string found = DescribeStart(piece_.substr(position_ + ahead));
  Fail(fmt::format("expected {}, and found {}", what, found), ahead);
}

void JsonReader::FailForSize(std::string_view what, uint64_t limit) {
  Fail(fmt::format("{} is larger than the limit of {}", what,
                   FormatBytes(static_cast<int64_t>(limit))));
}

void JsonReader::Fail(std::string_view cause, size_t ahead) {
  position_ += ahead;
  Refill(0);  // To count the lines.
  throw Failure(fmt::format("{}: line {}, column {} (byte {}): {}", name_, line_,
                            offset_ - line_offset_ + 1, offset_ + 1, cause));
}

}  // namespace stint
