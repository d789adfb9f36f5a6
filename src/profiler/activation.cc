// Brings Stint to life when it is loaded, and is the way in for the public calls.

#include <pthread.h>
#include <stint/detail/host_hooks.h>
#include <stint/detail/metrics_path.h>

#include "profiler/controller.h"
#include "profiler/join/join.h"
#include "record/warn.h"
#include "stint/detail/hot_path.h"
#include "stint/profiler.h"

namespace stint {

// Defined here so that any program with a scope or a counter links this file, also from a static
// library.
detail::Switches detail::switches;
STINT_THREAD_LOCAL detail::ShardHead* detail::own_shard = nullptr;
std::atomic<detail::ClockPointer> detail::sample_clock{&MonotonicNs};

namespace {

// The first priority that is not reserved. In a static link it puts this before the host's
// constructors, and the next function after its destructors. A shared library has that anyway.
__attribute__((constructor(101))) void OnLoad() noexcept {
  try {
    JoinHost();
    Controller::Get().OnLoad();
    pthread_atfork([] { Controller::Get().BeforeFork(); },
                   [] { Controller::Get().AfterForkInParent(); },
                   [] { Controller::Get().AfterForkInChild(); });
  } catch (const std::exception& exception) {
    Warn(exception.what());
  }
}

__attribute__((destructor(101))) void OnExit() noexcept {
  try {
    Controller::Get().OnExit();
  } catch (const std::exception& exception) {
    Warn(exception.what());
  }
}

}  // namespace

void detail::OverrideOpInfo(bool enabled) noexcept {
  Controller::Get().Override(&Options::op_info, enabled);
}

void detail::OverrideMemoryEvents(bool enabled) noexcept {
  Controller::Get().Override(&Options::memory_events, enabled);
}

void RegisterDeviceTracer(const std::string& device_type, std::unique_ptr<DeviceTracer> tracer) {
  Controller::Get().AddTracer(device_type, std::move(tracer));
  detail::BeginInheritedRecording();  // A forked child's first act may be to use a device.
}

void RegisterScopeObserver(std::unique_ptr<ScopeObserver> observer) {
  Controller::Get().AddObserver(std::move(observer));
}

Status Start(const Options& options) { return Controller::Get().Start(options); }
Profile Stop() { return Controller::Get().Stop(); }
Profile Snapshot() { return Controller::Get().Snapshot(); }
bool IsRecording() { return Controller::Get().IsRecording(); }

Status Dump(const std::string& path) {
  try {
    Controller::Get().Dump(path);
    return {};
  } catch (const std::exception& exception) {
    return Status(std::string("cannot dump: ") + exception.what());
  }
}

Status SetTrigger(std::string_view scope_name, std::chrono::nanoseconds limit) {
  return Controller::Get().SetTrigger(scope_name, limit.count());
}

void ClearTrigger(std::string_view scope_name) {
  static_cast<void>(Controller::Get().SetTrigger(scope_name, std::nullopt));
}

}  // namespace stint
