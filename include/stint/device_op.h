// Work on a device: what a tracer reports, and what a Profile gives back.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace stint {

struct Span;

// The numeric values are stored in files. Only the first three are GPU time and busy time.
enum class DeviceOpKind : uint8_t {
  kKernel = 0,
  kMemcpy,
  kMemset,
  kSync,        // A wait for a stream, an event or a device.
  kAnnotation,  // A stretch of a stream, such as a DeviceTimer's.
};

// How a kernel was launched. It is all zeros for other operations, or if that is not known.
struct KernelShape {
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  uint32_t registers = 0;     // For each thread.
  uint32_t shared_bytes = 0;  // For each block, static and dynamic.
};

struct DeviceOp {
  static constexpr uint64_t kNoStream = ~uint64_t{0};  // As for a wait for a whole device.

  DeviceOpKind kind = DeviceOpKind::kKernel;
  uint64_t stream = 0;
  int64_t begin_ns = 0;  // On the same clock as Span::begin_ns.
  int64_t end_ns = 0;
  uint64_t correlation = 0;  // Shared with the call that launched it, or 0.
  uint64_t graph_node = 0;   // What it is a replay of, or 0.
  int64_t bytes = 0;         // Of a copy or a set.
  KernelShape shape;
};

// One recorded operation. Its pointers are valid while a copy of its Profile lives.
struct DeviceSpan : DeviceOp {
  std::string name;
  std::string device;  // "0" for CUDA's device 0, and "npu:0" for another type's.
  // The runtime call, whose parent is the scope that made it. Null if that is not known.
  const Span* launch = nullptr;
  const Span* captured_under = nullptr;  // For a graph's replay, the scope that built its node.
};

// The operations of one name and kind, over all devices.
struct DeviceOpStats {
  std::string name;
  DeviceOpKind kind = DeviceOpKind::kKernel;
  uint64_t calls = 0;
  int64_t sum_ns = 0;
  int64_t min_ns = 0;
  int64_t mean_ns = 0;
  int64_t max_ns = 0;
  int64_t p50_ns = 0;
  int64_t p90_ns = 0;
  int64_t p99_ns = 0;
  int64_t bytes = 0;
};

// docs/gpu.md defines each figure.
struct DeviceStats {
  std::string device;
  int64_t kernel_count = 0;
  int64_t kernel_total_ns = 0;
  int64_t busy_ns = 0;
  int64_t idle_ns = 0;
  int64_t compute_busy_ns = 0;
  int64_t comm_busy_ns = 0;
  int64_t comm_compute_overlap_ns = 0;
  // These add up to idle_ns, as docs/idle.md defines them. A summary from Stint 0.1 has none.
  int64_t idle_host_ns = 0;
  int64_t idle_queued_ns = 0;
  int64_t idle_unknown_ns = 0;
};

}  // namespace stint
