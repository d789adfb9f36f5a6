#include "analysis/summary/merged_paths.h"

#include <map>

#include "base/arithmetic.h"

namespace stint {
namespace {

bool IsUnderAdopter(const Summary& summary, uint32_t path) {
  while (summary.paths()[path].depth > 1) path = summary.paths()[path].parent;
  return summary.paths()[path].adopts;
}

}  // namespace

// Other threads record only the name of the special scope that adopts them. If that name is on
// several paths, their scopes go under the one with the most time.
MergedPaths::MergedPaths(const Summary& summary, bool merges) : summary_(summary) {
  if (!merges) return;
  std::map<uint32_t, int64_t> sums;
  for (const Summary::Thread& thread : summary.threads()) {
    for (const auto& [path, index] : thread.cells) {
      if (summary.sites()[summary.paths()[path].site].role == EventRole::kSpecial &&
          !IsUnderAdopter(summary, path)) {
        sums[path] = SaturatingAdd(sums[path], summary.cell(index).stats.sum_ns);
      }
    }
  }
  for (const auto& [path, sum] : sums) {
    uint32_t& heaviest = adopters_.emplace(summary.paths()[path].site, path).first->second;
    if (sum > sums[heaviest]) heaviest = path;
  }
}

uint32_t MergedPaths::ParentOf(uint32_t path) const {
  const Summary::Path& link = summary_.paths()[path];
  if (link.caller == link.parent) return link.parent;
  const auto adopter = adopters_.find(summary_.paths()[link.parent].site);
  return adopter == adopters_.end() ? Summary::kRootPath : adopter->second;
}

}  // namespace stint
