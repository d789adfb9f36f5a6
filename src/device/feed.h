#pragma once

#include <stint/device_tracer.h>

#include <atomic>
#include <mutex>
#include <string>

#include "device/schedule_filter.h"
#include "record/pool/recorder.h"

namespace stint {

// Checks one tracer's records, or the timers', and writes them to a recording's device lane.
class Feed final : public DeviceTraceWriter {
 public:
  // `number` keeps its ids apart from those of the recording's other feeds.
  Feed(Recorder& recorder, std::string device_type, uint32_t number, size_t buffer_bytes);

  Clock clock() const noexcept override { return workspace_.clock.nanoseconds(); }
  size_t buffer_bytes() const noexcept override { return buffer_bytes_; }
  DeviceName Name(std::string_view name) noexcept override;
  DeviceName Device(int index) noexcept override { return Device(device_type_, index); }
  void AddCalls(detail::ListView<TracedCall> calls) noexcept override;
  void AddOps(detail::ListView<TracedOp> ops) noexcept override;
  void AddGraphNode(uint64_t node) noexcept override;
  void AddGraphNodeCopy(uint64_t copy, uint64_t original) noexcept override;
  void CountDropped(uint64_t records) noexcept override { Count(&Tally::tracer_dropped, records); }
  void CountInvalid(uint64_t records) noexcept override {
    Count(&Tally::invalid_device_records, records);
  }
  void ReportFailure(std::string_view why) noexcept override;

  // The first reason that was reported, once. Otherwise it is empty.
  std::string TakeFailure();
  const std::string& device_type() const { return device_type_; }
  int64_t NowNs() const { return workspace_.clock.nanoseconds()(); }
  DeviceName Device(std::string_view type, int index) noexcept;
  // For a timer, which obeyed any schedule when it began.
  void AddOps(detail::ListView<TracedOp> ops, NameRef origin) noexcept;
  // After each of the tracer's flushes, and after its stop.
  void ReleaseWaiting(bool is_last) noexcept;
  void Count(uint64_t Tally::*counter, uint64_t count) { lane_.Count(counter, count); }

 private:
  template <typename Adder>
  void CheckCalls(detail::ListView<TracedCall> calls, Adder add);
  template <typename Adder>
  void CheckOps(detail::ListView<TracedOp> ops, NameRef origin, Adder add);
  bool CheckTimes(int64_t begin_ns, int64_t end_ns);
  uint64_t OwnId(uint64_t id) const;

  Workspace& workspace_;
  DeviceLane& lane_;
  const std::string device_type_;
  const uint64_t id_prefix_;
  const size_t buffer_bytes_;
  const int64_t earliest_ns_;
  std::atomic<int64_t> latest_ns_;
  ScheduleFilter filter_;
  std::mutex failure_mutex_;
  bool has_failed_ = false;
  std::string failure_;
};

}  // namespace stint
