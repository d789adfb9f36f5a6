#include "import/chrome/event_parser.h"

#include <simdjson.h>

#include <cstring>
#include <string>

#include "import/json/json_checker.h"
#include "stint/detail/compiler.h"

namespace stint {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(EventParser::kPaddingBytes >= simdjson::SIMDJSON_PADDING);

// The text from `first` up to a quote or a backslash. It reads eight bytes at a time.
STINT_INLINE std::string_view PlainPrefix(const char* first) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (size_t size = 0;; size += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, first + size, sizeof word);
    const uint64_t quotes = word ^ kOnes * '"';
    const uint64_t slashes = word ^ kOnes * '\\';
    const uint64_t hits =
        (((quotes - kOnes) & ~quotes) | ((slashes - kOnes) & ~slashes)) & kOnes << 7;
    if (hits != 0) return {first, size + static_cast<size_t>(__builtin_ctzll(hits)) / 8};
  }
}

STINT_INLINE bool EndsAtQuote(std::string_view prefix) {
  return *(prefix.data() + prefix.size()) == '"';
}

STINT_INLINE std::string_view WithoutSpace(std::string_view text) {
  while (!text.empty() && IsJsonSpace(text.back())) text.remove_suffix(1);
  return text;
}

// JSON allows half of a surrogate pair, as Python writes for a bad byte, and simdjson does not.
void ReplaceLoneSurrogates(std::string& json) {
  const auto is_half = [&json](size_t at, std::string_view third_digits) {
    return at + 6 <= json.size() && json[at] == '\\' && json[at + 1] == 'u' &&
           (json[at + 2] | 0x20) == 'd' && third_digits.find(json[at + 3]) != std::string::npos;
  };
  constexpr std::string_view kHigh = "89abAB";
  constexpr std::string_view kLow = "cdefCDEF";
  for (size_t at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
    if (is_half(at, kHigh) && is_half(at + 6, kLow)) {
      at += 6;
    } else if (is_half(at, kHigh) || is_half(at, kLow)) {
      json.replace(at + 2, 4, "fffd");
    }
  }
}

}  // namespace

// On-Demand leaves unchecked whatever is not asked for, so this looks at every value.
class EventParser::Walker {
 public:
  bool Open(std::string_view text, ondemand::document& document) {
    return parser_.iterate(text.data(), text.size(), text.size() + kPaddingBytes).get(document) ==
           simdjson::SUCCESS;
  }

  // For one checked value. It puts it in an array, where a scalar reads like any other value.
  template <typename Reader>
  void ReadChecked(std::string_view text, Reader read) {
    copy_.assign("[").append(text).append("]");
    ReplaceLoneSurrogates(copy_);
    const size_t size = copy_.size();
    copy_.append(kPaddingBytes, ' ');
    ondemand::document document;
    ondemand::value value;
    if (!Open({copy_.data(), size}, document) || document.at(0).get(value) != simdjson::SUCCESS ||
        !read(value)) {
      throw BadEvent("simdjson cannot read this");
    }
  }

  bool ReadEvent(ondemand::value value) {
    event.main = {};
    for (JsonFields* fields : {&event.rare, &event.args, &event.id2, &event.own}) fields->Clear();
    return ForEachField(value, [this](std::string_view key, ondemand::value member) {
      if (JsonToken* const token = MainMember(key)) return ReadToken(member, *token);
      JsonFields* const fields = key == "args"    ? &event.args
                                 : key == "id2"   ? &event.id2
                                 : key == "stint" ? &event.own
                                                  : nullptr;
      return fields != nullptr && IsObject(member) ? ReadFields(member, *fields)
                                                   : ReadToken(member, event.rare.Add(key));
    });
  }

  bool ReadFields(ondemand::value value, JsonFields& fields) {
    return ForEachField(value, [this, &fields](std::string_view key, ondemand::value member) {
      return ReadToken(member, fields.Add(key));
    });
  }

  STINT_INLINE bool ReadToken(ondemand::value value, JsonToken& token) {
    const std::string_view raw = value.raw_json_token();
    const char first = *raw.data();
    if (first == '"') {
      token = {PlainPrefix(raw.data() + 1), JsonToken::kString};
      return (EndsAtQuote(token.text) ? value.get_raw_json_string().error()
                                      : value.get_string().get(token.text)) == simdjson::SUCCESS;
    }
    if (first == '[' || first == '{') return ReadNested(value, token);
    token.text = WithoutSpace(raw);
    token.kind = KindOfWord(token.text);
    if (token.kind == JsonToken::kNull) token.text = {};
    return token.kind != JsonToken::kAbsent;
  }

  static bool IsObject(ondemand::value value) { return *value.raw_json_token().data() == '{'; }

  RawEvent event;

 private:
  template <typename Visitor>
  STINT_INLINE static bool ForEachField(ondemand::value value, Visitor visit) {
    ondemand::object object;
    if (value.get_object().get(object) != simdjson::SUCCESS) return false;
    for (auto result : object) {
      if (result.error() != simdjson::SUCCESS) return false;
      ondemand::field& field = result.value_unsafe();
      std::string_view key = PlainPrefix(field.key().raw());
      if (!EndsAtQuote(key) && field.unescaped_key().get(key) != simdjson::SUCCESS) return false;
      if (!visit(key, field.value())) return false;
    }
    return true;
  }

  STINT_INLINE JsonToken* MainMember(std::string_view key) {
    RawEvent::Members& main = event.main;
    if (key == "ph") return &main.phase;
    if (key == "ts") return &main.time;
    if (key == "id") return &main.id;
    if (key == "pid") return &main.pid;
    if (key == "tid") return &main.tid;
    if (key == "cat") return &main.category;
    if (key == "dur") return &main.duration;
    if (key == "name") return &main.name;
    return key == "role" ? &main.role : nullptr;
  }

  bool ReadNested(ondemand::value value, JsonToken& token) {
    constexpr size_t kDepthOfArguments = 4;  // In a trace, its events, an event and its args.
    std::string_view text;
    if (simdjson::to_json_string(value).get(text) != simdjson::SUCCESS) return false;
    checker_.Reset(kDepthOfArguments);
    token = {text.substr(0, checker_.Feed(text)), JsonToken::kNested};
    return checker_.is_whole();
  }

  ondemand::parser parser_;
  JsonChecker checker_;
  std::string copy_;
};

EventParser::EventParser(RawEventSink& sink) : sink_(sink), walker_(std::make_unique<Walker>()) {}
EventParser::~EventParser() = default;

size_t EventParser::ParseList(std::string_view list) {
  ondemand::document document;
  ondemand::array events;
  if (!walker_->Open(list, document) || document.get_array().get(events) != simdjson::SUCCESS) {
    return 0;
  }
  const char* done = list.data();
  try {
    for (auto element : events) {
      const char* next = nullptr;
      if (element.error() != simdjson::SUCCESS || !walker_->ReadEvent(element.value_unsafe()) ||
          document.current_location().get(next) != simdjson::SUCCESS) {
        break;
      }
      sink_.OnEvent(walker_->event);
      done = next;
    }
  } catch (const BadEvent&) {
    // The caller goes on with ParseEvent(), and then knows the place.
  }
  return static_cast<size_t>(done - list.data());
}

void EventParser::ParseEvent(std::string_view text) {
  walker_->ReadChecked(text, [this](ondemand::value value) { return walker_->ReadEvent(value); });
  sink_.OnEvent(walker_->event);
}

void EventParser::ParseMember(std::string_view key, std::string_view text) {
  JsonToken token;
  JsonFields fields;
  walker_->ReadChecked(text, [&](ondemand::value value) {
    return Walker::IsObject(value) ? walker_->ReadFields(value, fields)
                                   : walker_->ReadToken(value, token);
  });
  sink_.OnMember(key, token, fields);
}

}  // namespace stint
