#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/stacks/stack_tree.h"
#include "base/histogram.h"
#include "render/json/json_writer.h"
#include "render/table/table.h"

namespace stint::html {

// Writes the JSON in which the page carries its figures. page/base/data.js reads it.
class PageWriter {
 public:
  // A last column, whose cells are arrays. `put_items` fills the one in a row.
  struct ListColumn {
    std::string_view key;
    std::function<void(size_t row)> put_items;
  };

  PageWriter() { json_.BeginObject(); }

  JsonWriter& json() { return json_; }

  template <typename... Values>
  void Put(const Values&... values) {
    (PutCell(ToCell(values)), ...);
  }
  template <typename Value>
  void Member(std::string_view key, const Value& value) {
    json_.Key(key);
    Put(value);
  }
  void PutTexts(std::string_view key, const std::vector<std::string>& texts);
  // Each bar's lowest value, then its count.
  void PutBars(const Histogram& durations);
  // Each column's key, heading and unit, and then each row as an array. It has the columns that are
  // for the page, and those that text shows.
  void PutTable(std::string_view key, const Table& table, const ListColumn& list = {});

  // Tables and timelines hold text by number, since a name may be long and come many times.
  size_t NumberOf(const std::string& text);
  // Whoever puts an argument's value must tell its key, which the page then lists.
  void NoteArgument(std::string_view key) { argument_keys_.emplace(key); }

  // The whole page, with the data in it.
  std::string Finish();

 private:
  void PutCell(const Cell& cell);
  void PutStyles(const Table& table);

  JsonWriter json_{JsonWriter::kCompact};
  std::map<std::string, size_t> text_numbers_;
  std::set<std::string> argument_keys_;
};

// For a table of many rows, of which the page uses only these columns.
Table WithOnly(Table table, std::initializer_list<std::string_view> keys);
// The page then shows the columns that text does. It still has the others to work with.
Table AsInText(Table table);

// The nodes but for the root, each followed by those under it, as a flame graph takes them.
std::vector<uint32_t> DepthFirst(const StackTree& tree);

}  // namespace stint::html
