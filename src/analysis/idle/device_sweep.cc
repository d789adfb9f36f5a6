#include "analysis/idle/device_sweep.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "analysis/attribution/roughly_sorted.h"
#include "base/arithmetic.h"

namespace stint {

DeviceSweep::DeviceSweep(size_t working_bytes, size_t total_bytes)
    : max_held_(std::max<size_t>(working_bytes / 8 * 7 / sizeof(Op), 1024)),
      explainer_(working_bytes / 8),
      accounts_(total_bytes) {}

uint32_t DeviceSweep::Hold(uint32_t device, Activity activity, Copying copying, uint32_t site,
                           int64_t begin_ns, int64_t end_ns) {
  if (device >= devices_.size()) devices_.resize(device + 1);
  latest_ns_ = std::max(latest_ns_, begin_ns);
  held_.reserve(max_held_);
  held_.push_back({begin_ns,
                   std::max(begin_ns, end_ns),
                   {kNoLaunch, kNoLaunch, Summary::kRootPath, {}},
                   next_ticket_,
                   site,
                   static_cast<uint16_t>(device),
                   activity,
                   copying});
  return next_ticket_++;
}

// Tickets wrap around, so they are compared by their distance from the next.
void DeviceSweep::SetLaunch(uint32_t ticket, const KnownLaunch& launch) {
  if (held_.empty()) return;
  auto op = held_.end() - 1;
  if (op->ticket != ticket) {
    op = std::partition_point(held_.begin(), op, [&](const Op& each) {
      return each.ticket - next_ticket_ < ticket - next_ticket_;
    });
  }
  if (op->ticket == ticket) op->launch = launch;
}

// Of operations that begin together, the one that was launched first ends the gap.
void DeviceSweep::SortByTime() {
  SortRoughlySorted(held_, [](const Op& a, const Op& b) {
    return std::tie(a.begin_ns, a.launch.begin_ns, a.ticket) <
           std::tie(b.begin_ns, b.launch.begin_ns, b.ticket);
  });
}

void DeviceSweep::SweepOlderHalf(const Summary& summary, Attributor& attributor) {
  SortByTime();
  SweepFirst(held_.size() / 2, {summary, attributor, accounts_});
}

void DeviceSweep::SweepAged(const Summary& summary, Attributor& attributor) {
  SortByTime();
  const auto young = std::partition_point(held_.begin(), held_.end(),
                                          [this](const Op& op) { return op.begin_ns <= aged_ns_; });
  SweepFirst(static_cast<size_t>(young - held_.begin()), {summary, attributor, accounts_});
  aged_ns_ = latest_ns_;
}

void DeviceSweep::Finish(const Summary& summary, Attributor& attributor) {
  SortByTime();
  SweepFirst(held_.size(), {summary, attributor, accounts_});
  for (uint32_t device = 0; device < devices_.size(); ++device)
    AccountForWork(device, devices_[device].busy_until_ns, summary);
}

void DeviceSweep::SweepFirst(size_t count, const GapExplainer::Context& context) {
  for (size_t i = 0; i < count; ++i) Sweep(held_[i], context);
  held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(count));
  SortRoughlySorted(held_, [this](const Op& a, const Op& b) {
    return a.ticket - next_ticket_ < b.ticket - next_ticket_;
  });
}

void DeviceSweep::Sweep(const Op& op, const GapExplainer::Context& context) {
  Device& device = devices_[op.device];
  const KnownLaunch& launch = op.launch;
  const bool is_launched = launch.begin_ns != kNoLaunch;
  const int64_t work_ns = Elapsed(op.begin_ns, op.end_ns);
  if (!std::exchange(device.has_begun, true)) device.now_ns = op.begin_ns;
  if (op.begin_ns < device.now_ns) ++device.late_ops;
  AccountForWork(op.device, std::min(op.begin_ns, device.busy_until_ns), context.summary);

  const bool communicates = op.activity == Activity::kCommunication;
  Account account{communicates ? DeviceUse::kCommunication : DeviceUse::kWork, launch.path,
                  Account::kNothing, op.copying};
  if (account.is_computing()) account.other = op.site;
  if (is_launched) {
    // As the Attributor does, it places a call by its middle.
    const int64_t middle_ns =
        WrappingAdd(launch.begin_ns, Elapsed(launch.begin_ns, launch.end_ns) / 2);
    accounts_.AddLaunch(op.device, launch.threads.pid, middle_ns, account, work_ns);
  }

  if (const int64_t idle_from_ns = device.now_ns; idle_from_ns < op.begin_ns) {
    device.idle_ns = SaturatingAdd(device.idle_ns, Elapsed(idle_from_ns, op.begin_ns));
    if (is_launched) {
      const int64_t called_ns = std::clamp(launch.begin_ns, idle_from_ns, op.begin_ns);
      device.host_ns = SaturatingAdd(device.host_ns, Elapsed(idle_from_ns, called_ns));
      device.queued_ns = SaturatingAdd(device.queued_ns, Elapsed(called_ns, op.begin_ns));
      explainer_.Explain({op.device, idle_from_ns, op.begin_ns, work_ns, launch}, context);
    } else {
      accounts_.Add({op.device,
                     {DeviceUse::kUnknown, Summary::kRootPath},
                     idle_from_ns,
                     op.begin_ns,
                     idle_from_ns},
                    context.summary);
    }
    device.now_ns = op.begin_ns;
  }

  device.busy_until_ns = std::max(device.busy_until_ns, op.end_ns);
  // A memset counts as computing, except that it hides no communication.
  Reach& reach = communicates                        ? device.communicating
                 : op.activity == Activity::kCompute ? device.computing
                                                     : device.copying;
  if (op.end_ns <= reach.until_ns) return;
  reach.until_ns = op.end_ns;
  reach.account = account.is_computing() ? Account{DeviceUse::kWork, Summary::kRootPath} : account;
  reach.launch_ns = is_launched ? std::optional(launch.begin_ns) : std::nullopt;
}

// No operation begins before `until_ns` that has not been swept. So the device first computes, then
// only communicates, and then only copies, though each may take no time.
void DeviceSweep::AccountForWork(uint32_t device, int64_t until_ns, const Summary& summary) {
  Device& own = devices_[device];
  for (const Reach* reach : {&own.computing, &own.communicating, &own.copying}) {
    const int64_t to_ns = std::min(reach->until_ns, until_ns);
    if (to_ns <= own.now_ns) continue;
    accounts_.Add({device, reach->account, own.now_ns, to_ns, reach->until_ns, reach->launch_ns},
                  summary);
    own.now_ns = to_ns;
  }
}

uint64_t DeviceSweep::SplitIdleTime(uint32_t device, DeviceStats& stats) const {
  const Device& own = devices_[device];
  stats.idle_queued_ns = std::min(own.queued_ns, stats.idle_ns);
  stats.idle_host_ns = std::min(own.host_ns, stats.idle_ns - stats.idle_queued_ns);
  stats.idle_unknown_ns = stats.idle_ns - stats.idle_queued_ns - stats.idle_host_ns;
  return own.idle_ns == stats.idle_ns ? 0 : own.late_ops;
}

}  // namespace stint
