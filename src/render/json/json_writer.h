#pragma once

#include <rapidjson/writer.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "render/table/table.h"

namespace stint {

// Writes one JSON value through RapidJSON. Strings go through JsonString(), which also escapes what
// a terminal or an HTML page would act on.
class JsonWriter {
 public:
  enum Spacing : uint8_t { kSpaced, kCompact };

  explicit JsonWriter(Spacing spacing = kSpaced) : output_{{}, spacing == kSpaced ? " " : ""} {}

  JsonWriter& BeginObject();
  JsonWriter& EndObject();
  JsonWriter& BeginArray();
  JsonWriter& EndArray();
  JsonWriter& Key(std::string_view key);
  JsonWriter& Value(const Cell& cell);
  // The next key, or item of an array, starts a line.
  JsonWriter& NewLine();

  template <typename Any>
  JsonWriter& Member(std::string_view key, const Any& value) {
    const Cell cell = ToCell(value);
    return std::holds_alternative<Absent>(cell) ? *this : Key(key).Value(cell);
  }
  template <typename Values>
  JsonWriter& List(std::string_view key, const Values& values) {
    Key(key).BeginArray();
    for (const auto& value : values) Value(ToCell(value));
    return EndArray();
  }
  // One row's cells, as members of the open object.
  JsonWriter& Members(const Table& table, size_t row);
  // A list with an object for each row.
  JsonWriter& Rows(std::string_view key, const Table& table);

  std::string Take() { return std::move(output_.text); }

 private:
  // What RapidJSON calls an output stream. Its writer puts no white space, so this does.
  struct Output {
    using Ch = char;

    void Put(char letter);
    void Flush() {}

    std::string text;
    std::string_view space;
    bool breaks_line = false;
  };

  JsonWriter& Raw(const std::string& json);

  Output output_;
  RAPIDJSON_NAMESPACE::Writer<Output> writer_{output_};
};

}  // namespace stint
