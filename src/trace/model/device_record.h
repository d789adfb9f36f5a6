// What device tracers add to a recording. A site may be transient, like any other.
#pragma once

#include <stint/device_op.h>
#include <stint/device_tracer.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/histogram.h"
#include "trace/model/collective.h"
#include "trace/model/event.h"

namespace stint {

inline constexpr size_t kDeviceOpKindCount = static_cast<size_t>(DeviceOpKind::kAnnotation) + 1;

std::string_view KindName(DeviceOpKind kind);
// Whether it keeps its device busy.
inline bool IsWork(DeviceOpKind kind) { return kind <= DeviceOpKind::kMemset; }

struct CallRecord : DeviceCall {
  const Site* site = nullptr;
};

struct OpRecord : DeviceOp {
  const Site* site = nullptr;
  const Site* device = nullptr;
  // The scope around its graph capture or its timer, if any. A ring may have overwritten that call.
  const Site* origin = nullptr;
  std::shared_ptr<const Collective> collective = {};  // Only of a kernel, where the trace says.
};

struct GraphNodeRecord {
  uint64_t node;
  uint32_t thread;  // The system's id.
  int64_t time_ns;
};

// What is known of who launched an operation. The numeric values are stored in files.
enum class Attribution : uint8_t { kScope = 0, kOutsideScopes, kUnattributed };

struct OpTotals {
  void Merge(const OpTotals& other);

  Histogram durations;
  int64_t sum_ns = 0;
  int64_t bytes = 0;
};

// The operations that are counted together.
struct OpGroupTotals {
  const Site* site;
  DeviceOpKind kind;
  Attribution attribution;
  const Site* scope;  // Null unless the attribution is kScope.
  OpTotals totals;
};

// The work on one stream whose launch is known.
struct QueueTotals {
  std::string device;
  uint64_t stream = DeviceOp::kNoStream;
  Histogram delays = {};  // From the return of the launch to the begin of the work.
  int64_t delay_ns = 0;
  // A launch's depth counts the stream's work that had yet to begin, its own included.
  int64_t depth_sum = 0;
  int64_t max_depth = 0;
};

// The kernels of one collective of one size.
struct CollectiveTotals {
  Collective collective;
  OpTotals totals = {};
  int64_t exposed_ns = 0;
};

// Under their names in reports, and in the order that files store them.
inline constexpr std::array<std::pair<std::string_view, int64_t DeviceStats::*>, 10>
    kDeviceFigures = {{
        {"kernel_count", &DeviceStats::kernel_count},
        {"kernel_total_ns", &DeviceStats::kernel_total_ns},
        {"busy_ns", &DeviceStats::busy_ns},
        {"idle_ns", &DeviceStats::idle_ns},
        {"compute_busy_ns", &DeviceStats::compute_busy_ns},
        {"comm_busy_ns", &DeviceStats::comm_busy_ns},
        {"comm_compute_overlap_ns", &DeviceStats::comm_compute_overlap_ns},
        {"idle_host_ns", &DeviceStats::idle_host_ns},
        {"idle_queued_ns", &DeviceStats::idle_queued_ns},
        {"idle_unknown_ns", &DeviceStats::idle_unknown_ns},
    }};

}  // namespace stint
