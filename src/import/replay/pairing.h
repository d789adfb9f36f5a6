// Makes spans of begins and ends.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "import/replay/imported_trace.h"

namespace stint {

struct AsyncEdge {
  uint64_t key;  // Of its category and id.
  uint32_t thread;
  bool is_scope;  // The span is its thread's own work, and not detached.
  ImportedEvent event;
};

// Both count an end that has no begin as dropped.

// Leaves a begin that has no end as kBegin. Returns whether the events' orders say how they nest.
bool PairThreadEvents(ImportedThread& thread, ImportedTrace& trace);
// Adds the spans to the threads that began them. Edges pair within their process if they can.
void PairAsyncEdges(std::deque<AsyncEdge> edges, const std::vector<int64_t>& process_of_thread,
                    ImportedTrace& trace);

}  // namespace stint
