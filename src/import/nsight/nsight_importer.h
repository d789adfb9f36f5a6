// Reads the SQLite export of Nsight Systems. docs/importing.md has the rules.
#pragma once

#include <memory>

#include "import/nsight/database.h"
#include "import/nsight/rank_parts.h"
#include "import/replay/imported_trace.h"

namespace stint::nsight {

bool IsExport(const Database& database);

// Without arguments it is faster and smaller, and gives the same statistics. Throws Failure.
std::unique_ptr<ImportedTrace> Import(Database& database, const Part& part, bool keeps_arguments);

}  // namespace stint::nsight
