#include "trace/file/argument_codec.h"

#include <cstring>

#include "base/text/text.h"

namespace stint {

ArgValue ToArgValue(detail::ArgType type, uint64_t bits, std::string_view text) {
  const auto as_signed = static_cast<int64_t>(bits);
  switch (type) {
    case detail::ArgType::kBool:
      return bits != 0;
    case detail::ArgType::kInt:
      return as_signed;
    case detail::ArgType::kUint:
      return as_signed >= 0 ? ArgValue(as_signed) : ArgValue(bits);
    case detail::ArgType::kDouble: {
      double number = 0;
      std::memcpy(&number, &bits, sizeof number);
      return number;
    }
    case detail::ArgType::kString:
      break;
  }
  return ToValidUtf8(text);
}

detail::ArgData FromArgValue(const ArgValue& value) {
  return std::visit([](const auto& held) { return detail::Internals::DataOf(Arg("", held)); },
                    value);
}

}  // namespace stint
