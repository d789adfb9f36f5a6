#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "trace/ring/ring_layout.h"

namespace stint {

// Copies of the letters in all mailboxes, for a reader of the ring file. Thread-safe, without
// locks.
class LateEndTable {
 public:
  explicit LateEndTable(ring::Front& front) : front_(front) {}

  // Null if it is full, which a reader can tell. Call Remove() even so.
  ring::LateEnd* Add(uint64_t token, uint64_t ticks) {
    auto& ends = front_.late_ends;
    if (listed_.fetch_add(1) >= ends.size()) {
      listed_.fetch_sub(1);
      front_.totals.unlisted_late_ends.fetch_add(1);
      return nullptr;
    }
    for (;;) {
      ring::LateEnd& end = ends[hand_.fetch_add(1, std::memory_order_relaxed) % ends.size()];
      if (uint64_t free = ring::kFreeToken;
          end.token.compare_exchange_strong(free, ring::kTakenToken)) {
        end.ticks.store(ticks, std::memory_order_release);
        end.token.store(token, std::memory_order_release);  // Publishes the ticks.
        return &end;
      }
    }
  }

  void Remove(ring::LateEnd* end) {
    if (end != nullptr) end->token.store(ring::kFreeToken, std::memory_order_release);
    (end != nullptr ? listed_ : front_.totals.unlisted_late_ends).fetch_sub(1);
  }

 private:
  ring::Front& front_;
  std::atomic<size_t> hand_{0};
  std::atomic<uint64_t> listed_{0};
};

}  // namespace stint
