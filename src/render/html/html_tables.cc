#include "render/html/html_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "base/error.h"
#include "render/export.h"
#include "render/table/state_tables.h"
#include "render/table/summary_tables.h"

namespace stint::html {
namespace {

bool IsFromClang(const Summary& summary) {
  const std::vector<Summary::Path>& paths = summary.paths();
  return summary.info.is_imported &&
         std::any_of(paths.begin() + 1, paths.end(), [&](const auto& path) {
           return summary.sites()[path.site].name == "ExecuteCompiler";
         });
}

// The value comes first, as the row's name. The scope is shown only where there are several.
Table BuildTable(const Summary& split, std::string_view heading) {
  ReportOptions options;
  options.top = kMostPlainRows;
  Table table =
      WithOnly(CallTable(CallTree(split, nullptr, options), ReportView::kFlat),
               {"by_detail", "name", "calls", "total_ns", "self_ns", "mean_ns", "max_ns"});
  for (Column& column : table.columns) {
    if (column.key == "by_detail") column.Show(heading, Column::kName).Place(-1);
    if (column.key == "name" && split.narrowed.asked.names.size() == 1)
      column.NotIn(Column::kForPeople);
  }
  return table;
}

}  // namespace

void PutPlainTable(std::string_view section, std::string_view title, const Table& table,
                   PageWriter& page) {
  if (table.rows == 0) return;
  page.json().BeginObject();
  page.Member("section", section);
  page.Member("title", title);
  page.PutTable("table", AsInText(table));
  page.json().EndObject();
}

void PutCollectives(std::string_view section, const Table& table, PageWriter& page) {
  if (table.rows == 0) return;
  page.NoteArgument("collective");
  for (const std::string_view key : {"group", "group_size", "bytes"}) {
    if (table.Find(key, Column::kText) != nullptr) page.NoteArgument(key);
  }
  PutPlainTable(section, "Collectives", table, page);
}

void PutOtherTables(const Summary& summary, const ReportOptions& options, bool keeps_arguments,
                    PageWriter& page) {
  ReportOptions trimmed = options;
  trimmed.top = kMostPlainRows;
  const CallTree merged(summary, nullptr, trimmed);
  const auto put = [&page](std::string_view title, const Table& table) {
    PutPlainTable("others", title, table, page);
  };
  put("Thread states", StateTable(merged, kMostPlainRows));
  put("Waits", WaitTable(summary, kMostPlainRows));
  put("Functions", FunctionTable(summary, kMostPlainRows));
  if (keeps_arguments) PutCollectives("others", CollectiveTable(summary, trimmed), page);
  put("Launch queues", QueueTable(summary));
  put("Passes", CallTable(merged, ReportView::kPasses));
  if (const Table shapes = ShapeTable(summary, merged, trimmed);
      keeps_arguments && shapes.rows != 0) {
    page.NoteArgument(kOpTypeKey);
    page.NoteArgument(kInputShapesKey);
    put("Shapes", shapes);
  }
  // A type's figures are of all its names, and would mislead beside a few of them.
  const Table types = CallTable(merged, ReportView::kTypes);
  if (types.rows > 1 && summary.narrowed.asked.names.empty()) put("Types", types);
  put("Memory", MemoryTable(summary));
  put("Partly in the window", EdgeCallTable(summary, kMostPlainRows));
}

void PutBuildTables(const Summary& summary, const std::vector<NamedSource>& sources,
                    std::vector<std::string>& notices, PageWriter& page) {
  if (!IsFromClang(summary)) return;
  Narrowing by_detail;
  by_detail.by = {"detail"};
  std::optional<Summary> split;
  try {
    split.emplace(SummarizeNarrowed(sources, by_detail, kCommandSummaryBytes));
  } catch (const Failure& failure) {
    notices.push_back(fmt::format("Headers and templates are not listed: {}.", failure.what()));
    return;
  }
  page.NoteArgument("detail");
  const auto put = [&](std::string_view title, std::string_view heading,
                       std::vector<std::string> names) {
    split->narrowed.asked.names = std::move(names);
    PutPlainTable("build", title, BuildTable(*split, heading), page);
  };
  put("Headers", "Header", {"Source"});
  put("Templates", "Template", {"InstantiateClass", "InstantiateFunction"});
  put("Functions", "Function", {"OptFunction", "CodeGen Function"});
}

}  // namespace stint::html
