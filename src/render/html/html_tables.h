// The tables that the page shows just as the text report does. page/sections/plain_tables.js draws
// them.
#pragma once

#include <string_view>
#include <vector>

#include "analysis/narrowing/narrowed_summary.h"
#include "render/html/page_writer.h"
#include "stint/report_options.h"

namespace stint::html {

inline constexpr size_t kMostPlainRows = 500;

// Adds an item to the open list, unless the table is empty. `section` is one of the page's.
void PutPlainTable(std::string_view section, std::string_view title, const Table& table,
                   PageWriter& page);

// The same for a table of collectives, whose names, groups and sizes are values of arguments.
void PutCollectives(std::string_view section, const Table& table, PageWriter& page);

// Those of the overview that have no section of their own. Shapes are values of an argument.
void PutOtherTables(const Summary& summary, const ReportOptions& options, bool keeps_arguments,
                    PageWriter& page);

// For traces from clang, the costliest headers, templates and functions. It reads the sources
// again.
void PutBuildTables(const Summary& summary, const std::vector<NamedSource>& sources,
                    std::vector<std::string>& notices, PageWriter& page);

}  // namespace stint::html
