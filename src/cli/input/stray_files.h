// A folder of ranks also gathers exports, merges and what earlier runs left. Adding those in would
// count calls twice, and make a straggler of the wrong rank.
#pragma once

#include <string>
#include <vector>

#include "cli/input/rank_files.h"

namespace stint {

// Both take files in the order of SurveyRankFiles(), and add a sentence for what they remove.

// Keeps one file of each recording, and no merge beside ranks.
void RemoveRepeats(std::vector<RankFile>& files, std::vector<std::string>& remarks);
// Removes what had ended before its rank's last processes began, or is of another size of job.
void RemoveEarlierRuns(std::vector<RankFile>& files, std::vector<std::string>& remarks);

}  // namespace stint
