// A point in a device's work, which hosts and other devices can wait for.
//
//   stint::DeviceEvent done(context.place);
//   Launch(context);
//   done.Record(context);
//   done.Wait(other_context);
//
// Any threads may use one event at once. Misuse, and a failure of the device's runtime, throw
// stint::Error. The CPU's backend is always there, and CUDA's comes with stint::cuda.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "stint/detail/compiler.h"
#include "stint/error.h"
#include "stint/place.h"

namespace stint {

enum class EventStatus : uint8_t { kInitialized = 0, kScheduled, kSuccess, kFailed };

using Timeout = std::chrono::nanoseconds;
inline constexpr Timeout kForever = Timeout::max();

// The bits of an event's flag. Timing and interprocess cannot go together.
inline constexpr unsigned kEventBlocking = 1;      // A waiting host sleeps, and does not spin.
inline constexpr unsigned kEventTiming = 2;        // For ElapsedNs().
inline constexpr unsigned kEventInterprocess = 4;  // Its native event may go to another process.

// Those bits, joined.
constexpr unsigned GenerateDeviceEventFlag(bool enable_timing = false, bool blocking = false,
                                           bool interprocess = false) {
  return (enable_timing ? kEventTiming : 0) | (blocking ? kEventBlocking : 0) |
         (interprocess ? kEventInterprocess : 0);
}

// Waits for one recording of an event, and gives its status then. It may outlive the event, and
// does not notice a later Record().
using EventWaiter = std::function<EventStatus(Timeout)>;

// One event of a device type. DeviceEvent checks the arguments, and states each call's contract.
// Any threads call it at once, and a failure throws Error.
class DeviceEventBackend {
 public:
  virtual ~DeviceEventBackend() = default;

  virtual void Record(const DeviceContext& context) = 0;
  virtual EventStatus status() = 0;
  virtual EventWaiter Watch() = 0;
  virtual void SetFinished() = 0;
  virtual void SetFailed() = 0;
  virtual void Reset() = 0;
  // Both events are of this backend and this device, have timing, and have succeeded.
  virtual int64_t ElapsedNs(DeviceEventBackend& start) = 0;
  virtual void* native() { return nullptr; }

  // For DeviceTimer. Whether the stream's work is being captured instead of run; and the number
  // that a tracer knows the stream by.
  virtual bool IsCapturing(const DeviceContext& /*context*/) { return false; }
  virtual uint64_t StreamId(const DeviceContext& context) {
    return reinterpret_cast<uintptr_t>(context.stream);
  }
};

// It is move-only. One that was moved from can only be assigned to or destroyed.
class STINT_EXPORT DeviceEvent {
 public:
  // Throws Error if nothing is registered for the type of device, or the flag is not allowed.
  explicit DeviceEvent(Place place, unsigned flag = 0);

  // Makes it kScheduled. A device finishes it when the stream gets there, and may record it again
  // at any time. A CPU event must be kInitialized or kSuccess, and waits for SetFinished().
  void Record(const DeviceContext& context);

  EventStatus status() const { return backend_->status(); }
  bool Query() const { return status() == EventStatus::kSuccess; }

  // Blocks until it succeeds or fails, or the time is up. A CPU event may be waited for before it
  // is recorded. A device's event that was never recorded gives kInitialized at once.
  // No wait is a cancellation point, whatever the backend calls.
  EventStatus Finish(Timeout timeout = kForever) const { return Watch()(timeout); }
  EventWaiter Watch() const;
  // Makes `waiter` wait for the latest recording: a CPU waiter as Finish() does, and a device's
  // stream without holding up the caller. Returns the status as the call returns.
  EventStatus Wait(const DeviceContext& waiter, Timeout timeout = kForever) const;

  // A CPU event must be kInitialized or kScheduled. A device's event ignores the first.
  void SetFinished() { backend_->SetFinished(); }
  void SetFailed() { backend_->SetFailed(); }
  // Makes it kInitialized. Resetting or destroying a scheduled CPU event fails its waiters.
  void Reset() { backend_->Reset(); }

  // The time since `start`. Both must have timing, be on one device, and have succeeded.
  int64_t ElapsedNs(const DeviceEvent& start) const;

  // The backend's own event, such as a cudaEvent_t. It is good until the next Record().
  void* native() const { return backend_->native(); }
  // For a DeviceEventWait. It lives as long as the event.
  DeviceEventBackend& backend() const { return *backend_; }
  const Place& place() const { return place_; }
  unsigned flag() const { return flag_; }

 private:
  Place place_;
  unsigned flag_;
  std::unique_ptr<DeviceEventBackend> backend_;
};

using DeviceEventFactory =
    std::function<std::unique_ptr<DeviceEventBackend>(const Place& place, unsigned flag)>;
using DeviceEventWait = std::function<EventStatus(const DeviceEvent& event,
                                                  const DeviceContext& waiter, Timeout timeout)>;

// Both work on any thread and before main(), and throw Error if there is one already. The function
// is kept for good, and called on any thread.
STINT_EXPORT void RegisterDeviceEvent(const std::string& device_type, DeviceEventFactory factory);
STINT_EXPORT void RegisterDeviceEventWait(const std::string& waiter_type,
                                          const std::string& event_type, DeviceEventWait wait);

// The wait to register for a CPU waiter.
inline EventStatus WaitOnHost(const DeviceEvent& event, const DeviceContext& /*waiter*/,
                              Timeout timeout) {
  return event.Finish(timeout);
}

}  // namespace stint
