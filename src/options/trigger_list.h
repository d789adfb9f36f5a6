// The value of --stint_trigger: "request:20ms,aten::mm:1.5s". A backslash keeps the character after
// it in the name.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace stint {

// Limits in nanoseconds, by the scopes' name.
using TriggerList = std::map<std::string, int64_t, std::less<>>;

std::optional<TriggerList> ParseTriggers(std::string_view text);
std::string FormatTriggers(const TriggerList& triggers);

}  // namespace stint
