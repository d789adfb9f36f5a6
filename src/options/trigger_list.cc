#include "options/trigger_list.h"

#include <fmt/core.h>

#include "base/text/units.h"

namespace stint {

std::optional<TriggerList> ParseTriggers(std::string_view text) {
  TriggerList triggers;
  std::string item;
  for (size_t i = 0; !text.empty() && i <= text.size(); ++i) {
    if (i < text.size() && text[i] != ',') {
      if (text[i] == ' ' && item.empty()) continue;
      if (text[i] == '\\' && i + 1 < text.size()) ++i;
      item += text[i];
      continue;
    }
    const size_t colon = item.rfind(':');
    if (colon == 0 || colon == std::string::npos) return std::nullopt;
    const std::optional<int64_t> limit_ns = ParseDuration(std::string_view(item).substr(colon + 1));
    if (!limit_ns) return std::nullopt;
    triggers[item.substr(0, colon)] = *limit_ns;
    item.clear();
  }
  return triggers;
}

std::string FormatTriggers(const TriggerList& triggers) {
  std::string text;
  for (const auto& [name, limit_ns] : triggers) {
    if (!text.empty()) text += ',';
    for (const char letter : name) {
      if (letter == ',' || letter == '\\' || letter == ' ') text += '\\';
      text += letter;
    }
    text += fmt::format(":{}ns", limit_ns);
  }
  return text;
}

}  // namespace stint
