// The way in to what public classes keep private, for Stint's own code. Not public API.
#pragma once

#include <utility>

#include "stint/detail/compiler.h"

namespace stint::detail {

struct Internals {
  template <typename T, typename... Arguments>
  STINT_INLINE static T Make(Arguments&&... arguments) {
    return T(std::forward<Arguments>(arguments)...);
  }

  // Gives up a RecordEvent's scope without ending it.
  template <typename Event>
  STINT_INLINE static auto Release(Event&& event) noexcept {
    return event.Release();
  }

  // Of an Arg or a Profile.
  template <typename Holder>
  STINT_INLINE static const auto& DataOf(const Holder& holder) noexcept {
    return holder.data_;
  }

  template <typename Passes>
  static auto& HeadOf(const Passes& profile) noexcept {
    return *profile.head_;
  }

  // A Value's tensor, or its number as a scalar that borrows from it.
  template <typename AnyValue>
  static auto ElementsOf(const AnyValue& value) {
    return value.AsElements();
  }
};

}  // namespace stint::detail
