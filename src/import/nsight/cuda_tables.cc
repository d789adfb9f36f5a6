// Calls and operations get the names that PyTorch's profiler gives them, so that every analysis
// takes them alike, and `stint diff` can compare the two tools' traces.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "base/text/text.h"
#include "import/nsight/reading.h"

namespace stint::nsight {
namespace {

// By ENUM_CUDA_MEMCPY_OPER. The last three move pages of unified memory.
constexpr std::array<std::string_view, 14> kCopyDirections = {
    "",      " HtoD", " DtoH", " HtoA", " AtoH",         " AtoA",         " AtoD",
    " DtoA", " DtoD", " HtoH", " PtoP", " Unified HtoD", " Unified DtoH", " Unified DtoD"};
// By ENUM_CUDA_MEM_KIND.
constexpr std::array<std::string_view, 7> kMemoryKinds = {
    "Pageable", "Pinned", "Device", "Array", "Managed", "Device Static", "Managed Static"};
// By ENUM_CUPTI_SYNC_TYPE.
constexpr std::array<std::string_view, 5> kSyncNames = {"Sync", "Event Sync", "Stream Wait Event",
                                                        "Stream Sync", "Context Sync"};

template <size_t Count>
std::string_view EnumName(const std::array<std::string_view, Count>& names,
                          std::optional<int64_t> value, std::string_view otherwise) {
  const auto index = static_cast<uint64_t>(value.value_or(-1));
  return index < Count ? names[index] : otherwise;
}

uint32_t SizeIn(const Rows& rows, Rows::Column column) {
  return static_cast<uint32_t>(std::clamp<int64_t>(rows.Integer(column).value_or(0), 0, INT32_MAX));
}

// "cudaLaunchKernel_ptsz_v7000" is cudaLaunchKernel.
std::string_view WithoutVersion(std::string_view call) {
  call.remove_prefix(std::min(call.find_first_not_of('_'), call.size()));
  return call.substr(0, call.find('_'));
}

// A call says what kind of wait it made more surely than the wait's own row, which Nsight 2026.1
// gives the wrong type. CUPTI also records a wait for a call that only asks whether work is done.
constexpr int64_t kOnlyAsks = -1;
std::optional<int64_t> SyncTypeOf(std::string_view call) {
  if (EndsWith(call, "Query")) return kOnlyAsks;
  if (EndsWith(call, "EventSynchronize")) return 1;
  if (EndsWith(call, "StreamWaitEvent")) return 2;
  if (EndsWith(call, "StreamSynchronize")) return 3;
  if (EndsWith(call, "Synchronize")) return 4;
  return std::nullopt;
}

// Each process numbers from 0 the devices that it may see, so one number can mean several GPUs.
class Gpus {
 public:
  explicit Gpus(Database& database) {
    Rows rows(database, "TARGET_INFO_CUDA_DEVICE");
    const Rows::Column pid = rows.Optional("pid");
    const Rows::Column number = rows.Optional("cudaId");
    const Rows::Column gpu = rows.Optional("gpuId");
    while (rows.Next()) {
      if (const std::optional<int64_t> id = rows.Integer(gpu)) {
        ids_[{rows.Integer(pid).value_or(0), rows.Integer(number).value_or(0)}] = *id;
      }
    }
  }

  // An index in the trace's devices.
  uint32_t IndexOf(int64_t pid, int64_t number) {
    const auto known = ids_.find({pid, number});
    const int64_t id = known == ids_.end() ? number : known->second;
    const auto [entry, is_new] = indexes_.try_emplace(id, static_cast<uint32_t>(uses_.size()));
    if (is_new) uses_.emplace_back(pid, number);
    return entry->second;
  }

  void Name(ImportedTrace& trace) const {
    std::map<int64_t, size_t> namesakes;
    for (const auto& [pid, number] : uses_) ++namesakes[number];
    for (const auto& [pid, number] : uses_) {
      trace.devices.push_back(&trace.SiteOf(namesakes[number] == 1
                                                ? std::to_string(number)
                                                : fmt::format("{} (pid {})", number, pid)));
    }
  }

  // A device keeps its number for a name, so that runs on different models can be compared.
  void NoteModels(Database& database, ImportedTrace& trace) const {
    std::map<std::string, std::set<std::string_view>> devices_of_model;
    Rows rows(database, "TARGET_INFO_GPU");
    const Rows::Column id = rows.Optional("id");
    const Rows::Column name = rows.Optional("name");
    while (rows.Next()) {
      const auto used = indexes_.find(rows.Integer(id).value_or(-1));
      const std::optional<std::string_view> model = rows.Text(name);
      if (used == indexes_.end() || !model) continue;
      devices_of_model[StorableText(*model)].insert(trace.devices[used->second]->name);
    }
    for (const auto& [model, devices] : devices_of_model) {
      trace.AddNote(fmt::format("Device{} {}: {}.", devices.size() == 1 ? "" : "s",
                                fmt::join(devices, ", "), model));
    }
  }

 private:
  using Use = std::pair<int64_t, int64_t>;  // A pid, and its number for a GPU.

  std::map<Use, int64_t> ids_;           // Nsight's own ids for GPUs.
  std::map<int64_t, uint32_t> indexes_;  // By those ids.
  std::vector<Use> uses_;                // The first of each device.
};

class CudaReader {
 public:
  explicit CudaReader(Reading& reading)
      : reading_(reading), trace_(reading.trace), gpus_(reading.database) {}

  void Read() {
    ReadCalls();
    ReadKernels();
    ReadGraphs();
    ReadCopies();
    ReadSets();
    ReadSyncs();
    gpus_.Name(trace_);
    gpus_.NoteModels(reading_.database, trace_);
  }

 private:
  // Each process counts its correlation ids and its graphs' nodes from the start.
  uint64_t UniqueId(Process process, std::optional<int64_t> id, uint64_t ids_per_process) {
    const uint64_t place = places_.try_emplace(process, places_.size()).first->second;
    return id.value_or(0) == 0 ? 0 : static_cast<uint64_t>(*id) + place * ids_per_process;
  }
  uint64_t Correlation(Process process, std::optional<int64_t> id) {
    return UniqueId(process, id, 10'000'000'000);  // CUPTI's have 32 bits.
  }

  bool AreTimes(std::optional<int64_t> begin_ns, std::optional<int64_t> end_ns) {
    const bool are_times = begin_ns && end_ns && *begin_ns <= *end_ns;
    if (!are_times) ++trace_.tally.invalid_device_records;
    return are_times;
  }

  uint32_t SiteOf(std::string_view name) {
    return trace_.SiteOf(name, TracerEventType::CudaRuntime).index;
  }

  void ReadCalls() {
    // With --cudabacktrace, a call has a second row, of this class, for its stack.
    constexpr int64_t kBacktraceClass = 67;
    Rows rows(reading_.database, kCallTable);
    const Rows::Column start = rows.Required("start");
    const Rows::Column end = rows.Required("end");
    const Rows::Column name = rows.Required("nameId");
    const Rows::Column tid = rows.Optional("globalTid");
    const Rows::Column correlation = rows.Optional("correlationId");
    const Rows::Column event_class = rows.Optional("eventClass");
    while (rows.Next()) {
      const GlobalId thread = rows.Integer(tid).value_or(0);
      if (!reading_.part.Has(thread) || rows.Integer(event_class) == kBacktraceClass) continue;
      const std::optional<int64_t> begin_ns = rows.Integer(start);
      const std::optional<int64_t> end_ns = rows.Integer(end);
      if (!AreTimes(begin_ns, end_ns)) continue;
      const std::string_view call = WithoutVersion(reading_.strings.Find(rows.Integer(name)));
      const uint64_t id = Correlation(ProcessOf(thread), rows.Integer(correlation));
      if (const std::optional<int64_t> type = SyncTypeOf(call); type && id != 0) {
        sync_types_.emplace_back(id, *type);
      }
      trace_.calls.push_back({*begin_ns, *end_ns, id, SiteOf(call), reading_.ThreadOf(thread)});
    }
    std::sort(sync_types_.begin(), sync_types_.end());
    if (places_.size() == 1) sole_caller_ = places_.begin()->first;
  }

  std::optional<int64_t> SyncTypeOfCall(uint64_t correlation) const {
    const auto found =
        std::lower_bound(sync_types_.begin(), sync_types_.end(), std::pair(correlation, kOnlyAsks));
    if (found == sync_types_.end() || found->first != correlation) return std::nullopt;
    return found->second;
  }

  // Reads the columns that all operations have. `describe` fills in the rest, and gives the name.
  template <typename Describe>
  void ReadOps(Rows& rows, DeviceOpKind kind, Describe describe) {
    const Rows::Column start = rows.Required("start");
    const Rows::Column end = rows.Required("end");
    const Rows::Column pid = rows.Optional("globalPid");
    const Rows::Column device = rows.Optional("deviceId");
    const Rows::Column stream = rows.Optional("streamId");
    const Rows::Column correlation = rows.Optional("correlationId");
    const Rows::Column node = rows.Optional("graphNodeId");
    const Rows::Column bytes = rows.Optional("bytes");
    while (rows.Next()) {
      const std::optional<GlobalId> owner = rows.Integer(pid);
      if (!reading_.part.Has(owner.value_or(0))) continue;
      const Process process = owner ? ProcessOf(*owner) : sole_caller_;
      const uint64_t launch = Correlation(process, rows.Integer(correlation));
      if (kind == DeviceOpKind::kSync && SyncTypeOfCall(launch) == kOnlyAsks) continue;
      const std::optional<int64_t> begin_ns = rows.Integer(start);
      const std::optional<int64_t> end_ns = rows.Integer(end);
      if (!AreTimes(begin_ns, end_ns)) continue;
      OpRecord op;
      op.kind = kind;
      op.correlation = launch;
      const auto number = static_cast<uint64_t>(rows.Integer(stream).value_or(-1));
      op.stream = number >= UINT32_MAX ? DeviceOp::kNoStream : number;
      op.graph_node = UniqueId(process, rows.Integer(node), uint64_t{1} << 52);
      op.bytes = std::max<int64_t>(rows.Integer(bytes).value_or(0), 0);
      const uint32_t site = SiteOf(describe(op));
      PutOpDetails(gpus_.IndexOf(PidOf(process), rows.Integer(device).value_or(0)), op,
                   trace_.details.fields());
      trace_.ops.push_back({*begin_ns, *end_ns, launch, site, trace_.details.Keep()});
    }
  }

  void ReadKernels() {
    Rows rows(reading_.database, kKernelTable);
    const Rows::Column name = KernelNameColumn(rows);
    const auto shape = [&](std::string_view column) {
      return reading_.keeps_arguments ? rows.Optional(column) : Rows::kMissing;
    };
    const std::array grid = {shape("gridX"), shape("gridY"), shape("gridZ")};
    const std::array block = {shape("blockX"), shape("blockY"), shape("blockZ")};
    const Rows::Column registers = shape("registersPerThread");
    const Rows::Column static_bytes = shape("staticSharedMemory");
    const Rows::Column dynamic_bytes = shape("dynamicSharedMemory");
    ReadOps(rows, DeviceOpKind::kKernel, [&](OpRecord& op) {
      for (size_t axis = 0; axis < grid.size(); ++axis) {
        op.shape.grid[axis] = SizeIn(rows, grid[axis]);
        op.shape.block[axis] = SizeIn(rows, block[axis]);
      }
      op.shape.registers = SizeIn(rows, registers);
      op.shape.shared_bytes = SizeIn(rows, static_bytes) + SizeIn(rows, dynamic_bytes);
      return reading_.strings.Find(rows.Integer(name));
    });
  }

  // By default, Nsight times a graph's launch as a whole, and records none of its kernels.
  void ReadGraphs() {
    Rows rows(reading_.database, kGraphTable);
    const Rows::Column graph = rows.Optional("graphId");
    const size_t ops_before = trace_.ops.size();
    ReadOps(rows, DeviceOpKind::kKernel, [&](OpRecord& /*op*/) {
      return fmt::format("CUDA graph {}", rows.Integer(graph).value_or(0));
    });
    if (trace_.ops.size() == ops_before) return;
    trace_.AddNote(
        "Each launch of a CUDA graph counts as one kernel. To see inside, profile with "
        "--cuda-graph-trace=node.");
  }

  void ReadCopies() {
    Rows rows(reading_.database, kCopyTable);
    const Rows::Column direction = rows.Optional("copyKind");
    const Rows::Column source = rows.Optional("srcKind");
    const Rows::Column target = rows.Optional("dstKind");
    ReadOps(rows, DeviceOpKind::kMemcpy, [&](OpRecord& /*op*/) {
      const std::string_view way = EnumName(kCopyDirections, rows.Integer(direction), "");
      const std::string_view from = EnumName(kMemoryKinds, rows.Integer(source), "Unknown");
      const std::string_view to = EnumName(kMemoryKinds, rows.Integer(target), "Unknown");
      if (from == "Unknown" && to == "Unknown") return fmt::format("Memcpy{}", way);
      return fmt::format("Memcpy{} ({} -> {})", way, from, to);
    });
  }

  void ReadSets() {
    Rows rows(reading_.database, kSetTable);
    const Rows::Column memory = rows.Optional("memKind");
    ReadOps(rows, DeviceOpKind::kMemset, [&](OpRecord& /*op*/) {
      const std::string_view kind = EnumName(kMemoryKinds, rows.Integer(memory), "");
      return kind.empty() ? "Memset" : fmt::format("Memset ({})", kind);
    });
  }

  void ReadSyncs() {
    Rows rows(reading_.database, kSyncTable);
    const Rows::Column type = rows.Optional("syncType");
    ReadOps(rows, DeviceOpKind::kSync, [&](const OpRecord& op) {
      const std::optional<int64_t> of_call = SyncTypeOfCall(op.correlation);
      return EnumName(kSyncNames, of_call ? of_call : rows.Integer(type), kSyncNames[0]);
    });
  }

  Reading& reading_;
  ImportedTrace& trace_;
  Gpus gpus_;
  std::map<Process, uint64_t> places_;                    // In the order in which they were met.
  std::vector<std::pair<uint64_t, int64_t>> sync_types_;  // Of calls, by correlation.
  Process sole_caller_ = 0;  // It owns the operations that name no process.
};

}  // namespace

void ReadCuda(Reading& reading) { CudaReader(reading).Read(); }

}  // namespace stint::nsight
