// An argument's value as a type, 64 bits and text: the form that chunks and files store.
#pragma once

#include <cstdint>
#include <string_view>

#include "stint/arg.h"
#include "stint/span.h"

namespace stint {

ArgValue ToArgValue(detail::ArgType type, uint64_t bits, std::string_view text);
// The text borrows from `value`.
detail::ArgData FromArgValue(const ArgValue& value);

}  // namespace stint
