// One value of a report, before any format has spelt it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "trace/model/event.h"

namespace stint {

// JSON leaves out a key whose value is Absent, and writes null for nullptr.
using Absent = std::monostate;

// Both numbers are kept, so that each format rounds only once.
struct Share {
  int64_t part;
  int64_t whole;
};

using Cell = std::variant<Absent, std::nullptr_t, bool, int64_t, uint64_t, double, std::string,
                          Share, const Arguments*, const Labels*, std::vector<std::string>>;

template <typename Value>
Cell ToCell(const Value& value) {
  if constexpr (std::is_integral_v<Value> && !std::is_same_v<Value, bool>) {
    return std::conditional_t<std::is_signed_v<Value>, int64_t, uint64_t>{value};
  } else if constexpr (std::is_same_v<Value, std::string_view> || std::is_array_v<Value> ||
                       std::is_same_v<Value, const char*>) {
    return std::string(value);
  } else {
    return value;
  }
}

template <typename Value>
Cell ToCell(const std::optional<Value>& value) {
  return value ? ToCell(*value) : Cell(nullptr);
}

template <typename Value>
Cell ValueOrNull(bool is_known, const Value& value) {
  return is_known ? ToCell(value) : Cell(nullptr);
}

template <typename Value>
Cell ValueOrAbsent(bool applies, const Value& value) {
  return applies ? ToCell(value) : Cell();
}

}  // namespace stint
