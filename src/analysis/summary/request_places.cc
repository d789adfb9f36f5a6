#include "analysis/summary/request_places.h"

#include <map>

#include "base/arithmetic.h"
#include "trace/model/request.h"

namespace stint {
namespace {

using SumsByPath = std::map<uint32_t, int64_t>;
using PathsByWork = std::map<PathOfWork::key_type, SumsByPath>;

// The paths of each request's finished calls, by the site and the group of the work on it.
PathsByWork FindRequestPaths(const Summary& summary, bool by_group) {
  std::map<std::string_view, uint32_t> work_sites;
  for (uint32_t site = 1; site <= summary.sites().size(); ++site) {
    if (IsWorkOnRequest(summary.sites()[site]))
      work_sites.emplace(RequestNameOf(summary.sites()[site]), site);
  }
  PathsByWork paths;
  if (work_sites.empty()) return paths;
  for (const Summary::Thread& thread : summary.threads()) {
    for (const auto& [path, index] : thread.cells) {
      const Site& site = summary.sites()[summary.paths()[path].site];
      const CallStats& stats = summary.cell(index).stats;
      const auto work = IsRequest(site) ? work_sites.find(site.name) : work_sites.end();
      if (work == work_sites.end() || stats.calls() == 0) continue;
      int64_t& sum_ns = paths[{work->second, by_group ? summary.paths()[path].group : 0}][path];
      sum_ns = SaturatingAdd(sum_ns, stats.sum_ns);
    }
  }
  return paths;
}

}  // namespace

// A request may begin inside work on another, or on one of its own name. So each round takes only
// paths that lie in no work that is still to be placed, and the tree cannot have a loop.
PathOfWork PlaceWorkOnRequests(const Summary& summary, const MergedPaths& merged, bool by_group) {
  constexpr int kMaxRequestsInEachOther = 8;
  const PathsByWork candidates = FindRequestPaths(summary, by_group);
  PathOfWork placed;
  const auto is_settled = [&](uint32_t path) {
    while (path != Summary::kRootPath) {
      const Summary::Path& link = summary.paths()[path];
      const PathOfWork::key_type work(link.site, by_group ? link.group : 0);
      if (candidates.count(work) != 0) return placed.count(work) != 0;
      path = merged.ParentOf(path);
    }
    return true;
  };
  for (int round = 0; round < kMaxRequestsInEachOther; ++round) {
    PathOfWork found;
    for (const auto& [work, sums] : candidates) {
      for (const auto& [path, sum_ns] : sums) {
        if (placed.count(work) != 0 || !is_settled(path)) continue;
        uint32_t& heaviest = found.emplace(work, path).first->second;
        if (sum_ns > sums.at(heaviest)) heaviest = path;
      }
    }
    placed.merge(found);
  }
  return placed;
}

}  // namespace stint
