#pragma once

#include <atomic>
#include <cstdint>

namespace stint {

// Lets any thread wake one waiter without taking a lock. It orders no memory.
class Doorbell {
 public:
  void Ring();
  // Returns when the bell has rung since the last return, or after the time-out.
  void Wait(int64_t timeout_ns);

 private:
  enum State : uint32_t { kQuiet, kRung, kWaiting };
  std::atomic<uint32_t> state_{kQuiet};
};

}  // namespace stint
