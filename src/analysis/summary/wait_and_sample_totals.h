#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "trace/model/record.h"
#include "trace/model/site_table.h"

namespace stint {

// A summary's waits and samples, over all threads, in bounded memory. When that runs short, a new
// stack keeps only its innermost frame, and then a new entry of either kind goes under "(other)".
class WaitAndSampleTotals {
 public:
  explicit WaitAndSampleTotals(size_t max_bytes) : max_bytes_(max_bytes) {}

  // It takes readings, samples and its own totals, and ignores other records.
  void Add(const Record& record);

  // For a sink. The sites are transient, since their indexes are not those of the summary's own.
  void ForEachRecord(const std::function<void(const Record&)>& visit) const;
  // The sites last as long as this object.
  void ForEachWait(const std::function<void(const WaitTotals&)>& visit) const;
  void ForEachStack(const std::function<void(const SampleTotals&)>& visit) const;
  size_t bytes() const { return bytes_ + sites_.bytes(); }

 private:
  using WaitKey = std::tuple<uint32_t, WaitKind, uint32_t>;  // The scope, and the holder or 0.
  // The scopes with whether each adopts, and the frames' modules and addresses.
  using StackKey =
      std::pair<std::vector<std::pair<uint32_t, bool>>, std::vector<std::pair<uint32_t, uint64_t>>>;

  void AddWait(const WaitTotals& totals);
  void AddStack(const SampleTotals& totals);
  uint32_t IndexOf(const Site& site);

  size_t max_bytes_;
  size_t bytes_ = 0;
  SiteTable sites_;
  std::map<WaitKey, std::pair<int64_t, int64_t>> waits_;  // The count, and the time.
  std::map<StackKey, int64_t> stacks_;
};

}  // namespace stint
