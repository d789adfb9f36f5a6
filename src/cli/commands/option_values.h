// Values that only the command's options have. Each throws Failure, which names its option.
#pragma once

#include <cstdint>
#include <string>

namespace stint {

uint64_t ParseSplitSize(const std::string& text);  // "64MiB", in bytes.
double ParseThreshold(const std::string& word);    // "5%", as a fraction.

}  // namespace stint
