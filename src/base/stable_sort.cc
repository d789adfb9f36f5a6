#include "base/stable_sort.h"

#include <algorithm>
#include <numeric>

namespace stint {

std::vector<size_t> StableOrder(size_t count,
                                const std::function<bool(size_t, size_t)>& is_before) {
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&is_before](size_t a, size_t b) { return is_before(a, b); });
  return order;
}

}  // namespace stint
