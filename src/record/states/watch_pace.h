#pragma once

#include <algorithm>
#include <cstdint>

namespace stint {

// How long the watcher may rest, and still see waits like the shortest of the last 10 to 20
// seconds. Each waking costs a busy host tens of microseconds.
class WatchPace {
 public:
  // `wait_ns` is the shortest since the last call, or INT64_MAX.
  int64_t RestAfter(int64_t wait_ns, int64_t now_ns) {
    constexpr int64_t kSpellNs = 10'000'000'000;
    constexpr int64_t kLeastRestNs = 1'000'000;
    constexpr int64_t kLooksInWait = 4;
    if (now_ns >= spell_end_ns_) {
      earlier_ns_ = latest_ns_;
      latest_ns_ = INT64_MAX;
      spell_end_ns_ = now_ns + kSpellNs;
    }
    latest_ns_ = std::min(latest_ns_, wait_ns);
    return std::max(std::min(earlier_ns_, latest_ns_) / kLooksInWait, kLeastRestNs);
  }

 private:
  int64_t spell_end_ns_ = 0;
  int64_t earlier_ns_ = INT64_MAX;  // The shortest waits of the last spell and of this one.
  int64_t latest_ns_ = INT64_MAX;
};

}  // namespace stint
