#include "analysis/narrowing/launch_filter.h"

#include "base/arithmetic.h"

namespace stint {

// A call goes by its middle, as it does when it is placed inside scopes. So a scope that counts has
// all its launches, and adjacent windows share none.
void LaunchFilter::OnCall(const CallRecord& call) {
  const int64_t middle_ns = WrappingAdd(call.begin_ns, Elapsed(call.begin_ns, call.end_ns) / 2);
  const bool counts = selection_.HasMoment(call.thread, middle_ns);
  if (counts) next_.OnDeviceCall(call);
  if (call.correlation == 0) return;
  if (launches_.full()) launches_.TakeOldest();
  launches_.Add(call.correlation, counts);
  waiting_.Extract(call.correlation, [&](Waiting& held) {
    if (counts) next_.OnDeviceOp(held.op);
    held.is_settled = true;
    held.own_sites.reset();
  });
}

void LaunchFilter::OnOp(const OpRecord& op) {
  if (op.correlation == 0) return SettleByTime(op);
  if (const bool* const counts = launches_.Find(op.correlation)) {
    if (*counts) next_.OnDeviceOp(op);
    return;
  }
  if (waiting_.full()) SettleOldest();
  waiting_.Add(op.correlation, Hold(op));
}

void LaunchFilter::Finish() {
  while (!waiting_.empty()) SettleOldest();
}

LaunchFilter::Waiting LaunchFilter::Hold(const OpRecord& op) {
  Waiting held{op, nullptr};
  const std::array<const Site**, 3> sites = {&held.op.site, &held.op.device, &held.op.origin};
  for (size_t i = 0; i < sites.size(); ++i) {
    const Site*& site = *sites[i];
    if (site == nullptr || site->index != Site::kTransient) continue;
    if (!held.own_sites) held.own_sites = std::make_shared<OwnSites>();
    auto& [name, copy] = (*held.own_sites)[i];
    name = site->name;
    copy = *site;
    copy.name = name;
    site = &copy;
  }
  return held;
}

void LaunchFilter::SettleOldest() {
  const Waiting& held = waiting_.TakeOldest();
  if (!held.is_settled) SettleByTime(held.op);
}

void LaunchFilter::SettleByTime(const OpRecord& op) {
  if (!selection_.WindowOfAll().Has(op.begin_ns)) return;
  ++unlaunched_ops_;
  if (selection_.GoesByTimeAlone()) next_.OnDeviceOp(op);
}

}  // namespace stint
