// What the Python module needs beyond the public headers. Not public API.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "stint/detail/compiler.h"
#include "stint/options.h"
#include "stint/request.h"
#include "stint/status.h"

namespace stint::detail {

// Sets the field called `name`, from text as its environment variable would have it.
STINT_EXPORT Status SetOption(Options& options, std::string_view name, std::string_view text);

// These hand the recording that the program has started to a process that is not forked from it.
// The first gives names and texts for SetOption(), or none if there is no such recording.
STINT_EXPORT std::vector<std::pair<std::string, std::string>> OptionsForChild();
STINT_EXPORT void InheritRecording(const Options& options);

// Ends a request on which some work had no WorkingOn. Its time in queues is unknown, so it has
// none.
STINT_EXPORT void EndPartlySeenRequest(RequestHandle request) noexcept;

}  // namespace stint::detail
