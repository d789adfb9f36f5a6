// How a kind of device reports its work to recordings. examples/toy_device has a whole tracer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "stint/arg.h"
#include "stint/detail/compiler.h"
#include "stint/device_op.h"
#include "stint/error.h"
#include "stint/place.h"
#include "stint/status.h"

namespace stint {

// A name that a DeviceTraceWriter has copied. It is good for that writer only.
enum class DeviceName : uint32_t {};

// A call into the device's runtime. It shows as a scope, inside the scope that made it.
struct DeviceCall {
  uint32_t thread = 0;  // From gettid().
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // Shared with the operations that it launches, or 0 if it launches none. The low 48 bits count,
  // and joining is fastest if they count upwards.
  uint64_t correlation = 0;
};

// What a tracer hands to its writer. The names are that writer's.
struct TracedCall : DeviceCall {
  DeviceName name{};
};

struct TracedOp : DeviceOp {
  DeviceName name{};
  DeviceName device{};
};

// A tracer's way into one recording. Any thread may call it, with records in any order. It never
// throws or waits on I/O. A record with impossible times is counted as invalid and left out.
class DeviceTraceWriter {
 public:
  // The clock that all times must be on, in nanoseconds. Unlike the writer, it never goes away.
  using Clock = int64_t (*)();
  virtual Clock clock() const noexcept = 0;
  // The part of the recording's budget that is for this tracer's own buffers.
  virtual size_t buffer_bytes() const noexcept = 0;

  // Keep the results: looking a name up costs more than adding a record.
  virtual DeviceName Name(std::string_view name) noexcept = 0;
  virtual DeviceName Device(int index) noexcept = 0;  // Negative if it is not known.

  // A braced list or any contiguous container. Many at once cost less.
  virtual void AddCalls(detail::ListView<TracedCall> calls) noexcept = 0;
  virtual void AddOps(detail::ListView<TracedOp> ops) noexcept = 0;

  // Call it on the thread that makes a graph's node, at that moment. Operations that name the node,
  // or a copy of it, are then credited to the scopes that are open now.
  virtual void AddGraphNode(uint64_t node) noexcept = 0;
  virtual void AddGraphNodeCopy(uint64_t copy, uint64_t original) noexcept = 0;

  // Records that the tracer lost, and records that it could not use.
  virtual void CountDropped(uint64_t records) noexcept = 0;
  virtual void CountInvalid(uint64_t records) noexcept = 0;
  // For a loss of unknown size. The recording is then incomplete, and the first reason is logged.
  virtual void ReportFailure(std::string_view why) noexcept = 0;

 protected:
  ~DeviceTraceWriter() = default;
};

// Stint makes these calls one at a time, for each recording that has --stint_gpu. They must not
// start or stop a recording.
class DeviceTracer {
 public:
  virtual ~DeviceTracer() = default;

  // An error says why there will be no data. It is logged once, and the recording goes on.
  virtual Status Start(DeviceTraceWriter& writer) = 0;
  // Hands over what has finished, without waiting for the device. It is called 20 times a second.
  virtual void Flush() = 0;
  // Hands over the rest. The writer must not be used afterwards.
  virtual void Stop() = 0;
  // Whether a forked child may call Start() although its parent had the tracer running. The
  // parent's writer must not be used there.
  virtual bool RestartsAfterFork() const { return false; }
};

// If a recording is running, the tracer joins it. Throws Error if the type has a tracer already.
// Any thread may call it, and the tracer is never destroyed.
STINT_EXPORT void RegisterDeviceTracer(const std::string& device_type,
                                       std::unique_ptr<DeviceTracer> tracer);

}  // namespace stint
