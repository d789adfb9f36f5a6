// The stages that make an imported trace ready to replay. None depends on the order of the file,
// except where that has a meaning.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "import/replay/imported_trace.h"

namespace stint {

// What decides how a thread's spans nest where their times are equal.
enum class Nesting : uint8_t { kByOwnOrder, kByFileOrder, kByTimes };

// CUPTI gives times of 0 where it could not take them.
void DropUntimedOps(ImportedTrace& trace);

// Returns the first time and the last, if there are any.
std::optional<std::pair<int64_t, int64_t>> ShiftTimes(ImportedTrace& trace, int64_t shift_ns);

// Also ends what is open at the tally's end. There is a nesting for each thread.
void PutInOrder(ImportedTrace& trace, const std::vector<Nesting>& nestings);

}  // namespace stint
