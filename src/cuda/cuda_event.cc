#include <stint/device_event.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <thread>

#include "cuda/backends.h"
#include "cuda/runtime_calls.h"

namespace stint::cuda {
namespace {

class NativeEvent {
 public:
  NativeEvent(int device, unsigned flag) : device_(device) {
    const OnDevice on_device(device);
    const unsigned flags = ((flag & kEventBlocking) != 0 ? cudaEventBlockingSync : 0) |
                           ((flag & kEventTiming) != 0 ? 0 : cudaEventDisableTiming) |
                           ((flag & kEventInterprocess) != 0 ? cudaEventInterprocess : 0);
    Check(cudaEventCreateWithFlags(&event_, flags), "cudaEventCreateWithFlags");
  }
  ~NativeEvent() {
    try {
      const OnDevice on_device(device_);
      cudaEventDestroy(event_);
    } catch (const std::exception&) {
      // The runtime has shut down, and its events with it.
    }
  }
  NativeEvent(const NativeEvent&) = delete;
  NativeEvent& operator=(const NativeEvent&) = delete;

  cudaEvent_t get() const { return event_; }
  int device() const { return device_; }

 private:
  int device_;
  cudaEvent_t event_ = nullptr;
};

// One recording. Waiters hold on to it, so that a later one cannot hide its outcome from them.
struct Round {
  EventStatus Poll() {
    if (status != EventStatus::kScheduled || is_captured) return status;
    const OnDevice on_device(native->device());
    return PollOnDevice();
  }

  EventStatus PollOnDevice() {
    EventStatus known = status.load();
    if (known != EventStatus::kScheduled) return known;
    const cudaError_t result = cudaEventQuery(native->get());
    if (result == cudaErrorNotReady) return known;
    status.compare_exchange_strong(
        known, result == cudaSuccess ? EventStatus::kSuccess : EventStatus::kFailed);
    return status.load();
  }

  // It polls, since cudaEventSynchronize would notice neither the time-out nor SetFailed().
  // It soon starts to nap, since a tracer records every query.
  EventStatus Await(Timeout timeout, bool sleeps) {
    if (status != EventStatus::kScheduled) return status;
    if (is_captured) {
      throw Error(ErrorCode::kPreconditionNotMet,
                  "a host cannot wait for a cuda event that was recorded in a stream capture");
    }
    constexpr Timeout kLongestSpin = std::chrono::microseconds(200);
    constexpr Timeout kLongestNap = std::chrono::milliseconds(1);
    const auto start = std::chrono::steady_clock::now();
    const OnDevice on_device(native->device());
    while (true) {
      const EventStatus now = PollOnDevice();
      const Timeout waited = std::chrono::steady_clock::now() - start;
      if (now != EventStatus::kScheduled || waited >= timeout) return now;
      if (sleeps || waited > kLongestSpin) {
        std::this_thread::sleep_for(std::min({waited / 64, kLongestNap, timeout - waited}));
      } else {
        std::this_thread::yield();
      }
    }
  }

  std::shared_ptr<NativeEvent> native;
  bool is_captured = false;  // It is then a point in a graph, which only that graph can wait for.
  std::atomic<EventStatus> status{EventStatus::kInitialized};
};

class CudaEvent final : public DeviceEventBackend {
 public:
  CudaEvent(int device, unsigned flag) : device_(device), flag_(flag) {
    round_->native = std::make_shared<NativeEvent>(device, flag);
  }

  void Record(const DeviceContext& context) override {
    const std::lock_guard lock(mutex_);
    const std::shared_ptr<Round> next = NextRound();
    const OnDevice on_device(device_);
    next->is_captured = cuda::IsCapturing(StreamOf(context));
    Check(cudaEventRecord(next->native->get(), StreamOf(context)), "cudaEventRecord");
    next->status = EventStatus::kScheduled;
    round_ = next;
  }

  EventStatus status() override { return Current()->Poll(); }

  EventWaiter Watch() override {
    return [round = Current(), sleeps = (flag_ & kEventBlocking) != 0](Timeout timeout) {
      return round->Await(timeout, sleeps);
    };
  }

  void SetFinished() override {}

  void SetFailed() override {
    const std::shared_ptr<Round> round = Current();
    for (EventStatus known = round->Poll(); known < EventStatus::kSuccess;) {
      if (round->status.compare_exchange_weak(known, EventStatus::kFailed)) return;
    }
    throw Error(ErrorCode::kPreconditionNotMet,
                "cannot fail a cuda event that has succeeded or failed");
  }

  void Reset() override {
    const std::lock_guard lock(mutex_);
    round_ = NextRound();
  }

  int64_t ElapsedNs(DeviceEventBackend& start) override {
    const OnDevice on_device(device_);
    float milliseconds = 0;
    Check(cudaEventElapsedTime(&milliseconds, static_cast<cudaEvent_t>(start.native()),
                               static_cast<cudaEvent_t>(native())),
          "cudaEventElapsedTime");
    return std::llround(double{milliseconds} * 1e6);
  }

  void* native() override { return Current()->native->get(); }

  bool IsCapturing(const DeviceContext& context) override {
    const OnDevice on_device(device_);
    return cuda::IsCapturing(StreamOf(context));
  }

  uint64_t StreamId(const DeviceContext& context) override {
    const OnDevice on_device(device_);
    unsigned long long id = 0;
    Check(cudaStreamGetId(StreamOf(context), &id), "cudaStreamGetId");
    return id;
  }

  EventStatus HoldUp(const DeviceContext& waiter) {
    const std::lock_guard lock(mutex_);
    const EventStatus status = round_->status;
    if (status != EventStatus::kScheduled) return status;
    {
      const OnDevice on_device(waiter.place.device);
      Check(cudaStreamWaitEvent(StreamOf(waiter), round_->native->get(), 0), "cudaStreamWaitEvent");
    }
    return round_->Poll();
  }

 private:
  std::shared_ptr<Round> Current() {
    const std::lock_guard lock(mutex_);
    return round_;
  }

  // Waiters keep the native event that they watch, unless another process knows it too.
  std::shared_ptr<Round> NextRound() {
    const bool is_watched = round_.use_count() > 1 && round_->Poll() == EventStatus::kScheduled;
    auto next = std::make_shared<Round>();
    next->native = is_watched && (flag_ & kEventInterprocess) == 0
                       ? std::make_shared<NativeEvent>(device_, flag_)
                       : round_->native;
    return next;
  }

  const int device_;
  const unsigned flag_;
  std::mutex mutex_;
  std::shared_ptr<Round> round_ = std::make_shared<Round>();
};

EventStatus StreamWaitsForStream(const DeviceEvent& event, const DeviceContext& waiter,
                                 Timeout timeout) {
  if (timeout != kForever) {
    throw Error(ErrorCode::kInvalidArgument,
                "a cuda stream's wait for a cuda event cannot have a time-out");
  }
  return static_cast<CudaEvent&>(event.backend()).HoldUp(waiter);
}

// The stream runs a host function that waits. A failure or the time-out lets the stream go on.
EventStatus StreamWaitsForHost(const DeviceEvent& event, const DeviceContext& waiter,
                               Timeout timeout) {
  if (const EventStatus status = event.status(); status >= EventStatus::kSuccess) return status;
  const OnDevice on_device(waiter.place.device);
  if (IsCapturing(StreamOf(waiter))) {
    throw Error(ErrorCode::kPreconditionNotMet,
                "a cuda stream that is being captured cannot wait for a cpu event");
  }
  using Wait = std::pair<EventWaiter, Timeout>;
  auto wait = std::make_unique<Wait>(event.Watch(), timeout);
  const cudaHostFn_t await = [](void* data) {
    const std::unique_ptr<Wait> own(static_cast<Wait*>(data));
    own->first(own->second);
  };
  Check(cudaLaunchHostFunc(StreamOf(waiter), await, wait.get()), "cudaLaunchHostFunc");
  static_cast<void>(wait.release());  // NOLINT(bugprone-unused-return-value): `await` owns it.
  return event.status();
}

}  // namespace

void RegisterCudaEvents() {
  RegisterDeviceEvent(kCuda, [](const Place& place, unsigned flag) {
    return std::make_unique<CudaEvent>(place.device, flag);
  });
  RegisterDeviceEventWait(kCpu, kCuda, &WaitOnHost);
  RegisterDeviceEventWait(kCuda, kCuda, &StreamWaitsForStream);
  RegisterDeviceEventWait(kCuda, kCpu, &StreamWaitsForHost);
}

}  // namespace stint::cuda
