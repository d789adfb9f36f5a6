#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stint {

// What FunctionName() asks. It gives "" for no name. Only the command sets it, before all else, so
// that no host has to link a reader of symbols.
inline std::string (*symbol_lookup)(std::string_view build_id, std::string_view path,
                                    uint64_t address) = nullptr;

}  // namespace stint
