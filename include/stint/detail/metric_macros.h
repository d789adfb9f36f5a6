// What the macros of <stint/metrics.h> are made of. Not public API.
#pragma once

#include <string_view>
#include <type_traits>

#include "stint/detail/compiler.h"

namespace stint::detail {

// A macro's argument is a string literal if it is spelled in quotes and its type is an array.
constexpr bool IsQuoted(std::string_view spelling) {
  return spelling.front() == '"' && spelling.back() == '"';
}

}  // namespace stint::detail

#define STINT_IF_COMPILED_IN(statement) \
  do {                                  \
    if constexpr (STINT_COMPILED_IN) {  \
      statement;                        \
    }                                   \
  } while (false)

// The Counter or Metric with this name, which is kept if the name is a literal.
#define STINT_HANDLE(Type, name, ...)                                               \
  [](auto stint_is_quoted, const auto& stint_name, const auto&... stint_rest) {     \
    if constexpr (decltype(stint_is_quoted)::value &&                               \
                  std::is_array_v<std::remove_reference_t<decltype(stint_name)>>) { \
      static const ::stint::Type kHandle(stint_name, stint_rest...);                \
      return kHandle;                                                               \
    } else {                                                                        \
      return ::stint::Type(stint_name, stint_rest...);                              \
    }                                                                               \
  }(std::bool_constant<::stint::detail::IsQuoted(#name)>(), __VA_ARGS__)
