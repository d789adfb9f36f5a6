// What all of Nsight Systems' tables share. NVIDIA's "SQLite Export Schema Reference" describes
// them. A table exists only if it has rows, and later versions add columns.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "import/nsight/database.h"

namespace stint::nsight {

inline constexpr std::string_view kStringTable = "StringIds";
inline constexpr std::string_view kCallTable = "CUPTI_ACTIVITY_KIND_RUNTIME";
inline constexpr std::string_view kKernelTable = "CUPTI_ACTIVITY_KIND_KERNEL";
inline constexpr std::string_view kGraphTable = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE";
inline constexpr std::string_view kCopyTable = "CUPTI_ACTIVITY_KIND_MEMCPY";
inline constexpr std::string_view kSetTable = "CUPTI_ACTIVITY_KIND_MEMSET";
inline constexpr std::string_view kSyncTable = "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION";
inline constexpr std::string_view kNvtxTable = "NVTX_EVENTS";
inline constexpr std::array<std::string_view, 4> kMpiTables = {
    "MPI_COLLECTIVES_EVENTS", "MPI_P2P_EVENTS", "MPI_START_WAIT_EVENTS", "MPI_OTHER_EVENTS"};
inline constexpr std::array kOpTables = {kKernelTable, kGraphTable, kCopyTable, kSetTable,
                                         kSyncTable};

// A globalTid or a globalPid is a machine, then 24 bits of pid, then 24 bits of tid.
using GlobalId = int64_t;
// The machine and the pid.
using Process = int64_t;
inline Process ProcessOf(GlobalId id) { return id >> 24; }
inline int64_t PidOf(Process process) { return process & 0xFFFFFF; }
inline int64_t TidOf(GlobalId id) { return id & 0xFFFFFF; }

// NVTX_EVENTS holds ranges and marks, and also the calls that gave things their names.
enum class NvtxKind : uint8_t { kMark, kPushed, kStarted, kCategory, kThread, kDomain, kOther };
NvtxKind NvtxKindOf(std::optional<int64_t> event_type);
inline bool IsEvent(NvtxKind kind) { return kind <= NvtxKind::kStarted; }

// As valid UTF-8 that a .stint file could hold.
std::string StorableText(std::string_view bytes);

// The texts that other tables refer to by number.
class Strings {
 public:
  explicit Strings(Database& database);

  std::string_view Find(std::optional<int64_t> id, std::string_view otherwise = "(unnamed)") const;

 private:
  std::unordered_map<int64_t, std::string> texts_;
};

// The column with the number of a kernel's fullest name.
Rows::Column KernelNameColumn(Rows& kernels);

}  // namespace stint::nsight
