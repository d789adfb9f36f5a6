// What the Python module needs beyond the public headers. Not public API.
#pragma once

#include <string_view>

#include "stint/detail/compiler.h"
#include "stint/options.h"
#include "stint/request.h"
#include "stint/status.h"

namespace stint::detail {

// Sets the field called `name`, from text as its environment variable would have it.
STINT_EXPORT Status SetOption(Options& options, std::string_view name, std::string_view text);

// Ends a request on which some work had no WorkingOn. Its time in queues is unknown, so it has
// none.
STINT_EXPORT void EndPartlySeenRequest(RequestHandle request) noexcept;

}  // namespace stint::detail
