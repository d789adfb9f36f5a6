#include "analysis/attribution/device_folder.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/arithmetic.h"
#include "base/text/text.h"
#include "trace/model/communication.h"

namespace stint {
namespace {

constexpr size_t kMinHeldIntervals = 1024;
constexpr size_t kBytesOfHeldInterval = 40;  // With the room that sorting takes.

void AddGpuTime(CallStats& stats, const DeviceShare& share) {
  stats.self_ns = Elapsed(share.runtime_ns, stats.self_ns);
  if (share.gpu_ns != 0) {
    stats.gpu.Merge(
        {1, share.gpu_ns, share.gpu_name_ns, share.gpu_type_ns, share.gpu_ns, share.gpu_ns});
  }
}

}  // namespace

DeviceFolder::DeviceFolder(Summary& summary, size_t max_bytes)
    : summary_(&summary),
      attributor_(*this, max_bytes - max_bytes / 8),
      max_held_intervals_(max_bytes / 8 / kBytesOfHeldInterval),
      queues_(max_bytes / 32),
      collectives_(max_bytes / 32),
      sweep_(max_bytes / 8, summary.BytesForSteps()) {}

DeviceFolder::DeviceFolder(const DeviceFolder& other, Summary& summary)
    : summary_(&summary),
      attributor_(other.attributor_, *this),
      max_held_intervals_(other.max_held_intervals_),
      queues_(other.queues_),
      collectives_(other.collectives_),
      sweep_(other.sweep_),
      info_(other.info_),
      edges_since_sweep_(other.edges_since_sweep_),
      known_sites_(other.known_sites_),
      devices_(other.devices_),
      bare_threads_(other.bare_threads_),
      shapes_(other.shapes_) {}

uint32_t DeviceFolder::ShapesId(const std::string& op_type, const std::string& shapes) {
  uint32_t& id = shapes_ids_[&summary_->ShapeStatsFor(op_type, shapes)];
  if (id == 0) {
    shapes_.emplace_back(op_type, shapes);
    id = static_cast<uint32_t>(shapes_.size());
  }
  return id;
}

std::optional<uint32_t> DeviceFolder::TakeBareThread(uint32_t os_id) {
  const auto found = std::find_if(bare_threads_.begin(), bare_threads_.end(), [&](uint32_t thread) {
    return summary_->threads()[thread].info.os_id == os_id;
  });
  if (found == bare_threads_.end()) return std::nullopt;
  const uint32_t thread = *found;
  bare_threads_.erase(found);
  return thread;
}

inline DeviceFolder::KnownSite DeviceFolder::Know(const Site& site, bool is_op) {
  return known_sites_.Get(site, [&] {
    return KnownSite{is_op ? summary_->OpSiteFor(site) : summary_->SiteFor(site),
                     IsCommunication(site), HasAnyPart(site.name, {"Pageable"})};
  });
}

void DeviceFolder::OnStart(const RecordingInfo& info) {
  info_ = info;
  attributor_.OnStart(info);
}

void DeviceFolder::OnEdges(const Track& track, Edges edges, const uint32_t* paths) {
  // A gap must be explained before the Attributor forgets what the host did in it.
  if (attributor_.HasLaunched(track)) edges_since_sweep_ += edges.size();
  if (edges_since_sweep_ > attributor_.max_scopes() / 3) {
    sweep_.SweepAged(*summary_, attributor_);
    edges_since_sweep_ = 0;
  }
  attributor_.OnEdges(track, edges, paths);
  if (sweep_.accounts().steps().OnEdges(track, edges)) attributor_.SetLeader(track);
}

void DeviceFolder::OnDetach(const Track& track, size_t position) {
  attributor_.OnDetach(track, position);
  sweep_.accounts().steps().OnDetach(track, position);
}

void DeviceFolder::OnEnd(const ScopeEnd& end, uint32_t shapes, std::optional<uint32_t> path) {
  attributor_.OnEnd(end, /*is_counted=*/end.is_finished(), shapes, path);
  sweep_.accounts().steps().OnEnd(end);
}

void DeviceFolder::OnCall(const CallRecord& call) {
  const auto [thread, tag] = attributor_.OnCall(call);
  sweep_.explainer().OnCall(call, thread, tag.id, summary_->sites()[Know(*call.site).site]);
}

void DeviceFolder::OnOp(const OpRecord& op) {
  const KnownSite known = Know(*op.site, /*is_op=*/true);
  uint32_t queue = 0;
  uint32_t held = 0;
  if (IsWork(op.kind)) {
    using Activity = DeviceLoad::Activity;
    const Activity activity = op.kind != DeviceOpKind::kKernel ? Activity::kMemory
                              : known.is_communication         ? Activity::kCommunication
                                                               : Activity::kCompute;
    Device& device = DeviceOf(*op.device);
    if (!device.load.Add(activity, op.begin_ns, op.end_ns, held_for_each_)) {
      ++summary_->tally.late_device_ops;
    }
    if (sweep_.is_full()) sweep_.SweepOlderHalf(*summary_, attributor_);
    const Copying copying = op.kind != DeviceOpKind::kMemcpy ? Copying::kNone
                            : known.is_pageable              ? Copying::kPageable
                                                             : Copying::kDirect;
    held = sweep_.Hold(device.number, activity, copying, known.site, op.begin_ns, op.end_ns);
    QueueAndCollectiveTotals& rows = summary_->queues_and_collectives();
    queue = queue_rows_.Get(device.number, op.stream, [&] {
      return rows.QueueFor(device.number < Summary::kMaxDevices ? op.device->name : kOtherName,
                           op.stream);
    });
    if (op.kind == DeviceOpKind::kKernel)
      collectives_.AddKernel(op, device.number, known.is_communication, rows);
  }
  const uint32_t origin = op.origin == nullptr ? 0 : Know(*op.origin).site;
  attributor_.OnOp(op, {known.site, origin, op.kind, Elapsed(op.begin_ns, op.end_ns), op.bytes,
                        op.begin_ns, queue, held});
}

DeviceFolder::Device& DeviceFolder::DeviceOf(const Site& device) {
  if (device.index == last_device_index_ && device.index != Site::kTransient) return *last_device_;
  auto found = devices_.find(device.name);
  if (found == devices_.end()) {
    const bool has_room = devices_.size() < Summary::kMaxDevices;
    found = devices_
                .try_emplace(std::string(has_room ? device.name : kOtherName),
                             Device{static_cast<uint32_t>(devices_.size())})
                .first;
  }
  held_for_each_ = std::max(max_held_intervals_ / devices_.size(), kMinHeldIntervals);
  last_device_index_ = device.index;
  return *(last_device_ = &found->second);
}

void DeviceFolder::Finish(uint64_t& highest_thread_id) {
  attributor_.Finish();
  queues_.Finish(summary_->queues_and_collectives());
  collectives_.Finish(summary_->queues_and_collectives());
  sweep_.Finish(*summary_, attributor_);
  std::vector<std::string> names(devices_.size());
  for (auto& [name, device] : devices_) {
    DeviceStats stats = device.load.Finish();
    stats.device = names[device.number] = name;
    uint64_t& late_ops = summary_->tally.late_device_ops;
    if (const uint64_t late = sweep_.SplitIdleTime(device.number, stats); late_ops == 0)
      late_ops = late;
    summary_->Add(stats);
  }
  sweep_.accounts().Finish(names, info_, *summary_);
  for (const uint32_t thread : bare_threads_) summary_->Renumber(thread, ++highest_thread_id);
}

AttributionLedger::Identity DeviceFolder::Identify(const ScopeTag& scope) {
  return identities_.Get(scope.id, 0, [&] {
    const uint32_t site = summary_->paths()[scope.id].site;
    const Site& named = summary_->sites()[site];
    return Identity{scope.id, summary_->sites().NameIndex(site), static_cast<uint32_t>(named.type),
                    parts_.Get(named, [&named] { return PartOfStep(named); }),
                    IsAutogradNode(named)};
  });
}

inline CallStats& DeviceFolder::StatsOf(uint64_t thread, uint32_t path) {
  const uint32_t home = summary_->ThreadOf(thread);
  return *stats_.Get(home == Summary::kOtherThread ? 0 : thread, path,
                     [&] { return &summary_->StatsAt(summary_->CellFor(home, path)); });
}

uint64_t DeviceFolder::AddBareThread(uint32_t os_id) {
  if (bare_threads_.size() == Summary::kMaxExitedThreads) return Summary::kOtherThread;
  bare_threads_.push_back(summary_->AddThread({1, os_id, fmt::format("thread {}", os_id)}));
  return summary_->KeyOf(bare_threads_.back());
}

ScopeTag DeviceFolder::AddCall(uint64_t thread, const ScopeTag* parent, const CallRecord& call,
                               int64_t self_ns, int64_t fresh_ns) {
  const uint32_t outer = parent == nullptr ? Summary::kRootPath : parent->id;
  const uint32_t site = Know(*call.site).site;
  const uint32_t path = paths_.Get(outer, site, [&] { return summary_->PathFor(outer, site); });
  CallStats& stats = StatsOf(thread, path);
  const int64_t duration_ns = Elapsed(call.begin_ns, call.end_ns);
  summary_->AddCall(stats, {call.end_ns, duration_ns, self_ns, duration_ns, fresh_ns});
  return {path, 0};
}

void DeviceFolder::AddOp(const OpTicket& op, const Launchers& launchers) {
  const ScopeTag* const tag =
      launchers.captured_under != nullptr ? launchers.captured_under : launchers.scope;
  Summary::OpKey key{op.id, op.origin, op.kind, Attribution::kScope};
  if (op.origin != 0 && IsWork(op.kind) && launchers.captured_under == nullptr) {
    ++summary_->tally.forgotten_graph_captures;
  }
  if (key.scope == 0 && tag != nullptr) key.scope = summary_->paths()[tag->id].site;
  if (key.scope == 0) {
    const bool is_known = launchers.is_placed || op.kind == DeviceOpKind::kAnnotation;
    key.attribution = is_known ? Attribution::kOutsideScopes : Attribution::kUnattributed;
  }
  const uint64_t kinds =
      static_cast<uint64_t>(key.kind) << 8 | static_cast<uint64_t>(key.attribution);
  OpTotals* const totals = op_totals_.Get(kinds, uint64_t{key.site} << 32 | key.scope,
                                          [&] { return &summary_->OpTotalsFor(key); });
  summary_->AddOp(*totals, op.duration_ns, op.bytes);
  if (launchers.call != nullptr && IsWork(op.kind)) {
    sweep_.SetLaunch(op.held, {launchers.call_begin_ns, launchers.call_end_ns, launchers.call->id,
                               launchers.threads});
    if (launchers.waiting_scope != nullptr)
      sweep_.accounts().NoteBackwardPath(launchers.waiting_scope->id);
    queues_.Add({op.begin_ns, launchers.call_begin_ns, op.queue}, launchers.call_end_ns,
                summary_->queues_and_collectives());
  }
}

void DeviceFolder::AddShare(uint64_t thread, const ScopeTag& scope, const DeviceShare& share) {
  AddGpuTime(StatsOf(thread, scope.id), share);
  if (scope.extra == 0) return;
  const auto& [op_type, shapes] = shapes_[scope.extra - 1];
  AddGpuTime(summary_->ShapeStatsFor(op_type, shapes), share);
}

}  // namespace stint
