#pragma once

#include <string>

#include "analysis/timeline/timelines.h"
#include "render/html/html_data.h"

namespace stint::html {

// Buckets are numbered, and times counted, from the timeline's first bucket.
std::string TimelineJson(const Timeline& timeline, Texts& texts);

}  // namespace stint::html
