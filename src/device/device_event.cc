// The registries behind DeviceEvent, and the checks that all backends share.

#include <fmt/core.h>
#include <stint/device_event.h>

#include "base/os/uncancellable.h"
#include "device/backend_registry.h"
#include "device/cpu_event.h"

namespace stint {
namespace {

std::string DescribeBackend(const std::string& type) {
  return fmt::format("event backend for device type \"{}\"", type);
}

std::string DescribeWait(const std::string& waiter_type, const std::string& event_type) {
  return fmt::format(R"(wait of device type "{}" for an event of device type "{}")", waiter_type,
                     event_type);
}

struct EventRegistries {
  static EventRegistries& Get() {
    static auto* const kRegistries = new EventRegistries;
    return *kRegistries;
  }

  EventRegistries() {
    backends.Add(kCpu, &MakeCpuEvent, DescribeBackend(kCpu));
    waits.Add({kCpu, kCpu}, &WaitOnHost, DescribeWait(kCpu, kCpu));
  }

  BackendRegistry<std::string, DeviceEventFactory> backends;
  BackendRegistry<std::pair<std::string, std::string>, DeviceEventWait> waits;
};

[[noreturn]] void RefuseUnregistered(const std::string& what, bool names_cuda) {
  const bool lacks_cuda = names_cuda && EventRegistries::Get().backends.Find(kCuda) == nullptr;
  throw Error(ErrorCode::kUnavailable,
              fmt::format("no {} is registered{}", what, lacks_cuda ? ": link stint::cuda" : ""));
}

std::string NameOf(const Place& place) { return fmt::format("{}:{}", place.type, place.device); }

bool IsSame(const Place& a, const Place& b) { return a.type == b.type && a.device == b.device; }

void Require(bool condition, const char* format, const Place& a, const Place& b) {
  if (condition) return;
  throw Error(ErrorCode::kPreconditionNotMet,
              fmt::format(fmt::runtime(format), NameOf(a), NameOf(b)));
}

}  // namespace

void RegisterDeviceEvent(const std::string& device_type, DeviceEventFactory factory) {
  EventRegistries::Get().backends.Add(device_type, std::move(factory),
                                      DescribeBackend(device_type));
}

void RegisterDeviceEventWait(const std::string& waiter_type, const std::string& event_type,
                             DeviceEventWait wait) {
  EventRegistries::Get().waits.Add({waiter_type, event_type}, std::move(wait),
                                   DescribeWait(waiter_type, event_type));
}

DeviceEvent::DeviceEvent(Place place, unsigned flag) : place_(std::move(place)), flag_(flag) {
  const DeviceEventFactory* const factory = EventRegistries::Get().backends.Find(place_.type);
  if (factory == nullptr) RefuseUnregistered(DescribeBackend(place_.type), place_.type == kCuda);
  Require(place_.device >= 0, "cannot make an event on {}: the device's number is negative", place_,
          place_);
  constexpr unsigned kClashing = kEventTiming | kEventInterprocess;
  if (flag > (kEventBlocking | kClashing) || (flag & kClashing) == kClashing) {
    throw Error(ErrorCode::kInvalidArgument,
                fmt::format("cannot make an event on {} with flag {}: it must come from "
                            "GenerateDeviceEventFlag(), and not have both timing and interprocess",
                            NameOf(place_), flag));
  }
  backend_ = (*factory)(place_, flag);
  Require(backend_ != nullptr, "the backend made no event for {}", place_, place_);
}

void DeviceEvent::Record(const DeviceContext& context) {
  Require(IsSame(place_, context.place), "cannot record an event of {} in a context of {}", place_,
          context.place);
  backend_->Record(context);
}

EventWaiter DeviceEvent::Watch() const {
  return [waiter = backend_->Watch()](Timeout timeout) {
    const Uncancellable uncancellable;
    return waiter(timeout);
  };
}

EventStatus DeviceEvent::Wait(const DeviceContext& waiter, Timeout timeout) const {
  const Uncancellable uncancellable;
  const std::string& type = waiter.place.type;
  const DeviceEventWait* const wait = EventRegistries::Get().waits.Find({type, place_.type});
  if (wait != nullptr) return (*wait)(*this, waiter, timeout);
  RefuseUnregistered(DescribeWait(type, place_.type), type == kCuda || place_.type == kCuda);
}

int64_t DeviceEvent::ElapsedNs(const DeviceEvent& start) const {
  Require(IsSame(place_, start.place_), "there is no elapsed time between events of {} and {}",
          start.place_, place_);
  Require((flag_ & start.flag_ & kEventTiming) != 0,
          "there is no elapsed time between events of {} unless both were made with timing", place_,
          place_);
  Require(start.Query() && Query(),
          "there is no elapsed time between events of {} until both have succeeded", place_,
          place_);
  return backend_->ElapsedNs(*start.backend_);
}

}  // namespace stint
