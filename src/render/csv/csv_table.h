#pragma once

#include <string>
#include <vector>

#include "analysis/narrowing/narrowing.h"
#include "render/table/table.h"

namespace stint {

// The tables' rows under one line of keys. A table that lacks a column leaves it empty. CSV has no
// place for notices, so every row ends with any narrowing and with what was lost.
std::string TablesAsCsv(const std::vector<Table>& tables, const Tally& tally,
                        const Narrowing& narrowing);

}  // namespace stint
