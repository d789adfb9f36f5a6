#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stint {

// The name of the function at an address in a module's file, or "" if there is none. It reads only
// files with this build id: the one at `path`, or one in /usr/lib/debug/.build-id. It complains
// once of a file that has changed.
std::string LookUpSymbol(std::string_view build_id, std::string_view path, uint64_t address);

}  // namespace stint
