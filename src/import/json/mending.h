// Rewrites the slips that trace writers make, so that a JSON parser takes what they meant.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace stint {

struct MendedJson {
  std::string json;
  size_t original_size = 0;  // How much of the text it stands for.
};

// Mends the value that the text starts with: bare words, missing values, stray commas, strings that
// were written without escapes, and bad Unicode. Any other fault stays, for the parser to refuse.
MendedJson Mend(std::string_view text);

}  // namespace stint
