#pragma once

namespace stint {

// Gives gflags a flag for each option, with the environment's value as its default.
void RegisterFlags();

}  // namespace stint
