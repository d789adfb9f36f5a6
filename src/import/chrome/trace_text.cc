#include "import/chrome/trace_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/text/text.h"
#include "base/text/units.h"
#include "import/chrome/event_parser.h"
#include "import/json/json_checker.h"
#include "import/json/text_window.h"

namespace stint {
namespace {

constexpr size_t kPieceBytes = size_t{128} << 10;  // With its index, it stays in the cache.
constexpr size_t kDepthOfEvent = 2;

struct TextRanOut {};

// Changes letters for as long as it lives.
class Patches {
 public:
  Patches() = default;
  Patches(const Patches&) = delete;
  Patches& operator=(const Patches&) = delete;
  ~Patches() {
    for (const auto& [place, letter] : originals_) *place = letter;
  }

  void Set(char* place, char letter) {
    originals_.emplace_back(place, std::exchange(*place, letter));
  }

 private:
  std::vector<std::pair<char*, char>> originals_;
};

// Where the text before `position` ends, but for space.
size_t SkipSpaceBack(std::string_view text, size_t position) {
  while (position > 0 && IsJsonSpace(text[position - 1])) --position;
  return position;
}

// A guess at the end of the piece's last whole event, or 0. A wrong one costs only time.
size_t GuessLastEnd(std::string_view piece, bool needs_comma) {
  for (size_t open = piece.rfind('{'); open != 0 && open != std::string_view::npos;
       open = piece.rfind('{', open - 1)) {
    if (open + 1 == piece.size() || piece[open + 1] == '\\') continue;  // In a string.
    size_t end = SkipSpaceBack(piece, open);
    const bool has_comma = piece[end - 1] == ',';
    if (has_comma) end = SkipSpaceBack(piece, end - 1);
    if (piece[end - 1] == '}' && (has_comma || !needs_comma)) return end;
  }
  return 0;
}

// simdjson takes whole pieces. Where it stops, the checker goes one event at a time.
class TraceTextReader {
 public:
  TraceTextReader(ByteInput& input, const std::string& name, RawEventSink& sink)
      : window_(input, EventParser::kPaddingBytes + 2), name_(name), sink_(sink), parser_(sink) {}

  // Throws TextRanOut.
  void Read() {
    if (!SkipSpace()) throw Failure(fmt::format("{} is empty", name_));
    if (Take('[')) {
      ReadEvents(/*is_in_array=*/true);
    } else if (StartsWithEvent()) {
      ReadEvents(/*is_in_array=*/false);
    } else {
      ReadContainer();
    }
    if (SkipSpace()) Expected("the end of the file");
  }

  bool has_found_events() const { return has_found_events_; }

 private:
  [[noreturn]] void Fail(size_t ahead, std::string_view cause) const {
    throw Failure(fmt::format("{}: {}: {}", name_, window_.PlaceOf(ahead), cause));
  }

  [[noreturn]] void Expected(std::string_view what) const {
    Fail(0, fmt::format("expected {}, and found {}", what, DescribeByte(window_.view().front())));
  }

  [[noreturn]] void FailForSize(std::string_view what, uint64_t limit) const {
    Fail(0, fmt::format("{} is larger than the limit of {}", what,
                        FormatBytes(static_cast<int64_t>(limit))));
  }

  // False at the end of the text.
  bool SkipSpace() {
    for (const uint64_t start = window_.offset(); window_.Fill(1);) {
      const std::string_view text = window_.view();
      const auto count = static_cast<size_t>(
          std::find_if_not(text.begin(), text.end(), IsJsonSpace) - text.begin());
      window_.Consume(count);
      if (count != text.size()) return true;
      if (window_.offset() - start > kMaxEventBytes) FailForSize("a blank space", kMaxEventBytes);
    }
    return false;
  }

  char Next() {
    if (!SkipSpace()) throw TextRanOut();
    return window_.view().front();
  }

  bool Take(char letter) {
    if (Next() != letter) return false;
    window_.Consume(1);
    return true;
  }

  // Checks the value that starts `ahead` in the window, and returns where it ends.
  size_t FindEnd(size_t ahead, size_t depth, std::string_view what) {
    checker_.Reset(depth);
    while (!checker_.is_whole()) {
      if (ahead >= kMaxEventBytes) FailForSize(what, kMaxEventBytes);
      if (!window_.Fill(ahead + 1)) throw TextRanOut();
      ahead += checker_.Feed(window_.view().substr(ahead));
      if (!checker_.fault().empty()) Fail(ahead, checker_.fault());
    }
    return ahead;
  }

  // The same without keeping it, since a system trace may be one string of any size.
  void SkipMember() {
    checker_.Reset(1);
    for (const uint64_t start = window_.offset(); !checker_.is_whole();) {
      if (window_.offset() - start > kMaxMemberBytes) FailForSize("a member", kMaxMemberBytes);
      if (!window_.Fill(1)) throw TextRanOut();
      window_.Consume(checker_.Feed(window_.view()));
      if (!checker_.fault().empty()) Fail(0, checker_.fault());
    }
  }

  template <typename Parse>
  void ParseValue(size_t depth, std::string_view what, Parse parse) {
    const size_t size = FindEnd(0, depth, what);
    const std::string_view text = window_.view().substr(0, size);
    if (!IsValidUtf8(text)) {
      const std::string valid = ToValidUtf8(text);
      const auto* const bad = std::mismatch(text.begin(), text.end(), valid.begin()).first;
      Fail(static_cast<size_t>(bad - text.begin()), "the text is not valid UTF-8");
    }
    try {
      parse(text);
    } catch (const BadEvent& fault) {
      Fail(0, fault.what());
    }
    window_.Consume(size);
  }

  // Whether the first object has the key "ph" before any "traceEvents". It consumes nothing.
  bool StartsWithEvent() {
    window_.Fill(kPieceBytes);
    const std::string_view text = window_.view();
    for (size_t next = 1; next < text.size();) {
      for (const bool is_key : {true, false}) {
        checker_.Reset(1);
        const std::string_view value = text.substr(next, checker_.Feed(text.substr(next)));
        if (!checker_.is_whole() || (is_key && EndsWith(value, R"("traceEvents")"))) return false;
        if (is_key && EndsWith(value, R"("ph")")) return true;
        next = text.find_first_not_of(" \t\r\n", next + value.size());
        if (next == std::string_view::npos || text[next++] != (is_key ? ':' : ',')) return false;
      }
    }
    return false;
  }

  void ReadContainer() {
    if (!Take('{')) Expected("'{' or '['");
    if (!Take('}')) {
      do {
        ReadMember();
      } while (Take(','));
      if (!Take('}')) Expected("',' or '}'");
    }
    if (!has_found_events_) {
      throw Failure(
          fmt::format("{} is JSON, but not a Chrome trace: it has no traceEvents", name_));
    }
  }

  void ReadMember() {
    if (Next() != '"') Expected("a key in double quotes");
    std::string key;
    ParseValue(1, "a key",
               [&key](std::string_view text) { key = text.substr(1, text.size() - 2); });
    if (!Take(':')) Expected("':'");
    if (key == "traceEvents") {
      if (!Take('[')) Expected("an array of events");
      if (!ReadEvents(/*is_in_array=*/true)) throw TextRanOut();
    } else if (sink_.WantsMember(key)) {
      Next();
      ParseValue(1, key, [&](std::string_view text) { parser_.ParseMember(key, text); });
    } else {
      SkipMember();
    }
  }

  // False if the text ends between two events.
  bool ReadEvents(bool is_in_array) {
    has_found_events_ = true;
    while (SkipSpace()) {
      if (is_in_array && Take(']')) return true;
      if (Next() != '{') Expected("an event, which starts with '{'");
      if (!ReadPiece(is_in_array)) {
        ParseValue(kDepthOfEvent, "an event",
                   [this](std::string_view text) { parser_.ParseEvent(text); });
      }
      if (SkipSpace() && !Take(',') && is_in_array && Next() != ']') Expected("',' or ']'");
    }
    return false;
  }

  // Makes an array of the events ahead where they lie, and says whether it read any.
  bool ReadPiece(bool is_in_array) {
    if (window_.offset() < tried_until_) return false;
    window_.Fill(kPieceBytes);
    const std::string_view piece = window_.view().substr(0, kPieceBytes);
    const size_t size = GuessLastEnd(piece, /*needs_comma=*/is_in_array);
    tried_until_ = window_.offset() + (size == 0 ? piece.size() : size);
    if (size == 0) return false;

    char* const first = window_.data();
    Patches patches;
    for (size_t line = is_in_array ? size : piece.find("\n{"); line < size;
         line = piece.find("\n{", line + 1)) {
      if (piece[SkipSpaceBack(piece, line) - 1] == '}') patches.Set(first + line, ',');
    }
    patches.Set(first - 1, '[');
    patches.Set(first + size, ']');
    patches.Set(first + size + 1, ' ');
    const size_t done = parser_.ParseList({first - 1, size + 2});
    if (done != 0) window_.Consume(done - 1);
    return done != 0;
  }

  TextWindow window_;
  const std::string& name_;
  RawEventSink& sink_;
  EventParser parser_;
  JsonChecker checker_;
  uint64_t tried_until_ = 0;
  bool has_found_events_ = false;
};

}  // namespace

bool LooksLikeJson(std::string_view start) {
  const auto* const first = std::find_if_not(start.begin(), start.end(), IsJsonSpace);
  return first == start.end() ? !start.empty() : *first == '{' || *first == '[';
}

TextEnd ReadTraceText(ByteInput& utf8, const std::string& name, RawEventSink& sink) {
  TraceTextReader reader(utf8, name, sink);
  try {
    reader.Read();
  } catch (const TextRanOut&) {
    if (reader.has_found_events()) return TextEnd::kCutShort;
    throw Failure(fmt::format("{} is cut off before its first event", name));
  }
  return utf8.IsCutShort() ? TextEnd::kCutShort : TextEnd::kWhole;
}

}  // namespace stint
