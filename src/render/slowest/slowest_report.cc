#include "render/slowest/slowest_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text/units.h"
#include "render/csv/csv_table.h"
#include "render/json/json_writer.h"
#include "render/report.h"
#include "render/table/label_columns.h"
#include "render/text/text_table.h"

namespace stint {
namespace {

struct ListedCall : SlowCall {
  explicit ListedCall(SlowCall call) : SlowCall(std::move(call)) {
    for (const auto& scope : around) names_around.push_back(scope->name);
    for (auto scope = around.rbegin(); scope != around.rend(); ++scope) {
      for (const auto& arg : (*scope)->args) {
        const auto has_key = [&arg](const auto& other) { return other.first == arg.first; };
        if (std::none_of(args.begin(), args.end(), has_key) &&
            std::none_of(inherited.begin(), inherited.end(), has_key)) {
          inherited.push_back(arg);
        }
      }
    }
  }

  std::vector<std::string> names_around;
  Arguments inherited;  // For each key that it lacks, that of the nearest scope around it.
};

// Text has them under the row, since a column would cut them short.
RowStyle ArgumentsAsNote(const SlowCall& call) {
  std::vector<OuterScope> around;
  around.reserve(call.around.size());
  for (const auto& scope : call.around) around.push_back(*scope);
  RowStyle style;
  style.note = DescribeCall(call.args, around);
  if (call.omitted_args != 0)
    style.note += fmt::format(" ({} not shown)", FormatQuantity(call.omitted_args, "argument"));
  return style;
}

Table SlowCallTable(const std::vector<SlowCall>& slowest, bool are_scopes,
                    const std::vector<std::string>& files, const std::vector<std::string>& keys,
                    const ReportOptions& options) {
  const Items<ListedCall> calls(std::vector<ListedCall>(slowest.begin(), slowest.end()));
  Table table(calls.size());
  table.Add("name", calls.Each(&SlowCall::name))
      .Show(are_scopes ? "Slowest call" : "Slowest device operation", Column::kName)
      .Place(-1);
  if (are_scopes) {
    AddLabelColumns(table, keys, calls.Each([](const SlowCall& call) { return &call.by; }));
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
  if (are_scopes) {
    table.Add("around", calls.Each(&ListedCall::names_around));
    table.Add("inherited_args", calls.Each([](const ListedCall& call) { return &call.inherited; }));
    AddLocationColumns(table, options, calls.Each(&SlowCall::locations));
  }
  table.style = calls.Each(&ArgumentsAsNote);
  return table;
}

}  // namespace

std::string RenderSlowest(const Summary& summary, const SlowestCalls& slowest,
                          const std::vector<std::string>& files, const ReportOptions& options) {
  const std::vector<Table> tables = {
      SlowCallTable(slowest.Scopes(), /*are_scopes=*/true, files, summary.info.by, options),
      SlowCallTable(slowest.DeviceOps(), /*are_scopes=*/false, files, {}, options)};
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
