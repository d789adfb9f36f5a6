// Tables and sentences for a terminal. A `width` is the columns to fit, or 0 for any number.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "render/table/table.h"

namespace stint {

// Aligned columns, and then a line on any rows and columns that were left out.
std::string TableAsText(const Table& table, size_t width);

// The sentence made printable, broken at spaces into lines that each end with a newline.
std::string Wrap(std::string_view sentence, size_t width);

}  // namespace stint
