#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/os/pages.h"
#include "stint/detail/hot_path.h"

namespace stint {

// Owns the stack of open scopes that the inline code pushes to and pops from, through a LaneHead.
class ScopeStack {
 public:
  explicit ScopeStack(detail::LaneHead& head);
  ScopeStack(const ScopeStack&) = delete;
  ScopeStack& operator=(const ScopeStack&) = delete;

  size_t depth() const { return static_cast<size_t>(head_.top - head_.sentinel); }
  // Positions count from the oldest, at 0.
  detail::OpenScope& operator[](size_t position) const { return head_.sentinel[position + 1]; }
  // Inline, since an optional that a call returns goes through memory, and stalls the processor.
  STINT_INLINE std::optional<size_t> Find(uint64_t token) const {
    const size_t position = head_.top->token == token ? depth() - 1 : Search(token);
    if (position == depth()) return std::nullopt;
    return position;
  }

  // Makes room for one more, taking any new memory from `allowance`.
  bool Reserve(std::atomic<int64_t>& allowance) noexcept;
  void Remove(size_t position);
  // Empties it, and returns what it had taken.
  void Clear(std::atomic<int64_t>& allowance) noexcept;

 private:
  size_t Search(uint64_t token) const;  // The depth if it is not there.
  void Use(detail::OpenScope* entries, size_t size, size_t depth);
  size_t size() const { return static_cast<size_t>(head_.top_limit - head_.sentinel) + 1; }

  detail::LaneHead& head_;
  // One of these two is in use, and starts with the sentinel.
  std::array<detail::OpenScope, 32> shallow_{};
  PagedVector<detail::OpenScope> deep_;
};

}  // namespace stint
