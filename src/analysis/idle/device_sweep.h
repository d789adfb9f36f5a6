#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "analysis/attribution/device_load.h"
#include "analysis/idle/gap_explainer.h"

namespace stint {

// Goes through each device's work in order of time, and accounts for every moment. Work comes in
// any order, and its launch may come later still, so it is held for as long as memory allows.
class DeviceSweep {
 public:
  using Activity = DeviceLoad::Activity;

  // Totals and steps take `total_bytes`, and recent events `working_bytes`.
  DeviceSweep(size_t working_bytes, size_t total_bytes);

  DeviceAccounts& accounts() { return accounts_; }
  GapExplainer& explainer() { return explainer_; }

  // Devices are numbered from 0. Returns the operation's ticket.
  uint32_t Hold(uint32_t device, Activity activity, Copying copying, uint32_t site,
                int64_t begin_ns, int64_t end_ns);
  void SetLaunch(uint32_t ticket, const KnownLaunch& launch);

  bool is_full() const { return held_.size() >= max_held_; }
  void SweepOlderHalf(const Summary& summary, Attributor& attributor);
  // Sweeps what began before the last call of this, so that its scopes are still remembered.
  void SweepAged(const Summary& summary, Attributor& attributor);
  void Finish(const Summary& summary, Attributor& attributor);

  // Splits the idle time that the stats have. Returns how many operations came too late for that
  // to be exact.
  uint64_t SplitIdleTime(uint32_t device, DeviceStats& stats) const;

 private:
  static constexpr int64_t kEarliest = std::numeric_limits<int64_t>::min();
  static constexpr int64_t kNoLaunch = std::numeric_limits<int64_t>::max();

  struct Op {
    int64_t begin_ns;
    int64_t end_ns;
    KnownLaunch launch;  // It begins at kNoLaunch while it is not known.
    uint32_t ticket;
    uint32_t site;
    uint16_t device;
    Activity activity;
    Copying copying;
  };
  // The operation of one kind that reaches furthest.
  struct Reach {
    int64_t until_ns = kEarliest;
    Account account = {DeviceUse::kWork, Summary::kRootPath};
    std::optional<int64_t> launch_ns;
  };
  struct Device {
    bool has_begun = false;
    int64_t now_ns = kEarliest;  // All before it is accounted for.
    // How far the operations so far reach.
    int64_t busy_until_ns = kEarliest;
    Reach computing;
    Reach communicating;
    Reach copying;
    int64_t idle_ns = 0;
    int64_t host_ns = 0;
    int64_t queued_ns = 0;
    uint64_t late_ops = 0;
  };

  void SortByTime();
  void SweepFirst(size_t count, const GapExplainer::Context& context);
  void Sweep(const Op& op, const GapExplainer::Context& context);
  void AccountForWork(uint32_t device, int64_t until_ns, const Summary& summary);

  size_t max_held_;
  std::vector<Op> held_;  // In the order that they came, between sweeps.
  uint32_t next_ticket_ = 0;
  int64_t latest_ns_ = kEarliest;
  int64_t aged_ns_ = kEarliest;
  std::vector<Device> devices_;
  GapExplainer explainer_;
  DeviceAccounts accounts_;
};

}  // namespace stint
