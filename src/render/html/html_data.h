// The JSON in which the HTML report carries its figures. html/data.js reads it.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text/text.h"
#include "render/json/json_text.h"

namespace stint::html {

// An integer that a double would round becomes a string.
template <typename Integer>
std::string Figure(Integer value) {
  constexpr __int128_t kExact = __int128_t{1} << 53;
  const __int128_t wide = value;
  return -kExact < wide && wide < kExact ? fmt::format("{}", value) : fmt::format("\"{}\"", value);
}
inline std::string Figure(double value) { return JsonValue(value); }
inline std::string Figure(std::string json) { return json; }

// Figures, or JSON that is ready, with commas between.
template <typename First, typename... Rest>
std::string Figures(First first, Rest... rest) {
  std::string json = Figure(std::move(first));
  ((json += ',', json += Figure(std::move(rest))), ...);
  return json;
}

template <typename Items, typename ToJson>
std::string List(const Items& items, ToJson to_json) {
  std::string json = "[";
  std::string_view separator;
  for (const auto& item : items) {
    json += std::exchange(separator, ",");
    json += to_json(item);
  }
  return json += ']';
}

// `columns` has a word for each of the Figures() that `to_cells` gives.
template <typename Items, typename ToCells>
std::string Table(std::string_view columns, const Items& items, ToCells to_cells) {
  return fmt::format(R"({{"columns":"{}","rows":{}}})", columns,
                     List(items, [&](const auto& item) { return "\n[" + to_cells(item) + "]"; }));
}

// Control characters are shown as escapes, as on a terminal.
inline std::string Text(std::string_view text) { return JsonString(Printable(text)); }

// Tables hold text by number, since a name may be long and lie on many paths.
class Texts {
 public:
  // Their numbers, with commas between.
  template <typename... Rest>
  std::string Cells(std::string_view first, const Rest&... rest) {
    std::string json = Figure(IndexOf(first));
    ((json += ',', json += Figure(IndexOf(rest))), ...);
    return json;
  }

  std::string Json() const { return List(in_order_, &Text); }

 private:
  size_t IndexOf(std::string_view text) {
    auto entry = indexes_.find(text);
    if (entry == indexes_.end()) {
      entry = indexes_.emplace(text, in_order_.size()).first;
      in_order_.emplace_back(entry->first);
    }
    return entry->second;
  }

  std::map<std::string, size_t, std::less<>> indexes_;
  std::vector<std::string_view> in_order_;
};

}  // namespace stint::html
