// An argument's value as a type, 64 bits and text: the form that chunks and files store.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/byte_io.h"
#include "stint/arg.h"
#include "stint/span.h"

namespace stint {

ArgValue ToArgValue(detail::ArgType type, uint64_t bits, std::string_view text);
// The text borrows from `value`.
detail::ArgData FromArgValue(const ArgValue& value);

// A list of keys is two texts: a digit for each one's type, and the keys, each followed by a zero.
// Calls visit(ArgData) with each key and type. Throws MalformedData.
template <typename Visitor>
void ForEachKey(std::string_view types, std::string_view keys, Visitor&& visit) {
  for (const char digit : types) {
    const size_t size = keys.find('\0');
    const auto type = static_cast<detail::ArgType>(digit - '0');
    if (size == std::string_view::npos || type > detail::ArgType::kString)
      throw MalformedData("a list of keys is malformed");
    visit(detail::ArgData{keys.substr(0, size), {}, 0, type});
    keys.remove_prefix(size + 1);
  }
}

}  // namespace stint
