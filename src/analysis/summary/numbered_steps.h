// PyTorch gives each step a name of its own. Call paths share one name for them all, or else a long
// run would have as many trees as steps.
#pragma once

#include <string_view>

#include "base/text/text.h"
#include "trace/model/event.h"

namespace stint {

inline constexpr Site kAnyStep = {"ProfilerStep#*", TracerEventType::ProfileStep};

inline bool IsNumberedStep(const Site& site) {
  constexpr std::string_view kPrefix = "ProfilerStep#";
  return site.type == TracerEventType::ProfileStep && site.role == EventRole::kOrdinary &&
         site.name.size() > kPrefix.size() && StartsWith(site.name, kPrefix) &&
         site.name.find_first_not_of("0123456789", kPrefix.size()) == std::string_view::npos;
}

inline std::string_view NameInPaths(const Site& site) {
  return IsNumberedStep(site) ? kAnyStep.name : site.name;
}

}  // namespace stint
