// The page's tables of scopes and its call trees: for all threads, and for each alone.
#pragma once

#include <string>
#include <vector>

#include "analysis/summary/summary.h"
#include "render/html/page_writer.h"
#include "stint/report_options.h"

namespace stint::html {

// It adds to the notices if there are too many threads.
void PutViews(const Summary& summary, const ReportOptions& options,
              std::vector<std::string>& notices, PageWriter& page);

}  // namespace stint::html
