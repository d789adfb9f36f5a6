#include "render/slowest/slowest_report.h"

#include <fmt/format.h>

#include <utility>

#include "base/text/text.h"
#include "render/csv/csv_table.h"
#include "render/json/json_text.h"
#include "render/json/json_writer.h"
#include "render/report.h"
#include "render/text/text_table.h"

namespace stint {
namespace {

// Text has them under the row, since a column would cut them short.
RowStyle ArgumentsAsNote(const SlowCall& call) {
  constexpr size_t kWidestValue = 200;
  std::vector<std::string> words;
  for (const auto& [key, value] : call.args) {
    const auto* const text = std::get_if<std::string>(&value);
    words.push_back(
        key + '=' +
        Abbreviate(Printable(text != nullptr ? *text : JsonValue(value)), kWidestValue));
  }
  if (call.omitted_args != 0) words.push_back(fmt::format("({} more)", call.omitted_args));
  RowStyle style;
  style.note = fmt::format("{}", fmt::join(words, ", "));
  return style;
}

Table SlowCallTable(std::vector<SlowCall> slowest, bool are_scopes,
                    const std::vector<std::string>& files) {
  const Items<SlowCall> calls(std::move(slowest));
  Table table(calls.size());
  table.Add("name", calls.Each(&SlowCall::name))
      .Show(are_scopes ? "Slowest call" : "Slowest device operation", Column::kName)
      .Place(-1);
  if (are_scopes) {
    table.Add("type", calls.Each(&SlowCall::kind)).Show("Type").Spare(1);
    table.Add("thread", calls.Each([](const SlowCall& call) { return call.thread->name; }))
        .Show("Thread", Column::kName)
        .Place(-1);
  } else {
    table.Add("type", calls.Each(&SlowCall::kind)).OnlyIn(Column::kCsv);
    table.Add("kind", calls.Each(&SlowCall::kind)).Show("Kind").Spare(1).NotIn(Column::kCsv);
    table.Add("device", calls.Each(&SlowCall::device)).Show("Device", Column::kName).Place(-1);
  }
  table.Add("file", calls.Each([&files](const SlowCall& call) { return files[call.recording]; }))
      .Show("File", Column::kName)
      .Place(1)
      .InTextIf(files.size() > 1);
  table.Add("start_ns", calls.Each(&SlowCall::start_ns)).Show("Start", Column::kTime);
  table.Add("duration_ns", calls.Each(&SlowCall::duration_ns)).Show("Took", Column::kTime);
  table.Add("args", calls.Each([](const SlowCall& call) { return &call.args; }));
  table.Add("omitted_args", calls.Each(&SlowCall::omitted_args));
  table.style = calls.Each(&ArgumentsAsNote);
  return table;
}

}  // namespace

std::string RenderSlowest(const Summary& summary, const SlowestCalls& slowest,
                          const std::vector<std::string>& files, const ReportOptions& options) {
  const std::vector<Table> tables = {
      SlowCallTable(slowest.Scopes(), /*are_scopes=*/true, files),
      SlowCallTable(slowest.DeviceOps(), /*are_scopes=*/false, files)};
  if (options.format == ReportFormat::kJson) {
    return RenderJson(summary, options, [&tables](JsonWriter& json) {
      json.Rows("slowest", tables[0]).Rows("slowest_device_ops", tables[1]);
    });
  }
  if (options.format == ReportFormat::kCsv)
    return TablesAsCsv(tables, summary.tally, summary.narrowed.asked);
  std::string text;
  for (const Table& table : tables) {
    if (table.rows != 0) text += '\n' + TableAsText(table, options.width);
  }
  return RenderHeading(summary, options) +
         (text.empty() ? "\nThere is no finished call to list.\n" : text);
}

}  // namespace stint
