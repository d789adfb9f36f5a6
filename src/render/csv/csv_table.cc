#include "render/csv/csv_table.h"

#include <fmt/format.h>

#include "render/csv/csv_text.h"
#include "render/json/json_writer.h"

namespace stint {
namespace {

std::string CsvField(const Cell& cell) {
  if (std::holds_alternative<Absent>(cell) || std::holds_alternative<std::nullptr_t>(cell))
    return "";
  if (const auto* const text = std::get_if<std::string>(&cell)) return CsvText(*text);
  if (const auto* const number = std::get_if<double>(&cell)) return fmt::format("{}", *number);
  const std::string json = JsonWriter().Value(cell).Take();
  return json.front() == '{' || json.front() == '[' ? CsvText(json) : json;
}

// A key that only a later table has goes before the key that follows it there.
std::vector<std::string_view> KeysOfAll(const std::vector<Table>& tables) {
  std::vector<std::string_view> keys;
  for (const Table& table : tables) {
    auto next = keys.end();
    for (auto column = table.columns.rbegin(); column != table.columns.rend(); ++column) {
      if (!column->IsIn(Column::kCsv)) continue;
      const auto known = std::find(keys.begin(), keys.end(), column->key);
      next = known != keys.end() ? known : keys.insert(next, column->key);
    }
  }
  return keys;
}

// Integers are 0, since one empty field makes pandas read its column as floats.
std::string FieldsOfNoRow(const std::vector<Table>& tables,
                          const std::vector<std::string_view>& keys) {
  std::string fields;
  for (const std::string_view key : keys) {
    const bool is_integer = std::any_of(tables.begin(), tables.end(), [key](const Table& table) {
      const Column* const column = table.Find(key, Column::kCsv);
      return column != nullptr && column->unit >= Column::kCount;
    });
    fields += is_integer || key == "depth" || key == "thread_id" ? "0," : ",";
  }
  return fields;
}

}  // namespace

std::string TablesAsCsv(const std::vector<Table>& tables, const Tally& tally,
                        const Narrowing& narrowing) {
  const std::vector<std::string_view> keys = KeysOfAll(tables);
  std::string rows;
  std::string row_end = fmt::format("{},{}\n", tally.incomplete(), tally.dropped);
  if (narrowing.is_set()) row_end.insert(0, CsvText(Describe(narrowing)) + ',');
  for (const Table& table : tables) {
    for (size_t row = 0; row < table.rows; ++row) {
      for (const std::string_view key : keys) {
        if (const Column* const column = table.Find(key, Column::kCsv))
          rows += CsvField(column->cell(row));
        rows += ',';
      }
      rows += row_end;
    }
  }
  if (rows.empty() && tally.incomplete()) rows = FieldsOfNoRow(tables, keys) + row_end;
  std::string header;
  for (const std::string_view key : keys) header += CsvText(key) + ',';
  return fmt::format("{}{}incomplete,dropped\n{}", header, narrowing.is_set() ? "narrowing," : "",
                     rows);
}

}  // namespace stint
