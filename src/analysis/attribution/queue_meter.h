#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <tuple>
#include <vector>

#include "analysis/attribution/roughly_sorted.h"
#include "analysis/summary/queue_and_collective_totals.h"

namespace stint {

// Measures how long launched work waits on its stream, and how much waits with it.
class QueueMeter {
 public:
  struct Launch {
    bool operator<(const Launch& other) const {
      return std::tie(begin_ns, call_begin_ns) < std::tie(other.begin_ns, other.call_begin_ns);
    }

    int64_t begin_ns;  // Of the work.
    int64_t call_begin_ns;
    uint32_t queue;  // Its row.
  };

  explicit QueueMeter(size_t max_bytes) : launches_(max_bytes) {}

  void Add(const Launch& launch, int64_t call_end_ns, QueueAndCollectiveTotals& rows);
  void Finish(QueueAndCollectiveTotals& rows);

 private:
  void CountDepth(const Launch& launch, QueueAndCollectiveTotals& rows);

  RoughlySorted<Launch> launches_;
  // By row, when each piece of work began that was still queued at the latest launch.
  std::vector<std::deque<int64_t>> queued_;
  size_t queued_count_ = 0;
};

}  // namespace stint
