// The model of a table that text, JSON, CSV and the HTML page are all written from.
//
//   const Items<OpRow> ops(OpRows(...));
//   Table table(ops.size());
//   table.Add("sum_ns", ops.Each(&OpRow::sum_ns)).Show("Total", Column::kTime);
//
// A column has a key, for programs, and may have a heading, for people. Cells are worked out when a
// format asks for them, so a table takes no more memory than its items.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "render/table/cell.h"

namespace stint {

struct Column {
  enum Format : uint8_t { kText = 1, kJson = 2, kCsv = 4, kPage = 8 };
  static constexpr unsigned kForPeople = kText | kPage;

  // How people see its cells. Only a name is aligned left, and may be shortened.
  enum Unit : uint8_t { kPlain, kName, kCount, kTime, kBytes };

  Column& Show(std::string_view its_heading, Unit its_unit = kPlain) {
    heading = its_heading;
    unit = its_unit;
    return *this;
  }
  // Text has its columns in order of place, and those of one place in the order they were added.
  Column& Place(int its_place) {
    place = its_place;
    return *this;
  }
  // Text that is too wide leaves out the column with the highest rank first, and none with 0.
  Column& Spare(int rank) {
    spare = rank;
    return *this;
  }
  // For text that the unit alone cannot give.
  Column& Spell(std::function<std::string(size_t row)> its_spelling) {
    spelling = std::move(its_spelling);
    return *this;
  }
  Column& OnlyIn(unsigned some_formats) {
    formats &= some_formats;
    return *this;
  }
  Column& NotIn(unsigned some_formats) { return OnlyIn(~some_formats); }
  Column& InTextIf(bool is_shown) { return is_shown ? *this : NotIn(kText); }

  bool IsIn(Format format) const {
    return (formats & format) != 0 && (format != kText || !heading.empty());
  }

  std::string_view key;
  std::function<Cell(size_t row)> cell;
  std::string_view heading = {};
  Unit unit = kPlain;
  int place = 0;
  int spare = 0;
  bool is_wide = false;  // Text leaves out spare columns to give this name twice the usual room.
  std::function<std::string(size_t row)> spelling = {};
  unsigned formats = kText | kJson | kCsv | kPage;
};

// What text does with a row, besides showing its cells.
struct RowStyle {
  size_t depth = 0;
  std::string mark = {};    // Follows the first cell.
  bool has_figures = true;  // If not, it shows only its names and counts.
  std::string note = {};    // Goes on lines of its own, under the row.
};

struct Table {
  explicit Table(size_t its_rows, size_t its_omitted = 0) : rows(its_rows), omitted(its_omitted) {}

  // `get` gives the value in a row. The key, like a heading, must outlive the table.
  template <typename Get>
  Column& Add(std::string_view key, const Get& get) {
    return columns.emplace_back(Column{key, [get](size_t row) { return ToCell(get(row)); }});
  }
  template <typename Value>
  Column& AddConstant(std::string_view key, const Value& value) {
    return Add(key, [cell = ToCell(value)](size_t /*row*/) { return cell; });
  }

  // Gives a key or a heading that is made at run time the life that it needs.
  std::string_view Keep(std::string text) {
    return *kept.emplace_back(std::make_shared<const std::string>(std::move(text)));
  }

  // Null if it has no such column in that format.
  const Column* Find(std::string_view key, Column::Format format) const {
    const auto found = std::find_if(columns.begin(), columns.end(), [&](const Column& column) {
      return column.key == key && column.IsIn(format);
    });
    return found == columns.end() ? nullptr : &*found;
  }

  size_t rows;
  size_t omitted;  // Further rows, which were trimmed.
  std::vector<Column> columns;
  std::function<RowStyle(size_t row)> style = [](size_t /*row*/) { return RowStyle(); };
  std::vector<std::shared_ptr<const std::string>> kept;
};

// What a table has a row for. The columns that are made from it keep it alive.
template <typename Item>
class Items {
 public:
  explicit Items(std::vector<Item> items)
      : items_(std::make_shared<const std::vector<Item>>(std::move(items))) {}

  size_t size() const { return items_->size(); }

  // Turns a member, or a function of an item, into a function of a row's number.
  template <typename Get>
  auto Each(const Get& get) const {
    return [items = items_, get](size_t row) { return std::invoke(get, (*items)[row]); };
  }
  template <typename Test>
  bool Any(Test test) const {
    return std::any_of(items_->begin(), items_->end(), test);
  }

 private:
  std::shared_ptr<const std::vector<Item>> items_;
};

}  // namespace stint
