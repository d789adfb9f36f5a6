#include "analysis/summary/held_time.h"

#include <algorithm>

#include "analysis/summary/numbered_steps.h"
#include "base/arithmetic.h"
#include "trace/model/request.h"

namespace stint {
namespace {

void AddNsTo(int64_t& sum_ns, int64_t ns) { sum_ns = SaturatingAdd(sum_ns, ns); }

// The children of numbered steps share one parent, so those steps count as one name.
uint32_t HeldNameOf(const SiteTable& sites, uint32_t site) {
  return NameInPaths(sites[site]) == kAnyStep.name ? 0 : sites.NameIndex(site);
}

}  // namespace

HeldTime::HeldTime(const Summary& summary, const std::vector<const Summary::Cell*>& cells)
    : summary_(&summary) {
  for (const Summary::Cell* cell : cells) {
    const bool is_folded = summary.paths()[cell->path].parent == Summary::kOtherPath;
    AddNsTo(is_folded ? folded_ns_ : by_path_[cell->path],
            WrappingAdd(cell->stats.self_ns, cell->stats.moved_ns));
  }
  // A path comes after its parent, so going backwards settles the children first.
  for (auto entry = by_path_.end(); entry != by_path_.begin();) {
    auto& [path, ns] = *--entry;
    ns = std::max<int64_t>(ns, 0);  // --where may have left out the children whose time moved.
    const uint32_t caller = summary.paths()[path].caller;
    if (caller != Summary::kRootPath) AddNsTo(by_path_[caller], ns);
    CountOutermost(path, ns);
  }
}

// A path under another of its name or type is already a part of that one's time.
void HeldTime::CountOutermost(uint32_t path, int64_t ns) {
  const SiteTable& sites = summary_->sites();
  const uint32_t site = summary_->paths()[path].site;
  const uint32_t name = HeldNameOf(sites, site);
  const TracerEventType type = sites[site].type;
  bool is_in_name = false;
  bool is_in_type = false;
  bool is_outermost_in_step = type == TracerEventType::ProfileStep;
  while ((path = summary_->paths()[path].caller) != Summary::kRootPath) {
    const uint32_t outer = summary_->paths()[path].site;
    is_in_name |= HeldNameOf(sites, outer) == name;
    is_in_type |= sites[outer].type == type;
    if (sites[outer].type == TracerEventType::ProfileStep) is_outermost_in_step = !is_in_type;
  }
  if (!is_in_name) AddNsTo(by_name_[name], ns);
  if (!is_in_name && IsWorkOnRequest(sites[site])) {
    const Site request{RequestNameOf(sites[site]), type};
    if (const Site* const known = sites.Find(request.name, request.kind()))
      AddNsTo(by_name_[sites.NameIndex(known->index)], ns);
  }
  if (!is_in_type) AddNsTo(by_type_[static_cast<size_t>(type)], ns);
  if (is_outermost_in_step) AddNsTo(in_steps_[static_cast<size_t>(type)], ns);
}

// The paths also have calls that outlasted their parents, or whose parents never finished.
int64_t HeldTime::Of(int64_t paths_ns, int64_t total_ns) const {
  return std::min(total_ns, SaturatingAdd(paths_ns, std::max<int64_t>(folded_ns_, 0)));
}

int64_t HeldTime::OfName(uint32_t site, int64_t total_ns) const {
  const auto found = by_name_.find(HeldNameOf(summary_->sites(), site));
  return Of(found == by_name_.end() ? 0 : found->second, total_ns);
}

}  // namespace stint
