// The sentences that every report and export gives, each written once.
#pragma once

#include <string>
#include <vector>

#include "analysis/summary/call_tree.h"
#include "analysis/summary/summary.h"

namespace stint {

// A sentence for each thing that the tally says was overwritten, or went wrong.
std::vector<std::string> Notices(Tally tally);

// All that a reader should know before trusting the figures. Any narrowing is the first.
std::vector<std::string> ReportNotices(const Summary& summary, const CallTree& merged);

// A note comes of a trigger, a crash or the like. Then a report shows more of the last moments.
inline bool TellsOfTrouble(const Summary& summary) { return !summary.notes.empty(); }

}  // namespace stint
