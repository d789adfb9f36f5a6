#include "device/feed.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "base/arithmetic.h"
#include "record/write/thread_state.h"
#include "trace/model/device_record.h"

namespace stint {
namespace {

// A time further than this outside the recording is missing, or from another clock.
constexpr int64_t kClockSlackNs = 10'000'000'000;
constexpr int kIdBits = 48;  // With the feed's number, an id still fits a double.

NameRef RefOf(DeviceName name) { return static_cast<NameRef>(name); }

constexpr auto kAddAsItIs = [](auto&& record, DeviceLane::Batch& batch) { batch.Add(record); };

}  // namespace

Feed::Feed(Recorder& recorder, std::string device_type, uint32_t number, size_t buffer_bytes)
    : workspace_(recorder.workspace()),
      lane_(recorder.device_lane()),
      device_type_(std::move(device_type)),
      id_prefix_(uint64_t{number} << kIdBits),
      buffer_bytes_(buffer_bytes),
      earliest_ns_(SaturatingAdd(NowNs(), -kClockSlackNs)),
      latest_ns_(earliest_ns_) {}

DeviceName Feed::Name(std::string_view name) noexcept {
  std::array<char, NameTable::kMaxNameBytes> buffer;
  const uint32_t kind = detail::ScopeKind(TracerEventType::CudaRuntime, EventRole::kOrdinary);
  return DeviceName{workspace_.names.Intern(CutToLimit(name, buffer.size(), buffer.data()), kind)};
}

// NOLINTNEXTLINE(bugprone-exception-escape): these formats cannot fail.
DeviceName Feed::Device(std::string_view type, int index) noexcept {
  constexpr size_t kMaxTypeBytes = 64;
  std::array<char, 2 * kMaxTypeBytes> label;
  char* end = label.data();
  if (type != kCuda) end = fmt::format_to(end, "{}:", type.substr(0, kMaxTypeBytes));
  end = index < 0 ? fmt::format_to(end, "unknown") : fmt::format_to(end, "{}", index);
  return Name({label.data(), static_cast<size_t>(end - label.data())});
}

inline bool Feed::CheckTimes(int64_t begin_ns, int64_t end_ns) {
  // Relaxed: a stale limit costs one read of the clock.
  if (end_ns > latest_ns_.load(std::memory_order_relaxed)) {
    latest_ns_.store(SaturatingAdd(NowNs(), kClockSlackNs), std::memory_order_relaxed);
  }
  if (earliest_ns_ <= begin_ns && begin_ns <= end_ns &&
      end_ns <= latest_ns_.load(std::memory_order_relaxed)) {
    return true;
  }
  CountInvalid(1);
  return false;
}

uint64_t Feed::OwnId(uint64_t id) const {
  return id == 0 ? 0 : (id & ((uint64_t{1} << kIdBits) - 1)) | id_prefix_;
}

template <typename Adder>
void Feed::CheckCalls(detail::ListView<TracedCall> calls, Adder add) {
  DeviceLane::Batch batch(lane_);
  const uint32_t collector = workspace_.collector_thread;  // Reading timers is not the host's work.
  for (const TracedCall& call : calls) {
    if ((collector != 0 && call.thread == collector) || !CheckTimes(call.begin_ns, call.end_ns))
      continue;
    add(chunk::Call{{call.thread, call.begin_ns, call.end_ns, OwnId(call.correlation)},
                    RefOf(call.name)},
        batch);
  }
}

template <typename Adder>
void Feed::CheckOps(detail::ListView<TracedOp> ops, NameRef origin, Adder add) {
  DeviceLane::Batch batch(lane_);
  for (const TracedOp& op : ops) {
    if (static_cast<size_t>(op.kind) >= kDeviceOpKindCount || op.bytes < 0) {
      CountInvalid(1);
    } else if (CheckTimes(op.begin_ns, op.end_ns)) {
      chunk::Op record{op, RefOf(op.name), RefOf(op.device), origin};
      record.op.correlation = OwnId(op.correlation);
      if (op.graph_node != 0) record.op.graph_node ^= id_prefix_;
      add(record, batch);
    }
  }
}

void Feed::AddCalls(detail::ListView<TracedCall> calls) noexcept {
  const InsideStint inside;
  if (!StepWindows::HaveEverClosed()) return CheckCalls(calls, kAddAsItIs);
  CheckCalls(calls, [this, windows = StepWindows::Copy()](const chunk::Call& call,
                                                          DeviceLane::Batch& batch) {
    filter_.Add(call, windows, batch);
  });
}

void Feed::AddOps(detail::ListView<TracedOp> ops) noexcept {
  if (!StepWindows::HaveEverClosed()) return AddOps(ops, 0);
  const InsideStint inside;
  CheckOps(ops, 0, [this, windows = StepWindows::Copy()](chunk::Op& op, DeviceLane::Batch& batch) {
    filter_.Add(op, windows, batch);
  });
}

void Feed::AddOps(detail::ListView<TracedOp> ops, NameRef origin) noexcept {
  const InsideStint inside;
  CheckOps(ops, origin, kAddAsItIs);
}

void Feed::ReportFailure(std::string_view why) noexcept {
  const std::lock_guard lock(failure_mutex_);
  if (std::exchange(has_failed_, true)) return;
  CountDropped(1);
  try {
    failure_ = why;
  } catch (const std::bad_alloc&) {
    // The loss is counted, without its reason.
  }
}

std::string Feed::TakeFailure() {
  const std::lock_guard lock(failure_mutex_);
  return std::exchange(failure_, {});
}

void Feed::ReleaseWaiting(bool is_last) noexcept {
  if (!StepWindows::HaveEverClosed()) return;
  const StepWindows windows = StepWindows::Copy();
  DeviceLane::Batch batch(lane_);
  filter_.Release(is_last, windows, batch);
}

void Feed::AddGraphNode(uint64_t node) noexcept {
  const InsideStint inside;
  Lane* const own = inside.held_lane();
  lane_.AddGraphNode({node ^ id_prefix_, static_cast<uint64_t>(gettid()), NowNs()},
                     own == nullptr ? 0 : own->InnermostName());
}

void Feed::AddGraphNodeCopy(uint64_t copy, uint64_t original) noexcept {
  const InsideStint inside;
  lane_.AddGraphNodeCopy(copy ^ id_prefix_, original ^ id_prefix_);
}

}  // namespace stint
