#include "analysis/attribution/attributing_sink.h"

namespace stint {

void AttributingSink::OnStart(const RecordingInfo& info) {
  traces_devices_ = info.traces_devices;
  attributor_.OnStart(info);
}

void AttributingSink::OnThread(const Track& track) {
  if (traces_devices_) attributor_.OnThread(track, track.thread.id);
}

void AttributingSink::OnThreadEnd(const Track& track) {
  if (traces_devices_) attributor_.OnThreadEnd(track);
}

void AttributingSink::OnEdges(const Track& track, Edges edges) {
  std::vector<Nesting>& open = open_[track];
  edge_ids_.clear();
  for (const Edge& edge : edges) {
    if (edge.begins()) {
      Nesting nesting =
          open.empty() ? Nesting{} : Nesting{0, open.back().id, open.back().depth + 1};
      nesting.id = BeginScope(track, *edge.site, edge.begin_ns(), nesting.parent_id);
      open.push_back(nesting);
    }
    edge_ids_.push_back(static_cast<uint32_t>(open.back().id));
    if (!edge.ends()) continue;
    EndScope(open.back(), {edge.scope(), track.thread, edge.time_ns, Outcome::kFinished, &track});
    open.pop_back();
  }
  if (traces_devices_) attributor_.OnEdges(track, edges, edge_ids_.data());
}

void AttributingSink::OnDetach(const Track& track, size_t position) {
  detached_[track.open[position].key] = Remove(track, position);
  if (traces_devices_) attributor_.OnDetach(track, position);
}

void AttributingSink::OnEnd(const ScopeEnd& end) {
  EndScope(end.track != nullptr ? Remove(*end.track, end.position)
                                : detached_.extract(end.scope.key).mapped(),
           end);
  if (traces_devices_) attributor_.OnEnd(end, /*is_counted=*/end.outcome != Outcome::kLost, 0);
}

void AttributingSink::OnRecord(const Record& record) {
  if (const auto* const call = record.As<CallRecord>()) attributor_.OnCall(*call);
  if (const auto* const node = record.As<GraphNodeRecord>()) attributor_.OnGraphNode(*node);
  if (const auto* const op = record.As<OpRecord>()) {
    attributor_.OnOp(*op, {HoldOp(*op), 0, op->kind, Elapsed(op->begin_ns, op->end_ns), op->bytes});
  }
}

AttributingSink::Nesting AttributingSink::Remove(const Track& track, size_t position) {
  std::vector<Nesting>& open = open_[track];
  const Nesting nesting = open[position];
  open.erase(open.begin() + static_cast<ptrdiff_t>(position));
  return nesting;
}

}  // namespace stint
