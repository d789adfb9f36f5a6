// Tells time that a rank spends waiting for others, or for its device, from its own work.
#pragma once

#include "trace/model/event.h"

namespace stint {

// Whether the scope's self time is waiting.
bool IsWaitingScope(const Site& site);

}  // namespace stint
