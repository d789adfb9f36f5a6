#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "stint/detail/hot_path.h"

namespace stint {

// Owns the stack of open scopes that the inline code pushes to and pops from, through a LaneHead.
class ScopeStack {
 public:
  explicit ScopeStack(detail::LaneHead& head);

  size_t depth() const { return static_cast<size_t>(head_.top - entries_.data()); }
  // Positions count from the oldest, at 0.
  detail::OpenScope& operator[](size_t position) { return entries_[position + 1]; }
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
  void Resize(size_t size, size_t kept_depth);

  detail::LaneHead& head_;
  std::vector<detail::OpenScope> entries_;  // The first is the sentinel.
};

}  // namespace stint
