#include "render/json/json_text.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdint>

#include "base/text/text.h"
#include "base/text/units.h"

namespace stint {

std::string JsonString(std::string_view text) {
  std::string json = "\"";
  while (!text.empty()) {
    const std::string_view rest = text;
    const char32_t code = TakeCodePoint(text);
    if (code == '"' || code == '\\') {
      json += '\\';
      json += static_cast<char>(code);
    } else if (code == '\n') {
      json += "\\n";
    } else if (IsControl(code) || code == '<' || code == 0xFFFD) {
      json += fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
    } else {
      json += rest.substr(0, rest.size() - text.size());
    }
  }
  return json += '"';
}

std::string JsonValue(const ArgValue& value) {
  if (const auto* const text = std::get_if<std::string>(&value)) return JsonString(*text);
  if (const auto* const number = std::get_if<double>(&value); number && !std::isfinite(*number)) {
    if (std::isnan(*number)) return "\"NaN\"";
    return *number > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  }
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

std::string JsonShare(Share share) {
  constexpr int64_t kScale = 1'000'000;
  const int64_t scaled = share.whole <= 0 ? 0 : ScaledRatio(share.part, share.whole, kScale);
  return fmt::format("{}.{:06}", scaled / kScale, scaled % kScale);
}

}  // namespace stint
