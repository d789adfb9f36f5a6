#pragma once

#include <string>
#include <string_view>

namespace stint {

// Quoted where CSV needs it, and never a formula to a spreadsheet or a command to a terminal.
std::string CsvText(std::string_view text);

}  // namespace stint
