#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "stint/report_options.h"
#include "stint/span.h"
#include "trace/totals.h"

namespace stint {

// One line of a report's table.
struct Row : ScopeStats {
  Row(std::string_view row_name, const CallStats& stats, int64_t row_total_ns);

  TracerEventType type = TracerEventType::UserDefined;
  EventRole role = EventRole::kOrdinary;
  size_t depth = 0;    // In a tree.
  std::string shapes;  // In the table of operators.
  int64_t first_end_ns;
  int64_t gpu_min_ns;
  int64_t gpu_mean_ns;
  int64_t gpu_max_ns;
};

// Ties go by name, so that the order never depends on timing that the report does not show.
bool ComesBefore(const Row& a, const Row& b, SortKey key);

// Rows in order, and how many more there would be without ReportOptions::top.
struct RowList {
  std::vector<Row> rows;
  size_t omitted = 0;
};

RowList SortAndTrim(std::vector<Row> rows, const ReportOptions& options);

}  // namespace stint
