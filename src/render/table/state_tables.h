// The tables of what threads were doing.
#pragma once

#include <cstddef>

#include "analysis/summary/call_tree.h"
#include "render/table/table.h"

namespace stint {

// Adds the figures of the rows' measured calls, if any row has such calls. Text shows them only if
// `in_text`, since they are of fewer calls than a row's other figures.
void AddStateFigures(Table& table, const Items<Row>& rows, bool in_text = false);

// Each has at most `most` rows, or all for 0.
Table StateTable(const CallTree& tree, size_t most);       // By name, of those with measured calls.
Table WaitTable(const Summary& summary, size_t most);      // By scope, kind and holder.
Table FunctionTable(const Summary& summary, size_t most);  // By scope and innermost function.

}  // namespace stint
