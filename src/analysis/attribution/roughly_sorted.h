#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

namespace stint {

// Streams are seldom far out of step, so most values are at or near their place already.
template <typename T, typename Less = std::less<>>
void SortRoughlySorted(std::vector<T>& values, Less less = {}) {
  constexpr ptrdiff_t kNearby = 16;
  auto next = std::is_sorted_until(values.begin(), values.end(), less);
  for (; next != values.end(); ++next) {
    if (next - values.begin() > kNearby && less(*next, next[-kNearby])) break;
    const T value = *next;
    auto place = next;
    for (; place != values.begin() && less(value, place[-1]); --place) *place = place[-1];
    *place = value;
  }
  std::sort(next, values.end(), less);
  std::inplace_merge(values.begin(), next, values.end(), less);
}

// Puts values that come roughly in order into their exact order, by holding the latest. One that is
// overtaken by more than half of what it holds leaves late.
template <typename T>
class RoughlySorted {
 public:
  explicit RoughlySorted(size_t max_bytes)
      : max_held_(std::max<size_t>(max_bytes / sizeof(T), 1024)) {}

  template <typename Take>
  void Add(const T& value, Take take) {
    held_.push_back(value);
    if (held_.size() == max_held_) Release(max_held_ / 2, take);
  }
  template <typename Take>
  void Finish(Take take) {
    Release(held_.size(), take);
  }

 private:
  template <typename Take>
  void Release(size_t count, Take take) {
    SortRoughlySorted(held_);
    const auto kept = held_.begin() + static_cast<ptrdiff_t>(count);
    std::for_each(held_.begin(), kept, take);
    held_.erase(held_.begin(), kept);
  }

  size_t max_held_;
  std::vector<T> held_;
};

}  // namespace stint
