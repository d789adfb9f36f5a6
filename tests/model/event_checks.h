// Compares what lists single events or stacks with the history.
#pragma once

#include <stint/profile.h>

#include <string>

#include "model/history.h"

namespace stint::test {

// The history less the calls that have no span, which count as dropped. Begins must be distinct.
History KeptIn(const Profile& profile, const History& whole);
// A ring loses a thread's calls oldest first.
void ExpectOnlyOldestLost(const History& kept, const History& whole);

void ExpectSpans(const Profile& profile, const History& history);
void ExpectArguments(const Profile& profile, const History& history);
void ExpectPerfettoSlices(const std::string& bytes, const History& history);
void ExpectEventTable(const std::string& csv, const History& history);
void ExpectFoldedStacks(const std::string& text, const History& history, bool is_incomplete);

}  // namespace stint::test
