#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/attribution/attributor.h"
#include "analysis/attribution/collective_meter.h"
#include "analysis/attribution/device_load.h"
#include "analysis/attribution/queue_meter.h"
#include "analysis/idle/device_sweep.h"
#include "analysis/summary/summary.h"
#include "base/lookup_cache.h"
#include "trace/model/per_site.h"

namespace stint {

// Folds one recording's device records into a Summary. A scope's tag is its path and its shapes,
// and a thread's key is from Summary::KeyOf().
class DeviceFolder final : private AttributionLedger {
 public:
  DeviceFolder(Summary& summary, size_t max_bytes);
  // A copy that goes on in a copy of the summary.
  DeviceFolder(const DeviceFolder& other, Summary& summary);
  DeviceFolder(const DeviceFolder&) = delete;
  DeviceFolder& operator=(const DeviceFolder&) = delete;

  Attributor& attributor() { return attributor_; }
  // What goes in the tag of a scope that is counted under these shapes.
  uint32_t ShapesId(const std::string& op_type, const std::string& shapes);

  // The summary's thread for this id, if its calls came before its first scope.
  std::optional<uint32_t> TakeBareThread(uint32_t os_id);

  // These pass the Attributor's calls on, and follow the steps.
  void OnStart(const RecordingInfo& info);
  void OnEdges(const Track& track, Edges edges, const uint32_t* paths);
  void OnDetach(const Track& track, size_t position);
  void OnEnd(const ScopeEnd& end, uint32_t shapes, std::optional<uint32_t> path);
  void OnCall(const CallRecord& call);
  void OnOp(const OpRecord& op);
  // Threads that only their calls told of are numbered after `highest_thread_id`, which it raises.
  void Finish(uint64_t& highest_thread_id);

 private:
  struct KnownSite {
    uint32_t site = 0;  // The summary's.
    bool is_communication = false;
    bool is_pageable = false;
  };

  struct Device {
    uint32_t number;  // From 0.
    DeviceLoad load = {};
  };

  Identity Identify(const ScopeTag& scope) override;
  uint64_t AddBareThread(uint32_t os_id) override;
  ScopeTag AddCall(uint64_t thread, const ScopeTag* parent, const CallRecord& call, int64_t self_ns,
                   int64_t fresh_ns) override;
  void AddOp(const OpTicket& op, const Launchers& launchers) override;
  void AddShare(uint64_t thread, const ScopeTag& scope, const DeviceShare& share) override;

  CallStats& StatsOf(uint64_t thread, uint32_t path);
  KnownSite Know(const Site& site, bool is_op = false);
  Device& DeviceOf(const Site& device);

  Summary* summary_;
  Attributor attributor_;
  size_t max_held_intervals_;
  QueueMeter queues_;
  CollectiveMeter collectives_;
  DeviceSweep sweep_;
  RecordingInfo info_;
  size_t edges_since_sweep_ = 0;  // Of the threads that launch.
  PerSite<KnownSite> known_sites_;
  Summary::ByName<Device> devices_;
  size_t held_for_each_ = 0;
  uint32_t last_device_index_ = Site::kTransient;
  Device* last_device_ = nullptr;
  std::vector<uint32_t> bare_threads_;
  // A copy starts these afresh.
  PerSite<StepPart> parts_;  // By the summary's sites.
  LookupCache<uint32_t> paths_;
  LookupCache<uint32_t> queue_rows_;
  LookupCache<CallStats*> stats_;
  LookupCache<Identity> identities_;
  LookupCache<OpTotals*> op_totals_;
  std::vector<std::pair<std::string, std::string>> shapes_;  // By id, less one.
  std::unordered_map<const CallStats*, uint32_t> shapes_ids_;
};

}  // namespace stint
