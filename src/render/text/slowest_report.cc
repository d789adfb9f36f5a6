#include "render/text/slowest_report.h"

#include <fmt/format.h>

#include <utility>

#include "base/text/text.h"
#include "base/text/units.h"
#include "render/csv/csv_text.h"
#include "render/json/json_text.h"
#include "render/report.h"
#include "render/text/text_table.h"

namespace stint {
namespace {

using FileNames = std::vector<std::string>;

const std::string& PlaceOf(const SlowCall& call) {
  return call.thread ? call.thread->name : call.device;
}

std::string ArgumentsAsJson(const SlowCall& call) {
  std::vector<std::string> members;
  for (const auto& [key, value] : call.args) {
    members.push_back(JsonString(key) + ": " + JsonValue(value));
  }
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

// On lines of their own, since a column would cut them short.
std::string ArgumentLines(const SlowCall& call, size_t width) {
  constexpr std::string_view kIndent = "    ";
  constexpr size_t kWidestValue = 200;
  constexpr size_t kNarrowestLine = 16;
  std::vector<std::string> words;
  for (const auto& [key, value] : call.args) {
    const auto* const text = std::get_if<std::string>(&value);
    words.push_back(
        Printable(key) + '=' +
        Abbreviate(Printable(text != nullptr ? *text : JsonValue(value)), kWidestValue));
  }
  if (call.omitted_args != 0) words.push_back(fmt::format("({} more)", call.omitted_args));
  if (words.empty()) return "";
  const std::string wrapped =
      Wrap(fmt::format("{}", fmt::join(words, ", ")),
           width == 0 ? 0 : std::max(width, kNarrowestLine) - kIndent.size());
  std::string lines;
  for (const char letter : wrapped) {
    if (lines.empty() || lines.back() == '\n') lines += kIndent;
    lines += letter;
  }
  return lines;
}

std::string SlowCallsAsText(const std::vector<SlowCall>& calls, const FileNames& files,
                            size_t width) {
  if (calls.empty()) return "";
  const bool are_scopes = calls.front().thread != nullptr;
  std::vector<TextTable::Column> columns = {
      {are_scopes ? "Slowest call" : "Slowest device operation", true},
      {are_scopes ? "Thread" : "Device", true},
      {are_scopes ? "Type" : "Kind", false, 1},
      {"Start"},
      {"Took"}};
  if (files.size() > 1) columns.push_back({"File", true});
  TextTable table(columns);
  for (const SlowCall& call : calls) {
    std::vector<std::string> cells = {call.name, PlaceOf(call), std::string(call.kind),
                                      FormatDuration(call.start_ns),
                                      FormatDuration(call.duration_ns)};
    if (files.size() > 1) cells.push_back(files[call.recording]);
    table.AddRow(cells);
    table.AddUnderRow(ArgumentLines(call, width));
  }
  return '\n' + table.Render(width);
}

std::string SlowCallsAsJson(std::string_view key, const std::vector<SlowCall>& calls,
                            const FileNames& files) {
  std::string json = fmt::format(",\n\"{}\": [", key);
  std::string_view separator = "\n ";
  for (const SlowCall& call : calls) {
    json += fmt::format(
        R"({}{{"name": {}, "{}": "{}", "{}": {}, "file": {}, "start_ns": {}, "duration_ns": {}, )"
        R"("args": {}, "omitted_args": {}}})",
        std::exchange(separator, ",\n "), JsonString(call.name), call.thread ? "type" : "kind",
        call.kind, call.thread ? "thread" : "device", JsonString(PlaceOf(call)),
        JsonString(files[call.recording]), call.start_ns, call.duration_ns, ArgumentsAsJson(call),
        call.omitted_args);
  }
  return json += ']';
}

std::string SlowCallsAsCsv(const std::vector<SlowCall>& calls, const FileNames& files,
                           const CsvRowEnd& row_end) {
  std::string csv;
  for (const SlowCall& call : calls) {
    csv += fmt::format("{},{},{},{},{},{},{},{},{}{}", CsvText(call.name), call.kind,
                       call.thread ? CsvText(call.thread->name) : "", CsvText(call.device),
                       CsvText(files[call.recording]), call.start_ns, call.duration_ns,
                       CsvText(ArgumentsAsJson(call)), call.omitted_args, row_end.fields);
  }
  return csv;
}

}  // namespace

std::string RenderSlowest(const Summary& summary, const SlowestCalls& slowest,
                          const std::vector<std::string>& files, const ReportOptions& options) {
  const std::vector<SlowCall> scopes = slowest.Scopes();
  const std::vector<SlowCall> ops = slowest.DeviceOps();
  if (options.format == ReportFormat::kJson) {
    return RenderJson(summary, options,
                      SlowCallsAsJson("slowest", scopes, files) +
                          SlowCallsAsJson("slowest_device_ops", ops, files));
  }
  if (options.format == ReportFormat::kCsv) {
    const CsvRowEnd row_end(summary.tally, summary.narrowed.asked);
    std::string rows = SlowCallsAsCsv(scopes, files, row_end) + SlowCallsAsCsv(ops, files, row_end);
    if (rows.empty() && summary.tally.incomplete()) rows = ",,,,,,,," + row_end.fields;
    return "name,type,thread,device,file,start_ns,duration_ns,args,omitted_args" +
           row_end.headings + rows;
  }
  const std::string tables =
      SlowCallsAsText(scopes, files, options.width) + SlowCallsAsText(ops, files, options.width);
  return RenderHeading(summary, options) +
         (tables.empty() ? "\nThere is no finished call to list.\n" : tables);
}

}  // namespace stint
