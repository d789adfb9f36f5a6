#pragma once

#include <stint/device_tracer.h>
#include <sys/types.h>

#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "device/feed.h"
#include "device/timers.h"

namespace stint {

// One thread at a time may add a tracer or start one. Throws Error.
void AddDeviceTracer(const std::string& device_type, std::unique_ptr<DeviceTracer> tracer);

// One recording's tracers and timers.
class DeviceTracing {
 public:
  // The recorder must outlive it, and not yet be open.
  DeviceTracing(Recorder& recorder, bool uses_tracers);
  ~DeviceTracing() { Stop(); }
  DeviceTracing(const DeviceTracing&) = delete;
  DeviceTracing& operator=(const DeviceTracing&) = delete;

  // Starts the tracers that have been added since the last call.
  void StartTracers();
  // Any thread may call these. The first does nothing if it was done a moment ago.
  void Poll();
  void Flush();
  void Stop() noexcept;

  // Says so, once in a process, if tracers are wanted and there is none.
  void WarnIfNoTracer() const;

 private:
  struct Running {
    DeviceTracer* tracer;
    pid_t* running_in;
    std::unique_ptr<Feed> feed;
  };

  Recorder& recorder_;
  const bool uses_tracers_;
  std::shared_ptr<Timers> timers_;
  std::mutex mutex_;
  size_t tried_ = 0;
  std::deque<Running> running_;
  int64_t next_poll_ns_ = 0;  // The collector's own.
};

}  // namespace stint
