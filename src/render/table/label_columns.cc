#include "render/table/label_columns.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text/text.h"

namespace stint {

void AddLabelColumns(Table& table, const std::vector<std::string>& keys,
                     const std::function<const Labels*(size_t row)>& labels_of) {
  if (keys.empty()) return;
  const int place = table.columns.back().place;
  table.Add("by", labels_of).OnlyIn(Column::kJson);
  for (const std::string& key : keys) {
    const auto value = [labels_of, key](size_t row) {
      const Labels& labels = *labels_of(row);
      const auto own = labels.find(key);
      return own == labels.end() ? Cell() : Cell(own->second);
    };
    table.Add(table.Keep("by_" + key), value)
        .Show(table.Keep(Printable(key)), Column::kName)
        .Place(place)
        .OnlyIn(Column::kText | Column::kCsv)
        .is_wide = true;
  }
}

void AddLocationColumns(Table& table, const ReportOptions& options,
                        const std::function<std::vector<Location>(size_t row)>& locations_of) {
  const auto texts = [locations_of](size_t row) {
    std::vector<std::string> list;
    for (const auto& [file, line] : locations_of(row))
      list.push_back(fmt::format("{}:{}", file, line));
    return list;
  };
  const auto as_list = [texts](size_t row) {
    const std::vector<std::string> list = texts(row);
    return ValueOrAbsent(!list.empty(), list);
  };
  const auto as_text = [texts](size_t row) {
    const std::vector<std::string> list = texts(row);
    return ValueOrAbsent(!list.empty(), fmt::format("{}", fmt::join(list, ", ")));
  };
  table.Add("locations", as_list).OnlyIn(Column::kJson);
  if (!options.locations) return;
  constexpr int kLast = 9;
  table.Add("locations", as_text)
      .Show("Location", Column::kName)
      .Place(kLast)
      .OnlyIn(Column::kText | Column::kCsv);
}

}  // namespace stint
