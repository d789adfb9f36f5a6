#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <tuple>
#include <vector>

#include "analysis/attribution/roughly_sorted.h"
#include "analysis/summary/queue_and_collective_totals.h"

namespace stint {

// Adds up each collective's kernels, and the time in which no computing hid them. Where several run
// at once, the first to begin has that time, so the rows add up to the devices' figure.
class CollectiveMeter {
 public:
  explicit CollectiveMeter(size_t max_bytes) : kernels_(max_bytes) {}

  // `device` is a small number.
  void AddKernel(const OpRecord& op, uint32_t device, bool communicates,
                 QueueAndCollectiveTotals& rows);
  void Finish(QueueAndCollectiveTotals& rows);

 private:
  static constexpr uint32_t kComputes = std::numeric_limits<uint32_t>::max();

  struct Kernel {
    bool operator<(const Kernel& other) const {
      return std::tie(begin_ns, end_ns) < std::tie(other.begin_ns, other.end_ns);
    }

    int64_t begin_ns;
    int64_t end_ns;
    uint32_t device;
    uint32_t row;  // Or kComputes.
  };
  struct Device {
    int64_t computes_until_ns = std::numeric_limits<int64_t>::min();
    int64_t communicates_until_ns = std::numeric_limits<int64_t>::min();
    std::deque<Kernel> uncovered;  // The parts of collectives that later computing may yet hide.
  };

  void Sweep(Kernel kernel, QueueAndCollectiveTotals& rows);
  static void ExposeUntil(int64_t time_ns, Device& device, QueueAndCollectiveTotals& rows);

  RoughlySorted<Kernel> kernels_;
  std::vector<Device> devices_;
};

}  // namespace stint
