#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "stint/event_types.h"

namespace stint {

inline constexpr size_t kTypeCount = static_cast<size_t>(TracerEventType::Request) + 1;
std::string_view TypeName(TracerEventType type);

// A bit for each type, by its value.
using TypeSet = uint32_t;
inline constexpr TypeSet kAllTypes = (TypeSet{1} << kTypeCount) - 1;

// "Operator,Forward" is those two, "-Pass" all the others, and "" all. Case does not matter.
std::optional<TypeSet> ParseTypes(std::string_view text);

}  // namespace stint
