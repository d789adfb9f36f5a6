#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analysis/narrowing/narrowing.h"
#include "analysis/summary/summary.h"

namespace stint {

struct NamedSource {
  const Source* source;
  std::string name;  // For messages.
};

int PassCount(const Narrowing& narrowing);

// Adds the recordings together, as narrowed. Any `listener` hears the events that count, whatever
// their names and types, and the points of selected names. It reads each PassCount() times.
//
// Throws Failure if no recording has the threads, steps or times, or one has only a summary where
// times or other keys are asked for, or none has a key or a match for --where. Names and types that
// match nothing get a notice.
Summary SummarizeNarrowed(const std::vector<NamedSource>& sources, const Narrowing& narrowing,
                          size_t max_bytes, Sink* listener = nullptr);

// Gives `sink` the events that the narrowing selects, with a note that says so. Throws Failure, as
// SummarizeNarrowed() does.
void ReplayNarrowed(const NamedSource& input, const Narrowing& narrowing, size_t max_bytes,
                    Sink& sink);

// Whether its names and types match nothing at all.
bool SelectsNoRow(const Summary& summary);
// What to tell the user then.
std::string NoRowMessage(const Narrowing& narrowing);

}  // namespace stint
