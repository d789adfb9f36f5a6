#include "import/json/json_reader.h"

#include <fmt/core.h>

#include <algorithm>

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

// What the text starts with, for a message: 'x', 'NaN', or byte 0x07.
std::string DescribeStart(std::string_view text) {
  if (text.empty()) return "the end";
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
  if (parser_.Parse<kFlags>(stream, handler).IsError()) throw JsonFault(DescribeFaultAt(0));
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
  is_valid_utf8_ = IsValidUtf8(piece_);
  decoded_.resize(std::max(decoded_.size(), piece_.size() + kReadAheadBytes));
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
bool JsonReader::ReadMoreOf(std::string_view what) {
  const size_t tried = piece_.size() - position_;
  if (tried >= kMaxValueBytes) FailForSize(what, kMaxValueBytes);
  Refill(std::min(2 * tried, kMaxValueBytes));
  return piece_.size() != tried;
}

bool JsonReader::Seek(std::string_view letters) {
  while (Refill(letters.size())) {
    const size_t found = piece_.find(letters);
    position_ = std::min(found, piece_.size() - letters.size() + 1);
    if (found != std::string_view::npos) return true;
  }
  return false;
}

std::string JsonReader::DescribeFaultAt(size_t ahead) {
  namespace json = RAPIDJSON_NAMESPACE;
  switch (parser_.GetParseErrorCode()) {
    case json::kParseErrorObjectMissName:
      return DescribeExpected("a key in double quotes", ahead);
    case json::kParseErrorObjectMissColon:
      return DescribeExpected("':'", ahead);
    case json::kParseErrorObjectMissCommaOrCurlyBracket:
      return DescribeExpected("',' or '}'", ahead);
    case json::kParseErrorArrayMissCommaOrSquareBracket:
      return DescribeExpected("',' or ']'", ahead);
    case json::kParseErrorStringUnicodeEscapeInvalidHex:
    case json::kParseErrorStringEscapeInvalid:  // Also for a control character that lacks one.
    case json::kParseErrorStringMissQuotationMark:
    case json::kParseErrorStringInvalidEncoding:
      return DescribeExpected(R"(an escape, such as \\ or \t)", ahead);
    case json::kParseErrorTermination:
      return Describe(
          fmt::format("the nesting is deeper than the limit of {} levels", kMaxJsonDepth), ahead);
    default:
      return DescribeExpected("a value", ahead);
  }
}

std::string JsonReader::DescribeExpected(std::string_view what, size_t ahead) {
  return Describe(
      fmt::format("expected {}, and found {}", what, DescribeStart(rest().substr(ahead))), ahead);
}

std::string JsonReader::Describe(std::string_view cause, size_t ahead) {
  const std::string_view before = piece_.substr(0, position_ + ahead);
  const size_t newline = before.rfind('\n');
  const uint64_t line_offset =
      newline == std::string_view::npos ? line_offset_ : offset_ + newline + 1;
  return fmt::format("line {}, column {}: {}", line_ + CountNewlines(before),
                     offset_ + before.size() - line_offset + 1, cause);
}

void JsonReader::FailForSize(std::string_view what, uint64_t limit) {
  throw Failure(name_ + ": " +
                Describe(fmt::format("{} is larger than the limit of {}", what,
                                     FormatBytes(static_cast<int64_t>(limit)))));
}

}  // namespace stint
