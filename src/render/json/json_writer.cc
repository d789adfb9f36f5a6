#include "render/json/json_writer.h"

#include "render/json/json_text.h"

namespace stint {

void JsonWriter::Output::Put(char letter) {
  text += letter;
  if (letter == ',' || letter == ':') text += std::exchange(breaks_line, false) ? "\n" : space;
}

JsonWriter& JsonWriter::BeginObject() {
  writer_.StartObject();
  return *this;
}

JsonWriter& JsonWriter::EndObject() {
  writer_.EndObject();
  return *this;
}

JsonWriter& JsonWriter::BeginArray() {
  writer_.StartArray();
  return *this;
}

JsonWriter& JsonWriter::EndArray() {
  writer_.EndArray();
  return *this;
}

JsonWriter& JsonWriter::Key(std::string_view key) { return Raw(JsonString(key)); }

JsonWriter& JsonWriter::NewLine() {
  const bool is_first = output_.text.back() == '[' || output_.text.back() == '{';
  if (is_first) output_.text += '\n';
  output_.breaks_line = !is_first;
  return *this;
}

// The writer puts only the separator, since Output would add spaces inside a string.
JsonWriter& JsonWriter::Raw(const std::string& json) {
  writer_.RawValue("", 0, RAPIDJSON_NAMESPACE::kStringType);
  output_.text += json;
  return *this;
}

JsonWriter& JsonWriter::Value(const Cell& cell) {
  if (const auto* const text = std::get_if<std::string>(&cell)) {
    Raw(JsonString(*text));
  } else if (const auto* const integer = std::get_if<int64_t>(&cell)) {
    writer_.Int64(*integer);
  } else if (const auto* const count = std::get_if<uint64_t>(&cell)) {
    writer_.Uint64(*count);
  } else if (const auto* const truth = std::get_if<bool>(&cell)) {
    writer_.Bool(*truth);
  } else if (const auto* const number = std::get_if<double>(&cell)) {
    Raw(JsonValue(*number));
  } else if (const auto* const share = std::get_if<Share>(&cell)) {
    Raw(JsonShare(*share));
  } else if (const auto* const args = std::get_if<const Arguments*>(&cell)) {
    BeginObject();
    for (const auto& [key, value] : **args) Key(key).Raw(JsonValue(value));
    EndObject();
  } else if (const auto* const labels = std::get_if<const Labels*>(&cell)) {
    BeginObject();
    for (const auto& [key, value] : **labels) Key(key).Raw(JsonString(value));
    EndObject();
  } else if (const auto* const texts = std::get_if<std::vector<std::string>>(&cell)) {
    BeginArray();
    for (const std::string& item : *texts) Raw(JsonString(item));
    EndArray();
  } else {
    writer_.Null();
  }
  return *this;
}

JsonWriter& JsonWriter::Members(const Table& table, size_t row) {
  for (const Column& column : table.columns) {
    if (column.IsIn(Column::kJson)) Member(column.key, column.cell(row));
  }
  return *this;
}

JsonWriter& JsonWriter::Rows(std::string_view key, const Table& table) {
  NewLine().Key(key).BeginArray();
  for (size_t row = 0; row < table.rows; ++row)
    NewLine().BeginObject().Members(table, row).EndObject();
  return EndArray();
}

}  // namespace stint
