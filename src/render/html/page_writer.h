#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "render/json/json_writer.h"
#include "render/table/table.h"

namespace stint::html {

// Writes the JSON in which the page carries its figures. page/data.js reads it.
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
  // Each column's key, heading and unit, and then each row as an array.
  void PutTable(std::string_view key, const Table& table, const ListColumn& list = {});

  std::string Finish();

 private:
  void PutCell(const Cell& cell);

  JsonWriter json_{JsonWriter::kCompact};
  // Tables hold text by number, since a name may be long and lie on many paths.
  std::map<std::string, size_t> text_numbers_;
};

}  // namespace stint::html
