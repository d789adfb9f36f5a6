#pragma once

#include <csignal>

namespace stint {

// From now on, the last act comes before _exit, exec and daemon, and sigaction and signal go
// through AfterHostsCall().
void HookCLibrary();

// The one that the host would call without the hook.
int RealSigaction(int number, const struct sigaction* action, struct sigaction* previous);

}  // namespace stint
