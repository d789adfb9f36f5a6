#pragma once

#include <atomic>
#include <functional>

#include "profiler/session/own_thread.h"
#include "record/pool/doorbell.h"

namespace stint {

// A recording's background thread.
class Collector {
 public:
  // Calls work(false) at once, whenever the bell rings and after the nanoseconds that it last
  // returned; and work(true) four times a second. Throws Failure.
  Collector(Doorbell& bell, std::function<int64_t(bool is_tick)> work);
  ~Collector();
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;

  pthread_t handle() { return thread_.handle(); }

 private:
  void Run();

  Doorbell& bell_;
  std::function<int64_t(bool)> work_;
  std::atomic<bool> is_stopping_{false};
  OwnThread thread_;
};

}  // namespace stint
