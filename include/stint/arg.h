// Borrowed values that annotate a scope. They only need to live through the call that takes them:
// Stint copies what it keeps. So an Arg must not outlive its strings, nor Args its list.
//
// In all of Stint's headers, a parameter of type detail::Text takes a C string (null reads
// "(null)") or anything that converts to std::string_view, and borrows it likewise.
#pragma once

#include <cstdint>
#include <type_traits>

#include "stint/detail/borrowed.h"
#include "stint/detail/compiler.h"
#include "stint/detail/internals.h"

namespace stint {

// A key with a bool, an integer, a floating-point number or a string: {"batch", 32}.
class Arg {
 public:
  template <typename T, std::enable_if_t<std::is_arithmetic_v<T> || detail::kIsText<T>, int> = 0>
  STINT_INLINE Arg(detail::Text key, const T& value) noexcept {
    data_.key = key.view;
    if constexpr (std::is_floating_point_v<T>) {
      const auto number = static_cast<double>(value);
      data_.type = detail::ArgType::kDouble;
      __builtin_memcpy(&data_.bits, &number, sizeof number);
    } else if constexpr (std::is_integral_v<T>) {
      data_.type = std::is_same_v<T, bool> ? detail::ArgType::kBool
                   : std::is_signed_v<T>   ? detail::ArgType::kInt
                                           : detail::ArgType::kUint;
      data_.bits = static_cast<uint64_t>(value);
    } else {
      data_.text = detail::ToView(value);
    }
  }

 private:
  friend struct detail::Internals;

  STINT_INLINE explicit Arg(const detail::ArgData& data) noexcept
      : data_{{data.key.data(), data.key.size()},
              {data.text.data(), data.text.size()},
              data.bits,
              data.type} {}

  detail::ArgData data_;
};

// {{"batch", 32}, {"device", "cpu"}}, or a std::vector<Arg>.
using Args = detail::ListView<Arg>;

// One input of an operator: {"x", {32, 128}}, or {"x", dims} with a container of int64_t.
struct InputShape {
  detail::Text name;
  detail::ListView<int64_t> dims;
};

using InputShapes = detail::ListView<InputShape>;

}  // namespace stint
