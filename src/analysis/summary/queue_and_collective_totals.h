#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "trace/model/record.h"

namespace stint {

// A summary's rows for streams and for collectives. Their number is bounded: further streams share
// the row "(other)", and further collectives lose their size and group, and then their name.
class QueueAndCollectiveTotals {
 public:
  explicit QueueAndCollectiveTotals(size_t summary_bytes);

  // These find a row or add it. Its number holds in copies too.
  uint32_t QueueFor(std::string_view device, uint64_t stream);
  uint32_t CollectiveFor(const Collective& collective);
  QueueTotals& queue(uint32_t row) { return queues_[row]; }
  CollectiveTotals& collective(uint32_t row) { return collectives_[row]; }

  // It takes its own totals, and ignores other records.
  void Add(const Record& record);
  void ForEachRecord(const std::function<void(const Record&)>& visit) const;

  std::vector<const QueueTotals*> Queues() const;            // By device and stream.
  std::vector<const CollectiveTotals*> Collectives() const;  // The longest first.

 private:
  size_t max_rows_;
  std::vector<QueueTotals> queues_;
  std::vector<CollectiveTotals> collectives_;
  std::map<std::tuple<std::string, uint64_t>, uint32_t> queue_rows_;
  std::map<std::tuple<std::string, std::string, uint32_t, int64_t>, uint32_t, std::less<>>
      collective_rows_;
};

}  // namespace stint
