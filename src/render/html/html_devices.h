// The page's tables of device work, and the tree of the scopes that launched it.
#pragma once

#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/narrowing/narrowed_summary.h"
#include "render/html/page_writer.h"

namespace stint::html {

// By name and the name of the kind. It borrows the summary.
using OpDurations = std::map<std::pair<std::string_view, std::string_view>, Histogram>;
OpDurations DurationsOfOps(const Summary& summary);

// `sources` has the events of all that the summary counts, or else is empty. Without them, only the
// name of each operation's launcher is known.
void PutDevices(const Summary& summary, const std::vector<NamedSource>& sources,
                bool keeps_arguments, PageWriter& page);

}  // namespace stint::html
