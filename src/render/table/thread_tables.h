// What each thread was doing when a recording ended.
#pragma once

#include <cstddef>

#include "analysis/summary/summary.h"
#include "render/text/text_table.h"

namespace stint {

// Each has the first `rows` of the summary's list.
TextTable UnfinishedTable(const Summary& summary, size_t rows);
TextTable LastCallTable(const Summary& summary, size_t rows);
TextTable EdgeCallTable(const Summary& summary, size_t rows);

}  // namespace stint
