#pragma once

#include <string>
#include <vector>

#include "trace/model/event.h"

namespace stint {

// A sentence for each thing that the tally says was overwritten, or went wrong.
std::vector<std::string> Notices(Tally tally);

}  // namespace stint
