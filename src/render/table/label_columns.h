// The columns that say which values a row is for, and which lines of source.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "render/table/table.h"
#include "stint/report_options.h"
#include "trace/model/totals.h"

namespace stint {

// JSON gets the object "by". Text and CSV get a column for each key, after the latest. With no
// keys there is neither. `labels_of` gives a pointer that lives as long as the table.
void AddLabelColumns(Table& table, const std::vector<std::string>& keys,
                     const std::function<const Labels*(size_t row)>& labels_of);

// JSON gets the list "locations" where it is known. Text and CSV get it only if they ask.
void AddLocationColumns(Table& table, const ReportOptions& options,
                        const std::function<std::vector<Location>(size_t row)>& locations_of);

}  // namespace stint
