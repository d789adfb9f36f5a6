// Borrowed values that annotate a scope. They only need to live through the call that takes them:
// Stint copies what it keeps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>

#include "stint/detail/compiler.h"

namespace stint {
namespace detail {

template <typename T>
inline constexpr bool kIsText =
    std::is_convertible_v<const T&, std::string_view> || std::is_null_pointer_v<T>;

STINT_INLINE std::string_view ToView(std::string_view text) noexcept { return text; }
STINT_INLINE std::string_view ToView(const char* text) noexcept {
  const char* const valid = text != nullptr ? text : "(null)";
  return {valid, __builtin_strlen(valid)};
}

// Any kind of string, a null pointer included.
struct Text {
  template <typename T, std::enable_if_t<kIsText<T>, int> = 0>
  STINT_INLINE Text(const T& text) noexcept : view(ToView(text)) {}

  std::string_view view;
};

// A braced list or any contiguous container.
template <typename T>
class ListView {
 public:
  constexpr ListView() noexcept = default;
  constexpr ListView(const T* data, size_t size) noexcept : data_(data), size_(size) {}
  constexpr ListView(const std::initializer_list<T>& items) noexcept
      : ListView(items.begin(), items.size()) {}
  template <typename Container, typename Data = decltype(std::declval<const Container&>().data()),
            std::enable_if_t<std::is_same_v<Data, const T*>, int> = 0>
  constexpr ListView(const Container& items) noexcept : ListView(items.data(), items.size()) {}

  const T* begin() const noexcept { return data_; }
  const T* end() const noexcept { return data_ + size_; }
  size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }

 private:
  const T* data_ = nullptr;
  size_t size_ = 0;
};

enum class ArgType : uint8_t { kBool = 0, kInt, kUint, kDouble, kString };

struct ArgData {
  std::string_view key;
  std::string_view text;
  uint64_t bits = 0;
  ArgType type = ArgType::kString;
};

}  // namespace detail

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

  const detail::ArgData& raw() const noexcept { return data_; }  // Not public API.

 private:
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
