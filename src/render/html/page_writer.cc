#include "render/html/page_writer.h"

#include <array>

#include "base/text/text.h"

namespace stint::html {
namespace {

// The column must have a row.
std::string_view UnitOnPage(const Column& column) {
  static constexpr std::array<std::string_view, 5> kUnits = {"plain", "text", "count", "time",
                                                             "bytes"};
  const Cell first = column.cell(0);
  if (std::holds_alternative<std::string>(first)) return "text";
  return std::holds_alternative<Share>(first) ? "share" : kUnits.at(column.unit);
}

}  // namespace

// An integer that JavaScript would round becomes a string. Text is as it is on a terminal.
void PageWriter::PutCell(const Cell& cell) {
  constexpr int64_t kExact = int64_t{1} << 53;
  const auto* const integer = std::get_if<int64_t>(&cell);
  const auto* const count = std::get_if<uint64_t>(&cell);
  if (integer != nullptr && (*integer >= kExact || *integer <= -kExact)) {
    json_.Value(std::to_string(*integer));
  } else if (count != nullptr && *count >= uint64_t{kExact}) {
    json_.Value(std::to_string(*count));
  } else if (const auto* const text = std::get_if<std::string>(&cell)) {
    json_.Value(Printable(*text));
  } else if (const auto* const share = std::get_if<Share>(&cell)) {
    json_.Value(static_cast<double>(share->part) / static_cast<double>(share->whole));
  } else {
    json_.Value(cell);
  }
}

void PageWriter::PutTexts(std::string_view key, const std::vector<std::string>& texts) {
  json_.NewLine().Key(key).BeginArray();
  for (const std::string& text : texts) Put(text);
  json_.EndArray();
}

void PageWriter::PutTable(std::string_view key, const Table& table, const ListColumn& list) {
  std::vector<const Column*> columns;
  json_.NewLine().Key(key).BeginObject().Key("columns").BeginArray();
  for (const Column& column : table.columns) {
    if (!column.IsIn(Column::kPage) || table.rows == 0) continue;
    columns.push_back(&column);
    json_.BeginArray();
    Put(column.key, column.heading, UnitOnPage(column), column.place);
    json_.EndArray();
  }
  if (list.put_items) json_.BeginArray().Value(ToCell(list.key)).EndArray();
  json_.EndArray().Key("rows").BeginArray();
  for (size_t row = 0; row < table.rows; ++row) {
    json_.NewLine().BeginArray();
    for (const Column* column : columns) {
      const Cell cell = column->cell(row);
      const auto* const text = std::get_if<std::string>(&cell);
      PutCell(text == nullptr
                  ? cell
                  : ToCell(text_numbers_.try_emplace(*text, text_numbers_.size()).first->second));
    }
    if (list.put_items) {
      json_.BeginArray();
      list.put_items(row);
      json_.EndArray();
    }
    json_.EndArray();
  }
  json_.EndArray().EndObject();
}

std::string PageWriter::Finish() {
  std::vector<std::string> texts(text_numbers_.size());
  for (const auto& [text, number] : text_numbers_) texts[number] = text;
  PutTexts("texts", texts);
  return json_.EndObject().Take();
}

}  // namespace stint::html
