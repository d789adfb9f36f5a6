// What the writer and the importer of Chrome traces agree on. docs/importing.md describes it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "trace/model/device_record.h"

namespace stint::chrome {

// Metadata events, which viewers ignore.
inline constexpr std::string_view kRecordingEvent = "stint_recording";
inline constexpr std::string_view kOriginEvent = "stint_origin";
inline constexpr std::string_view kGraphNodeEvent = "stint_graph_node";
inline constexpr std::string_view kMetricEvent = "stint_metric";
inline constexpr std::string_view kEndEvent = "stint_end";

// The argument by which Kineto marks a kernel that is part of a collective.
inline constexpr std::string_view kCollectiveKey = "Collective name";
inline constexpr std::string_view kUnknownCollective = "unknown";
inline constexpr std::string_view kGroupKey = "Process Group Name";
inline constexpr std::string_view kGroupSizeKey = "Group size";
// Stint's own, in place of Kineto's counts of elements and their type.
inline constexpr std::string_view kCollectiveBytesKey = "collective bytes";

inline constexpr uint32_t kFirstDevicePid = 1U << 22;  // No Linux process has it.
// For threads that only their runtime calls tell of.
inline constexpr uint64_t kFirstBareThreadId = 1U << 30;

// Kineto's, by DeviceOpKind.
inline constexpr std::array<std::string_view, kDeviceOpKindCount> kOpCategories = {
    "kernel", "gpu_memcpy", "gpu_memset", "cuda_sync", "gpu_user_annotation"};

// A type's name, except where an old Kineto used that name for work on a GPU.
inline std::string_view CategoryOf(TracerEventType type) {
  if (type == TracerEventType::Kernel) return "HostKernel";
  if (type == TracerEventType::Memcpy) return "HostMemcpy";
  return type == TracerEventType::Memset ? "HostMemset" : TypeName(type);
}

}  // namespace stint::chrome
