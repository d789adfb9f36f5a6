// Finds out from outside what a thread of this process is waiting for.
#pragma once

#include <cstdint>
#include <functional>

#include "trace/model/call_states.h"

namespace stint {

struct SeenWait {
  WaitKind kind = WaitKind::kUnseen;  // As it is if the thread is not blocked, or that is hidden.
  uint32_t holder = 0;                // The system's id of the thread that has the lock, or 0.
};

// Only a thread that `is_known` counts as a holder.
SeenWait LookAtWait(uint32_t os_id, const std::function<bool(uint32_t os_id)>& is_known);

}  // namespace stint
