// What a component needs to keep its hooks in a host in step with the recording. Not public API.
#pragma once

#include <cstddef>
#include <cstdint>

#include "stint/detail/compiler.h"

namespace stint::detail {

// `recording` tells this process's recordings apart, and is 0 while there is none. It runs under a
// lock, on any thread and in the child of a fork, so it must be brief and must not record.
using SwitchWatcher = void (*)(uint64_t recording) noexcept;

// Calls the watcher now, and whenever `switches` may have changed. It replaces the last one, which
// is not running once this returns. Null for none.
STINT_EXPORT void WatchSwitches(SwitchWatcher watcher) noexcept;

// Whether this is Stint's background thread, whose current device nobody depends on.
STINT_EXPORT bool IsCollectorThread() noexcept;

// A forked child's recording begins at its first scope. This begins it now, for other kinds of
// event.
STINT_EXPORT void BeginInheritedRecording() noexcept;

// A thread that waits on an address in this memory is taken to wait for Python's GIL.
STINT_EXPORT void SetGilMemory(const void* start, size_t bytes) noexcept;

}  // namespace stint::detail
