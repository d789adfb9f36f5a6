#include "device/cpu_event.h"

#include <fmt/core.h>

#include <array>
#include <condition_variable>
#include <mutex>

#include "base/clock.h"

namespace stint {
namespace {

bool IsOver(EventStatus status) { return status >= EventStatus::kSuccess; }

// One trip from kInitialized to an outcome. Waiters hold on to it, so that a quick Record() or
// Reset() cannot hide the outcome from them.
class Round {
 public:
  EventStatus status() {
    const std::lock_guard lock(mutex_);
    return status_;
  }

  void Set(EventStatus status) {
    const std::lock_guard lock(mutex_);
    status_ = status;
    changed_.notify_all();
  }

  EventStatus Await(Timeout timeout) {
    constexpr Timeout kAsGoodAsForever = std::chrono::hours(24 * 365 * 100);
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::min(timeout, kAsGoodAsForever),
                      [this] { return IsOver(status_); });
    return status_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  EventStatus status_ = EventStatus::kInitialized;
};

class CpuEvent final : public DeviceEventBackend {
 public:
  CpuEvent() = default;
  ~CpuEvent() override {
    const std::lock_guard lock(mutex_);  // Whoever woke this thread may still be inside.
    if (!IsOver(round_->status())) round_->Set(EventStatus::kFailed);
  }
  CpuEvent(const CpuEvent&) = delete;
  CpuEvent& operator=(const CpuEvent&) = delete;

  void Record(const DeviceContext& /*context*/) override {
    const std::lock_guard lock(mutex_);
    const EventStatus before = round_->status();
    if (before == EventStatus::kScheduled || before == EventStatus::kFailed) Refuse("record");
    if (before == EventStatus::kSuccess) round_ = std::make_shared<Round>();
    round_->Set(EventStatus::kScheduled);
  }

  EventStatus status() override {
    const std::lock_guard lock(mutex_);
    return round_->status();
  }

  EventWaiter Watch() override {
    const std::lock_guard lock(mutex_);
    return [round = round_](Timeout timeout) { return round->Await(timeout); };
  }

  void SetFinished() override { End(EventStatus::kSuccess, "finish"); }
  void SetFailed() override { End(EventStatus::kFailed, "fail"); }

  void Reset() override {
    const std::lock_guard lock(mutex_);
    if (round_->status() == EventStatus::kScheduled) round_->Set(EventStatus::kFailed);
    if (IsOver(round_->status())) round_ = std::make_shared<Round>();
  }

  int64_t ElapsedNs(DeviceEventBackend& start) override {
    return finished_ns() - static_cast<CpuEvent&>(start).finished_ns();
  }

 private:
  int64_t finished_ns() {
    const std::lock_guard lock(mutex_);
    return finished_ns_;
  }

  void End(EventStatus outcome, const char* action) {
    const std::lock_guard lock(mutex_);
    if (IsOver(round_->status())) Refuse(action);
    finished_ns_ = MonotonicNs();
    round_->Set(outcome);
  }

  [[noreturn]] void Refuse(const char* action) const {
    static constexpr std::array<const char*, 4> kStates = {"is new", "is scheduled",
                                                           "has succeeded", "has failed"};
    throw Error(ErrorCode::kPreconditionNotMet,
                fmt::format("cannot {} a cpu event that {}", action,
                            kStates[static_cast<size_t>(round_->status())]));
  }

  std::mutex mutex_;
  std::shared_ptr<Round> round_ = std::make_shared<Round>();
  int64_t finished_ns_ = 0;
};

}  // namespace

std::unique_ptr<DeviceEventBackend> MakeCpuEvent(const Place& /*place*/, unsigned /*flag*/) {
  return std::make_unique<CpuEvent>();
}

}  // namespace stint
