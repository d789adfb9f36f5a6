// Walks through a JSON text of any length, and has RapidJSON parse it one value at a time.
#pragma once

// RapidJSON refuses a number too large for a double, such as 1e999, although only its text is asked
// for. Its exponent may then overflow an int, so files that include this compile with -fwrapv.
#define RAPIDJSON_PARSE_ERROR_NORETURN(code, offset) \
  ((code) == kParseErrorNumberTooBig ? void() : SetParseError(code, offset))
#include <rapidjson/reader.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/text/text.h"
#include "import/json/decoding.h"
#include "import/json/json_token.h"

namespace stint {

// A stream for RapidJSON's fast "in situ" mode, which decodes strings through Put(). It sends them
// to a buffer apart, so that the text is still there for a second attempt and for messages.
struct JsonStream {
  using Ch = char;

  char Peek() const { return *next; }
  char Take() { return *next++; }
  size_t Tell() const { return static_cast<size_t>(next - begin); }
  char* PutBegin() const { return decoded; }
  void Put(char letter) { *decoded++ = letter; }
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
  static constexpr size_t kMaxDepth = 512;

  explicit JsonHandler(size_t outer_depth) : depth(outer_depth) {}
  bool StartObject() { return ++depth <= kMaxDepth; }
  bool EndObject(unsigned /*members*/) { return depth-- != 0; }
  bool StartArray() { return StartObject(); }
  bool EndArray(unsigned items) { return EndObject(items); }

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

  // Parses the next value and returns its size, for Consume(), or 0 if it cannot be read even once
  // the usual slips of trace writers are mended. The handler's Reset() comes before each attempt,
  // and the text that it is given lasts until the reader is next asked for anything.
  template <typename Handler>
  size_t Parse(Handler& handler, std::string_view what) {
    Next();
    do {
      const bool is_whole = TryParse(handler, piece_.data() + position_);
      const size_t size = stream_.Tell();
      // A number that ends with the piece looks whole, and may go on.
      const bool is_at_end = position_ + size == piece_.size();
      if (is_whole ? is_at_end && IsDigit(piece_.back()) : is_at_end) continue;
      if (is_whole && IsValidUtf8(rest().substr(0, size))) return size;
      const std::optional<size_t> mended_size = ParseMended(handler, rest());
      if (mended_size == 0) TryParse(handler, piece_.data() + position_);  // For DescribeFault().
      if (mended_size) return *mended_size;
    } while (ReadMoreOf(what));
    throw TextRanOut();
  }
  void Consume(size_t size) { position_ += size; }
  // For a handler: where a number starts in the text, or else just past the latest bracket.
  const char* cursor() const { return stream_.next; }

  // What is unread of the piece, and a way to make that longer. False at the end of the text.
  std::string_view rest() const { return piece_.substr(position_); }
  bool ReadMoreOf(std::string_view what);
  // Starts a piece at the position. False if the text ends before it has `size` bytes.
  bool Refill(size_t size);

  // Shows the handler what starts so far into rest(). It consumes nothing, and ignores faults.
  template <typename Handler>
  void Preview(Handler& handler, size_t ahead) {
    ParseMended(handler, rest().substr(ahead));
  }
  // Moves to the next place that has these letters. False if there is none.
  bool Seek(std::string_view letters);

  // Checks the next value, which lies inside `depth` others, without ever holding it whole.
  void Skip(size_t depth, std::string_view what);

  // These give a place and a cause, such as "line 3, column 9: expected ':', and found 'x'".
  std::string Describe(std::string_view cause, size_t ahead = 0);
  std::string DescribeExpected(std::string_view what, size_t ahead = 0);
  // Of the Parse() that has just failed.
  std::string DescribeFault() { return DescribeFault(stream_.Tell()); }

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

  // As Parse(), but on a copy of the text's start. Nothing, if the value may go on past the text.
  template <typename Handler>
  std::optional<size_t> ParseMended(Handler& handler, std::string_view text) {
    constexpr int kMaxSlips = 256;
    const auto try_copy = [&] {
      if (decoded_.size() < mended_.size()) decoded_.resize(mended_.size());
      return TryParse(handler, mended_.c_str());
    };
    for (size_t copied = 0; copied < text.size();) {
      copied = std::min(8 * copied + 1024, text.size());
      mended_ = text.substr(0, copied);
      for (int slips = 0; !try_copy() && slips < kMaxSlips && MendSlip();) ++slips;
      const size_t end = stream_.Tell();
      if (!parser_.HasParseError()) {
        const size_t size = copied - (mended_.size() - end);
        mended_ = ToValidUtf8(std::string_view(mended_).substr(0, end));
        return try_copy() ? size : 0;
      }
      if (!LacksHalfAPair() && mended_.find_first_of(",]}", end) != std::string::npos) return 0;
    }
    return std::nullopt;
  }

  // Refill() replaces lone surrogates, except in a string that the piece cuts off.
  bool LacksHalfAPair() const {
    return parser_.GetParseErrorCode() ==
           RAPIDJSON_NAMESPACE::kParseErrorStringUnicodeSurrogateInvalid;
  }

  bool SkipSomeSpace();
  bool MendSlip();
  std::string DescribeFault(size_t ahead);
  [[noreturn]] void FailForSize(std::string_view what, uint64_t limit);

  PeekableInput input_;
  const std::string& name_;
  std::string_view piece_;
  std::string decoded_;
  std::string mended_;
  size_t position_ = 0;       // In the piece.
  uint64_t offset_ = 0;       // Of the piece, in the text.
  uint64_t line_ = 1;         // The line that the piece starts in,
  uint64_t line_offset_ = 0;  // and where that starts.
  RAPIDJSON_NAMESPACE::Reader parser_;
  JsonStream stream_;
};

}  // namespace stint
