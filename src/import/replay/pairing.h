// Makes spans of begins and ends.
#pragma once

#include <cstdint>
#include <deque>

#include "import/replay/imported_trace.h"

namespace stint {

struct AsyncEdge {
  uint64_t key;  // Of its category and id.
  uint32_t thread;
  ImportedEvent event;
};

// Both count an end that has no begin as dropped.

// Leaves a begin that has no end as kBegin. Returns whether the events' orders say how they nest.
bool PairThreadEvents(ImportedThread& thread, ImportedTrace& trace);
// Adds the spans to the threads that began them.
void PairAsyncEdges(std::deque<AsyncEdge> edges, ImportedTrace& trace);

}  // namespace stint
