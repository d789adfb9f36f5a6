#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace stint {

// A printable name in at most `width` columns. A C++ function, as most kernels are, loses its
// return type, its parameters, its namespaces and its template arguments before any of its own
// name. Any other name loses its middle.
std::string ShortName(std::string_view name, size_t width);

struct NameToFit {
  std::string_view name;
  size_t width;
};

// ShortName() for a column. Different names that would look alike end in the words that tell them
// apart, or else in a number.
std::vector<std::string> DistinctShortNames(const std::vector<NameToFit>& names);

}  // namespace stint
