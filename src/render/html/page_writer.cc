#include "render/html/page_writer.h"

#include <algorithm>
#include <array>

#include "analysis/timeline/histogram_bars.h"
#include "base/text/text.h"
#include "render/html/html_page.h"

namespace stint::html {
namespace {

// It goes by the first cell that has a value.
std::string_view UnitOnPage(const Column& column, size_t rows) {
  static constexpr std::array<std::string_view, 5> kUnits = {"plain", "text", "count", "time",
                                                             "bytes"};
  for (size_t row = 0; row < rows; ++row) {
    const Cell cell = column.cell(row);
    if (std::holds_alternative<std::string>(cell)) return "text";
    if (std::holds_alternative<Share>(cell)) return "share";
    if (std::holds_alternative<bool>(cell)) return "truth";
    if (!std::holds_alternative<Absent>(cell) && !std::holds_alternative<std::nullptr_t>(cell))
      return column.unit == Column::kName ? "plain" : kUnits.at(column.unit);
  }
  return kUnits.at(column.unit);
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

void PageWriter::PutBars(const Histogram& durations) {
  for (const HistogramBar& bar : HistogramBars(durations)) Put(bar.low, bar.count);
}

size_t PageWriter::NumberOf(const std::string& text) {
  return text_numbers_.try_emplace(text, text_numbers_.size()).first->second;
}

// A column that text spells in its own way is followed by one with that spelling.
void PageWriter::PutTable(std::string_view key, const Table& table, const ListColumn& list) {
  const auto is_spelt = [](const Column& each) { return each.spelling && !each.heading.empty(); };
  std::vector<const Column*> columns;
  json_.NewLine().Key(key).BeginObject().Key("columns").BeginArray();
  for (const Column& column : table.columns) {
    if (table.rows == 0 || !(column.IsIn(Column::kPage) || column.IsIn(Column::kText))) continue;
    columns.push_back(&column);
    json_.BeginArray();
    Put(column.key, column.heading, UnitOnPage(column, table.rows), column.place);
    json_.EndArray();
    if (!is_spelt(column)) continue;
    json_.BeginArray();
    Put(std::string(column.key) + "_spelt", "", "text");
    json_.EndArray();
  }
  if (list.put_items) json_.BeginArray().Value(ToCell(list.key)).EndArray();
  json_.EndArray().Key("rows").BeginArray();
  for (size_t row = 0; row < table.rows; ++row) {
    json_.NewLine().BeginArray();
    for (const Column* column : columns) {
      const Cell cell = column->cell(row);
      const auto* const text = std::get_if<std::string>(&cell);
      PutCell(text == nullptr ? cell : ToCell(NumberOf(*text)));
      if (is_spelt(*column)) Put(NumberOf(column->spelling(row)));
    }
    if (list.put_items) {
      json_.BeginArray();
      list.put_items(row);
      json_.EndArray();
    }
    json_.EndArray();
  }
  json_.EndArray();
  Member("omitted", table.omitted);
  PutStyles(table);
  json_.EndObject();
}

void PageWriter::PutStyles(const Table& table) {
  json_.Key("styles").BeginArray();
  for (size_t row = 0; row < table.rows; ++row) {
    const RowStyle style = table.style(row);
    if (style.depth == 0 && style.mark.empty() && style.note.empty()) continue;
    json_.BeginArray();
    Put(row, style.depth, style.mark, style.note);
    json_.EndArray();
  }
  json_.EndArray();
}

std::string PageWriter::Finish() {
  std::vector<std::string> texts(text_numbers_.size());
  for (const auto& [text, number] : text_numbers_) texts[number] = text;
  PutTexts("texts", texts);
  PutTexts("argument_keys", {argument_keys_.begin(), argument_keys_.end()});
  std::string page = json_.EndObject().Take();
  page.insert(0, kPageBeforeData);
  page += kPageAfterData;
  return page;
}

Table WithOnly(Table table, std::initializer_list<std::string_view> keys) {
  for (Column& column : table.columns) {
    if (std::find(keys.begin(), keys.end(), column.key) == keys.end())
      column.NotIn(Column::kForPeople);
  }
  table.style = Table(0).style;
  return table;
}

Table AsInText(Table table) {
  for (Column& column : table.columns) {
    if (!column.IsIn(Column::kText)) column.heading = {};
  }
  return table;
}

std::vector<uint32_t> DepthFirst(const StackTree& tree) {
  std::vector<std::vector<uint32_t>> children(tree.nodes().size());
  for (uint32_t node = 1; node < children.size(); ++node)
    children[tree.nodes()[node].parent].push_back(node);
  std::vector<uint32_t> order;
  for (std::vector<uint32_t> due = children[StackTree::kRoot]; !due.empty();) {
    const uint32_t node = order.emplace_back(due.back());
    due.pop_back();
    due.insert(due.end(), children[node].begin(), children[node].end());
  }
  return order;
}

}  // namespace stint::html
