#include "analysis/summary/queue_and_collective_totals.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/stable_sort.h"
#include "base/text/text.h"

namespace stint {

// A row takes a few KiB, most of it for its histogram.
QueueAndCollectiveTotals::QueueAndCollectiveTotals(size_t summary_bytes)
    : max_rows_(std::clamp<size_t>(summary_bytes >> 16, 32, 4096)) {}

uint32_t QueueAndCollectiveTotals::QueueFor(std::string_view device, uint64_t stream) {
  const auto known = queue_rows_.find({std::string(device), stream});
  if (known != queue_rows_.end()) return known->second;
  if (queues_.size() >= max_rows_) {
    device = kOtherName;
    stream = DeviceOp::kNoStream;
  }
  const auto [row, is_new] = queue_rows_.try_emplace({std::string(device), stream}, queues_.size());
  if (is_new) queues_.push_back({std::string(device), stream});
  return row->second;
}

uint32_t QueueAndCollectiveTotals::CollectiveFor(const Collective& collective) {
  const auto key_of = [](const Collective& each) {
    return std::tie(each.name, each.group, each.group_size, each.bytes);
  };
  const auto known = collective_rows_.find(key_of(collective));
  if (known != collective_rows_.end()) return known->second;
  const size_t rows = collectives_.size();
  const std::string other(kOtherName);
  const Collective kept = rows < max_rows_ / 4 * 3
                              ? collective
                              : Collective{collective.name, other, /*group_size=*/0, /*bytes=*/0};
  const bool has_room = rows < max_rows_ || collective_rows_.count(key_of(kept)) != 0;
  const Collective added = has_room ? kept : Collective{other, other};
  const auto [row, is_new] = collective_rows_.try_emplace(key_of(added), rows);
  if (is_new) collectives_.push_back({added});
  return row->second;
}

void QueueAndCollectiveTotals::Add(const Record& record) {
  if (const auto* const theirs = record.As<QueueTotals>()) {
    QueueTotals& own = queue(QueueFor(theirs->device, theirs->stream));
    own.delays.Merge(theirs->delays);
    own.delay_ns = SaturatingAdd(own.delay_ns, theirs->delay_ns);
    own.depth_sum = SaturatingAdd(own.depth_sum, theirs->depth_sum);
    own.max_depth = std::max(own.max_depth, theirs->max_depth);
  } else if (const auto* const calls = record.As<CollectiveTotals>()) {
    CollectiveTotals& own = collective(CollectiveFor(calls->collective));
    own.totals.Merge(calls->totals);
    own.exposed_ns = SaturatingAdd(own.exposed_ns, calls->exposed_ns);
  }
}

void QueueAndCollectiveTotals::ForEachRecord(
    const std::function<void(const Record&)>& visit) const {
  for (const QueueTotals* row : Queues()) visit(*row);
  for (const CollectiveTotals* row : Collectives()) visit(*row);
}

std::vector<const QueueTotals*> QueueAndCollectiveTotals::Queues() const {
  std::vector<const QueueTotals*> rows;
  for (const auto& [key, row] : queue_rows_) {
    if (queues_[row].delays.count() != 0) rows.push_back(&queues_[row]);
  }
  StableSort(rows, [](const QueueTotals* a, const QueueTotals* b) {
    return a->device.size() < b->device.size();  // So that device 10 follows device 9.
  });
  return rows;
}

std::vector<const CollectiveTotals*> QueueAndCollectiveTotals::Collectives() const {
  std::vector<const CollectiveTotals*> rows;
  rows.reserve(collectives_.size());
  for (const auto& [key, row] : collective_rows_) rows.push_back(&collectives_[row]);
  StableSort(rows,
             [](const auto* a, const auto* b) { return a->totals.sum_ns > b->totals.sum_ns; });
  return rows;
}

}  // namespace stint
