#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stint {

// The environment variable of Stint's that `name` nearly is. Nothing if it is one, or is like none:
// STINT_ROOT and the like are for people's own scripts.
std::optional<std::string> VariableMeantBy(std::string_view name);

}  // namespace stint
