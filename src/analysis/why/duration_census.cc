#include "analysis/why/duration_census.h"

#include "trace/model/request.h"

namespace stint {

void DurationCensus::OnStart(const RecordingInfo& info) {
  info_ = info;
  names_.ForgetSites();
}

inline void DurationCensus::Add(const Site& site, int64_t ns) {
  if (IsWorkOnRequest(site)) return;
  std::vector<Histogram>& histograms = IsRequest(site) ? requests_ : scopes_;
  const NameId name = names_.Of(site);
  if (name >= histograms.size() || !histograms[name].TryAdd(ns))
    AddWithMoreRoom(histograms, name, ns);
}

void DurationCensus::AddWithMoreRoom(std::vector<Histogram>& histograms, NameId name, int64_t ns) {
  constexpr size_t kMaxBytes = size_t{48} << 20;
  if (name >= histograms.size()) histograms.resize(name + 1);
  Histogram& durations = histograms[name];
  bytes_ -= durations.heap_bytes();
  // At the cap, a name with many calls may still grow. There can be few of those.
  constexpr uint64_t kManyCalls = 10'000;
  if (bytes_ < kMaxBytes || durations.count() >= kManyCalls) {
    durations.Add(ns);
  } else {
    durations.AddWithoutGrowing(ns);
  }
  bytes_ += durations.heap_bytes();
}

void DurationCensus::OnEdges(const Track& /*track*/, Edges edges) {
  for (const Edge& edge : edges) {
    if (edge.ends()) Add(*edge.site, edge.duration_ns);
  }
}

void DurationCensus::OnEnd(const ScopeEnd& end) {
  if (HasDuration(end, info_)) Add(*end.scope.site, end.duration_ns());
}

}  // namespace stint
