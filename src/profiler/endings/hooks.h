#pragma once

#include <csignal>

namespace stint {

// From now on, the last act comes before _exit, exec and daemon, and the calls that would show the
// host our handlers and stack hide them. Only a recording that has something to lose calls it.
void HookCLibrary();

// The one that the host would call without the hook.
int RealSigaction(int number, const struct sigaction* action, struct sigaction* previous);

}  // namespace stint
