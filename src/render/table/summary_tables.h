// The tables of a report. A table may borrow the summary, and never borrows a call tree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "analysis/summary/call_tree.h"
#include "analysis/summary/summary.h"
#include "render/table/table.h"
#include "stint/report_options.h"

namespace stint {

// Whether a table of scopes also shows the time that none of them covers.
enum class Uncovered : uint8_t { kLeftOut, kLastRow };

// The view is kTree, kPasses or kTypes. Any other gives a row for each name.
Table CallTable(const CallTree& tree, ReportView view,
                CallTree::Steps steps = CallTree::Steps::kApart,
                Uncovered uncovered = Uncovered::kLeftOut);
// At most that many rows by name, less those that would only repeat the row of a scope around them.
// The tree must have no `top`.
Table BriefCallTable(const CallTree& tree, size_t most, Uncovered uncovered);
Table ShapeTable(const Summary& summary, const CallTree& merged, const ReportOptions& options);
Table MemoryTable(const Summary& summary);

Table OpTable(const Summary& summary, const ReportOptions& options, bool by_launcher);
Table DeviceTable(const Summary& summary);
Table QueueTable(const Summary& summary);
Table CollectiveTable(const Summary& summary, const ReportOptions& options);

// What every table of collectives has: the name, the group, the size, and the bandwidths.
struct CollectiveFigures {
  const Collective* kind;
  uint64_t calls;
  int64_t bytes;  // Of all the calls.
  int64_t ns;     // In which they moved those.
};
void AddCollectiveColumns(Table& table, const std::function<CollectiveFigures(size_t)>& of_row,
                          std::string_view size_heading = "Size");

Table CounterValueTable(const Readings& readings);
Table MetricTable(const Readings& readings);

// Each lists at most `most` single calls, and counts the rest as omitted.
inline constexpr size_t kEveryRow = std::numeric_limits<size_t>::max();
Table UnfinishedTable(const Summary& summary, size_t most = kEveryRow);
Table LastCallTable(const Summary& summary, size_t most = kEveryRow);
Table EdgeCallTable(const Summary& summary, size_t most = kEveryRow);

}  // namespace stint
