#pragma once

#include <string>
#include <vector>

#include "analysis/moments/moment_list.h"
#include "analysis/narrowing/narrowed_summary.h"
#include "render/html/page_writer.h"
#include "render/html/report_html.h"

namespace stint::html {

// Reads the sources for the moments' calls, and puts both. page/timeline/excerpt.js reads that.
// There is an input and a label for each source.
void PutMoments(MomentList& moments, const std::vector<NamedSource>& sources,
                const std::vector<PageInput>& inputs, const std::vector<std::string>& labels,
                bool keeps_arguments, PageWriter& page);

}  // namespace stint::html
