// JSON values as they are written, and their meaning as numbers.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "stint/detail/compiler.h"

namespace stint {

inline constexpr size_t kMaxJsonDepth = 512;

struct JsonToken {
  enum Kind : uint8_t { kAbsent, kNull, kTrue, kFalse, kNumber, kString, kNested };

  bool is_present() const { return kind > kNull; }
  // These take a string that holds a number too, and give nothing for what does not fit.
  bool IsNumber() const;
  std::optional<int64_t> Integer() const;
  std::optional<uint64_t> Unsigned() const;
  std::optional<double> Double() const;
  // Of a time in microseconds: in decimal arithmetic, rounded to the nearest.
  std::optional<int64_t> Nanoseconds() const;
  // The scalars in an array of numbers.
  std::vector<JsonToken> Items() const;

  std::string_view text;  // A string's is decoded. An array or an object is JSON text.
  Kind kind = kAbsent;
};

// Unlike ==, this is always inlined, and for a literal it becomes a few comparisons.
STINT_INLINE bool IsKey(std::string_view key, std::string_view name) {
  return key.size() == name.size() && std::memcmp(key.data(), name.data(), name.size()) == 0;
}

// An object's members. It keeps its memory when it is cleared.
class JsonFields {
 public:
  using Field = std::pair<std::string_view, JsonToken>;

  // The last of that key, or an absent token.
  STINT_INLINE const JsonToken& operator[](std::string_view key) const {
    static constexpr JsonToken kNone{};
    for (auto field = fields_.rbegin(); field != fields_.rend(); ++field) {
      if (IsKey(field->first, key)) return field->second;
    }
    return kNone;
  }

  JsonToken& Add(std::string_view key) { return fields_.emplace_back(key, JsonToken{}).second; }
  void Clear() { fields_.clear(); }
  bool empty() const { return fields_.empty(); }
  auto begin() const { return fields_.begin(); }
  auto end() const { return fields_.end(); }

 private:
  std::vector<Field> fields_;
};

inline bool IsJsonSpace(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}
inline bool IsDigit(char letter) { return letter >= '0' && letter <= '9'; }

}  // namespace stint
