// An alternate signal stack for each thread. Without one, no handler can run once the thread's own
// stack has overflowed. Its pages cost nothing until then.
#pragma once

#include <csignal>

namespace stint {

// Whether GiveSpareStack() does anything. Threads keep those that they have until they exit.
void WantSpareStacks(bool wants);

// To the calling thread, unless it has an alternate stack, or very many threads have ours.
void GiveSpareStack() noexcept;

// Call it when the host has set or read this thread's alternate stack, with what the system said
// that it was before. Returns what that would have been without Stint. Async-signal-safe.
stack_t AfterHostsSigaltstack(const stack_t& previous) noexcept;

}  // namespace stint
