#include "import/chrome/trace_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "import/json/json_reader.h"
#include "stint/detail/compiler.h"

namespace stint {
namespace {

// Makes a RawEvent of an object, and a token of any other value. What nests more deeply than an
// event's arguments is kept as text.
class EventBuilder : public JsonHandler {
 public:
  explicit EventBuilder(JsonReader& reader) : JsonHandler(kOuterDepth), reader_(reader) {}

  void Reset() {
    event.main = {};
    for (JsonFields* fields : {&event.rare, &event.args, &event.id2, &event.own}) fields->Clear();
    value = {};
    token_ = &value;
    fields_ = nullptr;
    depth = fields_depth_ = kOuterDepth;
    inner_events_ = 0;
  }

  // RapidJSON knows the handler's type, so these need not be virtual.
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
  bool Key(const char* text, size_t size, bool /*copy*/) {
    if (depth != fields_depth_)
      return !IsKey({text, size}, "ph") || ++inner_events_ < kMaxInnerEvents;
    key_ = {text, size};
    token_ = fields_ == &event.rare ? MainMember(key_) : nullptr;
    return true;
  }
  bool Null() { return Put({{}, JsonToken::kNull}); }
  bool Bool(bool truth) {
    return Put(truth ? JsonToken{"true", JsonToken::kTrue} : JsonToken{"false", JsonToken::kFalse});
  }
  bool RawNumber(const char* /*not_decoded*/, size_t size, bool /*copy*/) {
    return Put({{reader_.cursor(), size}, JsonToken::kNumber});
  }
  bool String(const char* text, size_t size, bool /*copy*/) {
    return Put({{text, size}, JsonToken::kString});
  }

  bool StartObject() {
    if (JsonFields* const fields = depth == fields_depth_ ? FieldsOfNextObject() : nullptr) {
      fields_ = fields;
      ++fields_depth_;
    }
    return StartArray();
  }
  bool EndObject(unsigned members) {
    if (depth != fields_depth_) return EndArray(members);
    fields_ = &event.rare;
    --fields_depth_;
    return JsonHandler::EndObject(members);
  }
  bool StartArray() {
    if (depth == fields_depth_) nested_start_ = reader_.cursor() - 1;
    return JsonHandler::StartArray();
  }
  bool EndArray(unsigned items) {
    const auto size = static_cast<size_t>(reader_.cursor() - nested_start_);
    return JsonHandler::EndArray(items) && Put({{nested_start_, size}, JsonToken::kNested});
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  RawEvent event;
  JsonToken value;

 private:
  static constexpr size_t kOuterDepth = 2;  // An event lies in an array, in the trace's object.
  // After an event that is cut off in an array, the rest of the file would parse as that array.
  static constexpr size_t kMaxInnerEvents = 1000;

  STINT_INLINE bool Put(const JsonToken& token) {
    if (depth == fields_depth_) (token_ != nullptr ? *token_ : fields_->Add(key_)) = token;
    return true;
  }

  STINT_INLINE JsonToken* MainMember(std::string_view key) {
    RawEvent::Members& main = event.main;
    if (IsKey(key, "ph")) return &main.phase;
    if (IsKey(key, "ts")) return &main.time;
    if (IsKey(key, "id")) return &main.id;
    if (IsKey(key, "pid")) return &main.pid;
    if (IsKey(key, "tid")) return &main.tid;
    if (IsKey(key, "cat")) return &main.category;
    if (IsKey(key, "dur")) return &main.duration;
    if (IsKey(key, "name")) return &main.name;
    return IsKey(key, "role") ? &main.role : nullptr;
  }

  // Null if it is to be kept as text.
  JsonFields* FieldsOfNextObject() {
    if (fields_ == nullptr) return &event.rare;
    if (fields_ != &event.rare) return nullptr;
    if (IsKey(key_, "args")) return &event.args;
    if (IsKey(key_, "id2")) return &event.id2;
    return IsKey(key_, "stint") ? &event.own : nullptr;
  }

  JsonReader& reader_;
  JsonFields* fields_ = nullptr;  // Of the object that is being taken apart,
  size_t fields_depth_ = 0;       // and the depth of its members.
  std::string_view key_;
  JsonToken* token_ = nullptr;  // Where the next value goes, if not into `fields_`.
  const char* nested_start_ = nullptr;
  size_t inner_events_ = 0;
};

// Tells an event from a trace's object, by whether "ph" or "traceEvents" comes first.
struct EventDetector : JsonHandler {
  EventDetector() : JsonHandler(0) {}

  void Reset() { depth = 0; }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    is_event = depth == 1 && IsKey({text, size}, "ph");
    return !is_event && (depth != 1 || !IsKey({text, size}, "traceEvents"));
  }

  bool is_event = false;
};

constexpr size_t kNone = std::string_view::npos;
constexpr size_t kLookaheadBytes = size_t{128} << 10;

bool HasEventAt(JsonReader& json, size_t ahead) {
  EventDetector detector;
  json.Preview(detector, ahead);
  return detector.is_event;
}

// Whether an event comes next, after any of these letters.
bool HasEventAfter(JsonReader& json, std::string_view letters) {
  json.Refill(kLookaheadBytes);
  const size_t ahead = json.rest().find_first_not_of(letters);
  return ahead != kNone && HasEventAt(json, ahead);
}

class TraceTextReader {
 public:
  TraceTextReader(ByteInput& input, const std::string& name, RawEventSink& sink)
      : json_(input, name), name_(name), sink_(sink) {}

  // Throws TextRanOut and JsonFault.
  void Read() {
    if (!json_.SkipSpace()) throw Failure(fmt::format("{} is empty", name_));
    if (json_.Take('[')) {
      ReadEvents(/*is_in_array=*/true);
    } else if (HasEventAfter(json_, "")) {
      ReadEvents(/*is_in_array=*/false);
    } else {
      ReadContainer();
    }
    if (json_.SkipSpace()) throw JsonFault(json_.DescribeExpected("the end of the file"));
  }

  bool has_found_events() const { return has_found_events_; }

 private:
  void Expect(char letter, std::string_view what) {
    if (!json_.Take(letter)) throw JsonFault(json_.DescribeExpected(what));
  }

  // The builder then holds the value.
  void ReadValue(std::string_view what) {
    size_t size = json_.Parse(builder_, what);
    if (size == 0) {
      json_.Refill(kLookaheadBytes);
      size = json_.ParseMended(builder_, json_.rest());
    }
    if (size != 0) return json_.Consume(size);
    if (const auto fault = json_.DescribeFault(builder_)) throw JsonFault(*fault);
    throw TextRanOut();
  }

  void ReadContainer() {
    Expect('{', "'{' or '['");
    while (!json_.Take('}')) {
      try {
        if (!json_.Take(',')) ReadMember();
      } catch (const JsonFault& fault) {
        // A fault before the events costs only what lies between it and them.
        if (has_found_events_ || !json_.Seek(R"("traceEvents")")) throw;
        sink_.OnUnreadText(fault.what());
      }
    }
    if (!has_found_events_) {
      throw Failure(
          fmt::format("{} is JSON, but not a Chrome trace: it has no traceEvents", name_));
    }
  }

  void ReadMember() {
    if (json_.Next() != '"') throw JsonFault(json_.DescribeExpected("a key in double quotes"));
    ReadValue("a key");
    const std::string key(builder_.value.text);
    Expect(':', "':'");
    if (key == "traceEvents") {
      Expect('[', "an array of events");
      if (!ReadEvents(/*is_in_array=*/true)) throw TextRanOut();
    } else if (sink_.WantsMember(key)) {
      ReadValue(key);
      sink_.OnMember(key, builder_.value, builder_.event.rare);
    } else {
      json_.Skip(1, "a member");  // A system trace may be one string of any size.
    }
  }

  // False if the text ends between two events.
  bool ReadEvents(bool is_in_array) {
    has_found_events_ = true;
    while (json_.SkipSpace()) {
      if (json_.Take(',')) continue;
      if (is_in_array && json_.Next() == ']' && !HasEventAfter(json_, "[], \t\r\n")) {
        return json_.Take(']');
      }
      json_.Consume(ReadEvent(is_in_array));
    }
    return false;
  }

  // Returns its size.
  size_t ReadEvent(bool is_in_array) {
    // A stray '[' would take all the later events into one array.
    size_t size = json_.Next() == '[' ? 0 : json_.Parse(builder_, "an event");
    if (size == 0) {
      const size_t next = FindNextEvent();
      if (json_.Next() == '{') size = json_.ParseMended(builder_, json_.rest().substr(0, next));
      if (size == 0 && next == kNone) return DropLastEvent(is_in_array);
      if (size == 0) {
        sink_.OnUnreadEvent([&] { return FaultOfEvent(next); });
        return next;
      }
    }
    try {
      sink_.OnEvent(builder_.event);
    } catch (const BadEvent& fault) {
      sink_.OnUnreadEvent([&] { return json_.Describe(fault.what()); });
    }
    return size;
  }

  // A faulty event's own quotes and brackets cannot be trusted, so it reaches to the next event.
  size_t FindNextEvent() {
    do {
      for (size_t at = 0; (at = json_.rest().find('{', at + 1)) != kNone;) {
        if (HasEventAt(json_, at)) return at;
      }
    } while (json_.rest().size() < JsonReader::kMaxValueBytes && json_.ReadMoreOf("an event"));
    return kNone;
  }

  // Finding a line is slow, so the sink asks only for the faults that it shows.
  std::string FaultOfEvent(size_t next) {
    if (json_.Next() == '[') return json_.DescribeExpected("an event");
    const std::optional<std::string> fault = json_.DescribeFault(builder_);
    const bool is_own = fault && static_cast<size_t>(json_.cursor() - json_.rest().data()) <= next;
    return is_own ? *fault : json_.Describe("the event is cut off");
  }

  // Returns how far it is to the end of the array.
  size_t DropLastEvent(bool is_in_array) {
    if (!json_.DescribeFault(builder_)) throw TextRanOut();
    sink_.OnUnreadEvent([this] { return FaultOfEvent(kNone); });
    const std::string_view text = json_.rest();
    for (size_t at = 0; is_in_array && (at = text.find(']', at + 1)) != kNone;) {
      if (text[text.find_last_not_of(", \t\r\n", at - 1)] == '}') return at;
    }
    return text.size();
  }

  JsonReader json_;
  EventBuilder builder_{json_};
  const std::string& name_;
  RawEventSink& sink_;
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
  } catch (const JsonFault& fault) {
    if (!reader.has_found_events()) throw Failure(fmt::format("{}: {}", name, fault.what()));
    sink.OnUnreadText(fault.what());
  }
  return utf8.IsCutShort() ? TextEnd::kCutShort : TextEnd::kWhole;
}

}  // namespace stint
