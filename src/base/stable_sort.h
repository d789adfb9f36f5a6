#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace stint {

// The numbers below `count`, in stable order.
std::vector<size_t> StableOrder(size_t count, const std::function<bool(size_t, size_t)>& is_before);

// All callers share one copy of the algorithm. A std::stable_sort for each would be a sixth of the
// library's code and of its build, and is worth that only for millions of items.
template <typename Items, typename IsBefore>
void StableSort(Items& items, IsBefore is_before) {
  std::vector<size_t> from =
      StableOrder(items.size(), [&](size_t a, size_t b) { return is_before(items[a], items[b]); });
  for (size_t start = 0; start < from.size(); ++start) {
    if (from[start] == start) continue;
    auto first = std::move(items[start]);
    size_t to = start;
    for (; from[to] != start; to = std::exchange(from[to], to))
      items[to] = std::move(items[from[to]]);
    items[to] = std::move(first);
    from[to] = to;
  }
}

}  // namespace stint
