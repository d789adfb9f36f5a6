#include "analysis/attribution/collective_meter.h"

#include <algorithm>
#include <string>

#include "base/arithmetic.h"

namespace stint {

void CollectiveMeter::AddKernel(const OpRecord& op, uint32_t device, bool communicates,
                                QueueAndCollectiveTotals& rows) {
  uint32_t row = kComputes;
  if (communicates) {
    row = op.collective ? rows.CollectiveFor(*op.collective)
                        : rows.CollectiveFor({std::string(op.site->name), ""});
    OpTotals& totals = rows.collective(row).totals;
    const int64_t duration_ns = Elapsed(op.begin_ns, op.end_ns);
    totals.durations.Add(duration_ns);
    totals.sum_ns = SaturatingAdd(totals.sum_ns, duration_ns);
    if (op.collective) totals.bytes = SaturatingAdd(totals.bytes, op.collective->bytes);
  }
  kernels_.Add({op.begin_ns, op.end_ns, device, row},
               [&](const Kernel& next) { Sweep(next, rows); });
}

void CollectiveMeter::Finish(QueueAndCollectiveTotals& rows) {
  kernels_.Finish([&](const Kernel& next) { Sweep(next, rows); });
  for (Device& device : devices_) ExposeUntil(device.communicates_until_ns, device, rows);
}

void CollectiveMeter::Sweep(Kernel kernel, QueueAndCollectiveTotals& rows) {
  constexpr size_t kMostAtOnce = 256;
  if (kernel.device >= devices_.size()) devices_.resize(kernel.device + 1);
  Device& device = devices_[kernel.device];
  ExposeUntil(kernel.begin_ns, device, rows);
  if (kernel.row == kComputes) {
    device.computes_until_ns = std::max(device.computes_until_ns, kernel.end_ns);
    return;
  }
  kernel.begin_ns = std::max(kernel.begin_ns, device.communicates_until_ns);
  if (kernel.begin_ns >= kernel.end_ns) return;
  device.communicates_until_ns = kernel.end_ns;
  if (device.uncovered.size() == kMostAtOnce) {
    device.uncovered.back().end_ns = kernel.end_ns;
  } else {
    device.uncovered.push_back(kernel);
  }
}

// Every kernel that began before `time_ns` has been seen, so what is not hidden by then never is.
void CollectiveMeter::ExposeUntil(int64_t time_ns, Device& device, QueueAndCollectiveTotals& rows) {
  while (!device.uncovered.empty() && device.uncovered.front().begin_ns < time_ns) {
    Kernel& part = device.uncovered.front();
    const int64_t from_ns = std::max(part.begin_ns, device.computes_until_ns);
    part.begin_ns = std::min(part.end_ns, time_ns);
    int64_t& exposed_ns = rows.collective(part.row).exposed_ns;
    exposed_ns = SaturatingAdd(exposed_ns, Elapsed(from_ns, part.begin_ns));
    if (part.begin_ns == part.end_ns) device.uncovered.pop_front();
  }
}

}  // namespace stint
