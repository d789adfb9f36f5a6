#pragma once

#include <vector>

#include "analysis/moments/moment_list.h"
#include "analysis/narrowing/narrowed_summary.h"
#include "analysis/why/finding.h"
#include "render/html/page_writer.h"

namespace stint::html {

// Among some threads or values alone, a device would seem idle while it ran the others' work.
inline bool HasAllDeviceWork(const Narrowing& narrowing) {
  return narrowing.threads.empty() && narrowing.where.empty();
}

// Recordings that `stint why` cannot work from still make a page, which says why it has no
// findings.
Diagnosis DiagnoseOrSayWhyNot(const std::vector<NamedSource>& sources, const Narrowing& narrowing);

// Puts the findings in the words of `stint why`, and adds their examples to the moments.
void PutFindings(Diagnosis diagnosis, bool keeps_arguments, MomentList& moments, PageWriter& page);

}  // namespace stint::html
