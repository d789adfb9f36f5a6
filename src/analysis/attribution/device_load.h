#pragma once

#include <stint/device_op.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace stint {

// How busy one device was, from intervals that come in any order, in bounded memory.
//
// It holds the latest intervals, and sums up older ones in slices. One that reaches back into the
// slices is exact where it covers them whole, and estimated where it covers a part.
class DeviceLoad {
 public:
  enum class Activity : uint8_t { kCompute, kCommunication, kMemory };

  // Past `max_held` intervals the older half is summed up. Returns false if it had to estimate.
  bool Add(Activity activity, int64_t begin_ns, int64_t end_ns, size_t max_held);
  // Call it once, last. It leaves the device's name empty.
  DeviceStats Finish();

 private:
  // The unions that it measures: all work, compute, communication, and those two together.
  using Unions = std::array<int64_t, 4>;

  struct Interval {
    int64_t begin_ns;
    int64_t end_ns;
    Activity activity;
  };
  struct Slice {
    int64_t begin_ns;
    int64_t end_ns;
    Unions covered_ns;
  };

  static unsigned UnionsOf(Activity activity);
  void SumUp(size_t count);
  void CloseSlice(int64_t end_ns);
  bool AddToSlices(Activity activity, int64_t begin_ns, int64_t end_ns);

  static constexpr int64_t kEarliest = std::numeric_limits<int64_t>::min();

  std::vector<Interval> held_;
  std::vector<Slice> slices_;  // They touch. The last ends where the held intervals start.
  int64_t sliced_until_ns_ = kEarliest;
  Unions reach_ns_{kEarliest, kEarliest, kEarliest, kEarliest};  // Of those summed up.
  Unions unsliced_ns_{};  // Summed up, but not yet in a slice.

  DeviceStats stats_;
  int64_t first_ns_ = std::numeric_limits<int64_t>::max();
  int64_t last_ns_ = kEarliest;
};

}  // namespace stint
