// Whether a `with` block may give up its thread before it ends. If it does, it must not stay on the
// thread's stack of scopes, where it would be the parent of whatever runs meanwhile.
#pragma once

#include <stint/detail/compiler.h>

#include <cstdint>
#include <optional>

#include "python_api.h"

namespace stint::python {

enum class Suspension : uint8_t { kNone, kAwaits, kYields };  // As in _suspension.py.

std::optional<Suspension> FindSuspensionInFrames();

// Of the block that this thread is entering. Nothing leaves an exception set.
inline std::optional<Suspension> FindSuspension(const PyThreadState& thread) {
  // Each generator or coroutine that is running has put an item of its own on this stack.
  if (STINT_LIKELY(thread.exc_info->previous_item == nullptr)) return Suspension::kNone;
  return FindSuspensionInFrames();
}

}  // namespace stint::python
