#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace stint {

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
    const auto unsorted = std::is_sorted_until(held_.begin(), held_.end());
    std::sort(unsorted, held_.end());
    std::inplace_merge(held_.begin(), unsorted, held_.end());
    const auto kept = held_.begin() + static_cast<ptrdiff_t>(count);
    std::for_each(held_.begin(), kept, take);
    held_.erase(held_.begin(), kept);
  }

  size_t max_held_;
  std::vector<T> held_;
};

}  // namespace stint
