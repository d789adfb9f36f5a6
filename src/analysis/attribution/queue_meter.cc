#include "analysis/attribution/queue_meter.h"

#include <algorithm>

#include "base/arithmetic.h"

namespace stint {

void QueueMeter::Add(const Launch& launch, int64_t call_end_ns, QueueAndCollectiveTotals& rows) {
  QueueTotals& totals = rows.queue(launch.queue);
  const int64_t delay_ns = Elapsed(call_end_ns, launch.begin_ns);
  totals.delays.Add(delay_ns);
  totals.delay_ns = SaturatingAdd(totals.delay_ns, delay_ns);
  launches_.Add(launch, [&](const Launch& next) { CountDepth(next, rows); });
}

void QueueMeter::Finish(QueueAndCollectiveTotals& rows) {
  launches_.Finish([&](const Launch& next) { CountDepth(next, rows); });
}

// A stream runs its work in the order of the launches, so what had begun by one launch had also
// begun by the next.
void QueueMeter::CountDepth(const Launch& launch, QueueAndCollectiveTotals& rows) {
  constexpr size_t kMostQueued = size_t{1} << 16;  // Over all streams.
  if (launch.queue >= queued_.size()) queued_.resize(launch.queue + 1);
  std::deque<int64_t>& queued = queued_[launch.queue];
  while (!queued.empty() &&
         (queued.front() <= launch.call_begin_ns || queued_count_ >= kMostQueued)) {
    queued.pop_front();
    --queued_count_;
  }
  queued.push_back(launch.begin_ns);
  ++queued_count_;
  QueueTotals& totals = rows.queue(launch.queue);
  const auto depth = static_cast<int64_t>(queued.size());
  totals.depth_sum = SaturatingAdd(totals.depth_sum, depth);
  totals.max_depth = std::max(totals.max_depth, depth);
}

}  // namespace stint
