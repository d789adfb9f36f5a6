// An alternate signal stack for the main thread. Without one, no handler can run once the thread's
// own stack has overflowed. Its pages cost nothing until then.
//
// The kernel also runs the host's handlers with SA_ONSTACK on it, so it is as large as the stack
// that they would have had. That would double the cost of any other thread, so those get none.
#pragma once

#include <csignal>

namespace stint {

// Whether GiveSpareStack() does anything in this process. One that has been given stays.
void WantSpareStack(bool wants);

// To the calling thread, if that is the main thread and has no alternate stack.
void GiveSpareStack() noexcept;

// Call it when the host has set or read this thread's alternate stack, with what the system said
// that it was before. Returns what that would have been without Stint. Async-signal-safe.
stack_t AfterHostsSigaltstack(const stack_t& previous) noexcept;

}  // namespace stint
