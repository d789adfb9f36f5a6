#pragma once

#include <string_view>

namespace stint {

// Logs a warning to the host's glog or to standard error, with any control characters made
// harmless.
void Warn(std::string_view message, std::string_view cause = {}) noexcept;

}  // namespace stint
