#include "analysis/narrowing/labeller.h"

#include <algorithm>
#include <limits>

#include "analysis/summary/summary_builder.h"
#include "trace/model/stream.h"

namespace stint {

void Labeller::OnStart(const RecordingInfo& info) {
  half_ = info.half;
  begun_ = 0;
  sites_.clear();
  stretches_.clear();
  traces_devices_ = info.traces_devices;
  Filter::OnStart(info);
}

void Labeller::OnEdges(const Track& track, Edges edges) {
  const std::vector<ArgumentIndex::Values>& open = threads_[track].open;
  edges_.assign(edges.begin(), edges.end());
  for (Edge& edge : edges_) {
    if (edge.begins()) Enter(track, *edge.site, edge.begin_ns());
    edge.site = Labelled(edge.site, open.back().set);
    if (edge.ends()) Leave(track, open.size() - 1, edge.time_ns);
  }
  Filter::OnEdges(track, {edges_.data(), edges_.size()});
}

void Labeller::Enter(const Track& track, const Site& site, int64_t time_ns) {
  Thread& thread = threads_[track];
  thread.open.push_back(index_.ValuesOf(half_, begun_++, site, thread.innermost()));
  if (!IsSelected(thread.open.back().set)) return;
  has_selected_ = true;
  if (thread.open_selected++ == 0 && notes_stretches())
    stretches_[track.thread.id].emplace_back(time_ns, std::numeric_limits<int64_t>::max());
}

uint32_t Labeller::Leave(const Track& track, size_t position, int64_t time_ns) {
  Thread& thread = threads_[track];
  const uint32_t values = thread.open[position].set;
  thread.open.erase(thread.open.begin() + static_cast<ptrdiff_t>(position));
  if (IsSelected(values) && --thread.open_selected == 0 && notes_stretches())
    stretches_[track.thread.id].back().second = time_ns;
  return values;
}

const Site* Labeller::Labelled(const Site* site, uint32_t values) {
  if (site == &Stream::kUnknownSite) return site;  // Sinks know it by its address.
  const bool is_transient = site->index == Site::kTransient;
  Site& copy = is_transient ? transient_ : sites_[uint64_t{site->index} << 32 | values];
  if (copy.labelling != nullptr && !is_transient) return &copy;
  copy = *site;
  // Splitting the rows that --name hides would only take memory, unless runtime calls inherit
  // from them.
  static const Labelling kUnsplit;
  const bool is_split = !IsSelected(values) || traces_devices_ || index_.asked().Shows(*site);
  copy.labelling = is_split ? &index_.LabellingOf(values) : &kUnsplit;
  return &copy;
}

void Labeller::OnDetach(const Track& track, size_t position) {
  const Scope& scope = track.open[position];
  const uint32_t values = Leave(track, position, track.now_ns);
  if (!IsSelected(values))
    return PassOn({scope, track.thread, track.now_ns, Outcome::kLost, &track, position}, values);
  detached_[scope.key] = values;
  Filter::OnDetach(track, position);
}

void Labeller::OnEnd(const ScopeEnd& end) {
  if (end.track != nullptr) return PassOn(end, Leave(*end.track, end.position, end.end_ns));
  if (const auto detached = detached_.extract(end.scope.key)) PassOn(end, detached.mapped());
}

void Labeller::PassOn(const ScopeEnd& end, uint32_t values) {
  Scope scope = end.scope;
  scope.site = Labelled(scope.site, values);
  Filter::OnEnd({scope, end.thread, end.end_ns, IsSelected(values) ? end.outcome : Outcome::kLost,
                 end.track, end.position, end.is_handed_over});
}

void Labeller::OnRecord(const Record& record) {
  if (const auto* const totals = record.As<PathTotals>()) {
    if (!index_.Selects(totals->path.back().labels)) return;
    has_selected_ = has_selected_ || totals->stats.calls() != 0;
  } else if (record.track() != nullptr) {
    if (!IsSelected(threads_[*record.track()].innermost().set)) return;
  }
  Filter::OnRecord(record);
}

bool Labeller::WasInSelected(uint64_t thread, int64_t time_ns) const {
  const auto known = stretches_.find(thread);
  if (known == stretches_.end()) return false;
  const auto later =
      std::partition_point(known->second.begin(), known->second.end(),
                           [time_ns](const auto& stretch) { return stretch.first <= time_ns; });
  return later != known->second.begin() && time_ns <= std::prev(later)->second;
}

Summary SummarizeBy(const Source& source, const std::vector<std::string>& keys, size_t max_bytes) {
  Narrowing asked;
  asked.by = keys;
  SummaryBuilder builder(max_bytes);
  builder.SplitBy(keys);
  ArgumentIndex index(asked, source, builder, kMaxKeys * Summary::kMaxLiveValues,
                      ArgumentIndex::Excess::kFold);
  Labeller labeller(index, builder);
  source.Replay(labeller);
  Summary summary = builder.Take();
  if (index.has_excess()) summary.NoteFoldedValues();
  return summary;
}

}  // namespace stint
