// Walks through a JSON text of any length, and has RapidJSON parse it one value at a time.
#pragma once

// RapidJSON refuses a number too large for a double, such as 1e999, although only its text is asked
// for. Its exponent may then overflow an int, so files that include this compile with -fwrapv.
#define RAPIDJSON_PARSE_ERROR_NORETURN(code, offset) \
  ((code) == kParseErrorNumberTooBig ? void() : SetParseError(code, offset))
#include <rapidjson/reader.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/text/text.h"
#include "import/json/decoding.h"
#include "import/json/json_token.h"
#include "import/json/mending.h"

namespace stint {

// A stream for RapidJSON's fast "in situ" mode, which decodes strings through Put(). It sends them
// to a buffer apart, so that the text is still there for a second attempt and for messages.
struct JsonStream {
  using Ch = char;

  char Peek() const { return *next; }
  char Take() { return *next++; }
  size_t Tell() const { return static_cast<size_t>(next - begin); }
  char* PutBegin() const { return decoded; }
  // It gets what escapes stand for. RapidJSON refuses the first half of a surrogate pair alone, but
  // encodes the second, as ED Bx xx.
  void Put(char letter) {
    *decoded++ = letter;
    constexpr std::string_view kReplacement = "\uFFFD";
    if ((letter & 0xC0) == 0x80 && (decoded[-2] & 0xF0) == 0xB0 && decoded[-3] == '\xED')
      kReplacement.copy(decoded - 3, kReplacement.size());
  }
  size_t PutEnd(const char* first) const { return static_cast<size_t>(decoded - first); }

  const char* begin = nullptr;  // A zero byte ends the text.
  const char* next = nullptr;
  char* decoded = nullptr;
};

}  // namespace stint

// RapidJSON then reads each string and number with a copy of the stream, in registers.
template <>
struct RAPIDJSON_NAMESPACE::StreamTraits<stint::JsonStream> {
  enum : uint8_t { copyOptimization = 1 };  // NOLINT(readability-identifier-naming)
};

// RapidJSON's own hook for copying a string's plain letters in bulk, which it has for its own
// streams only. Both buffers have kReadAheadBytes to spare.
template <>
template <>
inline void RAPIDJSON_NAMESPACE::Reader::ScanCopyUnescapedString(stint::JsonStream& in,
                                                                 stint::JsonStream& /*same*/) {
  using Letters = uint8_t __attribute__((vector_size(stint::kReadAheadBytes)));
  using Words = uint64_t __attribute__((vector_size(stint::kReadAheadBytes)));
  for (size_t plain = sizeof(Letters); plain == sizeof(Letters);) {
    Letters letters;
    std::memcpy(&letters, in.next, sizeof letters);
    std::memcpy(in.decoded, &letters, sizeof letters);
    const auto stops =
        reinterpret_cast<Words>((letters == '"') | (letters == '\\') | (letters < ' '));
    if (stops[1] != 0) plain = 8 + static_cast<size_t>(__builtin_ctzll(stops[1])) / 8;
    if (stops[0] != 0) plain = static_cast<size_t>(__builtin_ctzll(stops[0])) / 8;
    in.next += plain;
    in.decoded += plain;
  }
}

namespace stint {

// Thrown where the text ends in the middle of something.
struct TextRanOut {};

// Thrown where the text is not JSON. The message is the place and the cause.
class JsonFault : public Failure {
 public:
  using Failure::Failure;
};

// A handler for RapidJSON that takes any value, unless it nests so deeply as to risk the stack.
struct JsonHandler : RAPIDJSON_NAMESPACE::BaseReaderHandler<> {
  explicit JsonHandler(size_t outer_depth) : depth(outer_depth) {}
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is how RapidJSON finds them.
  bool StartObject() { return ++depth <= kMaxJsonDepth; }
  bool EndObject(unsigned /*members*/) { return depth-- != 0; }
  bool StartArray() { return StartObject(); }
  bool EndArray(unsigned items) { return EndObject(items); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  size_t depth;
};

// It holds one piece of the text at a time. A value that the piece cuts in two is parsed again from
// the next piece. A value that passes a limit throws Failure, which starts with the name.
class JsonReader {
 public:
  static constexpr size_t kMaxValueBytes = size_t{64} << 20;
  static constexpr uint64_t kMaxSkippedBytes = uint64_t{1} << 30;

  JsonReader(ByteInput& utf8, const std::string& name) : input_(utf8), name_(name) {}

  // False at the end of the text.
  bool SkipSpace() {
    return (position_ < piece_.size() && !IsJsonSpace(piece_[position_])) || SkipSomeSpace();
  }
  // These two skip space first, and throw TextRanOut.
  char Next() { return SkipSpace() ? piece_[position_] : throw TextRanOut(); }
  bool Take(char letter) {
    const bool matches = Next() == letter;
    position_ += matches ? 1 : 0;
    return matches;
  }

  // These two parse the next value and return its size, for Consume(), or 0 if it cannot be read.
  // The handler's Reset() comes before each attempt, and the text that it is given lasts until the
  // reader is next asked for anything.
  template <typename Handler>
  size_t Parse(Handler& handler, std::string_view what) {
    constexpr size_t kLongestToken = 16;  // RapidJSON may stop this far before a cut in one.
    Next();
    for (bool has_more = true;; has_more = ReadMoreOf(what)) {
      const bool is_whole = TryParse(handler, piece_.data() + position_);
      const size_t size = stream_.Tell();
      // A number that ends with the piece looks whole, and may go on.
      if (has_more && size + kLongestToken >= rest().size() &&
          (!is_whole || IsDigit(piece_[position_ + size - 1]))) {
        continue;
      }
      if (!is_whole) return 0;
      if (is_valid_utf8_ || IsValidUtf8(rest().substr(0, size))) return size;
      return TryParseCopy(handler, ToValidUtf8(rest().substr(0, size))) ? size : 0;
    }
  }
  // The value must lie in `text`, which is a part of rest().
  template <typename Handler>
  size_t ParseMended(Handler& handler, std::string_view text) {
    MendedJson mended = Mend(text);
    return TryParseCopy(handler, std::move(mended.json)) ? mended.original_size : 0;
  }
  void Consume(size_t size) { position_ += size; }
  // For a handler: where a number starts in the text, or else just past the latest bracket.
  const char* cursor() const { return stream_.next; }

  // What is unread of the piece, and a way to make that longer. False at the end of the text.
  std::string_view rest() const { return piece_.substr(position_); }
  bool ReadMoreOf(std::string_view what);
  // Starts a piece at the position. False if the text ends before it has `size` bytes.
  bool Refill(size_t size);

  // Shows the handler what starts so far into rest(), until it asks to stop. It consumes nothing.
  template <typename Handler>
  void Preview(Handler& handler, size_t ahead) {
    constexpr size_t kMaxMendedBytes = size_t{64} << 10;
    if (TryParse(handler, rest().data() + ahead) || was_stopped_by_handler()) return;
    ParseMended(handler, rest().substr(ahead, kMaxMendedBytes));
  }
  // Moves to the next place that has these letters. False if there is none.
  bool Seek(std::string_view letters);

  // Checks the next value, which lies inside `depth` others, without ever holding it whole.
  void Skip(size_t depth, std::string_view what);

  // These give a place and a cause, such as "line 3, column 9: expected ':', and found 'x'".
  std::string Describe(std::string_view cause, size_t ahead = 0);
  std::string DescribeExpected(std::string_view what, size_t ahead = 0);
  // For the next value, which neither kind of parse can read. Nothing, if its only fault is
  // that the text ends.
  template <typename Handler>
  std::optional<std::string> DescribeFault(Handler& handler) {
    TryParse(handler, rest().data());
    if (stream_.Tell() >= rest().size()) return std::nullopt;
    return DescribeFaultAt(stream_.Tell());
  }

 private:
  class SkippingStream;

  static constexpr unsigned kFlags =
      RAPIDJSON_NAMESPACE::kParseInsituFlag | RAPIDJSON_NAMESPACE::kParseStopWhenDoneFlag |
      RAPIDJSON_NAMESPACE::kParseNanAndInfFlag | RAPIDJSON_NAMESPACE::kParseTrailingCommasFlag |
      RAPIDJSON_NAMESPACE::kParseNumbersAsStringsFlag;

  template <typename Handler>
  bool TryParse(Handler& handler, const char* text) {
    handler.Reset();
    stream_ = {text, text, decoded_.data()};
    return !parser_.Parse<kFlags>(stream_, handler).IsError();
  }

  template <typename Handler>
  bool TryParseCopy(Handler& handler, std::string text) {
    copy_ = std::move(text.append(kReadAheadBytes, '\0'));
    decoded_.resize(std::max(decoded_.size(), copy_.size()));
    return TryParse(handler, copy_.c_str());
  }

  bool was_stopped_by_handler() const {
    return parser_.GetParseErrorCode() == RAPIDJSON_NAMESPACE::kParseErrorTermination;
  }

  bool SkipSomeSpace();
  std::string DescribeFaultAt(size_t ahead);
  [[noreturn]] void FailForSize(std::string_view what, uint64_t limit);

  PeekableInput input_;
  const std::string& name_;
  std::string_view piece_;
  std::string decoded_;
  std::string copy_;
  bool is_valid_utf8_ = false;  // Of the whole piece.
  size_t position_ = 0;         // In the piece.
  uint64_t offset_ = 0;         // Of the piece, in the text.
  uint64_t line_ = 1;           // The line that the piece starts in,
  uint64_t line_offset_ = 0;    // and where that starts.
  RAPIDJSON_NAMESPACE::Reader parser_;
  JsonStream stream_;
};

}  // namespace stint
