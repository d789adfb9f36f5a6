#pragma once

#include "analysis/timeline/timelines.h"
#include "render/html/page_writer.h"

namespace stint::html {

// Buckets are numbered, and times counted, from the timeline's first bucket.
void PutTimeline(const Timeline& timeline, PageWriter& page);

}  // namespace stint::html
