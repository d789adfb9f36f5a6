// Runs the last act before a signal ends the process, and hides that from the host.
#pragma once

#include <csignal>

namespace stint {

// Takes the signals that would end the process, or gives them back. One thread at a time calls it.
void GuardSignals(bool guards);

// Whether this thread is in the host's handler for SIGABRT, and so perhaps inside malloc.
bool IsHandlingAbort();

// Call it when the host has set or read a disposition, with what the system said that it was
// before. Returns what that would have been without Stint. Async-signal-safe.
struct sigaction AfterHostsCall(int number, const struct sigaction& previous);

}  // namespace stint
