// Single values as JSON, for JsonWriter and for the exports' inner loops.
#pragma once

#include <string>
#include <string_view>

#include "render/table/cell.h"
#include "stint/span.h"

namespace stint {

// With its quotes. A parser gets valid UTF-8 back byte for byte, and the text is also safe inside
// an HTML script and on a terminal.
std::string JsonString(std::string_view text);

// JSON has no NaN or infinity, so those become strings.
std::string JsonValue(const ArgValue& value);

// A fraction with six decimals: "0.750000".
std::string JsonShare(Share share);

}  // namespace stint
